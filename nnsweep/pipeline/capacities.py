"""Turn a dataset of capacities into rows, for the report and for LaTeX."""

import math
from dataclasses import dataclass, replace
from typing import Any

import xarray as xr

from nnsweep.analysis.extrapolation import Z
from nnsweep.pipeline.tables import as_frame


@dataclass(frozen=True)
class Estimate:
    """One row of a table of capacities."""

    name: str
    """The name of the capacity, such as alpha_c."""
    point: dict[str, Any]
    value: float
    interval: tuple[float, float]
    range: tuple[float, float]
    """The interval that allows for an unknown exponent, or NaN if there is none."""
    theory: float
    note: str

    @property
    def known(self) -> bool:
        return not math.isnan(self.value)

    @property
    def is_limit(self) -> bool:
        return math.inf in self.point.values()

    @property
    def deviation(self) -> float:
        """The distance from theory in standard errors, including the systematic one."""
        low, high = self.interval if math.isnan(self.range[0]) else self.range
        error = self.value - low if self.theory < self.value else high - self.value
        comparable = self.is_limit and 0 < error < math.inf  # theory is for infinite size
        return Z * (self.value - self.theory) / error if comparable else math.nan


def estimates(capacity: xr.Dataset) -> list[Estimate]:
    """Return a row for every point and size of what `nn.capacity` returned."""
    names = [str(each) for each in getattr(capacity, "data_vars", ()) if str(each).endswith("_c")]
    if not names or "note" not in capacity:
        raise ValueError("expected what nn.capacity returned")
    name = names[0]
    # After `sel(N=...)` the size is no longer a dimension, but the rows must still show it.
    size = [each for each in capacity.coords if each == capacity.attrs.get("size")]
    axes = dict.fromkeys([*capacity[name].dims, *size])
    return [
        Estimate(
            name,
            {str(axis): row[axis] for axis in axes},
            row[name],
            (row[f"{name}_low"], row[f"{name}_high"]),
            (row.get(f"{name}_range_low", math.nan), row.get(f"{name}_range_high", math.nan)),
            row[f"{name}_theory"],
            row["note"],
        )
        for row in as_frame(capacity).to_dict("records")
    ]


def best_estimates(rows: list[Estimate], size: str) -> list[Estimate]:
    """For each curve, return its limit or, failing that, its largest size with a value.

    If the extrapolation failed, the reason is added to the note of that size.
    """
    curves: dict[tuple, list[Estimate]] = {}
    for row in rows:
        key = tuple(value for name, value in row.point.items() if name != size)
        curves.setdefault(key, []).append(row)
    found = []
    for curve in curves.values():
        finite, last = [row for row in curve if not row.is_limit], curve[-1]
        best = next((row for row in reversed(curve) if row.known), finite[-1])
        if best.known and not last.known and last.is_limit and len(finite) > 1:
            notes = dict.fromkeys([*best.note.split("; "), *last.note.split("; ")])
            best = replace(best, note="; ".join(filter(None, notes)))
        found.append(best)
    return found
