"""Which neurons are linked. A graph is a sparse matrix whose row i marks the inputs of neuron i."""

from numbers import Integral
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from nnsweep.dynamics.spins import Seed
from nnsweep.kernels.jit import kernel

MAX_LINKS = 10**9

Graph = Any
"""A sorted `scipy.sparse.csr_array` of True, with nothing on its diagonal."""


def random_links(N: int, connectivity: float, directed: bool = False, rng: Seed = None) -> Graph:
    """Draw the links of a diluted network.

    Parameters
    ----------
    N : int
        The number of neurons.
    connectivity : float
        The share of links that are kept. Each pair is linked both ways with this chance.
    directed : bool
        If true, each neuron instead has round(connectivity·N) inputs of its own choice.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    scipy.sparse.csr_array of shape (N, N)
        Row i is true at the inputs of neuron i. `train_network` takes it as `links`.

    Examples
    --------
    >>> import nnsweep as nn
    >>> nn.random_links(1000, 0.02, directed=True, rng=0).nnz
    20000
    """
    check_dilution(N, connectivity)
    rng, neurons = np.random.default_rng(rng), np.arange(N)
    if directed:
        counts = np.full(N, min(round(connectivity * N), N - 1))
        return _random_rows(counts, np.full(N, N - 1), rng)
    lower = _random_rows(rng.binomial(neurons, connectivity), neurons, rng)
    return lower + lower.T


def check_dilution(N: int, connectivity: float) -> None:
    if not isinstance(N, Integral) or N < 2:
        raise ValueError(f"a network needs N ≥ 2, not {N!r}")
    if not 0 < connectivity <= 1:
        raise ValueError(f"the connectivity is a share above 0 and up to 1, not {connectivity!r}")
    if round(connectivity * N) < 1:
        raise ValueError(f"connectivity·N is {connectivity * N:g}, so most neurons have no input")
    if connectivity * N * N > MAX_LINKS:
        raise ValueError(f"the number of links, connectivity·N², may not exceed {MAX_LINKS:,}")


def as_graph(links: Any, N: int) -> Graph:
    """From any matrix, dense or sparse, that is not zero where there is a link."""
    if np.shape(links) != (N, N):
        raise ValueError(
            f"links must be a matrix of shape {(N, N)}, such as nn.random_links gives, "
            f"not {np.shape(links) or repr(links)}"
        )
    graph = scipy.sparse.csr_array(links, dtype=bool)
    if graph.diagonal().any() or not graph.data.all():
        graph = graph > scipy.sparse.eye_array(N, dtype=bool)
    graph.sum_duplicates()
    return graph


def mean_inputs(graph: Graph) -> float:
    """It takes the place of N in the scale of the couplings."""
    return max(graph.nnz, 1) / graph.shape[0]


def on_links(graph: Graph, weights: NDArray) -> Any:
    """The matrix with a weight for each link. It shares the graph's indices."""
    return scipy.sparse.csr_array((weights, graph.indices, graph.indptr), shape=graph.shape)


def _random_rows(counts: NDArray, choices: NDArray, rng: np.random.Generator) -> Graph:
    """Row i marks counts[i] of the first choices[i] neurons other than i."""
    starts = np.cumulative_sum(counts, dtype=np.int32, include_initial=True)
    sources, N = np.empty(starts[-1], np.int32), len(counts)
    _sample(starts, choices, rng, sources)
    graph = scipy.sparse.csr_array((np.ones(len(sources), bool), sources, starts), shape=(N, N))
    graph.sort_indices()
    return graph


@kernel
def _sample(starts: NDArray, choices: NDArray, rng: np.random.Generator, sources: NDArray) -> None:
    """Floyd's sampling without replacement, which needs one random number for each link."""
    taken_by = np.full(len(choices), -1, np.int32)
    for i in range(len(choices)):
        for k in range(starts[i], starts[i + 1]):
            last = choices[i] - (starts[i + 1] - k)
            j = int(rng.random() * (last + 1))
            j = last if taken_by[j] == i else j
            taken_by[j], sources[k] = i, j + (j >= i)
