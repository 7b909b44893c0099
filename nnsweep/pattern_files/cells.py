"""Split lines of text into cells, and read the cells as numbers or as two symbols."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from typing import NamedTuple

from nnsweep.pattern_files.source import check_size
from nnsweep.tables.cells import decimal_marks, is_missing, possible_values, to_number
from nnsweep.tables.files import SAMPLE_LINES, STATED_DELIMITER, split_rows
from nnsweep.tables.layout import Rows

DELIMITERS = "\t;| ,"  # the comma is last, since it may be a decimal mark
SAMPLE_WIDTH = 500
COMMENT = re.compile(r"\s*(#|%|//)+(\s+|$)")  # without the space, it may be a cell such as #N/A
# This matches a row in brackets, as Python prints it, a row in quotes, or a line of only brackets.
WRAPPED = re.compile(
    r'[\s\[({]*[\[({]([^\[\](){}]*)[\])}][\s\])},;]*|"([^"]*)"\s*|[\s,;]*[\[\](){}][\s\[\](){},;]*'
)
FOLDED = re.compile(r"\[[^\[\];]*\][\]), ]*")
# Of two symbols, the one that comes first in this list is −1. If neither is listed, the first in
# the alphabet is, so that "no" is −1 and "yes" is +1.
BACKGROUNDS = (" ", ".", "·", "_", "-", "−", "░", "□", "⬜", "○", "↓", "0", "o", "false", "off")


Values = dict[str, float]


class Cells(NamedTuple):
    """The cells of a text file, and how they were written."""

    rows: Rows
    symbols: list[str]
    """The symbols for −1 and +1. The list is empty if the cells are numbers."""
    delimiter: str
    """It is empty if the symbols stood side by side, as in a drawing."""

    def is_comment(self, line: int) -> bool:
        start = self.rows[line][0]
        return bool(COMMENT.match(start)) and not any(x[0] == start[0] for x in self.symbols)

    def values(self, cells: Iterable[str]) -> Values:
        """Return the value of each distinct cell that is a number or one of the symbols."""
        distinct = set(cells)
        if self.symbols:
            exact = {symbol: float(value) for value, symbol in enumerate(self.symbols)}
            lower = {symbol.lower(): value for symbol, value in exact.items()}
            return {x: lower[x.lower()] for x in distinct if x.lower() in lower} | exact
        marks = decimal_marks(distinct) if any("," in cell for cell in distinct) else set()
        numbers = {cell: _number(cell, marks) for cell in distinct}
        return {cell: number for cell, number in numbers.items() if math.isfinite(number)}


def split_cells(lines: list[str]) -> Cells:
    """Detect the delimiter or the two symbols, and split the lines. They are numbered from 1."""
    sample = _sample(lines)
    if pair := _pair_in_lines([line.rstrip() for line in sample]):
        return Cells(_drawn_rows(lines, pair), _in_order(pair), delimiter="")

    stated = STATED_DELIMITER.match(lines[0])
    lines = [
        _unwrapped(line) for line in FOLDED.sub(_join_wrapped_lines, "\n".join(lines)).split("\n")
    ]
    sample = _sample(lines)
    delimiter = stated[1] if stated else max(DELIMITERS, key=lambda x: _count_values(sample, x))
    if delimiter == " ":
        lines = [line.replace("\t", " ") for line in lines]
    # A comment is free text, whose quotes need not be closed.
    lines = [line.replace('"', "") if COMMENT.match(line) else line for line in lines]
    rows = split_rows([line.replace("'", "") for line in lines], delimiter)

    cells = _sample_cells(sample, delimiter)
    if pair := _pair_in_cells(cells):
        width = _usual_length(cells)
        rows = {line: _split_runs(row, pair, width) for line, row in rows.items()}
        return Cells(rows, _in_order(pair), delimiter="")
    return Cells(rows, _in_order(_symbols(cells)), delimiter)


def _sample(lines: list[str]) -> list[str]:
    data = (line for line in lines if line.strip() and not _is_surely_comment(line))
    return [line[:SAMPLE_WIDTH] for line in islice(data, SAMPLE_LINES)]


def _is_surely_comment(line: str) -> bool:
    """Whether the line is a comment, and not a row of a drawing that starts with the symbol #."""
    mark = COMMENT.match(line)
    rest = set(line[mark.end() :]) - set(DELIMITERS) if mark else set()
    return len(rest) > 1 and "#" not in rest


def _sample_cells(sample: list[str], delimiter: str) -> list[str]:
    lines = (line.replace("\t", " ") if delimiter == " " else line for line in sample)
    rows = (next(csv.reader([x], delimiter=delimiter, skipinitialspace=True), []) for x in lines)
    return [text for cell in chain(*rows) if (text := cell.replace("'", "").strip())]


def _join_wrapped_lines(row: re.Match[str]) -> str:
    """Join a long row that NumPy has printed on several lines, keeping later line numbers right."""
    return row[0].replace("\n", " ") + "\n" * row[0].count("\n")


def _unwrapped(line: str) -> str:
    """Remove the brackets or quotes around a whole row."""
    found = WRAPPED.fullmatch(line)
    return (found[1] or found[2] or "" if found else line).strip(" ")


def _number(cell: str, marks: set[str]) -> float:
    if marks or not re.fullmatch(r"[-+]?\d+(\.\d*)?(e[-+]?\d+)?", cell):
        return to_number(cell, marks)
    return float(cell)  # a plain number needs only a tenth of the time


def _count_values(sample: list[str], delimiter: str) -> int:
    """Score a delimiter by the number of cells that it turns into numbers or into two symbols."""
    cells = Counter(x for x in _sample_cells(sample, delimiter) if x[-1] not in DELIMITERS)
    symbols = _symbols(list(cells.elements()))
    return sum(count for cell, count in cells.items() if cell in symbols or possible_values(cell))


def _symbols(cells: list[str]) -> list[str]:
    """Return the two commonest cells, unless there are more numbers than these."""
    counts = Counter(cells)
    numbers = sum(count for cell, count in counts.items() if possible_values(cell))
    plain = [(x, n) for x, n in counts.most_common() if not set(x) & set(DELIMITERS)]
    pair = dict([(cell, count) for cell, count in plain if not is_missing(cell)][:2])
    return list(pair) if sum(pair.values()) > max(numbers, 2) and len(pair) == 2 else []


def _commonest_pair(texts: list[str]) -> str:
    """Return the two characters that make up the most distinct texts, if they make up several."""
    pairs = Counter("".join(sorted(set(text))) for text in set(texts) if len(set(text)) == 2)
    return next((pair for pair, count in pairs.most_common(1) if count > 1), "")


def _pair_in_lines(lines: list[str]) -> str:
    """Return the two characters with which most lines are drawn, or "" if there are none."""
    pair = _commonest_pair(lines)
    if len(lines) == 1 and len(only := set(lines[0])) == 2 and " " not in only:
        pair = "".join(only)
    if set(pair) & set(",;\t"):  # these are delimiters around a single symbol
        return ""
    return pair if 2 * sum(set(line) <= set(pair) for line in lines) >= len(lines) else ""


def _pair_in_cells(cells: list[str]) -> str:
    """Return the two characters of cells such as 0110, if such cells make up most of the text."""
    width = _usual_length(cells)
    runs = [cell for cell in cells if len(cell) == width]
    pair = _commonest_pair(runs)
    drawn = width * sum(set(run) <= set(pair) for run in runs)
    return pair if 2 * drawn > sum(map(len, cells)) else ""


def _usual_length(cells: list[str]) -> int:
    """Return the cell length that accounts for the most characters."""
    return max(set(lengths := list(map(len, cells))), key=lambda n: n * lengths.count(n), default=0)


def _is_drawn(text: str, pair: str) -> bool:
    return 2 * sum(map(text.count, pair)) > len(text)


def _drawn_rows(lines: list[str], pair: str) -> Rows:
    """Split each line of a drawing into characters. A line of mostly other text stays one cell."""
    if " " not in pair:
        texts = {number: line.strip() for number, line in enumerate(lines, 1)}
        return {n: list(x) if _is_drawn(x, pair) else [x] for n, x in texts.items() if x}
    # Editors drop the spaces at the end of a line, so those are put back.
    drawn = [line for line in lines if line.strip() and set(line) <= set(pair)]
    even = len(set(map(len, drawn))) == 1
    width = max(len(line if even else line.rstrip()) for line in drawn)
    check_size(width * len(lines))
    return {
        number: list(line.rstrip().ljust(width)) if _is_drawn(line, pair) else [line.strip()]
        for number, line in enumerate(lines, 1)
        if line.strip() or len(line) == width
    }


def _split_runs(row: list[str], pair: str, width: int) -> list[str]:
    """Split cells such as 0110 into symbols. A short cell beside them is a name, and is kept."""
    alone, cells = sum(map(bool, row)) == 1, list[str]()
    for cell in row:
        if _is_drawn(cell, pair) and (alone or 2 * len(cell) > width):
            cells += cell
        else:  # the bracket keeps a label 0 or 1 from passing for a symbol
            cells.append(f"({cell})" if cell in set(pair) else cell)
    return cells


def _in_order(symbols: Iterable[str]) -> list[str]:
    """Sort two symbols so that the one for −1 comes first."""

    def rank(symbol: str) -> tuple[int, str, str]:
        lower = "-" if "-" in symbol else symbol.lower()
        place = BACKGROUNDS.index(lower) if lower in BACKGROUNDS else len(BACKGROUNDS)
        return place, lower, symbol.swapcase()

    return sorted(symbols, key=rank)
