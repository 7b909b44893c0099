"""From the store's flat parts to a dense, labelled dataset, and from there to disk."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nnsweep.engine.grid import Grid
from nnsweep.engine.store.generation import Generation, extent
from nnsweep.engine.store.parts import remove_stale_drafts
from nnsweep.engine.sweep import Sweep

ATTRIBUTES = ("experiment", "built_in", "seed", "generation", "format")


def assemble(generation: Generation, sweep: Sweep | None = None) -> xr.Dataset:
    """The sweep, by default the one last run: a dimension for each axis, then `replica`.

    Fixed parameters are scalar coordinates. If results are missing, the variable `computed`
    says which, and the observables are floats that are NaN there.
    """
    description = generation.description()
    if sweep:  # another run may have described its own since
        description |= extent(sweep)
    grid, replicas = Grid(**description["grid"]), description["replicas"]
    if keys := description.get("keys"):
        grid.__dict__["keys"] = keys
    computed = np.zeros(grid.size * replicas, bool)
    columns: dict[str, NDArray] = {}
    filled: dict[str, NDArray] = {}
    own_dims = {}
    for rows, records, places in generation.results(grid, replicas):
        computed[places] = True
        for name, values in records.observables.items() if rows.any() else ():
            if name not in columns:
                columns[name] = np.zeros((len(computed), *values.shape[1:]), values.dtype)
                filled[name], own_dims[name] = np.zeros_like(computed), records.dims[name]
            columns[name] = columns[name].astype(np.result_type(columns[name], values), copy=False)
            columns[name][places], filled[name][places] = values[rows], True

    dims, shape = (*grid.axes, "replica"), (*grid.shape, replicas)
    asked = np.arange(replicas) < np.c_[description["wanted"] or [replicas]]

    def spread(flat: NDArray) -> NDArray:
        return flat.reshape(grid.size, replicas, *flat.shape[1:])[grid.first_alike]

    computed = spread(computed) & asked
    dataset = xr.Dataset(
        coords=grid.axes | grid.fixed | {"replica": np.arange(replicas)},
        attrs={key: description[key] for key in ATTRIBUTES}
        | {"study": description.get("study", "")}
        | {key: json.dumps(description.get(key, {})) for key in ("grid", "versions", "own")},
    )
    if description["wanted"]:
        wanted, goal = sum(description["wanted"]), description["precision"]
        dataset.attrs |= dict(wanted=wanted, finished=int(computed.sum() == wanted))
        dataset.attrs |= {"precision": goal} if goal else {}
    for name, column in columns.items():
        dataset[name] = (*dims, *own_dims[name]), spread(column).reshape(*shape, *column.shape[1:])
        if not (mask := spread(filled[name]) & asked).all():
            known = dataset[name].where(xr.DataArray(mask.reshape(shape), dims=dims))
            dataset[name] = known.assign_attrs(boolean=int(column.dtype == bool))
    if not computed.all():
        dataset["computed"] = dims, computed.reshape(shape)
    return dataset


def write_zarr(path: Path, dataset: xr.Dataset, **groups: xr.Dataset | None) -> None:
    """Replace `path`, so that it is never seen half written."""
    remove_stale_drafts(path.parent)
    with TemporaryDirectory(dir=path.parent, prefix=".", suffix=".draft") as scratch:
        draft = Path(scratch) / path.name
        # Format 2 opens everywhere without a warning about its metadata.
        dataset.to_zarr(draft, zarr_format=2)
        for name, group in groups.items():
            if group is not None:
                group.to_zarr(draft, group=name, zarr_format=2)
        shutil.rmtree(path, ignore_errors=True)
        draft.rename(path)


def read_zarr(path: Path, group: str | None = None) -> xr.Dataset:
    return xr.open_dataset(path, engine="zarr", group=group)
