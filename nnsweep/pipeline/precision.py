"""A sweep that finds its transition, and adds replicas there until the capacity is precise enough.

A pilot search with few replicas first brackets the transition. Each later stage puts two loads
around the current estimate, and gives them more replicas. A stage depends only on the results that
earlier stages asked for, whatever else the store holds. So a run is reproducible, and it resumes by
going through its stages again.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from nnsweep.analysis import layout
from nnsweep.analysis.capacity import capacity, why_no_capacity
from nnsweep.declarations import ExperimentError, Point, Transition, arguments_for
from nnsweep.engine.grid import Grid, canonical
from nnsweep.engine.run import Runner
from nnsweep.engine.store.dataset import dataset_of
from nnsweep.engine.store.generation import Generation
from nnsweep.engine.sweep import MAX_RESULTS, Sweep, can_run

PILOT_REPLICAS, FEWEST_REPLICAS = 32, 100
PILOT_ROUNDS = 10  # each round widens or narrows the search by a factor of 4
MAX_LOAD = 64  # a search without bounds stops here
GROWTH = 8  # the replicas grow by this factor, so that the stages before the last cost little
SPACING = 1.8  # the next loads lie this many half-widths (3.5 standard errors) from the estimate
TOO_WIDE = 5  # two loads are replaced if they are this many times further apart than necessary


@dataclass
class Curve:
    """One point of the other axes, and the loads that are tried there."""

    point: Point
    pilot: dict[float, float] = field(default_factory=dict)
    """The fraction that the pilot search found at each load, mirrored if the transition rises."""
    loads: list[float] = field(default_factory=list)
    """The two loads of the current stage, which get all the replicas."""
    replicas: int = PILOT_REPLICAS

    def encloses(self, low: float, high: float) -> bool:
        return bool(self.loads) and self.loads[0] <= low and high <= self.loads[-1]

    def wanted(self) -> dict[float, int]:
        """Return the number of replicas that each load should have.

        Pilot loads with a fraction near one half are left out, since their noise would move the
        estimate.
        """
        if not self.loads:
            return dict.fromkeys(self.pilot, PILOT_REPLICAS)
        pilot = sorted(self.pilot.items())
        below = [x for x, fraction in pilot if x < self.loads[0] and fraction > 0.9]
        above = [x for x, fraction in pilot if x > self.loads[-1] and fraction < 0.1]
        outer = dict.fromkeys(below[-2:] + above[:2], PILOT_REPLICAS)
        return outer | dict.fromkeys(self.loads, self.replicas)


class AdaptiveSearch:
    """Plans the stages of a precision run, and has `compute` return the dataset of each."""

    def __init__(self, plan: Sweep, compute: Callable[[Sweep], xr.Dataset]) -> None:
        assert plan.precision
        self.plan, self.goal, self.compute = plan, plan.precision, compute
        self.control = self.goal.control
        self.others = Grid(
            {k: v for k, v in plan.grid.axes.items() if k != self.control}, plan.grid.fixed
        )
        self.curves = [Curve(point) for point in self.others.points()]
        given = [float(x) for x in plan.grid.axes[self.control]]
        self.bounds = (min(given), max(given)) if self.goal.bounded else (-math.inf, math.inf)
        self.start = min(given), max(given)

    def run(self) -> xr.Dataset:
        """Go through all stages, and return the dataset of the last."""
        replicas = self._pilot_search()
        transition, widths = self._transition(replicas), dict[tuple, float]()
        groups: dict[tuple, list[Curve]] = {}  # the sizes of a group are extrapolated together
        for curve in self.curves:
            alone = not transition.extrapolate
            key = tuple(
                value for name, value in curve.point.items() if alone or name != transition.size
            )
            groups.setdefault(key, []).append(curve)
        while True:
            table = capacity(replicas, self.plan.study, transition)
            for key, group in list(groups.items()):
                widths[key] = self._refine(group, table, transition, widths.get(key, math.inf))
                if not widths[key]:
                    del groups[key]
            if not groups:
                return replicas
            replicas = self._compute()

    def _pilot_search(self) -> xr.Dataset:
        """Bracket the transition of each curve, with a few replicas at each load."""
        for curve in self.curves:
            self._add_pilot_loads(curve, self.start)
        for rounds_left in reversed(range(PILOT_ROUNDS)):
            replicas = self._compute()
            transition = self._transition(replicas)
            fractions = replicas[transition.observable].astype(float).mean("replica")
            for curve in self.curves:
                observed = self._at(fractions, curve).sel({self.control: list(curve.pilot)}).values
                falling = 1 - observed if transition.rising else observed
                curve.pilot = dict(zip(curve.pilot, falling, strict=True))
            more = rounds_left and [
                self._add_pilot_loads(each, self._next_pilot_loads(each)) for each in self.curves
            ]
            if not more or not any(more):
                break
        return replicas

    def _next_pilot_loads(self, curve: Curve) -> list[float]:
        """Return loads further out until one half is bracketed, and then loads in between."""
        loads, observed = sorted(curve.pilot), sorted(curve.pilot.values(), reverse=True)
        k = sum(fraction > 0.5 for fraction in observed)
        if k in (0, len(loads)):
            return [] if self.goal.bounded else self._outwards(curve, loads[-1 if k else 0], k > 0)
        resolved = observed[k - 1] < 1 and observed[k] > 0 and observed[k - 1] - observed[k] < 0.7
        return [] if resolved else np.linspace(loads[k - 1], loads[k], 5)[1:-1].tolist()

    def _outwards(self, curve: Curve, last: float, up: bool) -> list[float]:
        """Return two loads beyond the last, in smaller steps if the larger ones cannot be run."""
        for factor in (2, 1.25):
            loads = [min(last * factor ** (k if up else -k), MAX_LOAD) for k in (1, 2)]
            if self._realised(curve, loads[0]) is not None:
                return loads
        return []

    def _add_pilot_loads(self, curve: Curve, loads: Any) -> bool:
        """Add loads to the pilot search, and return whether any of them is new."""
        snapped = (self._realised(curve, load) for load in loads)
        new = {load for load in snapped if load is not None and load not in curve.pilot}
        curve.pilot |= dict.fromkeys(sorted(new), math.nan)
        return bool(new)

    def _refine(
        self, group: list[Curve], table: xr.Dataset, transition: Transition, before: float
    ) -> float:
        """Plan the next stage for the sizes that make up one estimate.

        Return the current half-width of its interval, or 0 if no further stage is needed or would
        help. `before` is the half-width after the previous stage.
        """
        ends = table[[transition.name + end for end in ("_low", "", "_high")]].to_dataarray("(end)")
        intervals = [(curve, self._at(ends, curve).values) for curve in group]
        intervals = [(curve, each) for curve, each in intervals if not np.isnan(each[1])]
        if not intervals:
            return 0
        low, _, high = intervals[0][1]
        if len(intervals) > 1:
            limit = Curve(group[0].point | {transition.size: math.inf})
            low, centre, high = self._at(ends, limit).values
            if np.isnan(centre):  # more replicas would not bring a limit back
                return 0
        width, n = (high - low) / 2, intervals[0][0].replicas
        pairs = [
            self._pair(curve, centre, centre - a, b - centre) for curve, (a, centre, b) in intervals
        ]
        misplaced = [
            not curve.encloses(a, b) or np.ptp(curve.loads) > TOO_WIDE * np.ptp(pair)
            for (curve, (a, _, b)), pair in zip(intervals, pairs, strict=True)
        ]
        precise = width <= self.goal.half_width and not any(misplaced)
        budget = min(self.goal.budget, MAX_RESULTS // (6 * len(self.curves) ** 2))
        if precise or n >= budget or (n > GROWTH * FEWEST_REPLICAS and width == before < math.inf):
            return 0

        # The width falls as 1/√replicas. If far more are needed, an intermediate stage comes first.
        needed = 1.1 * n * (width / self.goal.half_width) ** 2 if math.isfinite(width) else 2 * n
        target = (
            needed if needed <= 1.5 * GROWTH * n else max(3 * n, min(GROWTH * n, needed / GROWTH))
        )
        for (curve, _), pair, must_move in zip(intervals, pairs, misplaced, strict=True):
            if must_move or target > 2 * n:
                curve.loads = pair
            curve.replicas = min(math.ceil(max(target, 1.1 * n, FEWEST_REPLICAS)), budget)
        return width or math.inf

    def _pair(self, curve: Curve, centre: float, left: float, right: float) -> list[float]:
        """Return two loads that enclose the transition, so close that the curve is straight.

        `left` and `right` are the distances from the estimate to the ends of its interval.
        """
        span, pair = np.ptp(list(curve.wanted())), []
        for side, error in ((-1, left), (1, right)):
            distance = (
                max(SPACING * error, 0.9 * self.goal.half_width)
                if math.isfinite(error)
                else span / 2
            )
            tried = (
                self._realised(curve, np.clip(centre + side * distance * 1.2**k, *self.bounds))
                for k in range(60)
            )
            outside = (
                x for x in tried if x is not None and side * (x - centre) >= min(error, distance)
            )
            pair.append(next(outside, side * max(side * x for x in curve.wanted())))
        return pair

    def _realised(self, curve: Curve, load: float) -> float | None:
        """Return the value that the control would really take, or None if it cannot be run."""
        study = self.plan.study
        point = curve.point | {self.control: round(load) if self.goal.whole else float(load)}
        if realise := study.realised.get(self.control):
            point[self.control] = realise(**arguments_for(realise, point))
        value: Any = canonical(point[self.control])
        return value if can_run(self.plan, point) else None

    def _compute(self) -> xr.Dataset:
        wanted = [curve.wanted() for curve in self.curves]
        loads: list[Any] = sorted({load for each in wanted for load in each})
        counts = [each.get(load, 0) for each in wanted for load in loads]
        grid = replace(self.plan.grid, axes=self.others.axes | {self.control: loads})
        return self.compute(replace(self.plan, grid=grid, replicas=max(counts), wanted=counts))

    def _transition(self, replicas: xr.Dataset) -> Transition:
        transition = layout.transition_of(replicas, self.plan.study)
        if transition is None:
            raise ExperimentError("precision: it needs one true/false observable, or `stored`")
        if reason := why_no_capacity(replicas, transition):
            raise ExperimentError(f"precision: {reason}")
        return transition

    def _at(self, array: xr.DataArray, curve: Curve) -> xr.DataArray:
        return array.sel({name: value for name, value in curve.point.items() if name in array.dims})


class _Unfinished(Exception):
    """Stops the replay of a run at the first stage that the store does not hold in full."""

    pass


def present_stage(plan: Sweep, generation: Generation) -> Sweep:
    """Return the stage that a run would work on now, or has ended with.

    A sweep without a precision has only one stage, which is the plan itself.
    """
    stages = [plan]

    def from_the_store(stage: Sweep) -> xr.Dataset:
        stages.append(stage)
        if not generation.done(stage).all():
            raise _Unfinished
        return dataset_of(generation, stage)

    if plan.precision:
        with suppress(_Unfinished, ExperimentError):  # the run itself reports such an error
            AdaptiveSearch(plan, from_the_store).run()
    return stages[-1]


def complete(plan: Sweep, runner: Runner, scratch: Path | None = None) -> xr.Dataset:
    """Run a sweep, on its grid or to its precision, and return its dataset."""
    with runner:
        if plan.precision:
            return AdaptiveSearch(
                plan, lambda stage: dataset_of(runner.complete(stage), stage)
            ).run()
        generation = runner.complete(plan)
    return dataset_of(generation, plan, scratch)  # the workers have been released by now
