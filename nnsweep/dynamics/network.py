"""A trained network: its patterns, its memory of them, and how the learning went."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from nnsweep.dynamics.hebbian import HebbMemory
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.memory import Memory, Update, read_only
from nnsweep.dynamics.recall import STEPS_TO_SETTLE, THERMAL_STEPS, Recall, evolve
from nnsweep.dynamics.sparse import SparseMemory
from nnsweep.dynamics.spins import DECIMALS, Seed, as_patterns, as_spins
from nnsweep.kernels.bits import PackedSpins


@dataclass(frozen=True, eq=False)
class Network:
    """A network of N neurons with J_ii = 0, and the patterns that it was trained on.

    `train_network` and `Network.from_couplings` make one. Its matrices, such as `couplings` and
    `stabilities`, are computed only when they are asked for.

    Examples
    --------
    >>> import nnsweep as nn
    >>> xi = nn.random_patterns(5, 200, rng=0)
    >>> network = nn.train_network(xi, "hebb")
    >>> network.couplings.shape, network.stability > 0
    ((200, 200), True)
    """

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
    cyclic: bool = False
    """Whether each pattern should lead to the next, and the last to the first, not to itself."""

    @classmethod
    def from_couplings(
        cls, J: Any, patterns: ArrayLike | PackedSpins, fields: ArrayLike | None = None
    ) -> Network:
        """A network with couplings of your own, in which neuron i feels h = (J s + fields)_i.

        Parameters
        ----------
        J : array or scipy.sparse matrix of shape (N, N)
            Row i feeds neuron i. It is copied, and its diagonal is set to zero.
        patterns : array of ±1, shape (p, N)
            What overlaps and stabilities refer to.
        fields : number or array of shape (N,), optional
            Fields from outside. They add −fields·s to the energy.

        Returns
        -------
        Network
            It keeps J sparse if it was given so.

        Examples
        --------
        >>> import nnsweep as nn
        >>> xi = nn.random_patterns(3, 100, rng=0).astype(float)
        >>> network = nn.Network.from_couplings(xi.T @ xi / 100, xi, fields=0.1)
        >>> network.recall(xi).period.tolist()
        [1, 1, 1]
        """
        packed = as_patterns(patterns)
        N, sparse = packed.N, scipy.sparse.issparse(J)
        J = scipy.sparse.csr_array(J) if sparse else np.asarray(J)
        if J.shape != (N, N):
            raise ValueError(
                f"patterns of {N} spins need couplings of shape {(N, N)}, not {J.shape}"
            )
        _check_numbers(J.data if sparse else J, "couplings")
        if fields is not None:
            _check_numbers(fields := np.asarray(fields), "fields")
            if fields.shape not in ((), (N,)):
                raise ValueError(f"fields must be one number or {N}, not of shape {fields.shape}")
            fields = read_only(np.full(N, fields, float))
        if sparse:
            return cls(packed, SparseMemory.of(J, fields))
        return cls(packed, MatrixMemory(np.array(J, float, order="F"), fields=fields))

    @property
    def couplings(self) -> NDArray[np.float64]:
        """J, shape (N, N), read-only; row i feeds neuron i."""
        return self.memory.couplings

    @property
    def fields(self) -> NDArray[np.float64]:
        """The fields from outside, shape (N,), read-only."""
        given = getattr(self.memory, "fields", None)
        return read_only(np.zeros(self.patterns.N)) if given is None else given

    @cached_property
    def stabilities(self) -> NDArray[np.float64]:
        """Δ of each pattern at each neuron, shape (p, N), read-only."""
        xi = self.patterns.unpack()
        found = self.memory.stabilities(xi).round(DECIMALS)
        return read_only(found * xi * self._wanted(xi) if self.cyclic else found)

    def _wanted(self, xi: NDArray[np.int8]) -> NDArray[np.int8]:
        """What one step should make of each pattern."""
        return np.roll(xi, -1, axis=0) if self.cyclic else xi

    @property
    def stability(self) -> float:
        """The least Δ; NaN if a row is proved unable to store the patterns."""
        return math.nan if self.inseparable_rows else float(self.stabilities.min())

    @property
    def failed_rows(self) -> NDArray[np.int64]:
        """The neurons at which some pattern has Δ ≤ κ, for whatever reason."""
        return read_only(np.flatnonzero(self.stabilities.min(axis=0) <= self.kappa))

    @property
    def radius(self) -> float:
        """One parallel step at T = 0 corrects every cue with fewer wrong spins than this."""
        J, xi = self.couplings, self.patterns.unpack()
        strongest: Any = abs(J).max(axis=1)
        strongest = strongest.toarray().ravel() if scipy.sparse.issparse(J) else strongest
        fields = self._wanted(xi) * (xi @ J.T + self.fields)
        return min(map(one_step_radius, strongest, fields.min(axis=0), strict=True))

    @property
    def symmetry(self) -> float:
        """Σ J_ij J_ji / Σ J_ij²: 1 for a symmetric matrix."""
        return self.memory.symmetry()

    def overlaps(self, states: ArrayLike) -> NDArray[np.float64]:
        """The overlaps m_μ = Σ_i ξ_i^μ s_i / N of states with the stored patterns.

        Parameters
        ----------
        states : array of ±1, shape (k, N) or (N,)

        Returns
        -------
        array of shape (k, p)

        Examples
        --------
        >>> import nnsweep as nn
        >>> network = nn.train_network([[1, 1, 1, 1], [1, 1, -1, -1]])
        >>> network.overlaps([-1, 1, 1, 1]).tolist()
        [[0.5, -0.5]]
        """
        packed = PackedSpins.of(self._as_states(states, "states"))
        return packed.products(self.patterns) / self.patterns.N

    def energies(self, states: ArrayLike) -> NDArray[np.float64]:
        """The energies E = −½ Σ_ij J_ij s_i s_j − Σ_i fields_i s_i of states.

        Parameters
        ----------
        states : array of ±1, shape (k, N) or (N,)

        Returns
        -------
        array of shape (k,)

        Examples
        --------
        >>> import nnsweep as nn
        >>> network = nn.Network.from_couplings([[0, 1], [1, 0]], patterns=[[1, 1]])
        >>> network.energies([[1, 1], [1, -1]]).tolist()
        [-1.0, 1.0]
        """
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
        stop: Callable[[NDArray[np.int8]], ArrayLike] | None = None,
        skip_stable: bool = False,
    ) -> Recall:
        """Let cues evolve under the network's dynamics.

        A spin with the field h becomes +1 with the chance 1/(1 + exp(−2h/T)). At T = 0 it takes
        the sign of h, and keeps its value if h is zero. A sweep updates every spin once.

        Parameters
        ----------
        cues : array of ±1, shape (k, N) or (N,)
            The starting states.
        update : "parallel" or "sequential"
            Whether a sweep updates all spins together, or one by one in a new random order.
        temperature : float
            The temperature T.
        rng : int or numpy.random.Generator, optional
            The source of the thermal noise and of the order of updates.
        steps : int, optional
            At T = 0, a cue runs until it reaches a fixed point or a 2-cycle, but for at most this
            many sweeps (default 1000). At T > 0, and in a `cyclic` network, exactly this many
            sweeps are made (default 100).
        trajectory : bool
            Whether to record the overlaps and the energies after each sweep.
        watch : function, optional
            In place of a trajectory, it is called with all k states after each sweep.
        stop : function, optional
            At T = 0, it is called with all k states after each sweep, and returns true or false
            for each. A cue for which it returns true is given up and marked as `stopped`.
        skip_stable : bool
            Whether sequential sweeps of a large Hebb network at T = 0 may skip the spins whose
            field is too strong to have changed sign since it was last computed. This is several
            times quicker. It is meant for independent patterns; with others it can delay a flip.
            Every spin is checked before a state counts as a fixed point.

        Returns
        -------
        Recall
            The last `states`, with the `steps` that each cue took and the `period` that it reached.

        Examples
        --------
        >>> import nnsweep as nn
        >>> xi = nn.random_patterns(5, 200, rng=0)
        >>> cue = xi[0].copy()
        >>> cue[:40] *= -1
        >>> found = nn.train_network(xi).recall(cue, update="sequential", rng=0)
        >>> bool((found.states == xi[0]).all()), found.period.tolist()
        (True, [1])
        """
        cues = self._as_states(cues, "cues")
        if update not in ("parallel", "sequential"):
            raise ValueError(f"update must be 'parallel' or 'sequential', not {update!r}")
        if not 0 <= temperature <= 1e6:
            raise ValueError(f"the temperature must lie between 0 and 1e6, not {temperature}")
        settles = not (temperature or self.cyclic)
        if steps is None:
            steps = STEPS_TO_SETTLE if settles else THERMAL_STEPS
        if not isinstance(steps, Integral) or steps < 0:
            raise ValueError(f"steps must be a whole number of at least 0, not {steps!r}")

        if stop and not settles:
            raise ValueError("stop is for runs that settle: at T = 0, and not in a cycle")

        memory = self.memory
        if skip_stable and settles and isinstance(memory, HebbMemory):
            memory = memory.skipping_stable_spins()
        run = (memory, cues, update, temperature, int(steps), settles, rng)
        if not trajectory:
            return evolve(*run, watch, stop)
        overlaps, energies = [], []

        def record(states: NDArray[np.int8]) -> None:
            overlaps.append(self.overlaps(states))
            energies.append(self.energies(states))

        record(cues)
        found = evolve(*run, record, stop)
        return replace(found, overlaps=np.array(overlaps), energies=np.array(energies))

    def _as_states(self, values: ArrayLike, name: str) -> NDArray[np.int8]:
        states, N = np.array(as_spins(values, name), copy=None, ndmin=2), self.patterns.N
        if states.ndim != 2 or states.shape[1] != N:
            raise ValueError(f"{name} must have shape (k, {N}), not {np.shape(values)}")
        return states


def one_step_radius(strongest: float, least_field: float) -> float:
    """The number of wrong inputs below which a neuron's field keeps its sign.

    Each wrong input moves the field by at most twice the strongest coupling.
    """
    if least_field <= 0:
        return 0.0
    return round(float(least_field / (2 * strongest)), 9) if strongest else math.inf


def _check_numbers(values: NDArray, name: str) -> None:
    if values.dtype.kind not in "biuf":
        raise ValueError(f"the {name} must be real numbers, not {values.dtype}")
    if not np.isfinite(values).all():
        raise ValueError(f"the {name} hold NaN or infinity")
