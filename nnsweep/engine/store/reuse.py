"""Find the stored results that are still valid for a sweep, as far as their versions tell."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nnsweep.engine.code.fingerprint import short_hash
from nnsweep.engine.code.opened import MATCHES, changed_files
from nnsweep.engine.store.generation import Generation, generations
from nnsweep.engine.store.provenance import EXPERIMENT, Origin, disagreeing, labels_at
lazy from nnsweep.engine.sweep import Sweep

Changes = dict[str, str]
"""The labels whose results are out of date, each with the reason."""


def changes(generation: Generation, sweep: Sweep) -> Changes:
    """Return the labels whose results in a generation are out of date for this sweep."""
    about = generation.description()
    if about["seed"] != sweep.seed:
        return {EXPERIMENT: f"the seed has changed from {about['seed']} to {sweep.seed}"}
    if "provenance" not in about:
        return {EXPERIMENT: "nnsweep 0.1.0 did not record the versions of its parts"}
    found, now = {}, sweep.snapshot.provenance
    for provenance in generation.provenances():
        for label in provenance.keys() & now.keys():
            if provenance[label].version != now[label].version:
                found[label] = _reason(generation, sweep, label, provenance[label])
            elif files := changed_files(provenance[label].located_files()):
                file = files[0].replace(f"{MATCHES}/", "")
                found[label] = f"{file}, which {title(sweep, label)} reads, has changed"
    return found


def related(sweep: Sweep, folder: Path) -> Iterator[tuple[Generation, Changes]]:
    """Yield each generation of the same experiment and seed with its changes, the latest first."""
    for generation in reversed(generations(folder)):
        if EXPERIMENT not in (found := changes(generation, sweep)):
            yield generation, found


def current(sweep: Sweep, folder: Path) -> Generation:
    """Return the generation that a run would extend if its spot check passes. It may be new."""
    unchanged = (generation for generation, found in related(sweep, folder) if not found)
    return next(unchanged, None) or new_generation(sweep, folder)


def new_generation(
    sweep: Sweep, folder: Path, taken: Collection[Generation] | None = None
) -> Generation:
    """Return a new generation, named by a hash of its versions.

    If one of the `taken` generations has that name, another hash is tried.
    """
    taken = generations(folder) if taken is None else taken
    facts = sweep.seed, sorted(sweep.snapshot.versions.items())
    names = (short_hash((facts, attempt))[:12] for attempt in itertools.count())
    return next(
        each for name in names if (each := Generation(folder / "store" / name)) not in taken
    )


def done_anywhere(sweep: Sweep, folder: Path) -> NDArray[np.bool_]:
    """Return `Generation.done`, counting the valid results of every related generation."""
    done = sweep.grid.without_repeats(sweep.unwanted)
    for generation, stale in related(sweep, folder):
        done |= generation.done(sweep, stale)
    return done


def copy_results(
    source: Generation, target: Generation, sweep: Sweep, stale: Collection[str]
) -> None:
    """Copy the sweep's results that the target lacks, unless a stale label applies to them."""
    missing = ~target.done(sweep)
    for header, places in source.places(sweep, stale):
        place = places[header.point]
        rows = np.flatnonzero((place >= 0) & (header.replica < sweep.replicas))
        rows = rows[missing[place[rows], header.replica[rows]]]
        if len(rows) and (records := source.read(header)):
            labels = header.provenance.keys() & sweep.snapshot.provenance.keys() - {*stale}
            provenance = {label: header.provenance[label] for label in labels}
            target.add(replace(records.take(rows), provenance=provenance))
            missing[place[rows], header.replica[rows]] = False


def copy_all(source: Generation, target: Generation, stale: Collection[str]) -> int:
    """Copy every valid result into a new generation, whatever its grid, and return their number."""
    count, last = 0, source.provenances()[0]
    for header in source.headers():
        valid = header.free_of({*stale, *disagreeing(header.provenance, last)})
        if len(rows := np.flatnonzero(valid[header.point])) and (records := source.read(header)):
            keys = np.array(header.keys)[valid]
            labels = {each for key in keys for each in labels_at(key, header.provenance)}
            provenance = {label: header.provenance[label] for label in sorted(labels)}
            target.add(replace(records.take(rows), provenance=provenance))
            count += len(rows)
    return count


def title(sweep: Sweep, label: str) -> str:
    """Return the name by which messages call the experiment or the part with this label."""
    return sweep.experiment.name if label == EXPERIMENT else label.partition("=")[2]


def _reason(generation: Generation, sweep: Sweep, label: str, was: Origin) -> str:
    now, name = sweep.snapshot.provenance[label], title(sweep, label)
    before = generation.description()["experiment"]
    if label == EXPERIMENT and before != name:
        return f"the experiment has changed from {before} to {name}"
    if now.kind != was.kind:
        return f"{name} stands for something else"
    if now.kind == "built-in":
        return f"this version of nnsweep has another revision of {name}"
    if now.kind == "file":
        return f"{name} has changed, or how it is read"
    old, new = generation.code_details(was.version), sweep.snapshot.fingerprints[label].details
    if edited := [each for each in new if old.get(each, new[each]) != new[each]]:
        return f"the code of {name} has changed, in {', '.join(edited[:5])}"
    return f"something that {name} uses has changed"
