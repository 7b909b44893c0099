"""A spin glass, whose couplings are drawn at random and not learned."""

import math

import numpy as np
import scipy
from numpy.random import Generator
from numpy.typing import NDArray

from nnsweep.dynamics.graphs import Graph, mean_inputs
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.papers import SHERRINGTON
from nnsweep.models.rules.rule import Rule
from nnsweep.theory import paramagnet


class Glass(Rule):
    """Sherrington and Kirkpatrick's glass: symmetric Gaussian couplings with the variance 1/N.

    On diluted links the variance is one over the mean number of inputs.
    """

    name = "glass"
    papers = (SHERRINGTON,)
    local = needs_two_way_links = True
    formulas = paramagnet.OF_GLASS

    def train_network(self, patterns: PackedSpins, rng: Generator) -> Network:
        return Network.from_couplings(glass_couplings(patterns.N, rng), patterns)

    def train_diluted(self, patterns: PackedSpins, graph: Graph, rng: Generator) -> Network:
        upper = scipy.sparse.triu(graph)
        upper.data = rng.normal(size=upper.nnz) / math.sqrt(mean_inputs(graph))
        return Network.from_couplings(upper + upper.T, patterns)


def glass_couplings(N: int, rng: Generator) -> NDArray[np.float64]:
    upper = np.triu(rng.normal(size=(N, N)), 1) / np.sqrt(N)
    return upper + upper.T
