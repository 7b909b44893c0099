"""Read the text of a cell as a number or as a missing value."""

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


def possible_values(cell: str) -> dict[str, float]:
    """Return the cell's value for each decimal mark under which it is a number.

    For example, "1,234" is 1234 with a decimal point, and 1.234 with a decimal comma.
    """
    cell = cell.replace("−", "-")
    values = {m: float(cell.translate(PLAIN[m])) for m in NUMBER if NUMBER[m].fullmatch(cell)}
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that are certain, because some cell is a number only with them."""
    return {mark for found in map(possible_values, cells) if len(found) == 1 for mark in found}


def to_number(cell: str, marks: set[str]) -> float:
    """Return the cell's value in a table with these decimal marks, or NaN if it is text."""
    found = possible_values(cell)
    if len(set(found.values())) < 2:
        return next(iter(found.values()), math.nan)
    if len(marks) == 1:
        return found[next(iter(marks))]
    if "," not in cell:
        return found["."]
    raise ValueError(f"{cell} may be {found[',']:g} or {found['.']:g}; write one of these")
