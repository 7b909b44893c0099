"""Refuse to drop text as a name or a caption if it looks like spins."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nnsweep.pattern_files.cells import Cells
from nnsweep.pattern_files.layout import rise_evenly
from nnsweep.pattern_files.source import column_title, how_to_ignore

WORD = re.compile(r"[^\s,;:|=\[\](){}\"']+")


def check_dropped_columns(columns: pd.DataFrame, cells: Cells, kept: NDArray) -> None:
    """Refuse a column of text that may be spins with something attached, such as "[1" or "A: 1"."""
    for name, column in columns.items():
        words = [WORD.findall(cell) or [""] for cell in column]
        for ends in ([each[0] for each in words], [each[-1] for each in words]):
            if not rise_evenly(ends) and _count_spins(ends, cells, kept) > 0.75 * len(ends):
                raise ValueError(
                    f"{column_title(str(name))} would be dropped as text, but cells such as "
                    f"{column.iloc[0]!r} look like spins; write them like the other values, "
                    f"or {how_to_ignore(str(name))}"
                )


def check_dropped_lines(lines: list[int], cells: Cells, kept: NDArray) -> None:
    """Refuse a caption that may be a row of spins with another delimiter or with other symbols."""
    width = kept.shape[1]
    for line in (line for line in lines if not cells.is_comment(line)):
        text = cells.delimiter.join(cells.rows[line])
        words = WORD.findall(text)
        parts = words if cells.delimiter else list(text)
        of_two_symbols = len(set(parts)) == 2 < width <= len(parts)
        needed = max(width, len(words)) / 2
        if of_two_symbols or (len(words) > needed and _count_spins(words, cells, kept) > needed):
            raise ValueError(
                f"line {line} would be dropped as a caption, but looks like spins; write it like "
                f"the other rows, or {how_to_ignore(f'line {line}')}"
            )


def _count_spins(words: list[str], cells: Cells, kept: NDArray) -> int:
    """Count the words that are true or false, or that lie in the range of the kept values."""
    values, least, greatest = cells.values(words), kept.min(), kept.max()
    return sum(
        least <= values.get(word, np.nan) <= greatest or word.lower() in ("true", "false")
        for word in words
    )
