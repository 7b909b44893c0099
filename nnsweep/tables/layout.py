"""Find the header and the body of a table among a file's rows, and skip titles and footnotes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median_high, mode

import numpy as np
import pandas as pd

from nnsweep.tables.cells import is_missing, possible_values

Rows = dict[int, list[str]]
"""The cells of each row that is not empty, by line number."""

ROW_NAMES = "row names"
LABEL_NAMES = {"class", "label", "target"}
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Sheet:
    """A table as it stands in a file, before any cell is interpreted."""

    cells: pd.DataFrame
    """The text of the cells, under unique column names. The index locates each row in the file."""
    declared: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns known to hold categories, with their order if one is given."""
    notes: Sequence[str] = ()


def lay_out(rows: Rows, expect_header: bool) -> Sheet:
    if len(rows) < 2:
        raise ValueError("a table needs at least two rows")
    rows, notes = _without_captions(rows)
    (top, first), *_ = rows.items()
    body = {line: row for line, row in rows.items() if line != top and row != first}
    if not body:
        raise ValueError("a table needs at least two different rows")
    usual = mode(map(len, body.values()))
    width = min(usual, max(map(filled_length, rows.values())))
    # R's write.table gives its row names no cell in the header.
    short = len(first) == width - 1 and are_row_names([row[0] for row in body.values()])
    if short:
        first = rows[top] = ["", *first]
    for line, row in rows.items():
        if len(row) < width or filled_length(row) > width:
            raise ValueError(f"line {line} has {len(row)} cells, but most rows have {usual}")

    names = [""] * width
    if short or _is_header(top, first[:width], list(body.values()), expect_header):
        names = first[:width]
        start = next(i for i in range(width) if any(row[i] for row in rows.values()))
        names[start] = names[start] or ROW_NAMES
        notes += [f"Line {line} is the header." for line in rows if line not in body]
        rows = body
    else:
        notes.append("There is no header.")
    cells = [row[:width] for row in rows.values()]
    index = pd.Index(list(rows), name="line")
    return Sheet(pd.DataFrame(cells, index, unique_names(names), dtype=object), notes=notes)


def unique_names(names: Sequence[str]) -> list[str]:
    names = [name or f"column {number}" for number, name in enumerate(names, 1)]
    while max((counts := Counter(names)).values(), default=1) > 1:
        names = [f"{name} ({i})" if counts[name] > 1 else name for i, name in enumerate(names, 1)]
    return names


def _without_captions(rows: Rows) -> tuple[Rows, list[str]]:
    """Drop titles, which fill at most half of a usual row, and footnotes, which fill one cell."""
    filled = {line: sum(map(bool, row)) for line, row in rows.items()}
    usual = median_high(filled.values())
    if median_high(map(filled_length, rows.values())) < 2:
        raise ValueError(
            "most lines are one cell, but a table needs a label and a feature. "
            "If whole lines stand in quotes, remove the quotes"
        )
    top = min(line for line in rows if filled[line] > usual / 2 and filled_length(rows[line]) > 1)
    end = max(line for line in rows if filled[line] > 1 or not rows[line][0])
    kept = {line: row for line, row in rows.items() if top <= line <= end}
    return kept, [f"Line {line} is skipped as a caption." for line in rows if line not in kept]


def filled_length(row: list[str]) -> int:
    """Return the length of a row without the empty cells at its end."""
    return next(i for i in range(len(row), 0, -1) if row[i - 1])


def are_row_names(cells: list[str]) -> bool:
    """Whether the cells are all different, and none of them looks like a measurement."""
    measured = any(possible_values(cell) and not cell.isdigit() for cell in cells)
    return len(set(cells)) == len(cells) and not measured


def _is_header(line: int, first: list[str], body: list[list[str]], expected: bool) -> bool:
    """Decide by a vote of its cells whether the first row is a header.

    A cell that resembles those below it votes for data, and one that does not votes for a header.
    """
    # Numbers in even steps, such as years, may be the names of columns too.
    steps = np.diff([float(cell) for cell in first if cell.isdecimal()])
    numbered = expected and len(set(steps)) == 1 and steps[0] > 0
    name = value = 0
    for i, cell in enumerate(map(str.casefold, first)):
        below = [row[i].casefold() for row in body if row[i]]
        sample = [text for text in below[:SAMPLE_ROWS] if not is_missing(text)]
        if is_missing(first[i]) or not sample:
            continue
        numeric = sum(bool(possible_values(text)) for text in sample) > len(sample) / 2
        if numeric and possible_values(cell):
            value += not (numbered and cell.isdecimal())
        elif cell in below:
            value += 1
        elif cell in LABEL_NAMES:
            return True
        elif numeric:
            name += 2
        elif len(set(sample)) < len(sample):
            name += 1
    if expected and name == value > 0:
        raise ValueError(f"line {line} may be a header or data; give each column a name in words")
    return name > value or (expected and not value)
