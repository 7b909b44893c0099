"""Decide where one pattern ends and the next begins."""

import math
from statistics import multimode

import numpy as np
from numpy.typing import NDArray

from nnsweep.pattern_files.options import Shape
from nnsweep.pattern_files.source import Source

# A block up to PICTURE times as wide as it is high is taken for one picture. One that is more than
# STRIP times as wide is taken for several patterns of one row each.
PICTURE, STRIP = 2, 4
# If many rows have at most this many values and often repeat, they are probably rows of pictures.
NARROW = 10


def arrange(source: Source, shape: Shape) -> NDArray:
    """Return the values with the shape (patterns, rows, columns)."""
    values = source.values
    if shape:
        _check_fit(values.shape, shape)
    else:
        shape = _shape_in_text(source) if source.blocks else values.shape[1:]
    if len(shape) == 1:
        side = math.isqrt(shape[0])
        shape = (side, side) if side**2 == shape[0] else (1, *shape)
        if values.ndim == 3:
            shape = values.shape[1:]
    return values.reshape(-1, *shape)


def _check_fit(found: Shape, shape: Shape) -> None:
    size, (count, *row), wanted = math.prod(shape), found, "x".join(map(str, shape))
    if len(row) == 2:
        if tuple(row) != shape and shape != (math.prod(row),):
            raise ValueError(f"`shape` is {wanted}, but its pictures are {row[0]}x{row[1]}")
    elif count > 1 and size % row[0]:
        raise ValueError(
            f"`shape` asks for patterns of {size} values, but each row has {row[0]}; "
            "correct it, or add the columns that are no spins to `ignore`"
        )
    elif count * row[0] % size:
        raise ValueError(
            f"its {count * row[0]:,} values are no whole number of patterns of {wanted}"
        )


def _shape_in_text(source: Source) -> Shape:
    """Infer the shape of one pattern from the layout of a text file, or ask the user for it."""
    count, width = source.values.shape
    if source.has_header:
        return (width,)
    if 1 in (count, width):
        raise ValueError(
            f"its {count * width:,} values stand in one {'line' if count == 1 else 'column'}; "
            f"give the `shape` of one pattern, such as 8x8, or {count * width} if it is just one"
        )
    if height := _height_of_blocks(source):
        return height, width
    narrow = width <= NARROW < count / 2
    repeats = narrow and len(np.unique(source.values, axis=0)) < 0.75 * count
    if repeats or (source.drawn and count >= width):
        raise ValueError(
            f"its {count} rows of {width} values look like pictures with no empty line between "
            f"them; give their `shape` as ROWSx{width}, or as {width} if each row is a pattern"
        )
    return (width,)


def _height_of_blocks(source: Source) -> int | None:
    """Return the number of rows of a picture, if empty lines separate pictures.

    Return None if each row is a pattern, and the empty lines mean nothing.
    """
    heights, width = np.array(source.blocks), source.values.shape[1]
    commonest, ends = multimode(source.blocks), heights.cumsum()
    short, tall = min(commonest), max(commonest)
    repeated = (heights == tall).sum() > 2
    if len(heights) == 1 or tall == 1 or (width > STRIP * tall and not repeated):
        return None
    # An extra empty line within a picture does no harm, as long as one also follows every picture.
    regular = ends[-1] % tall == 0 and set(range(tall, ends[-1], tall)) <= set(ends)
    if regular and width <= (STRIP if repeated else PICTURE) * tall:
        return tall
    # A block may have a row too few or too many, or two blocks may have run together.
    near = np.minimum(heights % short, -heights % short) <= 1
    if short == 1 or near.mean() <= 0.5 or (width > PICTURE * short and not (regular or repeated)):
        return None
    usual = short if tall % short == 0 else tall
    fault = f"its {len(heights)} blocks of {usual} rows are wide for pictures"
    for odd in np.flatnonzero(heights != usual)[:1]:
        start = source.rows[ends[odd] - heights[odd]]
        fault = f"the block at {start} has {heights[odd]} rows, and another has {usual}"
    raise ValueError(
        f"{fault}; if each block is a pattern, its `shape` should be {usual}x{width}, "
        f"and if each row is one, {width}"
    )
