"""Patterns in a text file."""

import re
from bisect import bisect
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nnsweep.pattern_files.cells import Cells, Values, split_cells
from nnsweep.pattern_files.dropped import check_dropped_columns, check_dropped_lines
from nnsweep.pattern_files.layout import Layout, are_numbered, blocks, lay_out
from nnsweep.pattern_files.options import row_number
from nnsweep.pattern_files.source import (
    Source,
    check_size,
    column_index,
    column_title,
    how_to_ignore,
)
from nnsweep.tables.files import read_lines, read_sheet
from nnsweep.tables.layout import LABEL_NAMES, ROW_NAMES, unique_names

TOTAL_NAMES = {"total", "totals", "grand total", "sum", "mean", "average"}
NOT_SPINS = {*LABEL_NAMES, *TOTAL_NAMES, ROW_NAMES, "unnamed: 0", "id", "index", "digit"}
"""The names of columns that are left out whatever they hold."""


def read_text(path: Path, ignore: list[str]) -> Source:
    ignored_lines = sorted({line for item in ignore if (line := row_number(item)) is not None})
    cells = _read_cells(path, ignored_lines)
    values = cells.values(chain.from_iterable(cells.rows.values()))
    layout = lay_out(cells, values)
    table = _as_table(layout)
    numbers, names = _as_numbers(table, values), list(table)

    by_name = np.array([name.lower() in NOT_SPINS for name in names])
    by_name[[column_index(item, names) for item in ignore if row_number(item) is None]] = True
    filled = (table.to_numpy() != "").any(axis=0)
    filled[np.flatnonzero(layout.names[: len(names)])] = True  # a column with a name is reported
    of_text = filled & ~by_name & np.isnan(numbers).all(axis=0)
    kept = filled & ~by_name & ~of_text
    if not kept.any():
        raise ValueError("no column is left for the patterns")

    _check_for_totals(table.loc[:, filled & ~kept])
    _check_cells(table, np.isnan(numbers) & kept)
    numbers = numbers[:, kept]
    check_dropped_columns(table.loc[:, of_text], cells, numbers)
    check_dropped_lines(layout.captions, cells, numbers)
    other_lines = sorted({*ignored_lines, *cells.rows} - set(layout.body))
    return Source(
        numbers,
        [f"line {line}" for line in layout.body],
        list(table.columns[kept]),
        [*map(column_title, table.columns[filled & ~kept]), *(f"line {n}" for n in other_lines)],
        # A line that is ignored leaves no gap.
        blocks=blocks([line - bisect(ignored_lines, line) for line in layout.body]),
        has_header=are_numbered(layout.names),
        symbols=cells.symbols,
        drawn=not cells.delimiter,
    )


def _read_cells(path: Path, ignored: list[int]) -> Cells:
    lines = read_lines(path)
    for number in (number for number in ignored if not 1 <= number <= len(lines)):
        raise ValueError(f"there is no line {number} to ignore, as it has {len(lines)} lines")
    gone = set(ignored)
    if path.suffix.lower() != ".arff":
        return split_cells(["" if n in gone else line for n, line in enumerate(lines, 1)])
    table = read_sheet(path).cells
    rows = [list(table), *table.to_numpy().tolist()]  # the names take the place of @data
    places = [n for n, line in enumerate(lines, 1) if re.match(r"\s*[^%\s]", line)][-len(rows) :]
    return Cells({n: row for n, row in zip(places, rows, strict=True) if n not in gone}, [], ",")


def _as_table(layout: Layout) -> pd.DataFrame:
    width = max(map(len, layout.body.values()))
    check_size(len(layout.body) * width)
    names, *rows = ((row + [""] * width)[:width] for row in (layout.names, *layout.body.values()))
    return pd.DataFrame(np.array(rows, object), list(layout.body), unique_names(names), object)


def _as_numbers(table: pd.DataFrame, values: Values) -> NDArray[np.float64]:
    """Return the value of each cell, or NaN where it has none."""
    codes, distinct = pd.factorize(table.to_numpy().ravel())
    return np.array([values.get(cell, np.nan) for cell in distinct])[codes].reshape(table.shape)


def _check_for_totals(names: pd.DataFrame) -> None:
    for line, row in zip(names.index, names.to_numpy(), strict=True):
        if any(cell.lower().rstrip(":") in TOTAL_NAMES for cell in row):
            raise ValueError(
                f"line {line} is named like a total, not a pattern; {how_to_ignore(f'line {line}')}"
            )


def _check_cells(table: pd.DataFrame, faulty: NDArray[np.bool_]) -> None:
    for row, column in np.argwhere(faulty)[:1]:
        line, name, cell = f"line {table.index[row]}", table.columns[column], table.iat[row, column]
        fault = f"{cell!r} is no value of a spin" if cell else "the cell is empty"
        raise ValueError(
            f"{line}, {column_title(name)}: {fault}; correct it, "
            f"or add `{line}` or `{name}` to `ignore`"
        )
