"""The bootstrap. It resamples whole replicas, which keeps the correlation between points."""

from collections.abc import Iterator, Sequence
from itertools import batched, pairwise

import numpy as np
from numpy.typing import NDArray

TAIL = 0.025
"""The probability beyond each end of a 95 % interval."""
FEWEST_REPLICAS = 10  # below this, resampling gives intervals that are too narrow
ENTRIES_AT_ONCE = 2**20
POINTS_AT_ONCE = 2**11

Estimate = tuple[float, float, float]
"""A value and the ends of its interval."""
UNKNOWN: Estimate = np.nan, np.nan, np.nan


def resampled_means(arrays: Sequence[NDArray], count: int) -> Iterator[NDArray]:
    """For each array of shape (points, replicas), yield its means in the same `count` resamples.

    NaN stands for a replica that is absent at a point. A result has the shape (count, points). It
    depends neither on the order of the replicas nor on those that are absent everywhere. Only a few
    are computed at a time, because those of a large grid would take gigabytes.
    """
    values = np.concatenate(arrays)
    if not len(values):
        yield from (np.empty((count, 0)) for _ in arrays)
        return
    groups, frequency = _identical_groups(values[:, ~np.isnan(values).all(axis=0)].T)
    spans = pairwise(np.cumsum([0, *map(len, arrays)]))
    for some in batched(spans, max(1, POINTS_AT_ONCE // max(map(len, arrays))), strict=False):
        first, last = some[0][0], some[-1][1]
        means = _means_of_groups(groups[:, first:last], frequency, count)
        yield from (means[:, start - first : stop - first] for start, stop in some)


def _means_of_groups(groups: NDArray, frequency: NDArray, count: int) -> NDArray:
    """The seed is fixed, so every call with the same frequencies draws the same resamples."""
    sums, present = np.nan_to_num(groups), 1.0 * ~np.isnan(groups)
    n, rng = frequency.sum(), np.random.default_rng(0)
    means = np.tile(frequency @ sums / (frequency @ present), (count, 1))
    at_once = max(1, ENTRIES_AT_ONCE // max(groups.shape))
    for block in np.split(means, range(at_once, count, at_once)):
        weights = rng.multinomial(n, frequency / n, len(block)).astype(float)
        drawn = weights @ present
        np.divide(weights @ sums, drawn, out=block, where=drawn > 0)
    return means


def interval(lower: NDArray, upper: NDArray) -> tuple[float, float]:
    """Return the 95 % interval, from a lower and an upper bound for each resample."""
    low = np.quantile(lower, TAIL, method="lower")
    return float(low), float(np.quantile(upper, 1 - TAIL, method="higher"))


def _identical_groups(rows: NDArray) -> tuple[NDArray, NDArray]:
    """Identical replicas are grouped, and the bootstrap draws how often each group occurs."""
    # Rows are compared as bytes, so every NaN must have the same bit pattern.
    rows = np.ascontiguousarray(np.where(np.isnan(rows), np.nan, rows))
    as_bytes = rows.view(f"V{rows[0].nbytes}").ravel()
    _, first, frequency = np.unique(as_bytes, return_index=True, return_counts=True)
    return rows[first], frequency
