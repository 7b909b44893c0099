"""A network as N neurons, each of which learns its own spin from its inputs."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.graphs import Graph, on_links
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.sparse import SparseMemory
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules.least_squares import least_squares

Train = Callable[[NDArray, NDArray], Neuron]


def learn_rows(
    train: Train,
    patterns: PackedSpins,
    J: NDArray | None = None,
    rows: Iterable[int] | None = None,
    steps: int = 0,
    best_fit: Train = least_squares,
) -> Network:
    """Train the given rows of J, by default all. `steps` is the work already done on the others."""
    xi, N, trainer = patterns.unpack(), patterns.N, _RowTrainer(train, best_fit, steps)
    J = np.zeros((N, N), order="F") if J is None else J
    for i in range(N) if rows is None else rows:
        row = trainer.row(i, np.concatenate([xi[:, :i], xi[:, i + 1 :]], axis=1), xi[:, i].copy())
        J[i, :i], J[i, i + 1 :] = row[:i], row[i:]
    return trainer.network(patterns, MatrixMemory(J, np.ones(N)))


def learn_diluted_rows(
    train: Train, patterns: PackedSpins, graph: Graph, best_fit: Train
) -> Network:
    """Each neuron learns from the inputs that it has."""
    by_neuron, trainer = patterns.transposed().unpack(), _RowTrainer(train, best_fit)
    weights, starts = np.empty(graph.nnz), graph.indptr
    for i in np.flatnonzero(np.diff(starts)).tolist():
        links = slice(starts[i], starts[i + 1])
        inputs = np.ascontiguousarray(by_neuron[graph.indices[links]].T)
        weights[links] = trainer.row(i, inputs, by_neuron[i])
    return trainer.network(patterns, SparseMemory(on_links(graph, weights), np.ones(patterns.N)))


class _RowTrainer:
    """Trains one row after another, and records their steps and which of them failed."""

    def __init__(self, train: Train, best_fit: Train, steps: int = 0) -> None:
        self.train, self.best_fit = train, best_fit
        self.steps, self.converged, self.inseparable = steps, True, list[int]()

    def row(self, i: int, inputs: NDArray, outputs: NDArray) -> NDArray:
        """The couplings of row i, scaled so that a pattern's field is its stability.

        A row that is proved unable to store the patterns has no couplings of its own, and takes
        those of the `best_fit`.
        """
        neuron = self.train(inputs, outputs)
        self.converged, self.steps = self.converged and neuron.converged, self.steps + neuron.steps
        if neuron.inseparable:
            self.inseparable.append(int(i))
            neuron = self.best_fit(inputs, outputs)
        return neuron.couplings / math.sqrt(inputs.shape[1])

    def network(self, patterns: PackedSpins, memory: MatrixMemory) -> Network:
        return Network(patterns, memory, self.converged, self.steps, tuple(self.inseparable))
