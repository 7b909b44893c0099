"""The rule that leads from each pattern to the next."""

import numpy as np

from nnsweep import theory
from nnsweep.dynamics.graphs import Graph, mean_inputs
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.sparse import SparseMemory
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
        by_source = patterns.transposed().products(_following(patterns).transposed())
        return Network(patterns, MatrixMemory(by_source.T / patterns.N), cyclic=True)

    def train_diluted(self, patterns: PackedSpins, graph: Graph) -> Network:
        sums = hebb_sums(graph, _following(patterns), patterns)
        return Network(patterns, SparseMemory(sums, unit=1 / mean_inputs(graph)), cyclic=True)


def _following(patterns: PackedSpins) -> PackedSpins:
    return PackedSpins(np.roll(patterns.words, -1, axis=0), patterns.N)
