"""Read a file or a folder of patterns, and turn its values into spins."""

import logging
import os
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnsweep.pattern_files.arranging import arrange
from nnsweep.pattern_files.arrays import ARRAY_SUFFIXES, read_array
from nnsweep.pattern_files.checks import check_for_blanks, check_for_outliers
from nnsweep.pattern_files.images import IMAGE_SUFFIXES, read_images
from nnsweep.pattern_files.options import Shape, parse_ignore, parse_shape
from nnsweep.pattern_files.source import Source
from nnsweep.pattern_files.text import read_text
from nnsweep.tables.table import format_list


class Pictures(NamedTuple):
    spins: NDArray[np.int8]
    """Their shape is (patterns, rows, columns)."""
    account: str
    """How the file was understood, and what was left out."""


def read_patterns(
    path: str | os.PathLike[str],
    binarise: str | float = "midpoint",
    shape: str | int | Sequence[int] | None = None,
    ignore: str | int | Sequence[str | int] | None = None,
) -> NDArray[np.int8]:
    """Read the spins that a sweep with `patterns: path` gets, and log how they were understood.

    Parameters
    ----------
    path : str or path
        A text file, a .npy, .npz or .mat file, or a folder of images. See docs/patterns.md.
    binarise : {"midpoint", "mean", "median"} or float, default "midpoint"
        A value above this threshold becomes +1, and any other −1. The midpoint lies halfway
        between the least and the greatest value of all. The mean and the median are each
        pattern's own.
    shape : tuple, str or int, optional
        The shape of one pattern, such as (8, 8), "8x8" or 64, if the file leaves it open.
    ignore : list or str, optional
        What to leave out: columns by name or by number counted from 1, rows as in "line 12", and
        images or arrays by name. In a string, commas separate the items.

    Returns
    -------
    numpy.ndarray
        The spins ±1 as int8, with shape (patterns, N), like those of `random_patterns`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import nnsweep as nn
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "two.txt")
    ...     _ = path.write_text("#.\\n.#\\n\\n##\\n..\\n")
    ...     nn.read_patterns(path).tolist()
    [[1, -1, -1, 1], [1, 1, -1, -1]]
    """
    spins, account = read_pictures(Path(path).expanduser(), binarise, shape, ignore)
    logging.getLogger("nnsweep").warning(account)  # so that it is seen by default
    return spins.reshape(len(spins), -1)


def read_pictures(
    path: Path,
    binarise: str | float = "midpoint",
    shape: str | int | Sequence[int] | None = None,
    ignore: str | int | Sequence[str | int] | None = None,
) -> Pictures:
    """As `read_patterns`, but each pattern keeps its rows and columns, for figures."""
    if binarise not in ("midpoint", "mean", "median") and not isinstance(binarise, Real):
        raise ValueError(f"binarise is midpoint, mean, median or a number, not {binarise!r}")
    shape, ignore = parse_shape(shape), parse_ignore(ignore)
    try:
        source = _read(path, shape, ignore)
        row_is_pattern = bool(shape) and np.prod(shape) == source.values[0].size
        check_for_outliers(source, row_is_pattern, at_midpoint=binarise == "midpoint")
        pictures = arrange(source, shape)
        values = pictures.reshape(len(pictures), -1)
        threshold, in_words = _threshold(values, binarise)
        spins = np.where(values > threshold, np.int8(1), np.int8(-1))
        check_for_blanks(source, values, spins, in_words)
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error

    count, rows, columns = pictures.shape
    rule = f"for {source.symbols[1]!r}" if source.symbols else f"above {in_words}"
    account = f"{path.name}: {count:,} patterns of {rows * columns:,} spins"
    account += f", +1 {rule}, with bias {spins.mean():.3f}"
    if rows > 1:
        account += f", in the shape {rows}x{columns}"
    if source.left_out:
        account += f"; left out: {format_list(source.left_out)}"
    return Pictures(spins.reshape(pictures.shape), account)


def _read(path: Path, shape: Shape, ignore: list[str]) -> Source:
    if not path.exists():
        raise ValueError("there is no such file or folder")
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return read_images(path, ignore)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return read_array(path, shape, ignore)
    return read_text(path, ignore)


def _threshold(values: NDArray, binarise: str | float) -> tuple[NDArray | float, str]:
    """Return the threshold, and its description for messages."""
    if binarise in ("mean", "median"):
        return getattr(np, str(binarise))(values, axis=1, keepdims=True), f"a pattern's {binarise}"
    if binarise == "midpoint":
        binarise = (float(values.min()) + float(values.max())) / 2
    return float(binarise), f"{binarise:g}"
