"""Find the header, the rows of patterns, their blocks and the captions among lines of text."""

import re
from collections.abc import Sequence
from statistics import median_high, multimode
from typing import NamedTuple

import numpy as np

from nnsweep.pattern_files.cells import Cells, Values
from nnsweep.pattern_files.source import how_to_ignore
from nnsweep.tables.layout import ROW_NAMES, Rows, are_row_names, filled_length


class Layout(NamedTuple):
    body: Rows
    """The lines that are meant as rows of patterns."""
    names: list[str]
    """The names of the columns, if there is a header."""
    captions: list[int]
    """The numbers of the lines that are neither rows nor the header."""


def lay_out(cells: Cells, values: Values) -> Layout:
    body = _body(cells, values)
    header, names = _header(cells, body, values)
    body = {line: row for line, row in body.items() if row != header}  # headers may repeat
    _check_lengths(body, values)
    captions = [line for line, row in cells.rows.items() if line not in body and row != header]
    return Layout(body, names, captions)


def blocks(lines: Sequence[int]) -> list[int]:
    """Return the number of rows in each block. A gap wider than usual ends a block."""
    steps = np.diff(lines)
    ends = np.flatnonzero(steps > steps.min(initial=lines[-1])) + 1
    return np.diff([0, *ends, len(lines)]).tolist()


def are_numbered(names: list[str]) -> bool:
    """Whether most names contain a digit, as names of spins do and words of a title do not."""
    return 2 * sum(bool(re.search(r"\d", name)) for name in names) > len(names)


def rise_evenly(cells: list[str], least: int = 3) -> bool:
    """Whether the cells are at least `least` whole numbers that rise in even steps."""
    if len(cells) < least or not all(map(str.isdecimal, cells)):
        return False
    steps = set(np.diff(list(map(float, cells))))
    return len(steps) == 1 and min(steps) > 0


def _count(row: list[str], values: Values) -> int:
    return sum(map(values.__contains__, row))


def _body(cells: Cells, values: Values) -> Rows:
    """Return the lines that are mostly values, or that have over half the usual number."""
    rows = {line: row for line, row in cells.rows.items() if not cells.is_comment(line)}
    counts = {line: _count(row, values) for line, row in rows.items()}
    filled = {line: len(row) - row.count("") for line, row in rows.items()}
    mostly = {line for line in rows if 2 * counts[line] > filled[line]}
    if not (candidates := mostly or {line for line in rows if counts[line] > 1}):
        raise ValueError("it holds no patterns, which are rows of numbers or of two symbols")
    usual = median_high(counts[line] for line in candidates)
    body = mostly | {line for line in rows if 2 * counts[line] > usual}

    # If every block has a different short line, such as "0" above a drawn zero, these are headings.
    short = [line for line in rows if filled[line] <= 2 < usual]
    order = sorted({*short, *body})
    spacing = np.diff(np.searchsorted(order, short))
    different = len({tuple(rows[line]) for line in short}) == len(short) > 1
    if different and (spacing > 2).all() and (spacing * len(short) == len(order)).all():
        body -= set(short)
    return {line: rows[line] for line in sorted(body)}


def _header(cells: Cells, body: Rows, values: Values) -> tuple[list[str], list[str]]:
    """Return the cells of the header and the names in it. Both are empty if there is no header."""
    if not cells.delimiter:
        return [], []
    top, *below = body
    if below and _is_numbering(body[top], values) and not _is_numbering(body[below[0]], values):
        lines, body = [top], {line: row for line, row in body.items() if row != body[top]}
    else:  # the last two lines are tried, because a row of units may follow the header
        lines = [line for line in cells.rows if line < top][:-3:-1]
    found = [(cells.rows[x], names) for x in lines if (names := _names(cells, x, body, values))]
    return max(found, key=lambda header: len(set(header[1])), default=([], []))


def _is_numbering(row: list[str], values: Values) -> bool:
    """Whether the row numbers the columns, as pandas does by default, perhaps beside an index."""
    return rise_evenly(
        [cell for cell in row if cell in values or cell.isdecimal()], least=3 if row[0] else 2
    )


def _names(cells: Cells, line: int, body: Rows, values: Values) -> list[str]:
    """Return the column names in a line above the body, or an empty list if it is a caption."""
    names, first = list(cells.rows[line]), next(iter(body.values()))
    if names[0].startswith(("#", "%")):  # as np.savetxt writes a header
        names[0] = names[0].lstrip("#% ")
        names = names[1:] if cells.delimiter == " " and not names[0] else names
    may_be_prose = cells.is_comment(line) or (
        cells.delimiter == " " and len(blocks(list(body))) > 1
    )
    if may_be_prose and not are_numbered(names):
        return []
    # R, and pandas when it prints, give the index no cell in the header.
    starts = [row[0] for row in body.values()]
    has_index = are_numbered(names) or rise_evenly(starts) or starts[0] not in values
    if len(names) == len(first) - 1 and has_index and are_row_names(starts):
        names.insert(0, "")
    fills_the_row = 2 * sum(map(bool, names)) >= sum(map(bool, first)) and any(names)
    if not (
        fills_the_row and filled_length(first) <= len(names) and filled_length(names) <= len(first)
    ):
        return []
    start = next(i for i, cell in enumerate(first) if cell or names[i])
    names[start] = names[start] or ROW_NAMES
    return names


def _check_lengths(body: Rows, values: Values) -> None:
    counts = {line: _count(row, values) for line, row in body.items()}
    usual = max(multimode(counts.values()))
    length = next(len(body[line]) for line in body if counts[line] == usual)
    for line, row in body.items():
        if counts[line] != usual and len(row) != length:
            raise ValueError(
                f"the rows of the patterns have {usual} values, but line {line} has "
                f"{counts[line]}; correct it, or {how_to_ignore(f'line {line}')}"
            )
