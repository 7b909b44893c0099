"""Parse the options `shape` and `ignore`, which may be text from a grid or Python values."""

import re
from collections.abc import Sequence

Shape = tuple[int, ...]
"""Either (spins,) or (rows, columns). It is empty if the user gave none."""

SIZE = r"0*[1-9]\d*"


def parse_shape(shape: str | int | Sequence[int] | None) -> Shape:
    text = "" if shape is None else str(shape)
    if isinstance(shape, Sequence) and not isinstance(shape, str):
        text = "x".join(map(str, shape))
    if text and not re.fullmatch(rf"[(\[ ]*{SIZE}([xX×*, ]+{SIZE})?[)\] ]*", text):
        raise ValueError(
            "shape is that of one pattern: its rows and columns, such as 8x8, or its number of "
            f"spins; not {shape!r}"
        )
    return tuple(map(int, re.findall(r"\d+", text)))


def parse_ignore(ignore: str | int | Sequence[str | int] | None) -> list[str]:
    if isinstance(ignore, str) or not isinstance(ignore, Sequence):
        ignore = [] if ignore is None else str(ignore).split(",")
    return [text for item in ignore if (text := " ".join(str(item).split()))]


def row_number(item: str) -> int | None:
    """Return 12 for "line 12", "row 12" or "pattern 12", and None for any other kind of item."""
    found = re.fullmatch(r"(?i)(?:line|row|pattern) ?(\d+)", item)
    return int(found[1]) if found else None
