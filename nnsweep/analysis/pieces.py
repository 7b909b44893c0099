"""Observables that may be too large for memory are read and summarised in pieces."""

from collections.abc import Callable, Mapping

import numpy as np
import xarray as xr

PIECE_BYTES = 2**25


def small_loaded(replicas: xr.Dataset) -> xr.Dataset:
    """With all in memory but the large array observables."""
    own_dims = set(replicas.sizes) - set(replicas.coords)
    large = [
        name
        for name, values in replicas.data_vars.items()
        if own_dims & set(values.dims) and values.nbytes > PIECE_BYTES
    ]
    return replicas.drop_vars(large).compute().assign(replicas[large])[list(replicas.data_vars)]


def in_pieces(
    reduce: Callable[[xr.DataArray], Mapping[str, xr.DataArray]], values: xr.DataArray
) -> dict[str, xr.DataArray]:
    """Statistics over the replicas, from slices along an array observable's longest dimension."""
    own = {name: length for name, length in values.sizes.items() if name not in values.coords}
    if not own or values.nbytes <= PIECE_BYTES:
        return dict(reduce(values))
    dim = max(own, key=own.__getitem__)
    width = max(1, own[dim] * PIECE_BYTES // values.nbytes)
    starts = np.arange(0, own[dim], width)
    found = [reduce(values.isel({dim: slice(k, k + width)}).compute()) for k in starts]
    return {
        name: xr.concat([each[name] for each in found], dim, coords="minimal", compat="override")
        if dim in first.dims
        else first
        for name, first in found[0].items()
    }
