"""A memory that is a matrix of couplings. It keeps each state's fields up to date."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.dynamics.memory import Update, aligned, read_only
from nnsweep.dynamics.sampling import flip_together, sweep
from nnsweep.kernels.jit import kernel

# A field below this fraction of its row's length is taken for a zero with rounding errors. Under a
# rule that adds whole numbers, no other field comes near it.
TIE = 1e-10
# If more than this share of the spins flip, a product with the whole matrix is quicker.
MANY_MOVES = 0.3
ROWS_AT_ONCE = 32  # A sum over bands of rows needs no second N × N array.


class MatrixMemory:
    def __init__(
        self, J: NDArray, norms: NDArray | None = None, fields: NDArray | None = None
    ) -> None:
        """J may be changed in place: if it is stored by columns, it is used without a copy.

        `norms` turn fields into stabilities; by default they are the lengths of the rows.
        `fields` come from outside, and are added to J·s.
        """
        # Row j holds the couplings out of spin j, which are all that its flip needs.
        self._outgoing: Any = np.ascontiguousarray(J.T)
        self._outgoing.ravel()[:: len(J) + 1] = 0
        self.fields = fields
        if norms is not None:
            self._norms = norms

    @cached_property
    def _lengths(self) -> NDArray[np.float64]:
        return np.sqrt(np.einsum("ij,ij->j", self._outgoing, self._outgoing))

    @cached_property
    def _norms(self) -> NDArray[np.float64]:
        """A neuron that has only an outside field has the stability ±1."""
        lengths = self._lengths
        return lengths if self.fields is None else np.where(lengths, lengths, np.abs(self.fields))

    @cached_property
    def _ties(self) -> NDArray[np.float64]:
        return TIE * self._norms

    @cached_property
    def has_inputs(self) -> NDArray[np.bool_]:
        return (self._lengths > 0) | (self.fields is not None and self.fields != 0)

    def field_cache(self, states: NDArray[np.int8], update: Update = "parallel") -> NDArray:
        """The fields J·s, without those from outside.

        A parallel step may negate the cache, so outside fields go into the thresholds instead.
        """
        return np.ascontiguousarray(states.astype(np.float64) @ self._outgoing)

    def step(self, states: NDArray, cache: NDArray, thresholds: NDArray) -> None:
        if self.fields is not None:
            thresholds = (thresholds if len(thresholds) else np.zeros(states.shape)) - self.fields
        moves = np.empty(states.shape)
        if moved := flip_together(states, cache, self._ties, thresholds, 1.0, moves):
            self._add_moves(moves, moved, cache)

    def _add_moves(self, moves: NDArray, moved: int, cache: NDArray) -> None:
        if moved > moves.shape[1] + MANY_MOVES * moves.size:
            cache += 2 * moves @ self._outgoing
        else:
            _add_rows(self._outgoing, moves, cache)

    def sweep(self, states: NDArray, cache: NDArray, order: NDArray, thresholds: NDArray) -> None:
        if self.fields is not None:
            noise = thresholds if len(thresholds) else np.zeros(states.T.shape)
            thresholds = noise - self.fields[order, None]
        self._sweep(states, cache, order, thresholds)

    def _sweep(self, states: NDArray, cache: NDArray, order: NDArray, thresholds: NDArray) -> None:
        sweep(self._outgoing, self._ties, states, cache, order, thresholds, 2.0)

    def energies(self, states: NDArray[np.int8]) -> NDArray[np.float64]:
        outside = 0 if self.fields is None else states @ self.fields
        return -np.vecdot(states, self.field_cache(states)) / 2 - outside

    @property
    def couplings(self) -> Any:
        return read_only(self._outgoing.T)

    def stabilities(self, patterns: NDArray[np.int8]) -> NDArray[np.float64]:
        fields = self.field_cache(patterns)
        if self.fields is not None:
            fields += self.fields
        stabilities = aligned(patterns, fields, self._norms)
        stabilities[np.abs(stabilities) <= TIE] = 0
        return stabilities

    def symmetry(self) -> float:
        J, mutual, squares = self._outgoing, 0.0, 0.0
        for first in range(0, len(J), ROWS_AT_ONCE):
            band = slice(first, first + ROWS_AT_ONCE)
            mutual += (J[band] * J.T[band]).sum()
            squares += (J[band] * J[band]).sum()
        return float(mutual / squares) if squares else 1.0


@kernel
def _add_rows(outgoing: NDArray, moves: NDArray, fields: NDArray) -> None:
    """fields += 2·moves @ outgoing, for moves that are mostly zero. It adds four rows at once."""
    N = len(outgoing)
    rows, jumps = np.zeros(N + 4, np.int64), np.zeros(N + 4)
    for cue in range(len(moves)):
        h, n = fields[cue], 0
        for i in range(N):
            rows[n], jumps[n] = i, 2 * moves[cue, i]
            n += moves[cue, i] != 0
        jumps[n] = jumps[n + 1] = jumps[n + 2] = 0
        for k in range(0, n, 4):
            a, b, c, d = jumps[k], jumps[k + 1], jumps[k + 2], jumps[k + 3]
            A, B = outgoing[rows[k]], outgoing[rows[k + 1]]
            C, D = outgoing[rows[k + 2]], outgoing[rows[k + 3]]
            for j in range(N):
                h[j] += a * A[j] + b * B[j] + c * C[j] + d * D[j]
