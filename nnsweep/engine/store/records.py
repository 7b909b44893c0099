"""Results in the flat form in which they travel and are stored."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from nnsweep.engine.store.provenance import Provenance, as_json

Layout = dict[str, tuple[tuple[str, int], ...]]
"""The names and lengths of each observable's dimensions; () for a number."""

# Across types of CPU, the last digits of a result may differ.
RELATIVE_TOLERANCE = {4: 1e-4, 8: 1e-7}  # by the bytes in a float


@dataclass(frozen=True)
class Records:
    """A table of results, with one row for each pair of a point and a replica."""

    keys: list[str]
    """The keys of the points; `point` indexes them."""
    point: NDArray[np.int32]
    replica: NDArray[np.int32]
    observables: dict[str, NDArray]
    dims: dict[str, list[str]]
    seconds: NDArray
    """The time spent at each point."""
    peak_bytes: int
    """The most memory that a worker had held by the time it sent these results."""
    provenance: Provenance = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.point)

    @property
    def layout(self) -> Layout:
        return {
            name: tuple(zip(self.dims[name], values.shape[1:], strict=True))
            for name, values in self.observables.items()
        }

    def take(self, rows: NDArray) -> Records:
        """Return only these rows. Each point keeps the share of its time that belongs to them."""
        kept, point, counts = np.unique(self.point[rows], return_inverse=True, return_counts=True)
        return replace(
            self,
            keys=[self.keys[k] for k in kept],
            point=point.astype(np.int32),
            replica=self.replica[rows],
            observables={name: values[rows] for name, values in self.observables.items()},
            seconds=self.seconds[kept] * counts / np.bincount(self.point)[kept],
        )


def differences(
    one: Records, other: Records, unchecked: Collection[str] = (), exact: bool = False
) -> dict[str, NDArray[np.bool_]]:
    """Return, for each observable that differs between the two, a mask of the rows that differ."""
    found = {}
    for name in sorted({*one.observables, *other.observables} - {*unchecked}):
        a, b = one.observables.get(name), other.observables.get(name)
        if a is None or b is None or a.shape != b.shape:
            found[name] = np.ones(len(one), bool)
            continue
        sizes = [each.itemsize for each in (a, b) if each.dtype.kind == "f"]
        tolerance = 0 if exact or not sizes else RELATIVE_TOLERANCE.get(min(sizes), 1e-2)
        same = np.isclose(a, b, tolerance, 0, equal_nan=True) if sizes else a == b
        if not (rows := same.reshape(len(one), -1).all(axis=1)).all():
            found[name] = ~rows
    return found


def merge_compatible(several: Iterable[Records]) -> list[Records]:
    """Merge the records that have the same layout and provenance."""
    alike: dict[str, list[Records]] = {}
    for records in several:
        alike.setdefault(kind_of(records.layout, records.provenance), []).append(records)
    return [_merge(each) for each in alike.values()]


def kind_of(layout: Layout, provenance: Provenance) -> str:
    """Return a key that is the same for records which can be merged."""
    return json.dumps([layout, as_json(provenance)], sort_keys=True)


def _merge(several: Sequence[Records]) -> Records:
    places: dict[str, int] = {}
    points, timed = [], []
    for records in several:
        new_places = [places.setdefault(key, len(places)) for key in records.keys]
        points.append(np.array(new_places, np.int32)[records.point])
        timed += new_places
    return Records(
        list(places),
        np.concatenate(points),
        np.concatenate([records.replica for records in several]),
        {
            name: np.concatenate([records.observables[name] for records in several])
            for name in several[0].observables
        },
        several[0].dims,
        np.bincount(timed, np.concatenate([records.seconds for records in several])),
        max(records.peak_bytes for records in several),
        several[0].provenance,
    )
