"""Results in the flat form in which they travel and are stored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Layout = dict[str, tuple[tuple[str, int], ...]]
"""The names and lengths of each observable's dimensions; () for a number."""


@dataclass(frozen=True)
class Records:
    """One row for each point and replica."""

    keys: list[str]
    """The keys of the points; `point` indexes them."""
    point: NDArray[np.int32]
    replica: NDArray[np.int32]
    observables: dict[str, NDArray]
    dims: dict[str, list[str]]
    seconds: NDArray
    """The time spent at each point."""
    peak_bytes: int
    """The most memory that a worker had held by then."""

    def __len__(self) -> int:
        return len(self.point)

    @property
    def layout(self) -> Layout:
        return {
            name: tuple(zip(self.dims[name], values.shape[1:], strict=True))
            for name, values in self.observables.items()
        }


def merge_alike(several: Iterable[Records]) -> list[Records]:
    """One for each layout."""
    alike: dict[frozenset, list[Records]] = {}
    for records in several:
        alike.setdefault(frozenset(records.layout.items()), []).append(records)
    return [_merge(each) for each in alike.values()]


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
    )
