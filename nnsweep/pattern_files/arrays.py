"""Patterns in NumPy's and MATLAB's files."""

import math
import zlib
from collections.abc import Mapping
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError
from scipy.sparse import issparse

from nnsweep.pattern_files.options import Shape, row_number
from nnsweep.pattern_files.source import Source, check_size, column_index, how_to_ignore

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")


def read_array(path: Path, shape: Shape, ignore: list[str]) -> Source:
    matlab = path.suffix.lower() == ".mat"
    try:
        values, others = (_from_matlab if matlab else _from_numpy)(path, ignore)
    except (BadZipFile, EOFError, MatReadError, zlib.error) as error:
        raise ValueError(f"it is damaged, or of another format ({error})") from error
    check_size(values.size)
    if not 1 <= values.ndim <= 3 or values.dtype.kind not in "biuf" or not values.size:
        raise ValueError(
            "patterns are numbers of shape (patterns, N) or (patterns, rows, columns), "
            f"not {values.dtype} of shape {values.shape}"
        )
    # In MATLAB, the first or the last axis may count the pictures. Only square pictures show which.
    unclear = matlab and values.ndim == 3 and values.shape[1] != values.shape[2]
    if not shape and (values.ndim == 1 or unclear):
        raise ValueError(
            f"its array has the shape {values.shape}, which does not show where a pattern ends; "
            "give the `shape` of one pattern, such as 8x8 or 64"
        )
    source = _without(np.atleast_2d(_patterns_first(values, shape)), ignore, others)
    for row in np.argwhere(~np.isfinite(source.values))[:1, 0]:
        name = source.rows[row]
        raise ValueError(f"{name} holds NaN or infinity; correct it, or {how_to_ignore(name)}")
    return source


def _without(values: NDArray, ignore: list[str], other_arrays: list[str]) -> Source:
    """Remove the rows and columns in `ignore`, and name those that remain."""
    is_matrix = values.ndim == 2
    rows = [f"{'row' if is_matrix else 'pattern'} {i + 1}" for i in range(len(values))]
    columns = [f"column {i + 1}" for i in range(values.shape[1] if is_matrix else 0)]
    gone_rows, gone_columns = set(), set()
    for item in (item for item in ignore if item not in other_arrays):
        number = row_number(item)
        if number is None and is_matrix:
            gone_columns.add(column_index(item, columns))
        elif number and number <= len(rows):
            gone_rows.add(number - 1)
        else:
            raise ValueError(f"there is no {item!r} to ignore, only {rows[0]} to {rows[-1]}")
    if gone_rows or gone_columns:
        values = np.delete(np.delete(values, list(gone_rows), 0), list(gone_columns), 1)
    if not values.size:
        raise ValueError("`ignore` leaves no pattern")
    return Source(
        values,
        [name for i, name in enumerate(rows) if i not in gone_rows],
        [name for i, name in enumerate(columns) if i not in gone_columns],
        list(
            dict.fromkeys([*other_arrays, *(f"column {x}" if x.isdecimal() else x for x in ignore)])
        ),
    )


def _patterns_first(values: NDArray, shape: Shape) -> NDArray:
    """Move the axis that counts the patterns to the front. In MATLAB it is often the last."""

    def fits(axes: Shape) -> bool:
        return axes == shape if len(axes) == len(shape) else math.prod(axes) == math.prod(shape)

    if shape and fits(values.shape[:-1]) and not fits(values.shape[1:]):
        return np.moveaxis(values, -1, 0)
    return values


def _from_numpy(path: Path, ignore: list[str]) -> tuple[NDArray, list[str]]:
    loaded = np.load(path, mmap_mode="r")  # never a pickle, which could run code
    if isinstance(loaded, np.ndarray):
        return loaded, []
    with loaded:
        check_size(sum(member.file_size for member in loaded.zip.infolist()) // 8)
        names = ["patterns"] if "patterns" in loaded else [x for x in loaded if x not in ignore]
        name = _choose({name: loaded[name].shape for name in names})
        return loaded[name], [other for other in loaded if other != name]


def _from_matlab(path: Path, ignore: list[str]) -> tuple[NDArray, list[str]]:
    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
    except NotImplementedError:
        raise ValueError("MATLAB's format 7.3 is not read; save it with the option -v7") from None
    name = _choose({name: shape for name, shape in shapes.items() if name not in ignore})
    check_size(math.prod(shapes[name]))
    values = loadmat(path, variable_names=[name], spmatrix=False)[name]
    return values.toarray() if issparse(values) else values, [x for x in shapes if x != name]


def _choose(shapes: Mapping[str, Shape]) -> str:
    """Choose the array called `patterns`, or else the only one that is more than a vector."""
    if "patterns" in shapes:
        return "patterns"
    matrices = [name for name, shape in shapes.items() if sum(n > 1 for n in shape) > 1]
    names = matrices or [name for name, shape in shapes.items() if len(shape) > 1] or list(shapes)
    if len(names) != 1:
        raise ValueError(
            f"the patterns must be one array, and it has {', '.join(names) or 'none'}; "
            "call the right one `patterns`, or add the others to `ignore`"
        )
    return names[0]
