"""Check a grid, as the user wrote it, against the parameters of the experiment and its parts."""

import difflib
import inspect
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from nnsweep.declarations import Experiment, Point, Value
from nnsweep.declarations.builder import ModelBuilder, common_defaults
from nnsweep.declarations.values import convert, is_named
from nnsweep.engine.grid import Grid, axis_values, canonical, is_axis

RESERVED = ("replica", "computed")


def unknown_name(name: object, allowed: Iterable[str]) -> str:
    """Return the message for a mistyped key, with the closest allowed name as a hint."""
    by_lower_case = {each.lower(): each for each in allowed}
    close = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f" (did you mean {by_lower_case[close[0]]}?)" if close else ""
    return f"unknown key{hint}; allowed: {', '.join(by_lower_case.values())}"


def read_grid(
    experiment: Experiment, entries: Mapping[str, Any], models: ModelBuilder | None
) -> Grid:
    """Check the entries of a grid, and convert their values to the annotated types.

    The defaults of a plain function become fixed values of the grid. Those of a model do not,
    because its parts keep their own.
    """
    parameters = models.parameters if models else list(experiment.parameters.values())
    allowed = [each.name for each in parameters if is_named(each)]
    fixed: Point = {}
    if models:
        slots = models.model.slots.items()
        allowed += [name for name, slot in slots if name in entries or slot.is_choice]
        takes_any = any(part.takes_any for part in models.parts.values())
    else:
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
        for each in parameters:
            # A default that a grid cannot hold, such as None or infinity, is left to the function.
            with suppress(ValueError):
                fixed[each.name] = as_annotated([canonical(each.default)], [each])[0]

    axes: dict[str, list[Value]] = {}
    for name, entry in entries.items():
        try:
            if name in RESERVED or not (name in allowed or takes_any):
                raise ValueError(_of_other_parts(name, models) or unknown_name(name, allowed))
            takers = [each for each in parameters if each.name == name]
            whole = partial(takes_whole, takers)
            values = axis_values(entry, whole) if is_axis(entry) else [canonical(entry)]
            values = as_annotated(values, takers)
        except ValueError as error:
            raise ValueError(f"grid.{name}: {error}") from None
        if is_axis(entry):
            axes[name] = values
            fixed.pop(name, None)
        else:
            fixed[name] = values[0]
    return Grid(axes, fixed, models.identity if models else None)


def shown_defaults(models: ModelBuilder, grid: Grid) -> Point:
    """Return the defaults that a dataset records beside the values of its grid.

    They are the default part of each slot that the grid leaves out, and the values of those options
    that the experiment's default parts have.
    """
    found: list[tuple[str, Any]] = []
    for (key, _), part in models.parts.items():
        slot = models.model.slots[key]
        usual = slot.without_code(slot.default, own=False).parameters
        found += [(key, slot.default), *(pair for pair in part.options.items() if pair[0] in usual)]
    known = common_defaults(found).items()
    return {name: each for name, each in known if each is not None and name not in grid.values}


def as_annotated(values: list[Value], parameters: Sequence[inspect.Parameter]) -> list[Value]:
    """Return the distinct values, checked against every parameter that receives them."""
    versions = [[canonical(convert(value, each)) for value in values] for each in parameters]
    # A whole number also serves where a float is asked for, so whole numbers are preferred.
    converted = min(versions, key=lambda each: isinstance(each[0], float), default=values)
    if len({isinstance(value, str) for value in converted}) > 1:
        raise ValueError(f"an axis holds numbers or text, not both: {converted}")
    return list(dict.fromkeys(converted))


def takes_whole(parameters: Sequence[inspect.Parameter], example: float) -> bool:
    """Whether these parameters are annotated as whole numbers. `example` is a value they accept."""
    return isinstance(as_annotated([float(example)], parameters)[0], int)


def _of_other_parts(name: str, models: ModelBuilder | None) -> str | None:
    """Return a message if the name is an option of built-in parts that were not chosen."""
    for key, slot in models.model.slots.items() if models else ():
        if owners := [each for each, part in slot.built_in.items() if name in part.parameters]:
            return f"no chosen part takes it; it is an option of {key}: {', '.join(owners)}"
    return None
