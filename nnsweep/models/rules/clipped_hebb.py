"""Hebb's rule with couplings of one size."""

import math

import numpy as np

from nnsweep import theory
from nnsweep.dynamics.graphs import Graph, mean_inputs
from nnsweep.dynamics.hebbian import hebb_couplings
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.sparse import SparseMemory
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.papers import SOMPOLINSKY
from nnsweep.models.rules.local import hebb_sums
from nnsweep.models.rules.rule import Rule


class ClippedHebb(Rule):
    """The sign of Hebb's couplings.

    Their size is √(πp/2)/N, so that a pattern's mean field is 1, as under Hebb's rule.
    """

    name = "clipped_hebb"
    papers = (SOMPOLINSKY,)
    local = True
    formulas = {"overlap": theory.clipped_overlap, "retrieval_capacity": theory.clipped_capacity}

    def train_network(self, patterns: PackedSpins) -> Network:
        J = hebb_couplings(patterns)
        np.sign(J, out=J)
        J *= _size(len(patterns), patterns.N)
        return Network(patterns, MatrixMemory(J.T))

    def train_diluted(self, patterns: PackedSpins, graph: Graph) -> Network:
        signs = hebb_sums(graph, patterns, patterns)
        np.sign(signs.data, out=signs.data)
        return Network(patterns, SparseMemory(signs, unit=_size(len(patterns), mean_inputs(graph))))


def _size(p: int, inputs: float) -> float:
    return math.sqrt(math.pi * p / 2) / inputs
