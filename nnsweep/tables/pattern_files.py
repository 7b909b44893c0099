"""A user's own patterns: an array, a table or a folder of images, turned into spins."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nnsweep.declarations.loading import visible_files
from nnsweep.tables.cells import decimal_marks, to_number
from nnsweep.tables.files import read_sheet
from nnsweep.tables.layout import LABEL_NAMES, ROW_NAMES

MAX_VALUES = 2 * 10**8
NOT_PATTERNS = {*LABEL_NAMES, ROW_NAMES, "id", "index", "digit"}
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".pbm", ".pgm", ".tif", ".tiff", ".webp")


class Patterns(NamedTuple):
    spins: NDArray[np.int8]
    """Shape (patterns, rows, columns)."""
    account: str


def read_patterns(path: Path, binarise: str | float = "midpoint") -> Patterns:
    """A value above the threshold is +1, and any other −1.

    The threshold is a number; the `midpoint` of the least and the greatest value of all; or each
    pattern's own `mean` or `median`.
    """
    try:
        values, left_out = _values(path)
    except (OSError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path}: {error}") from error
    flat = values.reshape(len(values), -1)
    if binarise in ("mean", "median"):
        threshold = getattr(np, str(binarise))(flat, axis=1, keepdims=True)
        rule = f"a pattern's {binarise}"
    else:
        midpoint = (float(flat.min()) + float(flat.max())) / 2
        threshold = midpoint if binarise == "midpoint" else binarise
        rule = f"{threshold:g}"
    spins, N = np.where(flat > threshold, np.int8(1), np.int8(-1)), flat.shape[1]
    if spins.min() == spins.max():
        raise ValueError(f"{path}: all values lie on one side of {rule}; choose another `binarise`")
    side = round(N**0.5)
    shape = values.shape[1:] if values.ndim == 3 else (side, side) if side**2 == N else (1, N)
    account = f"{path.name}: {len(spins):,} patterns of {N:,} spins"
    account += f", +1 above {rule}, with bias {spins.mean():.3f}"
    return Patterns(
        spins.reshape(-1, *shape), account + f"; left out: {', '.join(left_out)}" * bool(left_out)
    )


def _values(path: Path) -> tuple[NDArray, list[str]]:
    read = _from_arrays if path.suffix.lower() in (".npy", ".npz") else _from_table
    values, left_out = _from_images(path) if path.is_dir() else read(path)
    _check_size(values.size)
    if values.ndim not in (2, 3) or values.dtype.kind not in "biuf" or values.size == 0:
        raise ValueError(
            "patterns are numbers of shape (patterns, N) or (patterns, rows, columns), "
            f"not {values.dtype} of shape {values.shape}"
        )
    if not np.isfinite(values).all():
        raise ValueError(
            f"pattern {np.argwhere(~np.isfinite(values))[0, 0] + 1} holds NaN or infinity"
        )
    return values, left_out


def _check_size(count: int) -> None:
    if count > MAX_VALUES:
        raise ValueError(f"the patterns are past the limit of {MAX_VALUES:,} values")


def _from_arrays(path: Path) -> tuple[NDArray, list[str]]:
    loaded = np.load(path, mmap_mode="r")  # never a pickle, which could run code
    if isinstance(loaded, np.ndarray):
        return loaded, []
    with loaded:
        _check_size(sum(member.file_size for member in loaded.zip.infolist()) // 8)
        names = [name for name in loaded if name == "patterns"] or [
            name for name in loaded if loaded[name].ndim > 1
        ]
        if len(names) != 1:
            raise ValueError(f"of its arrays {', '.join(loaded)}, call the right one `patterns`")
        return loaded[names[0]], [name for name in loaded if name not in names]


def _from_table(path: Path) -> tuple[NDArray, list[str]]:
    """A row is a pattern. Columns of text, and those named like a label, are left out."""
    cells = read_sheet(path).cells
    distinct = set(cells.to_numpy().flat)
    marks = decimal_marks(distinct)
    numbers = cells.map({cell: to_number(cell, marks) for cell in distinct}.get)
    left_out = [
        name for name in cells if name.lower() in NOT_PATTERNS or numbers[name].isna().all()
    ]
    numbers = numbers.drop(columns=left_out)
    for row, column in np.argwhere(numbers.isna().to_numpy())[:1]:
        line, name = numbers.index[row], numbers.columns[column]
        raise ValueError(f"line {line}, column {name!r}: {cells.at[line, name]!r} is no number")
    return numbers.to_numpy(float), left_out


def _from_images(folder: Path) -> tuple[NDArray, list[str]]:
    """In the order of their names, as brightness from 0 to 255 on a white ground."""
    files = visible_files(folder)
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    if not images:
        raise ValueError(f"it holds no image: {' '.join(IMAGE_SUFFIXES)}")
    greys: list[NDArray] = []
    for path in images:
        with Image.open(path) as image:
            _check_size(len(images) * image.width * image.height)
            if image.mode.startswith(("I", "F")):  # deeper than 8 bits, which would be clipped
                greys.append(np.asarray(image))
            else:
                ground = Image.new("RGBA", image.size, "white")
                greys.append(
                    np.asarray(Image.alpha_composite(ground, image.convert("RGBA")).convert("L"))
                )
        if greys[-1].shape != greys[0].shape:
            sizes = ("{1} × {0}".format(*grey.shape) for grey in (greys[-1], greys[0]))
            raise ValueError(
                f"{path.name} has {next(sizes)} pixels, but {images[0].name} has {next(sizes)}"
            )
    others = len(files) - len(images)
    return np.stack(greys), [f"{others} files that are no images"] * bool(others)
