"""A sweep that finds its transition, and spends replicas there until the capacity is precise.

It goes in stages. Each depends only on results that earlier stages asked for, whatever else the
store holds, so a run is reproducible, and resumes by going through its stages again.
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

SCOUTS, FEWEST_REPLICAS = 32, 100
ROUNDS = 10  # of the search: a factor of 4 outwards or inwards in each
FARTHEST = 64  # load that a search without bounds goes out to
GROWTH = 8  # so that the stages before the last cost little
REACH = 1.8  # of the next two loads, in arms of the present interval: 3.5 standard errors
TOO_WIDE = 5  # times the pair that the present interval calls for


@dataclass
class Curve:
    """One point of the other axes, and the loads that are tried there."""

    point: Point
    scouted: dict[float, float] = field(default_factory=dict)
    """The falling fraction at each load."""
    loads: list[float] = field(default_factory=list)
    """Those that get all the replicas."""
    replicas: int = SCOUTS

    def encloses(self, low: float, high: float) -> bool:
        return bool(self.loads) and self.loads[0] <= low and high <= self.loads[-1]

    def wanted(self) -> dict[float, int]:
        """Scouts near one half are left out: their noise would move the estimate."""
        if not self.loads:
            return dict.fromkeys(self.scouted, SCOUTS)
        scouts = sorted(self.scouted.items())
        below = [x for x, share in scouts if x < self.loads[0] and share > 0.9]
        above = [x for x, share in scouts if x > self.loads[-1] and share < 0.1]
        outer = dict.fromkeys(below[-2:] + above[:2], SCOUTS)
        return outer | dict.fromkeys(self.loads, self.replicas)


class Pursuit:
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
        replicas = self._search()
        transition, widths = self._transition(replicas), dict[tuple, float]()
        groups: dict[tuple, list[Curve]] = {}  # the sizes that make one limit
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

    def _search(self) -> xr.Dataset:
        """Bracket each transition with a few replicas."""
        for curve in self.curves:
            self._scout(curve, self.start)
        for rounds_left in reversed(range(ROUNDS)):
            replicas = self._compute()
            transition = self._transition(replicas)
            fractions = replicas[transition.observable].astype(float).mean("replica")
            for curve in self.curves:
                shares = self._at(fractions, curve).sel({self.control: list(curve.scouted)}).values
                falling = 1 - shares if transition.rising else shares
                curve.scouted = dict(zip(curve.scouted, falling, strict=True))
            more = rounds_left and [self._scout(each, self._next(each)) for each in self.curves]
            if not more or not any(more):
                break
        return replicas

    def _next(self, curve: Curve) -> list[float]:
        loads, shares = sorted(curve.scouted), sorted(curve.scouted.values(), reverse=True)
        k = sum(share > 0.5 for share in shares)
        if k in (0, len(loads)):
            return [] if self.goal.bounded else self._outwards(curve, loads[-1 if k else 0], k > 0)
        resolved = shares[k - 1] < 1 and shares[k] > 0 and shares[k - 1] - shares[k] < 0.7
        return [] if resolved else np.linspace(loads[k - 1], loads[k], 5)[1:-1].tolist()

    def _outwards(self, curve: Curve, last: float, up: bool) -> list[float]:
        """In shorter strides where the longer ones cannot be run."""
        for factor in (2, 1.25):
            loads = [min(last * factor ** (k if up else -k), FARTHEST) for k in (1, 2)]
            if self._snapped(curve, loads[0]) is not None:
                return loads
        return []

    def _scout(self, curve: Curve, loads: Any) -> bool:
        snapped = (self._snapped(curve, load) for load in loads)
        new = {load for load in snapped if load is not None and load not in curve.scouted}
        curve.scouted |= dict.fromkeys(sorted(new), math.nan)
        return bool(new)

    def _refine(
        self, group: list[Curve], table: xr.Dataset, transition: Transition, before: float
    ) -> float:
        """Plan the group's next stage. Returns its present half-width, or 0 if it is finished."""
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
        astray = [
            not curve.encloses(a, b) or np.ptp(curve.loads) > TOO_WIDE * np.ptp(pair)
            for (curve, (a, _, b)), pair in zip(intervals, pairs, strict=True)
        ]
        precise = width <= self.goal.half_width and not any(astray)
        budget = min(self.goal.budget, MAX_RESULTS // (6 * len(self.curves) ** 2))
        if precise or n >= budget or (n > GROWTH * FEWEST_REPLICAS and width == before < math.inf):
            return 0

        needed = 1.1 * n * (width / self.goal.half_width) ** 2 if math.isfinite(width) else 2 * n
        aim = needed if needed <= 1.5 * GROWTH * n else max(3 * n, min(GROWTH * n, needed / GROWTH))
        for (curve, _), pair, must_move in zip(intervals, pairs, astray, strict=True):
            if must_move or aim > 2 * n:
                curve.loads = pair
            curve.replicas = min(math.ceil(max(aim, 1.1 * n, FEWEST_REPLICAS)), budget)
        return width or math.inf

    def _pair(self, curve: Curve, centre: float, left: float, right: float) -> list[float]:
        """Two loads that surely enclose the transition, too close for its bend to matter."""
        span, pair = np.ptp(list(curve.wanted())), []
        for side, arm in ((-1, left), (1, right)):
            reach = max(REACH * arm, 0.9 * self.goal.half_width) if math.isfinite(arm) else span / 2
            tried = (
                self._snapped(curve, np.clip(centre + side * reach * 1.2**k, *self.bounds))
                for k in range(60)
            )
            outside = (x for x in tried if x is not None and side * (x - centre) >= min(arm, reach))
            pair.append(next(outside, side * max(side * x for x in curve.wanted())))
        return pair

    def _snapped(self, curve: Curve, load: float) -> float | None:
        """The value that the control would really take; None if it cannot be run."""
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
    pass


def present_stage(plan: Sweep, generation: Generation) -> Sweep:
    """What a run would work on now, or has ended with. Without a precision, the plan itself."""
    stages = [plan]

    def from_the_store(stage: Sweep) -> xr.Dataset:
        stages.append(stage)
        if not generation.done(stage).all():
            raise _Unfinished
        return dataset_of(generation, stage)

    if plan.precision:
        with suppress(_Unfinished, ExperimentError):  # the run itself reports the latter
            Pursuit(plan, from_the_store).run()
    return stages[-1]


def complete(plan: Sweep, runner: Runner, scratch: Path | None = None) -> xr.Dataset:
    """Any sweep's dataset: on its grid, or where its precision leads."""
    with runner:
        if plan.precision:
            return Pursuit(plan, lambda stage: dataset_of(runner.complete(stage), stage)).run()
        generation = runner.complete(plan)
    return dataset_of(generation, plan, scratch)  # once the workers are free
