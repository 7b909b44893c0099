"""Hebb's sums on the links of a diluted network alone, with no N × N matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.graphs import Graph, on_links
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import kernel, popcount


def hebb_sums(graph: Graph, outputs: PackedSpins, inputs: PackedSpins, m: float = 0.0) -> Any:
    """Σ_μ (output_i − m)(input_j − m) for each link j → i, as `SparseMemory` takes weights."""
    p, most = len(inputs), int(np.diff(graph.indptr).max())
    whole = m == 0 and p < 2**15 and p * most < 2**30
    weights = np.empty(graph.nnz, np.int16 if whole else np.float64)
    by_neuron = outputs.transposed().words, inputs.transposed().words
    _correlate(graph.indices, graph.indptr, *by_neuron, p, float(m), weights)
    return on_links(graph, weights)


@kernel
def _correlate(
    sources: NDArray,
    starts: NDArray,
    outputs: NDArray,
    inputs: NDArray,
    p: int,
    m: float,
    weights: NDArray,
) -> None:
    for i in range(len(outputs)):
        for k in range(starts[i], starts[i + 1]):
            j, differing, up = np.uint32(sources[k]), 0, 0
            for word in range(outputs.shape[1]):
                differing += popcount(outputs[i, word] ^ inputs[j, word])
                up += popcount(outputs[i, word]) + popcount(inputs[j, word])
            weights[k] = p - 2 * differing - 2 * m * (up - p) + p * m * m
