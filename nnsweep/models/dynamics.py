"""The fourth part of a model: how cues are made, and how they evolve."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Ge, Le
from numpy.random import Generator
from numpy.typing import NDArray

from nnsweep.declarations.parts import Part, by_name
from nnsweep.declarations.values import Count, Overlap, Size
from nnsweep.dynamics.memory import Update
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.recall import STEPS_TO_SETTLE, THERMAL_STEPS, Recall
from nnsweep.dynamics.spins import noisy_copies
from nnsweep.models.patterns import MAX_ENTRIES

LONG_RUN = 20  # sweeps
IN_EQUILIBRIUM = ("overlap", "q", "half_overlap_load", "retrieval_capacity")


@dataclass(frozen=True)
class Run:
    """What became of the cues. Each array has a row for each cue."""

    cues: NDArray[np.int8]
    after_one_sweep: NDArray[np.int8]
    states: NDArray[np.int8]
    settled: NDArray[np.bool_]
    mean: NDArray
    """The last states or, at T > 0, their mean over the second half of the run."""
    q: float
    second_half: NDArray | None
    """At T > 0, the overlaps after each sweep of it; shape (sweeps, cues)."""
    trajectory: NDArray | None
    """If it was asked for, the overlaps from the cues on; shape (sweeps + 1, cues)."""


class Dynamics(Part):
    """A heat bath, started from noisy copies of the patterns."""

    update: ClassVar[Update]

    temperature: Annotated[float, Ge(0), Le(1e6)] = 0.0
    cue: Overlap = 1.0
    cues: Count = 16
    steps: Annotated[Size, Le(10**9)] | None = None

    @property
    def sweeps(self) -> int:
        """Their number at T > 0, and their limit at T = 0."""
        return self.steps or (THERMAL_STEPS if self.temperature else STEPS_TO_SETTLE)

    def run(
        self,
        network: Network,
        targets: NDArray[np.int8],
        overlaps: Callable[[NDArray], NDArray],
        rng: Generator,
        traced: int | None = None,
    ) -> Run:
        """Cue each target and let it evolve, keeping the overlaps of the first `traced` sweeps."""
        cues = noisy_copies(targets, wrong_spins(targets.shape[1], self.cue), rng)
        early: list[NDArray] = [] if traced is None else [overlaps(cues)]
        late: list[NDArray] = []

        def advance(states: NDArray[np.int8], steps: int, measured: bool = False) -> Recall:
            def watch(now: NDArray[np.int8]) -> None:
                if traced and len(early) <= traced:
                    early.append(overlaps(now))
                if measured:
                    late.append(overlaps(now))

            watched: Any = watch if traced or measured else None
            return network.recall(states, self.update, self.temperature, rng, steps, watch=watched)

        first = advance(cues, 1)
        if self.temperature:
            quarter = self.sweeps // 4
            warm = advance(first.states, self.sweeps - 1 - 2 * quarter)
            third = advance(warm.states, quarter, measured=True)
            last = advance(third.states, quarter, measured=True)
            mean = (third.magnetisation + last.magnetisation) / 2
            # Two windows: the square of one would hold its own thermal noise, of order 1/window.
            q = np.mean(third.magnetisation * last.magnetisation, dtype=float)
        else:
            last = advance(first.states, self.sweeps - 1) if self.sweeps > 1 else first
            mean, q = last.states, np.mean(last.magnetisation**2, dtype=float)
        second_half = np.array(late) if late else None
        trajectory = None if traced is None else _continued(np.array(early), last, traced)
        settled = last.period > 0
        return Run(cues, first.states, last.states, settled, mean, q, second_half, trajectory)

    def check(self, N: int) -> None:
        if self.cues * N > MAX_ENTRIES:
            raise ValueError(f"cues·N may not exceed {MAX_ENTRIES:,}")
        if self.temperature and self.sweeps < 4:
            raise ValueError("time averages need at least 4 steps")

    def spin_updates(self, N: int) -> float:
        """Roughly how many a run takes."""
        return min(self.sweeps, math.inf if self.temperature else 30) * self.cues * N

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        if type(self) not in (Parallel, Sequential):
            return False
        if self.temperature and quantity in ("first_step_overlap", "retrieval_capacity"):
            return False
        if quantity == "first_step_overlap":
            return self.update == "parallel"
        # The theory of the state near a pattern is for long runs that start on it.
        return quantity not in IN_EQUILIBRIUM or (self.cue == 1 and self.sweeps >= LONG_RUN)


class Parallel(Dynamics):
    """All spins are updated together."""

    name = update = "parallel"


class Sequential(Dynamics):
    """The spins are updated one by one, in a new random order for each sweep."""

    name = update = "sequential"


DYNAMICS = by_name(Parallel(), Sequential())


def wrong_spins(N: int, cue: float) -> int:
    return round(N * (1 - cue) / 2)


def _continued(seen: NDArray, last: Recall, sweeps: int) -> NDArray:
    """A cue is stopped once it has settled, but it would go on in its fixed point or 2-cycle."""
    series = seen[np.arange(sweeps + 1).clip(max=len(seen) - 1)]
    for cue in np.flatnonzero(last.period == 2):
        stopped = last.steps[cue] + 1  # the first sweep is made apart
        if stopped < sweeps:
            series[stopped + 1 :: 2, cue] = series[stopped - 1, cue]
    return series
