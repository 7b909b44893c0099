"""No fingerprint sees every change, so a few stored results are computed again before any reuse."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from nnsweep.declarations import Point
from nnsweep.engine.grid import describe
from nnsweep.engine.store.generation import Generation
from nnsweep.engine.store.parts import Header
from nnsweep.engine.store.provenance import EXPERIMENT, labels_at, with_old_defaults
from nnsweep.engine.store.records import Records, differences
from nnsweep.engine.store.reuse import Changes, title
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.tasks import Batch

QUICK_SECONDS = 1.0  # results that take longer are checked only once, and repeated only once
REPEATS = 8


class Sample(NamedTuple):
    """One stored result that is to be computed again."""

    header: Header
    row: int
    point: Point
    seconds: float
    labels: tuple[str, ...]
    """The labels that count as out of date if this result comes out differently."""


def choose_samples(
    generation: Generation,
    sweep: Sweep,
    suspects: Callable[[Header, list[str]], Collection[str]],
    fits: Callable[[Point], bool],
) -> list[Sample]:
    """Choose the one or two cheapest results for each set of labels that `suspects` returns.

    Points on the sweep's own grid come first, since they are the ones that will be used.
    """
    found: dict[tuple[str, ...], list[Sample]] = {}
    for header, k, seconds in _cheapest_first(generation, sweep):
        key = header.keys[k]
        # A store of format 1 has no provenance, but its keys name all their parts.
        applying = labels_at(key, header.provenance or sweep.snapshot.provenance)
        if not (labels := tuple(sorted(suspects(header, applying)))):
            continue
        samples = found.setdefault(labels, [])
        if len(samples) < (2 if seconds < QUICK_SECONDS else 1):
            point = sweep.point_for(
                with_old_defaults(key, header.provenance, sweep.snapshot.provenance)
            )
            if point is not None and fits(point) and point not in [each.point for each in samples]:
                rows = np.flatnonzero(header.point == k)
                samples.append(
                    Sample(header, rows[header.replica[rows].argmin()], point, seconds, labels)
                )
    return [sample for samples in found.values() for sample in samples]


def check(
    generation: Generation,
    sweep: Sweep,
    samples: list[Sample],
    compute: Callable[[list[Batch]], list[Records]],
) -> Changes:
    """Compute the samples again, and return the labels whose results have changed.

    An observable that also differs from one fresh run to the next says nothing about the code, so
    it is ignored.
    """
    stored = {k: _stored(generation, sample) for k, sample in enumerate(samples)}
    fresh, changes = compute([_batch(sweep, sample, 1) for sample in samples]), Changes()
    for k, sample in enumerate(samples):
        before, now = stored[k], _rows_at(fresh, sweep, sample)
        if not before or {*sample.labels} <= {*changes}:
            continue
        verdict = "now fails"
        if now:
            if differing := set(differences(before, now[0], sweep.experiment.unchecked)):
                times = REPEATS if sample.seconds < QUICK_SECONDS else 1
                for again in _rows_at(compute([_batch(sweep, sample, times)]), sweep, sample):
                    differing -= set(differences(now[0], again, exact=True))
            if not differing:
                continue
            verdict = f"no longer gives the stored {min(differing)}"
        own = [each for each in sample.labels if each in sweep.snapshot.fingerprints] or [
            EXPERIMENT
        ]
        reason = (
            f"{' or '.join(title(sweep, each) for each in own)} {verdict} at "
            f"{describe(sample.point) or 'its one point'}, replica {before.replica[0]}"
        )
        changes |= dict.fromkeys(sample.labels, reason)
    return changes


def _cheapest_first(generation: Generation, sweep: Sweep) -> Iterator[tuple[Header, int, float]]:
    """Yield each stored point once: those on the sweep's grid first, and the cheapest first.

    A point is given as the part that holds its lowest replica, its index in that part's keys, and
    the least time that its results took in any part.
    """
    lowest: dict[str, tuple[int, Header, int]] = {}
    costs: dict[str, float] = {}
    for header in generation.headers():
        seconds = header.seconds / np.bincount(header.point)
        first = np.full(len(header.keys), np.iinfo(np.int32).max)
        np.minimum.at(first, header.point, header.replica)
        for k, key in enumerate(header.keys):
            costs[key] = min(seconds[k], costs.get(key, np.inf))
            if key not in lowest or first[k] < lowest[key][0]:
                lowest[key] = first[k], header, k
    for key in sorted(costs, key=lambda key: (key not in sweep.grid.places, costs[key])):
        yield *lowest[key][1:], costs[key]


def _stored(generation: Generation, sample: Sample) -> Records | None:
    records = generation.read(sample.header, rows=sample.row + 1)
    return records and records.take(np.array([sample.row]))


def _batch(sweep: Sweep, sample: Sample, times: int) -> Batch:
    replicas = np.full(times, sample.header.replica[sample.row], np.int32)
    return Batch(
        sweep.disorder(sample.point), {sweep.grid.key(sample.point): sample.point}, replicas
    )


def _rows_at(several: list[Records], sweep: Sweep, sample: Sample) -> list[Records]:
    wanted = sweep.grid.key(sample.point), sample.header.replica[sample.row]
    return [
        records.take(np.array([row]))
        for records in several
        for row in range(len(records))
        if (records.keys[records.point[row]], records.replica[row]) == wanted
    ]
