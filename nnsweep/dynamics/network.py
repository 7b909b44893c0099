"""A trained network: its patterns, its memory of them, and how the learning went."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnsweep.dynamics.memory import Memory, Update
from nnsweep.dynamics.recall import STEPS_TO_SETTLE, THERMAL_STEPS, Recall, evolve
from nnsweep.dynamics.spins import DECIMALS, Seed, as_spins
from nnsweep.kernels.bits import PackedSpins


@dataclass
class Network:
    """N neurons with J_ii = 0. Matrices are computed when they are asked for."""

    patterns: PackedSpins = field(repr=False)
    memory: Memory = field(repr=False)
    converged: bool = True
    """False if learning stopped at its step limit, in any row."""
    steps: int = 0
    """The rule's steps, summed over the rows."""
    inseparable_rows: tuple[int, ...] = ()
    """Rows proved unable to store the patterns. They hold least-squares couplings."""
    kappa: float = 0.0
    """The stability that was asked for."""

    @property
    def couplings(self) -> NDArray[np.float64]:
        """J, shape (N, N), read-only; row i feeds neuron i."""
        return self.memory.couplings

    @cached_property
    def stabilities(self) -> NDArray[np.float64]:
        """Δ of each pattern at each neuron, shape (p, N)."""
        return self.memory.stabilities(self.patterns.unpack()).round(DECIMALS)

    @property
    def stability(self) -> float:
        """The least Δ; NaN if a row is proved unable to store the patterns."""
        return math.nan if self.inseparable_rows else float(self.stabilities.min())

    @property
    def failed_rows(self) -> NDArray[np.int64]:
        """The neurons at which some pattern has Δ ≤ κ, for whatever reason."""
        return np.flatnonzero(self.stabilities.min(axis=0) <= self.kappa)

    @property
    def radius(self) -> float:
        """One parallel step at T = 0 corrects every cue with fewer wrong spins than this."""
        J, xi = self.couplings, self.patterns.unpack()
        return min(map(one_step_radius, J, (xi * (xi @ J.T)).T))

    @property
    def symmetry(self) -> float:
        """Σ J_ij J_ji / Σ J_ij²: 1 for a symmetric matrix."""
        return self.memory.symmetry()

    def overlaps(self, states: ArrayLike) -> NDArray[np.float64]:
        """Σ ξ s / N of k states with each pattern; shape (k, p)."""
        packed = PackedSpins.of(self._as_states(states, "states"))
        return packed.products(self.patterns) / self.patterns.N

    def energies(self, states: ArrayLike) -> NDArray[np.float64]:
        """−½ Σ J s s of k states."""
        return self.memory.energies(self._as_states(states, "states"))

    def recall(
        self,
        cues: ArrayLike,
        update: Update = "parallel",
        temperature: float = 0.0,
        rng: Seed = None,
        steps: int | None = None,
        trajectory: bool = False,
        watch: Callable[[NDArray[np.int8]], None] | None = None,
    ) -> Recall:
        """Let each of k cues, shape (k, N), evolve.

        A spin becomes +1 with the chance 1/(1 + exp(−2h/T)). At T = 0 it takes the sign of its
        field h, and a zero field keeps it. A sweep updates every spin once: all together
        (`parallel`), or one by one in a new random order (`sequential`).

        At T = 0 a cue stops at a fixed point or a 2-cycle, or after `steps` sweeps (default
        1000). At T > 0 exactly `steps` sweeps are made (default 100). In place of a
        `trajectory`, `watch` may be called with the states after each sweep.
        """
        cues = self._as_states(cues, "cues")
        if update not in ("parallel", "sequential"):
            raise ValueError(f"update must be 'parallel' or 'sequential', not {update!r}")
        if not 0 <= temperature <= 1e6:
            raise ValueError(f"the temperature must lie between 0 and 1e6, not {temperature}")
        if steps is None:
            steps = THERMAL_STEPS if temperature else STEPS_TO_SETTLE
        if not isinstance(steps, Integral) or steps < 0:
            raise ValueError(f"steps must be a whole number of at least 0, not {steps!r}")

        run = (self.memory, cues, update, temperature, int(steps), rng)
        if not trajectory:
            return evolve(*run, watch)
        overlaps, energies = [], []

        def record(states: NDArray[np.int8]) -> None:
            overlaps.append(self.overlaps(states))
            energies.append(self.energies(states))

        record(cues)
        found = evolve(*run, watch=record)
        return replace(found, overlaps=np.array(overlaps), energies=np.array(energies))

    def _as_states(self, values: ArrayLike, name: str) -> NDArray[np.int8]:
        states, N = np.array(as_spins(values, name), copy=None, ndmin=2), self.patterns.N
        if states.ndim != 2 or states.shape[1] != N:
            raise ValueError(f"{name} must have shape (k, {N}), not {np.shape(values)}")
        return states


def one_step_radius(J: NDArray, aligned_fields: NDArray) -> float:
    """A wrong ±1 input moves a field by at most 2·max|J|; fewer than this many change no sign."""
    least = aligned_fields.min()
    return round(float(least / (2 * np.abs(J).max())), 9) if least > 0 else 0.0
