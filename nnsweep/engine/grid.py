"""The parameter points of a sweep, and their canonical form."""

import itertools
import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.declarations import Point, Value, arguments_for

MAX_POINTS = 10**6


@dataclass(frozen=True)
class Grid:
    """Every combination of the axes, with the other parameters fixed."""

    axes: dict[str, list[Value]]
    fixed: Point
    identity: Callable[[Point], Point] | None = field(default=None, compare=False)
    """A function that reduces a point to what decides its results. Without it, all values count."""

    @property
    def values(self) -> dict[str, list[Value]]:
        """The values of every parameter. A fixed parameter has a list of one."""
        return {name: [value] for name, value in self.fixed.items()} | self.axes

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes.values()))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def points(self) -> Iterator[Point]:
        """The points, in the order of a flattened array."""
        for values in itertools.product(*self.axes.values()):
            yield self.fixed | dict(zip(self.axes, values, strict=True))

    def point(self, place: int) -> Point:
        """Return the point at this index of the flattened grid."""
        along = zip(self.axes.items(), np.unravel_index(place, self.shape), strict=True)
        return self.fixed | {name: values[k] for (name, values), k in along}

    def only(self, names: Collection[str]) -> Grid:
        """Return the grid of only these parameters. The axes keep their order."""
        axes = {name: values for name, values in self.axes.items() if name in names}
        return Grid(axes, {name: value for name, value in self.fixed.items() if name in names})

    def named_by(self, function: Callable[..., Any]) -> Grid:
        """Return the grid of only those parameters that the function takes."""
        return self.only(arguments_for(function, self.values))

    def key(self, point: Point) -> str:
        """Return the text that identifies a point's results."""
        return point_key(self.identity(point) if self.identity else point)

    @cached_property
    def keys(self) -> list[str]:
        """The key of each point. Points that differ only in unused parameters share a key."""
        return [self.key(point) for point in self.points()]

    @cached_property
    def places(self) -> dict[str, int]:
        """For each key, the index of the first point that has it."""
        return {key: place for place, key in reversed(list(enumerate(self.keys)))}

    @cached_property
    def first_with_same_key(self) -> NDArray[np.intp]:
        """For each point, the index of the first point with the same key."""
        return np.array([self.places[key] for key in self.keys])

    def without_repeats(self, done: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return a copy of `done` in which points that repeat an earlier key count as done.

        Points with one key are computed only once, so the first of them takes on all that any of
        them lacks. `done` has the shape (points, replicas).
        """
        done = done.copy()
        for place in np.flatnonzero(self.first_with_same_key != np.arange(self.size)):
            done[self.first_with_same_key[place]] &= done[place]
            done[place] = True
        return done


def point_key(point: Point) -> str:
    """Return the text that stands for a point in random streams and in the store.

    Whole floats are written as integers, so that 1.0 and 1 give the same key.
    """
    return json.dumps(
        {
            name: int(value) if isinstance(value, float) and value.is_integer() else value
            for name, value in sorted(point.items())
        }
    )


def describe(point: Mapping[Any, Any]) -> str:
    """Write a point for a message, as in "N = 100, alpha = 0.5"."""
    return ", ".join(f"{name} = {value}" for name, value in point.items())


def is_axis(entry: object) -> bool:
    """Whether an entry of a grid is a list or a range, and not a single value."""
    return (
        isinstance(entry, Iterable) and not isinstance(entry, str) and getattr(entry, "ndim", 1) > 0
    )


def axis_values(entry: Any, takes_whole: Callable[[float], bool] = lambda _: False) -> list[Value]:
    """Expand a range, or a list of values and ranges, into the values of an axis.

    `takes_whole` is called with one value of a range, and says whether the parameter is a whole
    number. If it is, a range that is given by its count is rounded.
    """
    values: list[Value] = []
    for item in [entry] if isinstance(entry, Mapping) else entry:
        values += _range(item, takes_whole) if isinstance(item, Mapping) else [canonical(item)]
        if len(values) > MAX_POINTS:
            raise ValueError(f"an axis may have at most {MAX_POINTS:,} values")
    if not values:
        raise ValueError("the axis is empty; give at least one value")
    return values


def canonical(value: object) -> Value:
    """Return a plain Python value, with floats rounded to 12 digits so that 0.1 + 0.2 is 0.3."""
    if hasattr(value, "__array__") and np.ndim(value) == 0:  # type: ignore[arg-type]
        value = np.asarray(value)[()]
    if isinstance(value, np.floating):
        value = float(str(value))  # a float32 0.1 means 0.1
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and math.isfinite(value):
        return float(f"{value:.12g}") + 0.0
    if isinstance(value, int | str):
        return value
    given = "nothing" if value is None else repr(value)
    raise ValueError(f"a value must be a finite number, text, true or false, not {given}")


def _range(entry: Mapping[str, Any], takes_whole: Callable[[float], bool]) -> list[Value]:
    third = "count" if "count" in entry else "step"
    if set(entry) - ({"log"} if third == "count" else set()) != {"start", "stop", third}:
        raise ValueError(
            "a range has the keys start, stop and step, or start, stop, count and perhaps log, "
            f"not {list(entry)}"
        )
    numbers: list[Any] = [canonical(entry[key]) for key in ("start", "stop", third)]
    if any(isinstance(number, str | bool) for number in numbers):
        raise ValueError(f"start, stop and {third} must be numbers, not {numbers}")
    if third == "step":
        return _by_step(numbers)
    start, stop, count = numbers
    values = _by_count(start, stop, count, entry.get("log", False))
    are_whole = isinstance(start + stop, int) and not any(x % 1 for x in values)
    return [round(x) for x in values] if are_whole or takes_whole(values[0]) else values


def _by_step(numbers: list[float]) -> list[Value]:
    start, stop, step = (Decimal(str(number)) for number in numbers)
    if step == 0 or (stop - start) / step < 0:
        raise ValueError(f"steps of {step} do not lead from {start} to {stop}")
    count = int((stop - start) / step + Decimal("1e-9")) + 1
    if count > MAX_POINTS:
        raise ValueError(f"the range has {count:,} values; the limit is {MAX_POINTS:,}")
    kind = int if all(isinstance(number, int) for number in numbers) else float
    return [canonical(kind(start + k * step)) for k in range(count)]


def _by_count(start: float, stop: float, count: float, log: object) -> list[Any]:
    if count % 1 or not 2 <= count <= MAX_POINTS:
        raise ValueError(f"count must be a whole number from 2 to the limit of {MAX_POINTS:,}")
    if not isinstance(log, bool):
        raise ValueError(f"log must be true or false, not {log!r}")
    if log and not (min(start, stop) > 0 or max(start, stop) < 0):
        raise ValueError(f"a logarithmic range cannot reach 0, as from {start} to {stop}")
    if log:
        return [canonical(x) for x in np.geomspace(float(start), float(stop), int(count))]
    # Decimal arithmetic is exact here, so a range through 0 holds exactly 0.
    first, last = Decimal(str(start)), Decimal(str(stop))
    steps = int(count) - 1
    return [canonical(float(first + (last - first) * k / steps)) for k in range(steps + 1)]
