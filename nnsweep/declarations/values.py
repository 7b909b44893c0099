"""The types of parameter values, and helpers that match values to a function's signature."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt, Le, Lt
from pydantic import FiniteFloat, PydanticUserError, TypeAdapter, ValidationError

Value = bool | int | float | str
Point = dict[str, Value]
Formula = Callable[..., float]
"""A function of the parameters that its signature names. It returns NaN where it does not apply."""

Count = Annotated[int, Ge(0)]
Size = Annotated[int, Ge(1)]
Positive = Annotated[FiniteFloat, Gt(0)]
Bias = Annotated[float, Gt(-1), Lt(1)]
Overlap = Annotated[float, Ge(-1), Le(1)]


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Return a signature, even if an annotation has a name that only type checkers import."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def parameters_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return a function's parameters by name, evaluating annotations that are strings."""
    try:
        return dict(inspect.signature(function, eval_str=True).parameters)
    except NameError:  # the name is imported only for type checkers
        return dict(inspect.signature(function, annotation_format=Format.STRING).parameters)


def is_named(parameter: inspect.Parameter) -> bool:
    """Whether the parameter is neither *args nor **kwargs."""
    return parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)


def arguments_for(function: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that the function has parameters for, or all of them if it has **kwargs."""
    parameters = signature_of(function).parameters
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return dict(values)
    return {name: values[name] for name in parameters if name in values}


def convert(value: Any, parameter: inspect.Parameter) -> Any:
    """Convert a value to the parameter's annotated type, or raise a ValueError with the reason."""
    value = value.item() if isinstance(value, np.generic) else value
    try:
        converted = _adapter(parameter.annotation).validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].replace("Input", repr(value), 1)
        hint = "; a list is written [a, b], a decimal 0.5" if "," in str(value) else ""
        raise ValueError(reason + hint) from None
    if isinstance(value, bool) and not isinstance(converted, bool):
        raise ValueError(f"{value} should be a number")
    return converted


@lru_cache(maxsize=256)
def _adapter(annotation: Any) -> TypeAdapter:
    try:
        return TypeAdapter(Any if isinstance(annotation, str) else annotation)
    except PydanticUserError:  # the annotation is missing, or pydantic cannot check it
        return TypeAdapter(Any)
