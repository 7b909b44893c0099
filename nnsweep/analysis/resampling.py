"""Resamples of whole replicas, which keep the correlation between points."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

ENTRIES_AT_ONCE = 2**20


def kinds_of_replicas(*arrays: NDArray) -> tuple[NDArray, NDArray]:
    """A replica of each kind, and how many are like it. Drawing kinds is the same, and quicker.

    The arrays have the shape (size, replica, control).
    """
    kind = np.zeros(arrays[0].shape[1], int)
    for table in (table for array in arrays for table in array):
        rows = np.ascontiguousarray(table).view(f"V{table[0].nbytes}").ravel()
        if (rows != rows[0]).any():
            kind = np.unique_inverse(kind * len(rows) + np.unique_inverse(rows)[1])[1]
    _, examples, frequency = np.unique(kind, return_index=True, return_counts=True)
    return examples, frequency


def resamples(frequency: NDArray, count: int, points: int) -> Iterator[NDArray]:
    """In blocks: how often each kind comes up. They are the same in every call."""
    n, rng = frequency.sum(), np.random.default_rng(0)
    at_once = max(1, ENTRIES_AT_ONCE // max(len(frequency), points))
    for done in range(0, count, at_once):
        yield rng.multinomial(n, frequency / n, min(at_once, count - done))
