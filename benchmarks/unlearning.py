"""Unlearning at α = 0.4, until the patterns are stable."""

from collections.abc import Iterator

import numba
import numpy as np
from numpy.typing import NDArray

import nnsweep as nn
from benchmarks.timing import Row, Times, race, row

SLEEP, RATE = 0.35, 0.01


@numba.njit(fastmath=True)
def plain_loop(xi: NDArray, dreams: int, rng: np.random.Generator) -> NDArray:
    """It keeps its fields up to date and, like ours, draws one order for each dream."""
    N = xi.shape[1]
    J = xi.T @ xi / N
    np.fill_diagonal(J, 0)
    for _ in range(dreams):
        s = np.sign(rng.random(N) - 0.5)
        h, order, moved = J @ s, np.arange(N), True
        for i in range(N):
            j = int(rng.random() * (i + 1))
            order[i], order[j] = order[j], order[i]
        while moved:
            moved = False
            for i in order:
                if s[i] * h[i] < 0:
                    s[i], moved = -s[i], True
                    jump = 2 * s[i]
                    for j in range(N):
                        h[j] += jump * J[i, j]
        for i in range(N):
            loss = RATE / N * s[i]
            for j in range(N):
                J[i, j] -= loss * s[j]
            J[i, i] = 0
    return J


def unlearn(N: int) -> Times:
    """The random numbers differ, so only the mean stability is compared."""
    xi = nn.random_patterns(round(0.4 * N), N, rng=N)
    dreams, rng = round(SLEEP * N / RATE), np.random.default_rng(0)
    times, found = race(
        {
            "nnsweep": lambda: nn.train_network(xi, "unlearning", sleep=SLEEP, rng=0).couplings,
            "numba": lambda: plain_loop(xi.astype(float), dreams, rng),
        }
    )
    means = (nn.Network.from_couplings(J, xi).stabilities.mean() for J in found.values())
    np.testing.assert_allclose(*means, atol=0.03)
    return times


def rows() -> Iterator[Row]:
    for N in (400, 111):
        yield row(f"`unlearning`, N = {N}, α = 0.4, sleep {SLEEP}", [unlearn(N)])
