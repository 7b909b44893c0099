"""From the store's flat parts to a dense, labelled dataset."""

import json
import math
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nnsweep.engine.grid import Grid
from nnsweep.engine.store.disk_array import DiskArray
from nnsweep.engine.store.generation import Generation
from nnsweep.engine.store.parts import Header
from nnsweep.engine.store.provenance import from_json
from nnsweep.engine.store.selection import Selection, of_sweep, usable
lazy from nnsweep.engine.sweep import Sweep

ATTRIBUTES = ("experiment", "built_in", "seed", "generation", "format")
IN_MEMORY_BYTES = 2**26
MEMORY_BYTES = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


@dataclass(frozen=True)
class Column:
    """The dimensions and the type that one observable has in the dataset."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    stored_as: np.dtype
    has_gaps: bool

    @property
    def dtype(self) -> np.dtype:
        floats = self.stored_as.kind == "f"
        return np.dtype(float) if self.has_gaps and not floats else self.stored_as


def dataset_of(generation: Generation, sweep: Sweep, scratch: Path | None = None) -> xr.Dataset:
    """Return the results of a sweep as a dataset; see `assemble`."""
    return assemble(generation, of_sweep(generation, sweep), scratch=scratch)


def assemble(
    generation: Generation,
    selection: Selection,
    observables: Collection[str] | None = None,
    scratch: Path | None = None,
) -> xr.Dataset:
    """Build a dataset with a dimension for each axis, followed by `replica`.

    Fixed parameters are scalar coordinates. If results are missing, the variable `computed` says
    which. An observable is NaN for a missing result, at a point that does not have it, and beyond
    the end of a shorter array. If a `scratch` folder is given, large observables are gathered there
    instead of in memory.
    """
    about = selection.about
    grid = Grid(**about["grid"])
    dims, shape = (*grid.axes, "replica"), (*grid.shape, about["replicas"])
    _check_size(math.prod(shape))
    whole = False
    # The loop repeats if a part turns out to be damaged, or was merged into another meanwhile.
    while not whole:
        computed, held = np.zeros(math.prod(shape), bool), {}
        for header in generation.headers():
            for _, cells in _cells(header, selection):
                computed[cells], held[header.path] = True, header
        columns = _columns(list(held.values()), observables, bool(computed.all()))
        arrays = _allocate(columns, shape, scratch)
        whole = all(_fill(arrays, shape, generation, each, selection) for each in held.values())

    dataset = xr.Dataset(
        coords=grid.axes | grid.fixed | {"replica": np.arange(shape[-1])},
        attrs=_attributes(about, computed),
    )
    for name, column in columns.items():
        values = (
            arrays[name].lazily(len(shape)) if isinstance(arrays[name], DiskArray) else arrays[name]
        )
        attrs = {"boolean": int(column.stored_as.kind == "b")} if column.has_gaps else {}
        dataset[name] = (*dims, *column.dims), values, attrs
    if not computed.all() or _has_blank_result(arrays, len(shape)):
        dataset["computed"] = dims, computed.reshape(shape)
    return dataset


def _has_blank_result(arrays: dict[str, Any], dims: int) -> bool:
    """Whether some result is NaN in every observable.

    Such a result needs the variable `computed`, or it would look like the padding of a joined
    sweep.
    """
    loaded = [each for each in arrays.values() if not isinstance(each, DiskArray)]
    blank = [np.isnan(each).all(tuple(range(dims, each.ndim))) for each in loaded]
    return bool(blank and np.all(blank, axis=0).any())


def _attributes(about: dict[str, Any], computed: NDArray[np.bool_]) -> dict[str, Any]:
    own: dict[str, list[str]] = {}
    for label, origin in sorted(
        {**about.get("earlier", {}), **from_json(about.get("provenance", {}))}.items()
    ):
        if origin.kind == "code" and "=" in label:
            own.setdefault(label.partition("=")[0], []).append(label.partition("=")[2])
    attrs = {key: about[key] for key in ATTRIBUTES} | {"study": about.get("study", "")}
    attrs |= {
        key: json.dumps(each)
        for key, each in dict(grid=about["grid"], versions=about["versions"], own=own).items()
    }
    if about["wanted"]:
        wanted = sum(about["wanted"])
        attrs |= dict(wanted=wanted, finished=int(computed.sum() == wanted))
    return attrs | ({"precision": about["precision"]} if about["precision"] else {})


def _cells(header: Header, selection: Selection) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield rows of a part, with their indices in the flattened dataset. A row may have several."""
    replicas, wanted = selection.about["replicas"], selection.about["wanted"]
    places = [selection.places.get(key, ()) for key in header.keys]
    valid = usable(header, selection.about) if any(places) else False
    for k in range(max(map(len, places))):
        of_points = np.where(valid, [each[k] if k < len(each) else -1 for each in places], -1)
        place = of_points[header.point]
        rows = (place >= 0) & (header.replica < (np.take(wanted, place) if wanted else replicas))
        if rows.any():
            yield rows, place[rows] * replicas + header.replica[rows]


def _columns(
    headers: list[Header], asked: Collection[str] | None, complete: bool
) -> dict[str, Column]:
    layouts = [header.layout for header in headers]
    names = list(dict.fromkeys(name for layout in layouts for name in layout))
    if unknown := [name for name in asked or () if name not in names]:
        raise ValueError(f"there is no observable {unknown[0]!r}; there are {', '.join(names)}")
    pairs = (pair for layout in layouts for dims in layout.values() for pair in dims)
    longest, columns = dict(sorted(pairs)), {}
    for name in names if asked is None else asked:
        forms = {layout.get(name) for layout in layouts}
        dims, *others = {tuple(dict(each)) for each in forms if each is not None}
        if others:
            raise ValueError(
                f"{name} has the dimensions {dims} at some points and {others[0]} at others; "
                "select those of one kind"
            )
        dtype = np.result_type(*{each.dtypes[name] for each in headers if name in each.dtypes})
        full = tuple((dim, longest[dim]) for dim in dims)
        columns[name] = Column(
            dims, tuple(dict(full).values()), dtype, not complete or forms != {full}
        )
    return columns


def _allocate(
    columns: dict[str, Column], shape: tuple[int, ...], scratch: Path | None
) -> dict[str, Any]:
    sizes = {n: math.prod((*shape, *c.shape)) * c.dtype.itemsize for n, c in columns.items()}
    if not scratch:
        _check_size(sum(sizes.values()))
    arrays: dict[str, Any] = {}
    for k, (name, column) in enumerate(columns.items()):
        form = (*shape, *column.shape), np.nan if column.has_gaps else 0, column.dtype
        on_disk = scratch and sizes[name] > IN_MEMORY_BYTES
        arrays[name] = DiskArray(Path(str(scratch), str(k)), *form) if on_disk else np.full(*form)
    return arrays


def _check_size(size: int) -> None:
    if size > MEMORY_BYTES:
        raise ValueError(
            f"the dataset would take {size / 1e9:,.0f} GB or more, which is more than this machine "
            "has; read a part of it, with the `grid`, `observables` or `replicas` of nn.load"
        )


def _fill(
    arrays: dict[str, Any],
    shape: tuple[int, ...],
    generation: Generation,
    header: Header,
    selection: Selection,
) -> bool:
    """Copy a part's results into the arrays, and return whether the part could be read."""
    if (records := generation.read(header, arrays)) is None:
        return False
    for rows, cells in _cells(header, selection):
        place = np.unravel_index(cells, shape)
        for name, values in records.observables.items():
            arrays[name][(*place, *map(slice, values.shape[1:]))] = values[rows]
    return True
