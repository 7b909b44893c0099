"""The bootstrap. It resamples whole replicas, which keeps the correlation between points."""

import numpy as np
from numpy.typing import NDArray

TAIL = 0.025
"""The probability beyond each end of a 95 % interval."""
FEWEST_REPLICAS = 10  # below this, resampling gives intervals that are too narrow
ENTRIES_AT_ONCE = 2**20

Estimate = tuple[float, float, float]
"""A value and the ends of its interval."""
UNKNOWN: Estimate = np.nan, np.nan, np.nan


def resampled_means(values: NDArray, count: int) -> NDArray:
    """Return the means of `count` resamples of values that have the shape (points, replicas).

    NaN stands for a replica that is absent at a point. The result has the shape (count, points). It
    depends neither on the order of the replicas nor on those that are absent everywhere.
    """
    groups, frequency = _identical_groups(values[:, ~np.isnan(values).all(axis=0)].T)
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
