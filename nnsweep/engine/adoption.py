"""Carry an earlier generation's results over to the present versions, at the user's request."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnsweep.declarations import ExperimentError
from nnsweep.declarations.builder import ModelBuilder
from nnsweep.engine.code.opened import checksum
from nnsweep.engine.run import Runner
from nnsweep.engine.store import reuse
from nnsweep.engine.store.generation import Generation, generations
from nnsweep.engine.store.merging import ResultIndex
from nnsweep.engine.store.parts import Header
from nnsweep.engine.store.provenance import Provenance, with_old_defaults
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.versions import take_snapshot


def adopt(sweep: Sweep, runner: Runner, name: str | None = None, force: bool = False) -> str:
    """Copy an earlier generation's results into the present one, and return a message for the user.

    The source is the generation called `name`, or else the latest one that is out of date. It is
    only read, so an interruption loses nothing.
    """
    if not (source := _source(sweep, runner.folder, name)):
        return "there is no earlier generation to adopt"
    wider = _with_stored_parts(sweep, source)
    failed = runner.spot_check(source, wider, lambda _header, labels: labels)
    if failed and not force:
        raise ExperimentError(
            f"generation {source.name} is not adopted: {next(iter(failed.values()))}. "
            "To take its results all the same, use `nnsweep adopt --force`."
        )
    target = runner.generation_for(sweep, quietly=True)
    if target == source:
        return f"generation {source.name} is in use already"
    target.begin(sweep)
    index, adopted, left_out, now = ResultIndex(target), 0, 0, wider.snapshot.provenance
    for header in source.headers():
        keys = [
            wider.key_for(with_old_defaults(key, header.provenance, now)) or ""
            for key in header.keys
        ]
        known = np.array(keys)[header.point] != ""
        rows = np.flatnonzero(known & index.is_new(header, keys))
        if len(rows) and (records := source.read(header)):
            provenance = _provenance(header, wider, runner, trusted=bool(failed))
            target.add(replace(records, keys=keys, provenance=provenance).take(rows))
        adopted, left_out = adopted + len(rows), left_out + int((~known).sum())
    rest = f"; {left_out:,} more need a function or a file that this sweep lacks" * bool(left_out)
    return f"{adopted:,} results of generation {source.name} are now in {target.name} too{rest}"


def _source(sweep: Sweep, folder: Path, name: str | None) -> Generation | None:
    """Return the generation to adopt, or None if there is none."""
    every = generations(folder)
    if name is None:
        now = reuse.current(sweep, folder)
        alike = [each for each in every if each.description()["seed"] == sweep.seed]
        return next((each for each in reversed(alike) if each != now), None)
    if not (found := next((each for each in every if each.name == name), None)):
        known = ", ".join(each.name for each in every) or "none"
        raise ExperimentError(f"{folder} has no generation {name}; it has {known}")
    if (seed := found.description()["seed"]) != sweep.seed:
        raise ExperimentError(f"generation {name} has the seed {seed}, not {sweep.seed}")
    return found


def _with_stored_parts(sweep: Sweep, source: Generation) -> Sweep:
    """Add to the sweep the built-in parts that earlier grids chose and its own grid does not."""
    if not sweep.models:
        return sweep
    model, parts = sweep.models.model, dict(sweep.choices.parts)
    for header in source.headers():
        own = {label for label, each in header.provenance.items() if each.kind == "code"}
        for point in map(json.loads, header.keys):
            for name, value in sweep.models.choices(point):
                slot = model.slots[name]
                if (value is None or value in slot.built_in) and f"{name}={value}" not in own:
                    parts.setdefault((name, value), slot.without_code(value, own=False))
    models = ModelBuilder(model, parts)
    # Checking a model reads its files here, so their content is sent to the workers with it.
    for point in sweep.grid.points():
        models.build(point).check()
    wider = replace(
        sweep,
        choices=replace(sweep.choices, parts=parts),
        models=models,
        grid=replace(sweep.grid, identity=models.identity),
    )
    return replace(wider, snapshot=take_snapshot(wider))


def _provenance(header: Header, sweep: Sweep, runner: Runner, trusted: bool) -> Provenance:
    """Return the present versions, with new checksums of the files that were read then or now."""
    found = {}
    for label, origin in sweep.snapshot.provenance.items():
        before = header.provenance[label].located_files() if label in header.provenance else {}
        paths = {*before, *runner.workers.inputs.of(sweep.snapshot.sharing_code(label))}
        files = {path: now for path in sorted(paths) if (now := checksum(Path(path)))}
        found[label] = replace(origin.with_files(files), trusted=trusted)
    return found
