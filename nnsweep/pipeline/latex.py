"""Capacities as a LaTeX table, which needs no package."""

import math
import re
import unicodedata

from nnsweep.pipeline.capacities import Estimate
from nnsweep.pipeline.outline import short

ESCAPES = str.maketrans(
    {each: f"\\{each}" for each in "#$%&_{}"}
    | {each: f"{{{each}}}" for each in "[*"}  # after `\\`, these would be read as its options
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
)
GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi omega"
)


def tabular(rows: list[Estimate]) -> str:
    """Return the table for one sweep. A column in which no row has a value is left out."""
    axes, name = rows[0].point, rows[0].name.removesuffix("_c")
    columns = [(_symbol(axis), [_value(row.point[axis]) for row in rows]) for axis in axes]
    measured: dict[str, list[tuple[float, ...]]] = {
        _symbol(name) + "$_c$": [(row.value,) for row in rows],
        r"95\,\% interval": [row.interval for row in rows],
        "with systematic error": [row.range for row in rows],
        "theory": [(row.theory,) for row in rows],
    }
    for k, (title, cells) in enumerate(measured.items()):
        if not k or not all(math.isnan(each[0]) for each in cells):
            columns.append((title.replace("$$", ""), list(map(_numbers, cells, rows, strict=True))))
    heading, *body = zip(*([title, *cells] for title, cells in columns), strict=True)
    lines = [r"\hline", _row(heading), r"\hline", *map(_row, body), r"\hline"]
    alignment = "l" * len(axes) + "c" * (len(columns) - len(axes))
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *lines, r"\end{tabular}", ""])


def _row(cells: tuple[str, ...]) -> str:
    return " & ".join(cells) + r" \\"


def _symbol(name: str) -> str:
    if name in GREEK.split():
        return f"$\\{name}$"
    return f"${name}$" if len(name) == 1 and name.isascii() and name.isalpha() else _value(name)


def _value(value: object) -> str:
    if isinstance(value, str | bool):
        return "".join(map(_letter, str(value).translate(ESCAPES)))
    text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", short(value))
    return "--" if text == "nan" else f"${text}$".replace("inf", r"\infty")


def _letter(letter: str) -> str:
    """Replace a Greek letter by its command, since LaTeX does not read Greek directly."""
    name = unicodedata.name(letter, "").removeprefix("GREEK SMALL LETTER ").lower()
    name = name.replace("lamda", "lambda")
    return _symbol(name) if name in GREEK.split() else letter


def _numbers(values: tuple[float, ...], row: Estimate) -> str:
    """Format a value or an interval, rounded to two digits of the interval's half-width."""
    half_width = (row.interval[1] - row.interval[0]) / 2
    decimals = max(0, 1 - math.floor(math.log10(half_width))) if 0 < half_width < math.inf else 4
    texts = [f"${value:.{decimals}f}$".replace("inf", r"\infty") for value in values]
    return "--" if math.isnan(values[0]) else " to ".join(texts)
