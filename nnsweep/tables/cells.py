"""What the text of a cell stands for: a number, a missing value, or itself."""

import math
import re
from collections.abc import Iterable

MISSING = re.compile(r"|\?|NA|na|(?i:n/a|n\.a\.|nan|null|<na>|#(n/a|nv|\w+[!?]|div/0!))")
NUMBER = {
    mark: re.compile(
        rf"[+-]?(\d+[{mark}]?|(\d*|[1-9]\d?\d?([{group} '’]\d{{3}})+)[{mark}]\d+"
        rf"|[1-9]\d?\d?([{group} '’]\d{{3}})+)([eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
PLAIN = {mark: str.maketrans(mark, ".", f"{group} '’") for mark, group in (".,", ",.")}


def is_missing(cell: str) -> bool:
    return MISSING.fullmatch(cell) is not None


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number; 1,234 has two."""
    cell = cell.replace("−", "-")
    values = {m: float(cell.translate(PLAIN[m])) for m in NUMBER if NUMBER[m].fullmatch(cell)}
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell cannot do without."""
    return {mark for found in map(readings, cells) if len(found) == 1 for mark in found}


def to_number(cell: str, marks: set[str]) -> float:
    """The cell's value in a table with these decimal marks, or NaN for text."""
    found = readings(cell)
    if len(set(found.values())) < 2:
        return next(iter(found.values()), math.nan)
    if len(marks) == 1:
        return found[next(iter(marks))]
    if "," not in cell:
        return found["."]
    raise ValueError(f"{cell} may be {found[',']:g} or {found['.']:g}; write one of these")
