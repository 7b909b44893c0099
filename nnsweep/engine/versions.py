"""The version of everything that decides a sweep's results, and the code that has that version."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnsweep.declarations import Study
from nnsweep.declarations.builder import agreed
from nnsweep.declarations.parts import FunctionPart, Part
from nnsweep.engine.code.bytecode import Listing
from nnsweep.engine.code.environment import named_variables, variables_to_send
from nnsweep.engine.code.fingerprint import Fingerprint, fingerprint, short_hash
from nnsweep.engine.code.modules import passing_imports
from nnsweep.engine.code.opened import checksum
from nnsweep.engine.code.shipping import Packed, pack
from nnsweep.engine.store.provenance import EXPERIMENT, Origin, Provenance, label

if TYPE_CHECKING:
    from nnsweep.engine.sweep import Sweep


@dataclass(frozen=True)
class Snapshot:
    """Taken once, when a sweep is planned. Later edits do not reach the run."""

    provenance: Provenance = field(default_factory=dict)
    prints: dict[str, Fingerprint] = field(default_factory=dict)
    """Of the user's own code, by the same labels."""
    code: Packed | None = None
    """The experiment's function and the parts of its models, if any of them are the user's."""
    environment: dict[str, str | None] = field(default_factory=dict)

    @property
    def versions(self) -> dict[str, str]:
        return {name: each.version for name, each in self.provenance.items()}

    @property
    def names(self) -> set[str]:
        return {name for each in self.prints.values() for name in each.names}

    def sharing_code(self, label: str) -> list[str]:
        """The labels that use a function in common with this one. If that function keeps what it
        has loaded, only the first of them is seen to open the file.
        """
        if label not in self.prints:
            return [label]
        own = self.prints[label].details.keys()
        return [
            name for name, each in self.prints.items() if name == label or own & {*each.details}
        ]


def take_snapshot(sweep: "Sweep") -> Snapshot:
    experiment, choices = sweep.experiment, sweep.choices
    own: dict[str, Any] = {label(*choice): each for choice, each in choices.own.items()}
    if not experiment.built_in:
        own[EXPERIMENT] = experiment.measure
    prints, code = {}, None
    if own:
        with passing_imports():
            prints = {name: fingerprint(each) for name, each in own.items()}
            if experiment.load and not experiment.built_in:
                prints[EXPERIMENT] = fingerprint(experiment.measure, experiment.load)
            code = pack((experiment.measure, sweep.models), prints.values())
    for each in prints.values():
        if variables := named_variables(each.names):
            each.digest = short_hash([each.digest, variables])
            each.details |= {f"${name}": short_hash(value) for name, value in variables.items()}
    for each in prints.values() if code and code.to_import else ():
        each.digest = short_hash([each.digest, *map(_whole_module, sorted(each.sources.values()))])

    provenance = {EXPERIMENT: _of_experiment(sweep, prints.get(EXPERIMENT))}
    for choice, part in choices.parts.items():
        if choice[1] is not None:
            name = label(*choice)
            provenance[name] = _of_part(part, prints.get(name), choices.files.get(choice))
    for name in experiment.files:
        for value in sweep.files.keys() & sweep.grid.values.get(name, ()):
            provenance[label(name, value)] = Origin("file", str(checksum(sweep.files[value])))
    snapshot = Snapshot(provenance, prints, code)
    return replace(snapshot, environment=variables_to_send(snapshot.names)) if own else snapshot


def study_version(study: Study) -> str:
    """It changes with a user's theory, transition or figures, wherever they are written."""
    if study == Study():
        return ""
    with passing_imports():
        return fingerprint(study).digest


def _of_experiment(sweep: "Sweep", own: Fingerprint | None) -> Origin:
    """With the parts that are there without being chosen, such as the observables."""
    experiment, defaults = sweep.experiment, None
    facts: list[Any] = [own.digest if own else experiment.name, experiment.revision]
    if own:
        facts.append(None if experiment.disorder is None else sorted(experiment.disorder))
    if model := experiment.model:
        unchosen = [slot.base() for slot in model.slots.values() if slot.default is None]
        facts += [(type(each).__name__, each.revision) for each in unchosen if each.revision > 1]
        defaults = agreed(
            [(name, each.default) for name, each in model.parameters().items()]
            + [(name, slot.default) for name, slot in model.slots.items()]
            + [pair for each in unchosen for pair in each.options.items()]
        )
    kind, version = ("code", short_hash(facts)) if own else ("built-in", " ".join(map(str, facts)))
    return Origin(kind, version, defaults, unchecked=tuple(experiment.unchecked))


def _of_part(part: Part, own: Fingerprint | None, file: Path | None) -> Origin:
    defaults = agreed(part.options.items())
    if own:
        takes_any = isinstance(part, FunctionPart) and part.takes_any
        version = short_hash([own.digest, part.revision])
        return Origin("code", version, None if takes_any else defaults)
    if file:
        return Origin("file", f"{part.revision} {checksum(file)}", defaults)
    return Origin("built-in", str(part.revision), defaults)


def _whole_module(source: str) -> str:
    """Workers import it, so all that is in it counts."""
    try:
        return Listing(compile(source, "", "exec", optimize=2)).text
    except SyntaxError:  # a notebook's cell
        return source
