"""Dilution for the rules that learn a whole N × N matrix."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.graphs import Graph, on_links
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.sparse import SparseMemory


def dilute(network: Network, graph: Graph, gain: float = 1.0) -> Network:
    """The network with only these links, whose couplings are multiplied by `gain`."""
    kept = network.couplings[graph.nonzero()] if graph.nnz else np.zeros(0)
    memory = SparseMemory(on_links(graph, gain * kept), fields=network.fields)
    return replace(network, memory=memory)


def two_way_mask(graph: Graph) -> NDArray[np.bool_]:
    """The graph as a dense matrix, for a rule that keeps J symmetric."""
    if (graph != graph.T).nnz:
        raise ValueError("this rule keeps J symmetric, so each link needs its reverse")
    return graph.toarray()
