"""The structure of a dataset of replicas: its parameters, its observables and its gaps."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import xarray as xr

from nnsweep.analysis.chunks import in_chunks
from nnsweep.declarations import Formula, Study, Transition, arguments_for
from nnsweep.declarations.values import signature_of


def axes(dataset: xr.Dataset) -> list[str]:
    """Return the parameters that are dimensions. Unlike an array's own, they have coordinates."""
    return [str(name) for name in dataset.sizes if name in dataset.coords and name != "replica"]


def other_axes(dataset: xr.Dataset, *leaving_out: str | None) -> list[str]:
    return [name for name in axes(dataset) if name not in leaving_out]


def parameters(dataset: xr.Dataset) -> dict[str, xr.DataArray]:
    """Return the axes and the fixed parameters by name, as `evaluate` takes them."""
    return {str(name): dataset[name] for name in dataset.coords if name != "replica"}


def is_numeric(values: xr.DataArray | np.ndarray) -> bool:
    return values.dtype.kind in "iuf"


def observables(replicas: xr.Dataset) -> list[str]:
    if "replica" not in replicas.sizes:
        raise ValueError("the dataset has no `replica` dimension; pass what nn.sweep returned")
    return [
        str(name)
        for name, values in replicas.data_vars.items()
        if name != "computed" and "replica" in values.dims
    ]


def is_boolean(values: xr.DataArray) -> bool:
    return values.dtype == bool or bool(values.attrs.get("boolean"))


def computed(replicas: xr.Dataset) -> xr.DataArray:
    """Return a mask that is false where a replica is absent."""
    everywhere = xr.ones_like(replicas["replica"], dtype=bool)
    return replicas.get("computed", everywhere).astype(bool)


def with_padding_marked(replicas: xr.Dataset) -> xr.Dataset:
    """Set `computed` to false where xarray has padded sweeps of unequal length to join them.

    Padding is recognised as the last replicas of a point that are NaN in every observable. A sweep
    that has real results like that already has `computed`, so those remain failures.
    """
    names, marked = observables(replicas), replicas.get("computed", xr.DataArray(np.nan))
    if marked.notnull().all():
        return replicas
    grid, has_data = {"replica", *axes(replicas)}, _has_data(replicas)
    backwards = {"replica": slice(None, None, -1)}
    not_padding = has_data.isel(backwards).cumsum("replica").isel(backwards) > 0
    done = xr.where(marked.notnull(), marked == 1, not_padding.variable).compute()
    if done.all() and "computed" not in replicas:
        return replicas
    # Padding has turned true and false into floats.
    flags = {
        name: replicas[name].assign_attrs(boolean=1)
        for name in names
        if "boolean" not in replicas[name].attrs and grid >= set(replicas[name].dims)
        if (replicas[name].isin([0, 1]) | ~done).all()
    }
    joined = replicas.assign(flags | {"computed": done.variable})
    return joined if "computed" in replicas else joined.assign_attrs(finished=1)


def has_unset(dataset: xr.Dataset, name: str | None) -> bool:
    """Whether this is an axis with the label NaN, which stands for grids that did not set it."""
    return name in axes(dataset) and bool(dataset[name].isnull().any())


def where_set(replicas: xr.Dataset, name: str) -> xr.Dataset:
    """Keep the results of the grids that set this parameter, and drop the labels left unused."""
    replicas = replicas.isel({name: replicas[name].notnull().values})
    if not (replicas[name] % 1).any():  # the NaN had turned whole numbers into floats
        replicas = replicas.assign_coords({name: replicas[name].astype(int)})
    done = computed(replicas)
    for axis in set(done.dims) - {"replica"}:
        used = np.flatnonzero(done.any(set(done.dims) - {axis}))
        replicas = replicas.isel({axis: used})
        if len(used) == 1 and has_unset(replicas, str(axis)):
            replicas = replicas.squeeze(axis)
    return replicas


def require_distinct(dataset: xr.Dataset, names: Iterable[str]) -> None:
    """Refuse an axis with a repeated label, which joining two overlapping sweeps leaves."""
    for name in names:
        labels = dataset.get_index(name)
        if labels.has_duplicates:
            raise ValueError(
                f"the dataset has {name} = {labels[labels.duplicated()][0]} twice; keep one with "
                f'drop_duplicates("{name}"), or join sweeps of different seeds along "replica"'
            )


def _has_data(replicas: xr.Dataset) -> xr.DataArray:
    """Return a mask of the replicas in which any observable is not NaN.

    Arrays may be large, so they are read in full only if their first entries leave it open.
    """
    own, found = set(replicas.sizes) - {"replica", *axes(replicas)}, xr.DataArray(False)
    for data in (replicas.isel(dict.fromkeys(own, slice(1))), replicas):
        for name in sorted(observables(data), key=lambda name: data[name].ndim):
            known = in_chunks(lambda values: {"": values.notnull()}, data[name])[""]
            found = found | known.any(own & set(known.dims))
            if found.all():
                return found
    return found


def finite_values(replicas: xr.Dataset, name: str) -> xr.DataArray:
    """Return an observable as floats, with NaN for absent replicas.

    A point at which any replica is NaN or infinite has no mean, and is NaN throughout.
    """
    done, values = computed(replicas), replicas[name].astype(float)
    return values.where(done & ((abs(values) < np.inf) | ~done).all("replica"))


def gave_up(replicas: xr.Dataset) -> xr.DataArray:
    """Return a mask of the replicas in which a solver stopped without an answer."""
    if "converged" not in replicas:
        return computed(replicas) & False
    own_dims = set(replicas["converged"].dims) - {"replica", *axes(replicas)}
    return (replicas["converged"] == 0).any(own_dims) & computed(replicas)


def realised(dataset: xr.Dataset, study: Study) -> dict[str, xr.DataArray]:
    """Return every parameter at the value that it really takes, such as p/N for the load."""
    nominal = parameters(dataset)
    return nominal | {name: evaluate(rule, nominal) for name, rule in study.realised.items()}


def evaluate(formula: Formula, values: dict[str, xr.DataArray]) -> xr.DataArray:
    """Evaluate a formula on the grid of those parameters that its signature names."""
    named = arguments_for(formula, values)
    try:
        signature_of(formula).bind(**named)
    except TypeError as error:
        raise ValueError(
            f"a formula needs a parameter that the dataset lacks ({error}); it has "
            f"{', '.join(values)}. Name those, and select without drop=True"
        ) from None
    if not named:
        return xr.DataArray(float(formula()))
    at_point = np.vectorize(lambda *point: formula(**dict(zip(named, point, strict=True))), [float])
    with np.errstate(invalid="ignore"):  # NaN is how a formula says that it does not apply
        return xr.apply_ufunc(at_point, *named.values(), keep_attrs=False)


def transition_of(replicas: xr.Dataset, study: Study) -> Transition | None:
    """Return the study's transition.

    If it declares none, take `stored` or the only true/false observable, along alpha.
    """
    if study.transition:
        return study.transition
    flags = [name for name in observables(replicas) if is_boolean(replicas[name])]
    flags = ["stored"] if "stored" in replicas else [name for name in flags if name != "converged"]
    return Transition(flags[0]) if len(flags) == 1 and "alpha" in replicas.coords else None


def with_bounds(transition: Transition, replicas: xr.Dataset) -> Transition:
    """Add default bounds: a control with no negative value in the grid cannot be negative."""
    if transition.bounds or replicas[transition.control].min() < 0:
        return transition
    return replace(transition, bounds=(0, np.inf))
