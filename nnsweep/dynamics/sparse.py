"""A memory that is a sparse matrix. Its time and space grow with the number of links."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.memory import read_only
from nnsweep.kernels.jit import inner, kernel


class SparseMemory(MatrixMemory):
    def _by_source(self, J: Any) -> Any:
        outgoing = scipy.sparse.csr_array(J.T)
        return outgoing - scipy.sparse.diags_array(outgoing.diagonal())

    @cached_property
    def _lengths(self) -> NDArray[np.float64]:
        return np.sqrt(self._outgoing.power(2).sum(axis=0))

    @property
    def _links(self) -> tuple[NDArray, NDArray, NDArray]:
        return self._outgoing.data, self._outgoing.indices, self._outgoing.indptr

    def _add_moves(self, moves: NDArray, moved: int, tally: NDArray) -> None:
        _add_rows(self._links, moves, tally)

    def _sweep(self, states: NDArray, tally: NDArray, order: NDArray, thresholds: NDArray) -> None:
        _sweep(self._links, self._ties, states, tally, order, thresholds)

    @property
    def couplings(self) -> Any:
        views = tuple(read_only(each.view()) for each in self._links)
        return scipy.sparse.csc_array(views, shape=self._outgoing.shape)


@inner
def _add_row(links: tuple, i: int, jump: float, fields: NDArray) -> None:
    weights, targets, starts = links
    for k in range(starts[i], starts[i + 1]):
        fields[targets[k]] += jump * weights[k]


@kernel
def _add_rows(links: tuple, moves: NDArray, fields: NDArray) -> None:
    for cue in range(len(moves)):
        for i in range(moves.shape[1]):
            if moves[cue, i] != 0:
                _add_row(links, i, 2 * moves[cue, i], fields[cue])


@kernel
def _sweep(
    links: tuple,
    ties: NDArray,
    states: NDArray,
    fields: NDArray,
    order: NDArray,
    thresholds: NDArray,
) -> None:
    for cue in range(len(states)):
        for turn, i in enumerate(order):
            threshold = thresholds[turn, cue] if len(thresholds) else 0.0
            if states[cue, i] * (fields[cue, i] - threshold) < -ties[i]:
                states[cue, i] = -states[cue, i]
                _add_row(links, i, 2.0 * states[cue, i], fields[cue])
