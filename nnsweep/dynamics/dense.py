"""Dense associative memories, whose energy is a steep function of the overlaps q = ξ·s.

    polynomial of degree n    E = −Σ q^n / (n N^(n−1))    (Krotov and Hopfield 2016)
    exponential               E = −ln Σ exp q             (Demircigil and others 2017)

A spin's field is half of what it gains by being +1 rather than −1. Degree 2 is Hebb's memory.

A flip moves each q by ±2. With terms w for the present overlaps, the flip of spin i therefore
lowers Σ w by  Σ_μ (even_μ + s_i ξ_i^μ odd_μ),  which is one dot product.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.memory import Update
from nnsweep.dynamics.sampling import flip_together
from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.vectors import dot

EXPONENTIAL = 0  # This degree stands for the exponential interaction.
MAX_DEGREE = 50  # Up to this n, (1/√N)^n stays within double precision.
TIE = 1e-14  # A loss below this share of the summed sizes of its terms counts as zero.
ENTRIES_AT_ONCE = 2**22


class DenseMemory:
    def __init__(self, patterns: PackedSpins, degree: int) -> None:
        self._patterns = patterns
        self._by_neuron = patterns.transposed().unpack().astype(np.float64)
        self._table, self._scale = _table_of_terms(patterns.N, degree)

    def field_cache(self, states: NDArray[np.int8], update: Update = "parallel") -> NDArray:
        return PackedSpins.of(states).products(self._patterns)

    def step(self, states: NDArray, cache: NDArray, thresholds: NDArray) -> None:
        fields = states * self._aligned_fields(states, cache)
        # Ties need no tolerance here, since their fields have already been set to zero.
        no_ties, moves = np.zeros(states.shape[1]), np.empty(states.shape)
        flip_together(states, fields, no_ties, thresholds, 1.0, moves)
        cache[:] = self.field_cache(states)

    def sweep(self, states: NDArray, cache: NDArray, order: NDArray, thresholds: NDArray) -> None:
        odd, sums = _terms(self._table, cache, self._scale)
        pulls = odd @ self._by_neuron.T  # These hold until a state's first flip.
        parts = self._by_neuron, self._table, self._scale, odd, sums, pulls
        _sweep(*parts, states, cache, order, thresholds)

    def energies(self, states: NDArray[np.int8]) -> NDArray[np.float64]:
        cache = self.field_cache(states)
        total = _terms(self._table, cache, self._scale)[1][:, 0]
        return -2 * self._scale * total if self._scale else -cache.max(axis=1) - np.log(total)

    @property
    def couplings(self) -> NDArray[np.float64]:
        raise ValueError(
            "a dense memory couples many spins at once, and has no matrix of couplings"
        )

    @property
    def has_inputs(self) -> NDArray[np.bool_]:
        return np.ones(self._patterns.N, bool)

    def stabilities(self, patterns: NDArray[np.int8]) -> NDArray[np.float64]:
        """The fields along the patterns; there are no couplings to divide them by."""
        parts = np.array_split(patterns, 1 + len(patterns) ** 2 // ENTRIES_AT_ONCE)
        return np.concatenate(
            [self._aligned_fields(each, self.field_cache(each)) for each in parts]
        )

    def symmetry(self) -> float:
        return math.nan

    def _aligned_fields(self, states: NDArray, overlaps: NDArray) -> NDArray[np.float64]:
        odd, sums = _terms(self._table, overlaps, self._scale)
        return _all_fields(states * (odd @ self._by_neuron.T), sums, self._scale)


@lru_cache(maxsize=8)
def _table_of_terms(N: int, degree: int) -> tuple[NDArray, float]:
    """A table of w, even and odd for each overlap, and the scale that turns a loss into a field.

    The scale is 0 for the exponential, whose field is a logarithm.
    """
    if degree == EXPONENTIAL:  # Overlaps count from the greatest, so that no term overflows.
        terms, scale = np.exp(np.arange(-2 * N - 2.0, 3)), 0.0
        terms[terms < 1e-100] = 0
    else:  # The unit is a power of two, so that small whole numbers stay exact.
        unit = 2.0 ** math.ceil(math.log2(N + 2))
        terms = (np.arange(-N - 2, N + 3) / unit) ** degree
        scale = N * (unit / N) ** degree / (2 * degree)
    below, here, above = terms[:-4], terms[2:-2], terms[4:]
    return np.c_[here, here - (above + below) / 2, (above - below) / 2], scale


@inner
def _look_up(table: NDArray, overlaps: NDArray, scale: float, odd: NDArray, sums: NDArray) -> None:
    """Fill `odd` for each pattern, and `sums` with Σ w, Σ even and the tolerance of a tie."""
    N, total, even, size = len(table) // 2, 0.0, 0.0, 0.0
    shift = N if scale else 2 * N - overlaps.max()
    for mu in range(len(overlaps)):
        row = np.uint64(overlaps[mu] + shift)
        odd[mu] = table[row, 2]
        total, even, size = total + table[row, 0], even + table[row, 1], size + abs(table[row, 2])
    sums[0], sums[1], sums[2] = total, even, TIE * size


@inner
def _aligned_field(pull: float, total: float, even: float, tie: float, scale: float) -> float:
    """The field along the spin, s·h, where `pull` is s Σ ξ·odd."""
    loss = even + pull
    if abs(loss) <= tie:
        return 0.0
    return scale * loss if scale else -math.log1p(-loss / total) / 2


@kernel
def _terms(table: NDArray, overlaps: NDArray, scale: float) -> tuple[NDArray, NDArray]:
    odd, sums = np.empty(overlaps.shape), np.empty((len(overlaps), 3))
    for cue in range(len(overlaps)):
        _look_up(table, overlaps[cue], scale, odd[cue], sums[cue])
    return odd, sums


@kernel
def _all_fields(pulls: NDArray, sums: NDArray, scale: float) -> NDArray:
    for cue in range(len(pulls)):
        for i in range(pulls.shape[1]):
            pulls[cue, i] = _aligned_field(
                pulls[cue, i], sums[cue, 0], sums[cue, 1], sums[cue, 2], scale
            )
    return pulls


@kernel
def _sweep(
    by_neuron: NDArray,
    table: NDArray,
    scale: float,
    odd: NDArray,
    sums: NDArray,
    pulls: NDArray,
    states: NDArray,
    overlaps: NDArray,
    order: NDArray,
    thresholds: NDArray,
) -> None:
    p, moved = by_neuron.shape[1], np.zeros(len(states), np.bool_)
    for turn in range(len(order)):
        i = order[turn]
        for cue in range(len(states)):
            spin, threshold = states[cue, i], thresholds[turn, cue] if len(thresholds) else 0.0
            pull = dot(by_neuron[i], odd[cue], p) if moved[cue] else pulls[cue, i]
            field = _aligned_field(spin * pull, sums[cue, 0], sums[cue, 1], sums[cue, 2], scale)
            if field < spin * threshold:
                states[cue, i], moved[cue] = -spin, True
                for mu in range(p):
                    overlaps[cue, mu] -= np.int32(2.0 * spin * by_neuron[i, mu])
                _look_up(table, overlaps[cue], scale, odd[cue], sums[cue])
