"""The rule that leads from each pattern to the next."""

import numpy as np
from numpy.typing import NDArray

from nnsweep import theory
from nnsweep.dynamics.graphs import Graph, mean_inputs
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.sparse import SparseMemory
from nnsweep.kernels.bit_sums import BitSums
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.rules.local import hebb_sums
from nnsweep.models.rules.rule import Rule


class Sequence(Rule):
    """J_ij = Σ ξ_i^(μ+1) ξ_j^μ / N: each parallel step leads to the next pattern of a cycle."""

    name = "sequence"
    papers = ("Düring, Coolen and Sherrington, J. Phys. A 31, 8607 (1998)",)
    local = cyclic = True
    formulas = {"overlap": theory.sequence_overlap, "retrieval_capacity": theory.sequence_capacity}

    def train_network(self, patterns: PackedSpins) -> Network:
        return Network(patterns, SequenceMemory(patterns, _following(patterns)), cyclic=True)

    def train_diluted(self, patterns: PackedSpins, graph: Graph) -> Network:
        sums = hebb_sums(graph, _following(patterns), patterns)
        return Network(patterns, SparseMemory(sums, unit=1 / mean_inputs(graph)), cyclic=True)

    def update_seconds(self, p: int, N: int) -> float:
        return 1e-8 + 1e-10 * p


class SequenceMemory(MatrixMemory):
    """A matrix whose parallel step sums the fields from the packed patterns.

    Half the spins flip at every step, so that is quicker than updating the fields from J.
    """

    def __init__(self, patterns: PackedSpins, following: PackedSpins) -> None:
        by_source = patterns.transposed().products(following.transposed())
        super().__init__(by_source.T / patterns.N)
        self._patterns, self._following = patterns, BitSums(following)
        self._self_coupling = by_source.diagonal().astype(np.float64)

    def step(self, states: NDArray, cache: NDArray, thresholds: NDArray) -> None:
        overlaps = PackedSpins.of(states).products(self._patterns).astype(np.float64)
        sums = self._following.add(np.multiply(states, -self._self_coupling, out=cache), overlaps)
        fields = sums / self._patterns.N - (thresholds if len(thresholds) else 0)
        states *= 1 - 2 * (states * fields < 0).view(np.int8)


def _following(patterns: PackedSpins) -> PackedSpins:
    return PackedSpins(np.roll(patterns.words, -1, axis=0), patterns.N)
