"""Datasets as zarr folders of format 2, which opens everywhere without a warning."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xarray as xr
from numcodecs import Blosc

from nnsweep.engine.store.parts import remove_stale_drafts

ONE_CHUNK_BYTES = 2**23
COMPRESSOR = Blosc("lz4", clevel=5, shuffle=Blosc.SHUFFLE)


def write_zarr(path: Path, dataset: xr.Dataset, **groups: xr.Dataset | None) -> None:
    """Replace `path`, so that it is never seen half written."""
    every = {"": dataset} | {name: each for name, each in groups.items() if each is not None}
    variables = [each for group in every.values() for each in group.variables.values()]
    remove_stale_drafts(path.parent)
    with TemporaryDirectory(dir=path.parent, prefix=".", suffix=".draft") as scratch:
        draft = Path(scratch) / path.name
        if all(0 < each.nbytes <= ONE_CHUNK_BYTES for each in variables):
            _write_single_chunks(draft, every)
        else:
            options = {"zarr_format": 2, "chunkmanager_store_kwargs": {"scheduler": "sync"}}
            for name, group in every.items():
                group.to_zarr(draft, group=name or None, **options)  # type: ignore[call-overload]
        shutil.rmtree(path, ignore_errors=True)
        draft.rename(path)


def read_zarr(path: Path, group: str | None = None) -> xr.Dataset:
    return xr.open_dataset(path, engine="zarr", group=group)


def _write_single_chunks(root: Path, groups: dict[str, xr.Dataset]) -> None:
    """zarr takes 10 ms for each array, and a summary has a hundred small ones."""
    metadata: dict[Path, Any] = {}
    for name, group in groups.items():
        scalars = sorted(str(each) for each in group.coords if each not in group.dims)
        listed = {"coordinates": " ".join(scalars)} if scalars else {}
        metadata[Path(name, ".zgroup")] = {"zarr_format": 2}
        metadata[Path(name, ".zattrs")] = group.attrs | listed
        for title, variable in group.variables.items():
            values, folder = variable.values, Path(name, str(title))
            values = np.array(values, str if values.dtype.kind in "OT" else None, order="C")
            metadata[folder / ".zattrs"] = variable.attrs | {"_ARRAY_DIMENSIONS": variable.dims}
            metadata[folder / ".zarray"] = {
                "zarr_format": 2,
                "shape": values.shape,
                "chunks": values.shape,
                "dtype": values.dtype.str,
                "order": "C",
                "fill_value": "NaN" if values.dtype.kind == "f" else None,
                "filters": None,
                "compressor": COMPRESSOR.get_config(),
            }
            (root / folder).mkdir(parents=True)
            chunk = root / folder / ".".join("0" * max(values.ndim, 1))
            chunk.write_bytes(COMPRESSOR.encode(values.reshape(-1)))
    consolidated = {str(path): content for path, content in metadata.items()}
    metadata[Path(".zmetadata")] = {"zarr_consolidated_format": 1, "metadata": consolidated}
    for path, content in metadata.items():
        (root / path).write_text(json.dumps(content, default=lambda number: number.tolist()))
