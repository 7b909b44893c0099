"""Which of 32 patterns a large Hebb network retrieves, close to its capacity."""

from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

import nnsweep as nn
from benchmarks.timing import Row, race, row, show
from nnsweep.dynamics import hebbian
from nnsweep.dynamics.spins import random_packed_patterns
from nnsweep.kernels.bits import PackedSpins

ALPHA, CUES, THRESHOLD = 0.144, 32, 0.8


def lost(patterns: PackedSpins, stop: bool = False, skip_stable: bool = False) -> NDArray:
    cues = patterns.unpack(slice(CUES))

    def is_lost(states: NDArray) -> NDArray:
        return np.mean(states * cues, axis=1) < THRESHOLD

    options = {"stop": is_lost if stop else None, "skip_stable": skip_stable}
    return is_lost(nn.train_network(patterns).recall(cues, "sequential", rng=0, **options).states)


def as_in_first_release(patterns: PackedSpins) -> NDArray:
    """Version 0.1.0 ran every cue to its end, on the kernel that now serves short rows only."""
    with patch.object(hebbian, "MIN_PACKED_PATTERNS", np.inf):
        return lost(patterns)


def compare(N: int, patterns: int) -> Row:
    xi = random_packed_patterns(patterns, N, rng=N)
    solvers = {
        "nnsweep": lambda: lost(xi, stop=True, skip_stable=True),
        "stop": lambda: lost(xi, stop=True),
        "0.1.0": lambda: as_in_first_release(xi),
    }
    times, verdicts = race(solvers, rounds=1)  # The slowest takes minutes.
    for each in verdicts.values():
        np.testing.assert_array_equal(each, verdicts["0.1.0"])
    work = f"Hebb, sequential, to a verdict, N = {N:,}, α = {ALPHA}"
    cells = row(work, [{name: times[name] for name in ("nnsweep", "0.1.0")}])
    return *cells[:4], f"without `skip_stable` {show(times['stop'])}"


def rows() -> Iterator[Row]:
    compare(40_000, 1100)  # This compiles the kernels.
    yield compare(64_000, round(ALPHA * 64_000))
