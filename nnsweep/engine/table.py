"""Collects what an experiment returns, and refuses what cannot be stored."""

import re
import resource
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.declarations import ExperimentError, Point
from nnsweep.engine.signature import RESERVED
from nnsweep.engine.store.records import Layout, Records

PLAIN_NUMBERS = {bool, int, float, np.bool_, np.int64, np.float64}


def layout_mismatch(one: Layout, other: Layout) -> str:
    return f"the observables and their shapes must be the same everywhere, not {one} and {other}"


def _split_dims(value: Any) -> tuple[Any, Any]:
    """Return a value's dimension names and its array.

    As in xarray, the names come from a DataArray or from a pair (names, array).
    """
    first = value[0] if isinstance(value, tuple) and len(value) == 2 else None
    if isinstance(first, str):
        return [first], value[1]
    if isinstance(first, list | tuple) and first and isinstance(first[0], str):
        return list(first), value[1]
    return list(getattr(value, "dims", ())), value


def _copied(values: Any) -> NDArray:
    """Copy values into an array. Masked entries become NaN, also in a list of masked arrays."""
    if isinstance(values, list | tuple) and any(map(np.ma.isMaskedArray, values)):
        return np.array([_copied(each) for each in values])
    if np.ma.is_masked(values) and values.dtype.kind in "biuf":
        return np.where(values.mask, np.nan, values.data)
    return np.array(values)


def _check_summary_names(row: Mapping[str, Any], point: Point) -> None:
    """Refuse the names that the summary needs, since it would do so only after the whole sweep."""
    taken = {"replicas": "the number of replicas", "gave_up": "those that gave up"}
    for name, value in row.items():
        counted = np.asarray(value).dtype != bool
        ends = ("_sem", "_low", "_high", *["_count"] * counted)
        taken |= {f"{name}{end}": f"a statistic of {name}" for end in ends}
    for name in [*row, *point]:
        if name in taken:
            raise ExperimentError(
                f"the summary needs the name {name!r} for {taken[name]}; choose another"
            )


class Table:
    """A growing list of results, which must all have the same observables and shapes."""

    def __init__(self) -> None:
        self.keys: dict[str, int] = {}
        self.points: list[int] = []
        self.replicas: list[int] = []
        self.rows: list[dict[str, Any]] = []
        self.seconds: list[float] = []
        self.layout: Layout = {}

    def add(
        self, key: str, replica: int, point: Point, result: Mapping[str, Any], seconds: float
    ) -> int:
        """Check and append one result, and return the number of bytes in its arrays."""
        if not isinstance(result, (dict, Mapping)) or not result:
            raise ExperimentError(f'it must return a dict such as {{"x": 1.0}}, not {result!r}')
        row, layout, size = dict(result), dict.fromkeys(result, ()), 0
        for name, value in result.items():
            if type(value) not in PLAIN_NUMBERS:
                dims, values = _split_dims(value)
                # The array is copied, because the experiment may reuse its own.
                row[name] = array = _copied(values)
                size += array.nbytes
                dims = dims or [f"{name}_dim_{k}" for k in range(array.ndim)]
                if len(set(dims)) != array.ndim or len(dims) != array.ndim:
                    raise ExperimentError(f"{name} has {array.ndim} dimensions, not {dims}")
                layout[name] = tuple(zip(dims, array.shape, strict=True))  # type: ignore[assignment]
                if array.dtype.kind not in "biuf":
                    raise ExperimentError(f"{name} must be real numbers or NaN, not {value!r}")
        if layout != self.layout:
            _check_summary_names(row, point)
            self._set_layout(layout, point)  # type: ignore[arg-type]
        self.points.append(self.keys.setdefault(key, len(self.keys)))
        self.replicas.append(replica)
        self.rows.append(row)
        self.seconds.append(seconds)
        return size

    def _set_layout(self, layout: Layout, point: Point) -> None:
        """Check the layout of the first result, which all later results must then have."""
        if self.layout:
            raise ExperimentError(layout_mismatch(self.layout, layout))
        lengths = [pair for dims in layout.values() for pair in dims]
        if len(set(lengths)) > len(dict(lengths)):
            raise ExperimentError(
                f"dimensions with one name need one length, not {sorted(set(lengths))}"
            )
        if twice := set(layout) & set(dict(lengths)):
            raise ExperimentError(f"{twice.pop()!r} names both an observable and a dimension")
        for name in [*layout, *dict(lengths)]:
            if not isinstance(name, str) or not re.fullmatch(r"\w[\w .+-]{0,119}", name):
                raise ExperimentError(f"{name!r} cannot name an observable; use letters and digits")
            if name in (*point, *RESERVED):
                raise ExperimentError(f"the name {name!r} is taken; choose another")
        self.layout = layout

    def records(self) -> Records:
        columns = {name: np.array([row[name] for row in self.rows]) for name in self.layout}
        for name, column in columns.items():
            if column.dtype == object:  # NumPy keeps whole numbers of more than 64 bits as objects.
                columns[name] = column.astype(float)
        points, replicas = np.array(self.points, np.int32), np.array(self.replicas, np.int32)
        dims = {name: list(dict(pairs)) for name, pairs in self.layout.items()}
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
            1 if sys.platform == "darwin" else 1024
        )
        return Records(
            list(self.keys),
            points,
            replicas,
            columns,
            dims,
            np.bincount(points, self.seconds),
            peak,
        )
