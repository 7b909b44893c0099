"""The fourth part of a model: how cues are made, and how they evolve."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Ge, Le
from numpy.random import Generator
from numpy.typing import NDArray

from nnsweep.declarations import Seed
from nnsweep.declarations.parts import Part, by_name
from nnsweep.declarations.values import Count, Overlap, Size
from nnsweep.dynamics.memory import Update
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.recall import STEPS_TO_SETTLE, THERMAL_STEPS, Recall
from nnsweep.dynamics.spins import noisy_copies
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.patterns import MAX_ENTRIES

LONG_RUN = 20  # sweeps
IN_EQUILIBRIUM = ("overlap", "q", "half_overlap_load", "retrieval_capacity")
PARALLEL_STEPS = ("first_step_overlap", "second_step_overlap")


@dataclass(frozen=True)
class Run:
    """What became of the cues. Each array has a row for each cue."""

    targets: NDArray[np.int8]
    """The pattern that each cue should have reached."""
    cues: NDArray[np.int8]
    states: NDArray[np.int8]
    settled: NDArray[np.bool_]
    stopped: NDArray[np.bool_]
    """Whether `stop_below` ended the cue. Its state is then not final, and its overlap is NaN."""
    first_overlaps: NDArray
    """The overlaps after one sweep."""
    last_overlaps: NDArray
    mean_overlaps: NDArray
    """At T = 0 the last overlaps, and at T > 0 their mean over the second half of the run."""
    q: float
    second_half: NDArray | None
    """At T > 0, the overlaps after each sweep of the second half, with shape (sweeps, cues)."""
    trajectory: NDArray | None
    """The overlaps of the cues and after each sweep, if a trajectory was asked for."""


class Dynamics(Part):
    """A heat bath, started from noisy copies of the patterns."""

    update: ClassVar[Update]

    temperature: Annotated[float, Ge(0), Le(1e6)] = 0.0
    """The temperature of the heat bath."""
    cue: Overlap = 1.0
    """The overlap of a starting state with its pattern."""
    cues: Count = 16
    """The number of starting states. They go through the patterns in turn; 0 skips recall."""
    steps: Annotated[Size, Le(10**9)] | None = None
    """The limit on sweeps, 1,000 if unset. At T > 0 it is their exact number, 100 if unset."""
    stop_below: Overlap | None = None
    """At T = 0, a cue whose overlap falls below this is stopped, and counts as lost."""

    @property
    def sweeps(self) -> int:
        """The number of sweeps at T > 0, and the limit on it at T = 0."""
        return self.steps or (THERMAL_STEPS if self.temperature else STEPS_TO_SETTLE)

    def recall(
        self,
        network: Network,
        patterns: PackedSpins,
        m: float,
        seed: Seed,
        purpose: str,
        traced: int | None = None,
    ) -> Run:
        """Cue the patterns in turn, keeping the overlaps of the first `traced` sweeps.

        All networks meet the same cues and the same noise, and `traced` changes neither.
        """
        settings = f"{float(self.cue)} {float(self.temperature)}"

        def run(dynamics: Dynamics) -> Run:
            rng = seed.generator(f"{purpose} {len(patterns)} {settings}")
            evolve = dynamics._follow_cycle if network.cyclic else dynamics._settle
            return evolve(network, patterns, m, rng, traced)

        # A cycle has no end to wait for, so its default length is that of a run at T > 0.
        usual = (
            self.with_options({"steps": self.steps or THERMAL_STEPS}) if network.cyclic else self
        )
        if traced and traced > usual.sweeps:
            longer = run(self.with_options({"steps": traced}))
            return replace(run(usual), trajectory=longer.trajectory)
        return run(usual)

    def targets(self, patterns: PackedSpins, ahead: int = 0) -> NDArray[np.int8]:
        """The pattern of each cue or, in a cycle, the one that comes `ahead` places after it."""
        return patterns.unpack((np.arange(self.cues or 1) + ahead) % len(patterns))

    def _follow_cycle(
        self, network: Network, patterns: PackedSpins, m: float, rng: Generator, traced: int | None
    ) -> Run:
        """After t sweeps, a cue of pattern μ is compared with pattern μ + t."""
        cues = noisy_copies(self.targets(patterns), wrong_spins(patterns.N, self.cue), rng)
        seen: list[NDArray] = []

        def watch(now: NDArray[np.int8]) -> None:
            seen.append(overlap_with(self.targets(patterns, len(seen)), m, network)(now))

        watch(cues)
        last = network.recall(cues, self.update, self.temperature, rng, self.sweeps, watch=watch)
        series = np.array(seen)
        late = series[-2 * (self.sweeps // 4) :] if self.temperature else None
        overlaps = series[1], series[-1], series[-1] if late is None else late.mean(axis=0)
        states = self.targets(patterns, self.sweeps), cues, last.states
        return Run(*states, last.period > 0, last.stopped, *overlaps, math.nan, late, series)

    def _settle(
        self, network: Network, patterns: PackedSpins, m: float, rng: Generator, traced: int | None
    ) -> Run:
        targets = self.targets(patterns)
        overlaps = overlap_with(targets, m, network)
        cues = noisy_copies(targets, wrong_spins(patterns.N, self.cue), rng)
        early: list[NDArray] = [] if traced is None else [overlaps(cues)]
        late: list[NDArray] = []

        def advance(states: NDArray, steps: int, measured: bool = False, **options: Any) -> Recall:
            def watch(now: NDArray[np.int8]) -> None:
                if traced and len(early) <= traced:
                    early.append(overlaps(now))
                if measured:
                    late.append(overlaps(now))

            watched: Any = watch if traced or measured else None
            run = states, self.update, self.temperature, rng, steps
            return network.recall(*run, watch=watched, **options)

        def is_lost(now: NDArray[np.int8]) -> NDArray[np.bool_]:
            """No cue is stopped before its trajectory is complete."""
            return (overlaps(now) < self.stop_below) & (not traced or len(early) > traced)

        first = advance(cues, 1)
        if self.temperature:
            quarter = self.sweeps // 4
            warm = advance(first.states, self.sweeps - 1 - 2 * quarter)
            third = advance(warm.states, quarter, measured=True)
            last = advance(third.states, quarter, measured=True)
            mean = (third.magnetisation + last.magnetisation) / 2
            # Thermal noise would add about 1/window to the square of one window's mean, so q is
            # the product of two windows.
            q = np.mean(third.magnetisation * last.magnetisation, dtype=float)
        else:
            last, stop = first, None if self.stop_below is None else is_lost
            if self.sweeps > 1:
                last = advance(first.states, self.sweeps - 1, stop=stop, **self._shortcuts)
            mean, q = last.states, np.mean(last.magnetisation**2, dtype=float)
            q = math.nan if last.stopped.any() else q
        second_half = np.array(late) if late else None
        trajectory = None if traced is None else _padded(np.array(early), last, traced)
        final = np.where(last.stopped, np.nan, overlaps(last.states))
        measured = overlaps(first.states), final, overlaps(mean) if self.temperature else final
        ends = last.states, last.period > 0, last.stopped
        return Run(targets, cues, *ends, *measured, q, second_half, trajectory)

    @property
    def _shortcuts(self) -> dict[str, bool]:
        """Further options of `Network.recall` for a run at T = 0."""
        return {}

    def check(self, N: int, threshold: float) -> None:
        if self.stop_below is not None and self.stop_below > threshold:
            raise ValueError(
                f"stop_below may not exceed the threshold of {threshold:g}, "
                "or it would stop cues that count as retrieved"
            )
        if self.cues * N > MAX_ENTRIES:
            raise ValueError(f"cues·N may not exceed {MAX_ENTRIES:,}")
        if self.temperature and self.sweeps < 4:
            raise ValueError("time averages need at least 4 steps")

    def spin_updates(self, N: int) -> float:
        """Roughly how many spins a run updates."""
        until_settled = 30 if self.stop_below is None else 10
        return min(self.sweeps, math.inf if self.temperature else until_settled) * self.cues * N

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        if type(self) not in (Parallel, Sequential):
            return False
        at_zero = quantity in (*PARALLEL_STEPS, *IN_EQUILIBRIUM) and "temperature" not in named
        if self.temperature and at_zero:
            return False
        if quantity in PARALLEL_STEPS:
            return self.update == "parallel"
        # The theory of the retrieval state holds for long runs that start on the pattern.
        return quantity not in IN_EQUILIBRIUM or (self.cue == 1 and self.sweeps >= LONG_RUN)


class Parallel(Dynamics):
    """All spins are updated together."""

    name = update = "parallel"


class Sequential(Dynamics):
    """The spins are updated one by one, in a new random order for each sweep."""

    name = update = "sequential"

    skip_stable: bool = False
    """At T = 0, a large Hebb network skips the spins whose field is too strong to have turned."""

    @property
    def _shortcuts(self) -> dict[str, bool]:
        return {"skip_stable": self.skip_stable}

    def spin_updates(self, N: int) -> float:
        share = 0.25 if self.skip_stable and not self.temperature else 1
        return share * super().spin_updates(N)


DYNAMICS = by_name(Parallel(), Sequential())


def wrong_spins(N: int, cue: float) -> int:
    return round(N * (1 - cue) / 2)


def overlap_with(targets: NDArray[np.int8], m: float, network: Network) -> Callable[..., NDArray]:
    """A function that gives each state's centred overlap with its target.

    Under bias the plain overlap would score the all-plus state as a memory. A neuron without
    inputs merely keeps its cue, and so adds nothing.
    """
    centred = targets - (m if abs(m) < 1 else 0.0)
    full = np.vecdot(centred, targets)
    centred *= network.memory.has_inputs
    return lambda states: np.vecdot(centred, states) / full


def _padded(seen: NDArray, last: Recall, sweeps: int) -> NDArray:
    """Extend the overlaps to `sweeps`, by repeating the fixed point or 2-cycle of each cue."""
    series = seen[np.arange(sweeps + 1).clip(max=len(seen) - 1)]
    for cue in np.flatnonzero(last.period == 2):
        stopped = last.steps[cue] + 1  # `last` does not count the first sweep
        if stopped < sweeps:
            series[stopped + 1 :: 2, cue] = series[stopped - 1, cue]
    return series
