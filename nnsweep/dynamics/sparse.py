"""A memory that is a sparse matrix. Its time and space grow with the number of links.

A parallel step sums every field afresh, for 32 cues at once: one word holds a neuron's spin in all
of them, so that even 10⁶ neurons stay in the processor's cache. A sequential sweep keeps the fields
up to date instead, and pays only for the spins that flip.
"""

from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.memory import Update, read_only
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import kernel
from nnsweep.kernels.lanes import load, store, where

CUES_AT_ONCE = 32
NEURONS_AT_ONCE = 64  # their fields are transposed together, while they are in the cache


class SparseMemory(MatrixMemory):
    def __init__(
        self,
        weights: Any,
        norms: NDArray | None = None,
        fields: NDArray | None = None,
        unit: float = 1.0,
    ) -> None:
        """J = unit·weights. The weights are a sorted CSR array with nothing on its diagonal.

        They are float64, or int16 if the sizes in each row add up to less than 2³⁰.
        """
        self._weights, self._unit, self.fields = weights, unit, fields
        self._whole = weights.dtype.kind == "i"
        if norms is not None:
            self._norms = norms

    @classmethod
    def of(cls, J: Any, fields: NDArray | None = None) -> SparseMemory:
        """From a copy of any sparse matrix."""
        weights = scipy.sparse.csr_array(J, dtype=float)
        weights = weights - scipy.sparse.diags_array(weights.diagonal())
        weights.sum_duplicates()
        return cls(weights, fields=fields)

    @cached_property
    def _squares(self) -> NDArray[np.float64]:
        return _sum_squares(_arrays(self._weights))

    @cached_property
    def _lengths(self) -> NDArray[np.float64]:
        return self._unit * np.sqrt(self._squares)

    @cached_property
    def _outgoing(self) -> Any:  # type: ignore[override]
        if self._whole and self._symmetry == 1:  # exact for whole numbers, and it saves a copy
            return self._weights
        return self._weights.T.tocsr()

    def field_cache(self, states: NDArray[np.int8], update: Update = "sequential") -> NDArray:
        """J·s for a sequential sweep. A parallel step needs only room for its sums."""
        sums = np.empty(states.shape, np.int32 if self._whole else np.float64)
        return sums if update == "parallel" else self._unit * self._multiply(states, sums)

    def _multiply(self, states: NDArray[np.int8], sums: NDArray) -> NDArray:
        words = PackedSpins.of(states).transposed().words.view(np.uint32)
        for k, first in enumerate(range(0, len(states), CUES_AT_ONCE)):
            spins = np.ascontiguousarray(words[:, k])
            _sum_inputs(_arrays(self._weights), spins, sums[first : first + CUES_AT_ONCE])
        return sums

    def step(self, states: NDArray, cache: NDArray, thresholds: NDArray) -> None:
        outside = np.zeros(states.shape[1]) if self.fields is None else self.fields
        _align(states, self._multiply(states, cache), self._unit, outside, self._ties, thresholds)

    def _sweep(self, states: NDArray, cache: NDArray, order: NDArray, thresholds: NDArray) -> None:
        _sweep(_arrays(self._outgoing), self._unit, self._ties, states, cache, order, thresholds)

    @property
    def couplings(self) -> Any:
        weights, sources, starts = _arrays(self._weights)
        views = tuple(map(read_only, (self._unit * weights, sources.view(), starts.view())))
        return scipy.sparse.csr_array(views, shape=self._weights.shape)

    @cached_property
    def _symmetry(self) -> float:
        squares = self._squares.sum()
        return float(_sum_mutual(_arrays(self._weights)) / squares) if squares else 1.0

    def symmetry(self) -> float:
        return self._symmetry


def _arrays(matrix: Any) -> tuple[NDArray, NDArray, NDArray]:
    return matrix.data, matrix.indices, matrix.indptr


@kernel
def _sum_inputs(links: tuple, spins: NDArray, sums: NDArray) -> None:
    """sums[cue, i] = Σ_j weight_ij s_j, where bit `cue` of spins[j] is set if s_j = +1."""
    weights, sources, starts = links
    N, block = len(spins), np.zeros((NEURONS_AT_ONCE, CUES_AT_ONCE), sums.dtype)
    zero = load(block, (0,), CUES_AT_ONCE)
    for first in range(0, N, NEURONS_AT_ONCE):
        count = min(NEURONS_AT_ONCE, N - first)
        for n in range(count):
            from_up, from_all = zero, sums.dtype.type(0)
            for k in range(np.uint64(starts[first + n]), np.uint64(starts[first + n + 1])):
                from_up += where(spins[np.uint32(sources[k])], zero + weights[k], zero)
                from_all += weights[k]
            store(block, (n,), 2 * from_up - from_all)
        for cue in range(len(sums)):
            row = sums[cue, first:]
            for n in range(count):
                row[n] = block[n, cue]


@kernel
def _align(
    states: NDArray,
    sums: NDArray,
    unit: float,
    outside: NDArray,
    ties: NDArray,
    thresholds: NDArray,
) -> None:
    for cue in range(len(states)):
        s = states[cue]
        for i in range(len(s)):
            threshold = thresholds[cue, i] if len(thresholds) else 0.0
            field = unit * sums[cue, i] + outside[i] - threshold
            s[i] = -s[i] if s[i] * field < -ties[i] else s[i]


@kernel
def _sweep(
    outgoing: tuple,
    unit: float,
    ties: NDArray,
    states: NDArray,
    fields: NDArray,
    order: NDArray,
    thresholds: NDArray,
) -> None:
    weights, targets, starts = outgoing
    for cue in range(len(states)):
        h = fields[cue]
        for turn, i in enumerate(order):
            threshold = thresholds[turn, cue] if len(thresholds) else 0.0
            if states[cue, i] * (h[i] - threshold) < -ties[i]:
                states[cue, i] = -states[cue, i]
                jump = 2 * unit * states[cue, i]
                for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                    h[np.uint32(targets[k])] += jump * weights[k]


@kernel
def _sum_squares(links: tuple) -> NDArray:
    """For each row. SciPy would copy the matrix, and overflow in int16."""
    weights, _, starts = links
    squares = np.zeros(len(starts) - 1)
    for i in range(len(squares)):
        for weight in weights[starts[i] : starts[i + 1]]:
            squares[i] += float(weight) ** 2
    return squares


@kernel
def _sum_mutual(links: tuple) -> float:
    """Σ J_ij J_ji. The rows are sorted, so the search in each goes on where it last stopped."""
    weights, sources, starts = links
    places, total = starts.copy(), 0.0
    for i in range(len(starts) - 1):
        for k in range(starts[i], starts[i + 1]):
            j = sources[k]
            if j < i:
                continue
            place, end = places[j], starts[j + 1]
            while place < end and sources[place] < i:
                place += 1
            if place < end and sources[place] == i:
                total += 2.0 * weights[k] * weights[place]
            places[j] = place
    return total
