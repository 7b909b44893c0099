"""Hopfield, Feinstein and Palmer's unlearning."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.random import Generator
from numpy.typing import NDArray

from nnsweep.dynamics.graphs import Graph, mean_inputs
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.recall import STEPS_TO_SETTLE
from nnsweep.dynamics.sampling import shuffle
from nnsweep.dynamics.spins import random_patterns
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.lanes import in_blocks, load, store, total, zeros
from nnsweep.models.rules.masking import dilute, two_way_mask
from nnsweep.models.rules.rule import Rule

DREAMS_AT_ONCE = 256  # their random numbers are drawn together
WIDTH = 16


class Unlearning(Rule):
    """From Hebb's J, relax a random state to a fixed point s, and subtract rate·ssᵀ/N.

    That is one dream, and there are sleep·N/rate of them. By default the sleep is a little less
    than the load, which is where the least stability peaks.
    """

    name = "unlearning"
    papers = ("Hopfield, Feinstein and Palmer, Nature 304, 158 (1983)",)
    needs_two_way_links = True

    sleep: Annotated[float, Ge(0), Le(1e6)] | None = None
    """The total amount that is unlearned. If unset, max(a − 0.03, 0.8a) with a = (p − 1)/N."""
    rate: Annotated[float, Ge(1e-4), Le(1)] = 0.01
    """The amount that one dream unlearns."""

    def train_network(self, patterns: PackedSpins, rng: Generator) -> Network:
        return self._learn(patterns, patterns.N, None, rng)

    def train_diluted(self, patterns: PackedSpins, graph: Graph, rng: Generator) -> Network:
        return dilute(self._learn(patterns, mean_inputs(graph), two_way_mask(graph), rng), graph)

    def dreams(self, p: int, inputs: float) -> int:
        sleep = _best_sleep((p - 1) / inputs) if self.sleep is None else self.sleep
        return round(sleep * inputs / self.rate)

    def network_seconds(self, p: int, N: int) -> float:
        return self.diluted_seconds(p, N, inputs=N)

    def diluted_seconds(self, p: int, N: int, inputs: float) -> float:
        return self.dreams(p, inputs) * (2e-8 * N + 1.5e-10 * N**2)

    def _learn(
        self, patterns: PackedSpins, inputs: float, mask: NDArray | None, rng: Generator
    ) -> Network:
        """W holds J in units of rate/N, so that a dream changes a coupling by exactly ±1."""
        N, by_neuron, dreams = patterns.N, patterns.transposed(), self.dreams(len(patterns), inputs)
        hebb = by_neuron.products(by_neuron) * (~np.eye(N, dtype=bool) if mask is None else mask)
        W = in_blocks(hebb, WIDTH, self.rate).reshape(N, -1)
        linked = None if mask is None else in_blocks(mask, WIDTH).reshape(N, -1)
        for done in range(0, dreams, DREAMS_AT_ONCE):
            starts = random_patterns(DREAMS_AT_ONCE, N, rng=rng)[: dreams - done]
            states = in_blocks(starts, WIDTH).reshape(len(starts), -1)
            _dream(
                W, linked, states, rng.random(starts.shape), in_blocks(np.zeros(N), WIDTH).ravel()
            )
        J = np.multiply(W[:, :N], self.rate / inputs, dtype=np.float64)
        return Network(patterns, MatrixMemory(J.T), steps=dreams)


def _best_sleep(load: float) -> float:
    """Fitted to the peak of the least stability at N = 200 and loads from 0.2 to 0.55."""
    return max(load - 0.03, 0.8 * load)


@kernel
def _dream(
    W: NDArray, linked: NDArray | None, states: NDArray, uniform: NDArray, h: NDArray
) -> None:
    """Relax each state to a fixed point, and subtract it from W. Rows are padded with zeros."""
    N, order = len(W), np.arange(len(W))
    for i in range(N):
        _add_row(h, states[0, i], W, i)
    for k in range(len(states)):
        shuffle(order, uniform[k])
        _relax(W, states, k, order, h)
        following = min(k + 1, len(states) - 1)
        # One pass over W both unlearns this state and sums the fields of the next one.
        for i in range(N):
            W[i, i] = 1 if linked is None else 0  # subtracting s_i² then leaves 0
            spin, field = states[k, i], zeros(WIDTH)
            for j in range(0, len(h), WIDTH):
                change = spin * load(states, (k, j), WIDTH)
                if linked is not None:
                    change *= load(linked, (i, j), WIDTH)
                row = load(W, (i, j), WIDTH) - change
                store(W, (i, j), row)
                field += row * load(states, (following, j), WIDTH)
            h[i] = total(field)


@inner
def _relax(W: NDArray, states: NDArray, k: int, order: NDArray, h: NDArray) -> None:
    s = states[k]
    for _ in range(STEPS_TO_SETTLE):
        moved = False
        for turn in range(len(order)):
            i = np.uint64(order[turn])
            if s[i] * h[i] < 0:
                s[i], moved = -s[i], True
                _add_row(h, s[i] + s[i], W, i)
        if not moved:
            return


@inner
def _add_row(h: NDArray, factor: np.float32, W: NDArray, i: int) -> None:
    for j in range(0, len(h), WIDTH):
        store(h, (j,), load(h, (j,), WIDTH) + factor * load(W, (i, j), WIDTH))
