"""Refuse a row or a column that is unlike all the others, and patterns that would come out blank.

An index, a label or a total would be read as a spin or as a pattern. It would also move the
midpoint of the values, so that the true patterns come out blank and are recalled all too well.
"""

import math
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnsweep.pattern_files.source import Source, column_title, how_to_ignore
from nnsweep.tables.table import format_list

# If more rows and columns than this hold a third value, the patterns are taken to be grey.
MAX_OUTLIERS = 3
MIN_VALUES = 16  # fewer values than this do not show the range of the patterns
SAMPLE_SIZE = 10**6  # the two commonest values are sought among this many
ROW, COLUMN = 0, 1


class Outlier(NamedTuple):
    """A row or a column that does not seem to belong to the patterns."""

    axis: int
    position: int
    reason: str
    can_be_overruled: bool = True
    """Whether the user can overrule the refusal, with `shape` or `binarise`."""


def check_for_outliers(source: Source, columns_are_spins: bool, at_midpoint: bool) -> None:
    """Raise a ValueError for the first row or column that is unlike the others.

    A column is accepted if the user's `shape` says that all columns are spins. A row is accepted if
    the threshold is not the midpoint, since each pattern may then have a scale of its own.
    """
    values = source.values.reshape(len(source.values), -1)
    third = _beyond_two_levels(values)
    if not third.any():
        return
    findings = [_out_of_range(values, ROW, share=0)]
    if source.columns:  # an image has no index, and may well have a few smoothed pixels
        findings = [
            _third_values(source, third),
            *(_index_or_total(values, axis) for axis in (COLUMN, ROW)),
            _out_of_range(values, COLUMN, share=0 if at_midpoint else 0.5),
            *findings,
            _labels(values),
        ]
    for outlier in chain(*findings):
        declared = columns_are_spins if outlier.axis == COLUMN else not at_midpoint
        if not (declared and outlier.can_be_overruled):
            raise _refusal(source, outlier)


def check_for_blanks(source: Source, values: NDArray, spins: NDArray, threshold: str) -> None:
    """Raise a ValueError if the threshold makes all spins equal in a pattern whose values differ.

    `values` and `spins` have a row for each pattern.
    """
    if spins.min() == spins.max():
        raise ValueError(f"all values lie on one side of {threshold}; choose another `binarise`")
    blank = np.flatnonzero((np.ptp(spins, axis=1) == 0) & (values.min(axis=1) < values.max(axis=1)))
    if len(blank):
        whole_rows = len(values) == len(source.rows)
        names = [source.rows[i] if whole_rows else f"pattern {i + 1}" for i in blank.tolist()]
        raise ValueError(
            f"{format_list(names)} would come out blank, with all values on one side of "
            f"{threshold}; choose another `binarise`, such as `mean`"
            + (f", or {how_to_ignore(names[0])}" if whole_rows else "")
        )


def _refusal(source: Source, outlier: Outlier) -> ValueError:
    if outlier.axis == COLUMN:
        name = source.columns[outlier.position]
        title, otherwise = column_title(name), "If it holds spins, give the `shape` of a pattern"
    else:
        title = name = source.rows[outlier.position]
        otherwise = "If it is a pattern on a scale of its own, set `binarise` to `mean`"
    return ValueError(
        f"{title} is unlike the others: {outlier.reason}. To leave it out, {how_to_ignore(name)}"
        + f". {otherwise}" * outlier.can_be_overruled
    )


def _beyond_two_levels(values: NDArray) -> NDArray[np.bool_]:
    """Return a mask of the values that are neither of the two most widespread ones."""
    sample = values[: max(2, SAMPLE_SIZE // values.shape[1])]
    levels, counts = np.unique_counts(sample)

    def spread(level: float) -> int:
        return min((sample == level).any(axis=axis).sum() for axis in (ROW, COLUMN))

    commonest = levels[np.argsort(-counts, kind="stable")[: 2 + MAX_OUTLIERS]]
    two = sorted(commonest, key=spread, reverse=True)[:2]
    return (values != two[0]) & (values != two[-1])


def _third_values(source: Source, third: NDArray[np.bool_]) -> Iterator[Outlier]:
    """Yield the few rows and columns without which the file would hold only two values."""
    cover: list[tuple[int, int]] = []
    left, size = third.copy(), list(third.shape)
    while left.any() and len(cover) < MAX_OUTLIERS:
        in_rows, in_columns = left.sum(axis=1), left.sum(axis=0)
        axis = COLUMN if in_columns.max() >= in_rows.max() else ROW
        position = int((in_columns if axis == COLUMN else in_rows).argmax())
        cover.append((axis, position))
        left.swapaxes(0, axis)[position] = False
        size[axis] -= 1
    # In a small file of greys, a few rows and columns would cover nearly everything.
    if left.any() or min(size) < 2 or math.prod(size) < third.size / 3:
        return
    levels = " or ".join(f"{level:g}" for level in np.unique(source.values[~third]))
    for axis, position in cover:
        found = np.flatnonzero(third.take(position, axis))
        value = source.values.take(position, axis)[found[0]]
        where = f"in {source.rows[found[0]]} " if axis == COLUMN else ""
        yield Outlier(axis, position, f"{where}it holds {value:g}, while they hold only {levels}")


def _index_or_total(values: NDArray, axis: int) -> Iterator[Outlier]:
    """Yield the first or last row or column if it is an index, or the sum or mean of the others."""
    lines = values.swapaxes(0, axis)
    for position in (0, len(lines) - 1) if min(lines.shape) > 2 else ():
        line = lines[position].astype(float)
        if line[0] in (0, 1) and (np.diff(line) == 1).all():
            yield Outlier(axis, position, "it counts up like an index")
        is_copy = np.array_equal(line, lines[1])  # equal rows are each other's mean
        total, rounding = lines.sum(axis=0, dtype=float) - line, 1e-3 * np.ptp(line)
        for name, summary in (("sum", total), ("mean", total / (len(lines) - 1))):
            if np.abs(line - summary).max() < rounding and not is_copy:
                yield Outlier(axis, position, f"it is their {name}", can_be_overruled=False)


def _out_of_range(values: NDArray, axis: int, share: float) -> Iterator[Outlier]:
    """Yield a row or column in which more than `share` of the values lie far outside the rest.

    A value is that far out if it would move the midpoint past all other values.
    """
    lines = values.swapaxes(0, axis)
    if len(lines) < 3 or lines[1:].size < MIN_VALUES:
        return
    lows, highs = lines.min(axis=1).astype(float), lines.max(axis=1).astype(float)
    for position in (int(highs.argmax()), int(lows.argmin())):
        low, high = np.delete(lows, position).min(), np.delete(highs, position).max()
        far = (lines[position] < 2 * low - high) | (lines[position] > 2 * high - low)
        if low < high and far.mean() > share:
            span = f"{lows[position]:g} to {highs[position]:g}, and theirs from {low:g} to {high:g}"
            yield Outlier(axis, position, f"its values run from {span}")


def _labels(values: NDArray) -> Iterator[Outlier]:
    """Yield a first or last column of small whole numbers, which could pass for grey values."""
    for position in (0, values.shape[1] - 1) if values[:, 1:].size >= MIN_VALUES else ():
        column = values[:, position]
        if (column % 1).any() or column.min() < 0 or column.min() == column.max():
            continue
        others = np.delete(values, position, axis=1)
        top, tops, fractions = float(column.max()), others.max(axis=0), (others % 1).any(axis=0)
        # The corner of a picture may be dark, so a small range alone proves nothing.
        one_too_many = len(tops) >= 64 and math.isqrt(len(tops)) ** 2 == len(tops)
        if (
            fractions.all()
            or (fractions.any() and top > tops.max())
            or (len(column) > 3 and 4 * top < tops.min())
            or (one_too_many and top <= max(10, tops.max() / 4) and top != tops.max())
        ):
            yield Outlier(COLUMN, position, f"it holds whole numbers up to {top:g}, like labels")
