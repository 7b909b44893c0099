"""The values that a file holds, with the names by which a message can point at them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import NDArray

from nnsweep.tables.table import find_column

MAX_VALUES = 2 * 10**8


@dataclass(frozen=True)
class Source:
    """The values in a file, before they are cut into patterns and turned into spins."""

    values: NDArray
    """Their shape is (rows, columns), or (pictures, height, width)."""
    rows: Sequence[str]
    """The name of each row or picture, as `ignore` takes it."""
    columns: Sequence[str] = ()
    """The name of each column. Pictures have none."""
    left_out: Sequence[str] = ()
    blocks: Sequence[int] = ()
    """In a text file, the number of rows in each block between empty lines."""
    has_header: bool = False
    symbols: Sequence[str] = ()
    """In a text file of two symbols, those that the values 0 and 1 stand for."""
    drawn: bool = False
    """Whether the symbols stand side by side, with no separator."""


def column_index(item: str, names: list[str]) -> int:
    """Return the index of the column that an item of `ignore` names: "id", "3" or "column 3"."""
    numbered = re.fullmatch(r"(?i)column ?(\d+)", item)
    return names.index(
        find_column(int(numbered[1]) if numbered and item not in names else item, names)
    )


def column_title(name: str) -> str:
    return name if re.fullmatch(r"column \d+", name) else f"column {name!r}"


def how_to_ignore(*names: str) -> str:
    return f"add `{', '.join(names)}` to `ignore`"


def check_size(count: int) -> None:
    if count > MAX_VALUES:
        raise ValueError(f"the patterns are past the limit of {MAX_VALUES:,} values")
