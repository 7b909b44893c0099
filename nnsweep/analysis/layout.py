"""How to read a dataset of replicas: its parameters, its observables, what it lacks."""

import inspect

import numpy as np
import xarray as xr

from nnsweep.declarations import Formula, Study, Transition, arguments_for


def axes(dataset: xr.Dataset) -> list[str]:
    """The parameters that are dimensions. An array observable's own have no coordinates."""
    return [str(name) for name in dataset.sizes if name in dataset.coords and name != "replica"]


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
    everywhere = xr.ones_like(replicas["replica"], dtype=bool)
    return replicas.get("computed", everywhere).astype(bool)


def gave_up(replicas: xr.Dataset) -> xr.DataArray:
    """Where a solver stopped without an answer."""
    if "converged" not in replicas:
        return computed(replicas) & False
    own_dims = set(replicas["converged"].dims) - {"replica", *axes(replicas)}
    return (replicas["converged"] == 0).any(own_dims)


def realised(dataset: xr.Dataset, study: Study) -> dict[str, xr.DataArray]:
    """Every parameter, at the value that it really takes."""
    nominal = {str(name): dataset[name] for name in dataset.coords if name != "replica"}
    return nominal | {name: evaluate(rule, nominal) for name, rule in study.realised.items()}


def evaluate(formula: Formula, parameters: dict[str, xr.DataArray]) -> xr.DataArray:
    """A formula on the grid of the parameters that it names."""
    named = arguments_for(formula, parameters)
    try:
        inspect.signature(formula).bind(**named)
    except TypeError as error:
        raise ValueError(
            f"the dataset lacks a parameter ({error}); select without drop=True"
        ) from None
    if not named:
        return xr.DataArray(float(formula()))
    at_point = np.vectorize(
        lambda *values: formula(**dict(zip(named, values, strict=True))), [float]
    )
    with np.errstate(invalid="ignore"):  # NaN is how a formula says that it does not apply
        return xr.apply_ufunc(at_point, *named.values(), keep_attrs=False)


def transition_of(replicas: xr.Dataset, study: Study) -> Transition | None:
    """The declared transition. Undeclared, it is `stored`, or the one true/false, along alpha."""
    if study.transition:
        return study.transition
    flags = [name for name in observables(replicas) if is_boolean(replicas[name])]
    flags = ["stored"] if "stored" in replicas else [name for name in flags if name != "converged"]
    return Transition(flags[0]) if len(flags) == 1 and "alpha" in replicas.coords else None
