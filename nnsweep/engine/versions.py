"""The version of everything that decides a sweep's results, and the code that has that version."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nnsweep.declarations import Study
from nnsweep.declarations.builder import common_defaults
from nnsweep.declarations.parts import FunctionPart, Part
from nnsweep.engine.code.bytecode import Listing
from nnsweep.engine.code.environment import named_variables, variables_to_send
from nnsweep.engine.code.fingerprint import Fingerprint, fingerprint, short_hash
from nnsweep.engine.code.modules import temporary_imports
from nnsweep.engine.code.opened import checksum
from nnsweep.engine.code.shipping import Packed, pack
from nnsweep.engine.store.provenance import EXPERIMENT, Origin, Provenance, label
lazy from nnsweep.engine.sweep import Sweep


@dataclass(frozen=True)
class Snapshot:
    """The versions and the code of a sweep as it was planned. Later edits do not reach the run."""

    provenance: Provenance = field(default_factory=dict)
    fingerprints: dict[str, Fingerprint] = field(default_factory=dict)
    """The fingerprints of the user's own code, under the same labels as in `provenance`."""
    code: Packed | None = None
    """The experiment's function and the parts of its models, if any of them are the user's."""
    environment: dict[str, str | None] = field(default_factory=dict)

    @property
    def versions(self) -> dict[str, str]:
        return {name: each.version for name, each in self.provenance.items()}

    @property
    def names(self) -> set[str]:
        """Every name by which the user's code might look something up."""
        return {name for each in self.fingerprints.values() for name in each.names}

    def sharing_code(self, label: str) -> list[str]:
        """Return the labels whose code has a function in common with this label's code.

        If such a function caches a file that it loads, only its first caller is seen to open the
        file. So these labels share their input files.
        """
        if label not in self.fingerprints:
            return [label]
        own = self.fingerprints[label].details.keys()
        return [
            name
            for name, each in self.fingerprints.items()
            if name == label or own & {*each.details}
        ]


def take_snapshot(sweep: Sweep) -> Snapshot:
    """Record the versions of a sweep's experiment, parts and files, and pack the user's code."""
    experiment, choices = sweep.experiment, sweep.choices
    own: dict[str, Any] = {label(*choice): each for choice, each in choices.own.items()}
    if not experiment.built_in:
        own[EXPERIMENT] = experiment.measure
    fingerprints, code = {}, None
    if own:
        with temporary_imports():
            fingerprints = {name: fingerprint(each) for name, each in own.items()}
            if experiment.load and not experiment.built_in:
                fingerprints[EXPERIMENT] = fingerprint(experiment.measure, experiment.load)
            code = pack((experiment.measure, sweep.models), fingerprints.values())
    for each in fingerprints.values():
        if variables := named_variables(each.names):
            each.digest = short_hash([each.digest, variables])
            each.details |= {f"${name}": short_hash(value) for name, value in variables.items()}
    for each in fingerprints.values() if code and code.to_import else ():
        each.digest = short_hash([each.digest, *map(_whole_module, sorted(each.sources.values()))])

    provenance = {EXPERIMENT: _of_experiment(sweep, fingerprints.get(EXPERIMENT))}
    for choice, part in choices.parts.items():
        if choice[1] is not None:
            name = label(*choice)
            provenance[name] = _of_part(part, fingerprints.get(name), choices.files.get(choice))
    for name, value in sweep.named_files:
        provenance[label(name, value)] = Origin("file", str(checksum(sweep.files[value])))
    snapshot = Snapshot(provenance, fingerprints, code)
    return replace(snapshot, environment=variables_to_send(snapshot.names)) if own else snapshot


def study_version(study: Study) -> str:
    """Hash a user's study. The hash follows its theory, transition and figures into any file."""
    if study == Study():
        return ""
    with temporary_imports():
        return fingerprint(study).digest


def _of_experiment(sweep: Sweep, own: Fingerprint | None) -> Origin:
    """Return the experiment's origin.

    It also covers the parts that are there without being chosen, such as the observables.
    """
    experiment, defaults = sweep.experiment, None
    facts: list[Any] = [own.digest if own else experiment.name, experiment.revision]
    if own:
        facts.append(None if experiment.disorder is None else sorted(experiment.disorder))
    if model := experiment.model:
        unchosen = [slot.base() for slot in model.slots.values() if slot.default is None]
        facts += [(type(each).__name__, each.revision) for each in unchosen if each.revision > 1]
        defaults = common_defaults(
            [(name, each.default) for name, each in model.parameters().items()]
            + [(name, slot.default) for name, slot in model.slots.items()]
            + [pair for each in unchosen for pair in each.options.items()]
        )
    kind, version = ("code", short_hash(facts)) if own else ("built-in", " ".join(map(str, facts)))
    return Origin(kind, version, defaults, unchecked=tuple(experiment.unchecked))


def _of_part(part: Part, own: Fingerprint | None, file: Path | None) -> Origin:
    defaults = common_defaults(part.options.items())
    if own:
        takes_any = isinstance(part, FunctionPart) and part.takes_any
        version = short_hash([own.digest, part.revision])
        return Origin("code", version, None if takes_any else defaults)
    if file:
        return Origin("file", f"{part.revision} {checksum(file)}", defaults)
    return Origin("built-in", str(part.revision), defaults)


def _whole_module(source: str) -> str:
    """Return a module's whole bytecode as text. Workers import the module, so all of it counts."""
    try:
        return Listing(compile(source, "", "exec", optimize=2)).text
    except SyntaxError:  # The source is a notebook's cell, which need not be plain Python.
        return source
