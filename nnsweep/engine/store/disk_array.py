"""An array in a scratch file, for results that may not fit in memory."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import dask.array

CHUNK_BYTES = 2**22
SLICE_BYTES = 2**25  # A summary reads this much at a time, along an observable's longest dimension.


class DiskArray:
    """An array on disk. It is mapped anew for each access, so its pages do not add up in memory."""

    def __init__(self, path: Path, shape: tuple[int, ...], fill: float, dtype: np.dtype) -> None:
        self.path, self.shape, self.dtype, self.ndim = path, shape, dtype, len(shape)
        self.nbytes = math.prod(shape) * dtype.itemsize
        block = np.full(CHUNK_BYTES // dtype.itemsize, fill, dtype)
        # The whole file is written now, so that a full disk raises an error here and causes no
        # crash later.
        with path.open("wb") as file:
            for _ in range(0, self.nbytes, CHUNK_BYTES):
                file.write(block.data)

    def __getitem__(self, place: Any) -> NDArray:
        return np.array(np.memmap(self.path, self.dtype, "r", shape=self.shape)[place])

    def __setitem__(self, place: Any, values: NDArray) -> None:
        np.memmap(self.path, self.dtype, "r+", shape=self.shape)[place] = values

    def lazily(self, own_from: int) -> Any:
        """Return a Dask array. The dimensions from `own_from` on are the observable's own."""
        wanted: list[Any] = ["auto"] * self.ndim
        if own := self.shape[own_from:]:
            wanted[own_from + own.index(max(own))] = max(1, max(own) * SLICE_BYTES // self.nbytes)
        chunks = dask.array.core.normalize_chunks(
            tuple(wanted), self.shape, CHUNK_BYTES, self.dtype
        )
        return dask.array.from_array(self, tuple(each[0] for each in chunks), name=False)
