"""The general machine: visible and hidden units, any links among them, and clamped inputs."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import NonNegativeFloat, validate_call

from nnsweep.boltzmann import learning
from nnsweep.boltzmann.options import Chance, Initial, Rate, Statistics, Times, Units, Update
from nnsweep.boltzmann.phases import FREE, Counts, Sampler, log_weights_for, settle
from nnsweep.dynamics.schedules import Schedule, temperatures_of
from nnsweep.kernels.bits import all_spins

PAPERS_SCHEDULE = "2@20 2@15 2@12 4@10"
MAX_STATES = 2**16
ENTRIES_AT_ONCE = 2**22
EXAMPLES_AT_ONCE = 10**5  # The kernel returns after so many, so that Ctrl-C can interrupt it.


class BoltzmannMachine:
    """A Boltzmann machine whose units are 0 or 1, with the visible ones before the hidden ones.

    A unit is on with the chance 1/(1 + exp(−gap/T)). Its gap is its bias plus the weights from all
    units that are on, and T is the last temperature of the `schedule`.

    Parameters
    ----------
    visible, hidden : int
        The numbers of visible and of hidden units, up to 1,000 each.
    inputs : int
        The number of further units that are always clamped, to any real numbers. No link leads
        into them.
    classes : bool
        Whether exactly one visible unit is on at any time.
    links : "full", "layered", "restricted" or matrix
        "layered" has no links among hidden units, and "restricted" has only those between hidden
        units and the others. A symmetric true/false matrix runs over the inputs, the visible and
        the hidden units, in that order.
    initial : "zero" or "random"
        The weights before learning.
    schedule : str or sequence
        The annealing that leads to equilibrium. "2@20 4@10" is 2 time units at the temperature 20,
        and then 4 at 10. In a time unit, each free unit is updated once on average.
    samples : int
        The time units for which states are counted after the annealing.
    statistics : "annealed" or "exact"
        Whether averages are sampled after annealing, or summed over all states.
    rng : int or numpy.random.Generator, optional
        The source of the random numbers.

    Examples
    --------
    A machine learns that its two visible units differ, and then fills in the second.

    >>> import numpy as np
    >>> import nnsweep as nn
    >>> machine = nn.BoltzmannMachine(visible=2, hidden=0, statistics="exact", rng=0)
    >>> machine.learn([[0, 1], [1, 0]], cycles=500)
    >>> machine.complete([[0, np.nan], [1, np.nan]]).round(1).tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """

    @validate_call
    def __init__(
        self,
        visible: Units,
        hidden: Units,
        *,
        inputs: int = 0,
        classes: bool = False,
        links: Any = "full",
        initial: Initial = "zero",
        schedule: Any = PAPERS_SCHEDULE,
        samples: Times = 10,
        statistics: Statistics = "annealed",
        rng: Any = None,
    ) -> None:
        if visible < 1 or inputs < 0:
            raise ValueError("a machine needs a visible unit, and inputs cannot be negative")
        self.visible, self.hidden, self.inputs = visible, hidden, inputs
        self.rng = np.random.default_rng(rng)
        self._sampler = _sampler(schedule, samples, visible if classes else 0)
        self.temperature = float(self._sampler.temperatures[-1])
        self._exact = statistics == "exact"
        self.weights = np.zeros((inputs + 1 + visible + hidden, visible + hidden), np.float32)
        """A column for each unit; a row for each input, for the biases, and for each unit."""
        if initial == "random":
            # The weights are large enough for hidden units to differ, and to respond nonlinearly.
            drawn = self.temperature * self.rng.normal(size=self.weights.shape)
            self.input_weights[:, visible:] = 2 * drawn[:inputs, visible:] / math.sqrt(inputs or 1)
            self.biases[visible:] = drawn[inputs, visible:]
            upper = 1.5 * np.triu(drawn[inputs + 1 :], 1)
            self.couplings[:] = upper + upper.T
        self.connect(links)

    @property
    def input_weights(self) -> NDArray[np.float32]:
        """The weights from each input to each unit, shape (inputs, visible + hidden)."""
        return self.weights[: self.inputs]

    @property
    def biases(self) -> NDArray[np.float32]:
        """The bias of each visible and hidden unit."""
        return self.weights[self.inputs]

    @property
    def couplings(self) -> NDArray[np.float32]:
        """The weights among the visible and hidden units: symmetric, with a zero diagonal."""
        return self.weights[self.inputs + 1 :]

    @property
    def links(self) -> NDArray[np.bool_]:
        """Which links exist, among the inputs, the visible and the hidden units."""
        into_units = np.delete(self._links, self.inputs, axis=0) > 0
        mask = np.pad(into_units, ((0, 0), (self.inputs, 0)))
        return mask | mask.T

    def connect(self, links: ArrayLike) -> None:
        """Change which links exist. A link that is removed loses its weight.

        Parameters
        ----------
        links : "full", "layered", "restricted" or matrix
            The new links, as for `BoltzmannMachine`.

        Examples
        --------
        >>> import nnsweep as nn
        >>> machine = nn.BoltzmannMachine(visible=2, hidden=1)
        >>> machine.connect("restricted")
        >>> machine.links.astype(int).tolist()
        [[0, 0, 1], [0, 0, 1], [1, 1, 0]]
        """
        d, v = self.inputs, self.visible
        exists = np.insert(_as_links(links, d, v, self.hidden), d, True, axis=0)
        np.fill_diagonal(exists[d + 1 :], False)
        if self._sampler.classes:
            exists[d + 1 : d + 1 + v, :v] = False
        linked = self.hidden if exists[d + 1 + v :, v:].any() else 0
        self._states = _all_states(v, bool(self._sampler.classes), linked) if self._exact else None
        self._links = exists.astype(np.float32)
        self.weights *= self._links

    @validate_call
    def learn(
        self,
        patterns: Any,
        inputs: Any = None,
        *,
        cycles: Times = 1,
        update: Update = "gradient",
        rate: Rate | None = None,
        slowing: Chance = 0.0,
        batch: Times | None = None,
        settlings: Times = 1,
        noise: tuple[Chance, Chance] = (0.0, 0.0),
        decay: NonNegativeFloat = 0.0,
        same_noise: bool = False,
    ) -> None:
        """Change the weights so that the free machine shows these patterns more often.

        A weight moves by rate·(p_clamped − p_free)/T, where p is the chance that its two units are
        both on: with the visible units clamped to the patterns, and with them free.

        Parameters
        ----------
        patterns : array of 0 and 1, shape (k, visible)
            The examples.
        inputs : array of shape (k, inputs), optional
            The inputs of each example, if the machine has any.
        cycles : int
            The number of passes through the examples, each in a new random order.
        update : "gradient" or "sign"
            With "sign", a weight moves by ±rate, in the direction of p_clamped − p_free.
        rate : float, optional
            The default is T²/2 for "gradient", and T/5 for "sign".
        slowing : float
            The share by which the rate falls, linearly, over the cycles.
        batch : int, optional
            The number of examples for one step; by default all.
        settlings : int
            How often the machine settles in each phase for one example.
        noise : (float, float)
            The chances that a clamped unit is turned off, and that it is turned on.
        decay : float
            In each step, the weights shrink by the share rate·decay.
        same_noise : bool
            Whether all settlings of an example share one draw of the `noise`.

        Examples
        --------
        >>> import nnsweep as nn
        >>> machine = nn.BoltzmannMachine(visible=2, hidden=0, statistics="exact", rng=0)
        >>> machine.learn([[0, 0], [1, 1]], update="sign", rate=2)
        >>> machine.couplings.tolist()
        [[0.0, 2.0], [2.0, 0.0]]
        """
        patterns, inputs = self._as_examples(patterns, inputs, partial=False)
        T, rows = self.temperature, len(patterns)
        rate = rate or (T / 5 if update == "sign" else T * T / 2)
        rates = rate * (1 - slowing / cycles * np.arange(cycles))
        settings = learning.Settings(
            update == "sign", min(batch or rows, rows), settlings, *noise, same_noise, decay
        )
        sampler = None if self._exact else self._sampler
        how = settings, self._sampler.classes, T, self._states, sampler, self.rng
        at_once = 1 + EXAMPLES_AT_ONCE // (rows * settlings * (1 if self._exact else 100))
        for first in range(0, cycles, at_once):
            learning.learn(
                self.weights, self._links, inputs, patterns, rates[first : first + at_once], *how
            )
        if not np.isfinite(self.weights).all():
            raise ValueError("the weights have overflowed: scale the inputs, or lower the rate")

    @validate_call
    def complete(
        self, patterns: Any, inputs: Any = None, *, reads: Times = 16, schedule: Any = None
    ) -> NDArray[np.float64]:
        """Fill in the unknown units of patterns.

        Parameters
        ----------
        patterns : array of 0, 1 and NaN, shape (k, visible)
            The known units are clamped. Those that are NaN are free.
        inputs : array of shape (k, inputs), optional
            The inputs of each pattern, if the machine has any.
        reads : int
            How often the free units are annealed. Exact statistics need no annealing.
        schedule : str or sequence, optional
            A schedule in place of the machine's own. Exact statistics use its last temperature.

        Returns
        -------
        array of shape (k, visible)
            The chance that each visible unit is on.

        Examples
        --------
        >>> import numpy as np
        >>> import nnsweep as nn
        >>> untrained = nn.BoltzmannMachine(visible=2, hidden=1, statistics="exact")
        >>> untrained.complete([1, np.nan]).tolist()
        [[1.0, 0.5]]
        """
        sampler = self._sampler if schedule is None else _sampler(schedule, *self._sampler[1:])
        patterns, inputs = self._as_examples(patterns, inputs, partial=True)
        # Double precision keeps a row's gaps from depending on the rows beside it.
        gaps = (inputs @ self.weights[: self.inputs + 1].astype(np.float64)).astype(np.float32)
        if self._states is None:
            return self._sample(patterns, gaps, sampler, reads)
        rows = max(1, ENTRIES_AT_ONCE // len(self._states))
        blocks = (slice(first, first + rows) for first in range(0, len(gaps), rows))
        how = self._states, sampler.temperatures[-1]
        return np.vstack([self._sum(patterns[each], gaps[each], *how) for each in blocks])

    def _sample(
        self, patterns: NDArray, gaps: NDArray, sampler: Sampler, reads: int
    ) -> NDArray[np.float64]:
        """Every row meets the same noise, so that none depends on the others."""
        counts = Counts(np.zeros_like(gaps), np.zeros_like(self.couplings))
        seed = self.rng.integers(2**63)
        for row, pattern in enumerate(patterns):
            rng = np.random.default_rng(seed)
            settle(self.couplings, gaps[row], pattern, sampler, reads, 1.0, counts, row, rng)
        return counts.means[:, : self.visible].astype(np.float64) / (reads * sampler.samples)

    def _sum(
        self, patterns: NDArray, gaps: NDArray, states: NDArray, T: float
    ) -> NDArray[np.float64]:
        shown = states[:, : self.visible].astype(np.float64)
        log_weights = log_weights_for(self.couplings, gaps, states, T)
        log_weights[(patterns == 0) @ shown.T + (patterns == 1) @ (1 - shown.T) > 0] = -np.inf
        weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
        return weights @ shown / weights.sum(axis=1, keepdims=True)

    def _as_examples(self, values: ArrayLike, given: Any, partial: bool) -> tuple[NDArray, NDArray]:
        patterns = np.atleast_2d(np.asarray(values, dtype=np.float32))
        rows, unknown = len(patterns), np.isnan(patterns) & partial
        if patterns.shape[1:] != (self.visible,) or rows == 0:
            raise ValueError(f"patterns must have shape (k, {self.visible}), not {patterns.shape}")
        if not ((patterns == 0) | (patterns == 1) | unknown).all():
            hint = ", or NaN where unknown" * partial
            raise ValueError(f"patterns must be 0 or 1{hint}; convert spins with (s + 1) // 2")
        if self._sampler.classes and not (unknown.all(axis=1) | (patterns.sum(axis=1) == 1)).all():
            raise ValueError("a pattern of classes has exactly one unit on, or is wholly unknown")
        given = np.zeros((rows, 0)) if given is None else np.atleast_2d(given)
        if given.shape != (rows, self.inputs):
            raise ValueError(f"inputs must have shape ({rows}, {self.inputs}), not {given.shape}")
        inputs = np.ones((rows, self.inputs + 1), np.float32)
        inputs[:, :-1] = given
        if not np.isfinite(inputs).all():
            raise ValueError("inputs hold NaN or infinity")
        return np.where(unknown, FREE, patterns).astype(np.int8, order="C"), inputs


def _sampler(schedule: Schedule, samples: int, classes: int) -> Sampler:
    temperatures = temperatures_of(schedule)
    if not 1e-6 <= temperatures[-1] <= 1e6:
        raise ValueError("a machine samples at its schedule's last temperature: 1e-6 to 1e6")
    return Sampler(np.r_[temperatures, np.full(samples, temperatures[-1])], samples, classes)


def _as_links(links: ArrayLike, inputs: int, visible: int, hidden: int) -> NDArray[np.bool_]:
    """The links as a mask, with a row for each input and unit, and a column for each unit."""
    is_hidden = np.arange(inputs + visible + hidden) >= inputs + visible
    if isinstance(links, str):
        ends = is_hidden[:, None].astype(int) + is_hidden[inputs:]
        named = {"full": ends >= 0, "layered": ends < 2, "restricted": ends == 1}
        if links not in named:
            raise ValueError(f"links must be {', '.join(named)} or a matrix, not {links!r}")
        return named[links]
    mask, shape = np.asarray(links, dtype=bool), (len(is_hidden),) * 2
    if mask.shape != shape or (mask != mask.T).any():
        raise ValueError(f"links must be a symmetric matrix of shape {shape}")
    return mask[:, inputs:]


def _all_states(visible: int, classes: bool, hidden: int) -> NDArray[np.int8]:
    """All states of the visible and `hidden` units, grouped by their visible pattern."""
    if (visible if classes else 2**visible) * 2**hidden > MAX_STATES:
        raise ValueError(
            f"exact statistics list at most {MAX_STATES:,} states of the visible units and of "
            "hidden units that are linked to each other; use statistics='annealed'"
        )
    patterns = np.eye(visible) if classes else all_spins(visible) > 0
    rest = all_spins(hidden) > 0
    both = patterns.repeat(len(rest), axis=0), np.tile(rest, (len(patterns), 1))
    return np.hstack(both).astype(np.int8)
