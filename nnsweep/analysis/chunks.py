"""Observables that may be too large for memory are read and summarised in chunks."""

from collections.abc import Callable, Mapping

import numpy as np
import xarray as xr

CHUNK_BYTES = 2**25


def load_small_variables(replicas: xr.Dataset) -> xr.Dataset:
    """Load every variable into memory, except for the large array observables."""
    own_dims = set(replicas.sizes) - set(replicas.coords)
    large = [
        name
        for name, values in replicas.data_vars.items()
        if own_dims & set(values.dims) and values.nbytes > CHUNK_BYTES
    ]
    return replicas.drop_vars(large).compute().assign(replicas[large])[list(replicas.data_vars)]


def in_chunks(
    reduce: Callable[[xr.DataArray], Mapping[str, xr.DataArray]], values: xr.DataArray
) -> dict[str, xr.DataArray]:
    """Apply a reduction over the replicas, to a large array in chunks of its longest dimension."""
    own = {name: length for name, length in values.sizes.items() if name not in values.coords}
    if not own or values.nbytes <= CHUNK_BYTES:
        return dict(reduce(values))
    dim = max(own, key=own.__getitem__)
    width = max(1, own[dim] * CHUNK_BYTES // values.nbytes)
    starts = np.arange(0, own[dim], width)
    found = [reduce(values.isel({dim: slice(k, k + width)}).compute()) for k in starts]
    return {
        name: xr.concat([each[name] for each in found], dim, coords="minimal", compat="override")
        if dim in first.dims
        else first
        for name, first in found[0].items()
    }
