"""A grid may give the number of patterns p in place of the load alpha."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from nnsweep.declarations import Experiment, Transition
from nnsweep.figures.kinds import Map, PhaseDiagram, TheoryCurves

REWRITTEN = (
    "check",
    "cost",
    "memory",
    "realised",
    "theory",
    "transition",
    "other_transitions",
    "figures",
)


def with_counts(experiment: Experiment) -> Experiment:
    """The experiment, whose declarations are rewritten for a sweep that has p."""

    def focus(values: Mapping[str, list[Any]]) -> dict[str, Any]:
        if ("p" in values) == ("alpha" in values):
            fault = "is given twice" if "p" in values else "missing"
            raise ValueError(
                f"grid.alpha: {fault}; give either the load alpha or the number of patterns p"
            )
        focused = experiment.focused(dict(values) | {"alpha": values.get("alpha") or values["p"]})
        declared = {name: getattr(focused, name) for name in REWRITTEN}
        if "p" in values:
            declared["realised"] = {
                name: each for name, each in focused.realised.items() if name != "alpha"
            }
            declared["figures"] = [each for each in focused.figures if _suits_counts(each)]
            declared = {name: _in_counts(each) for name, each in declared.items()}
        return declared | {"papers": focused.papers}

    return replace(experiment, focus=focus)


def _suits_counts(figure: object) -> bool:
    """Not those that draw a load from theory."""
    return not isinstance(figure, PhaseDiagram | TheoryCurves)


def _in_counts(item: Any) -> Any:
    """A declaration with every alpha in it replaced."""
    if isinstance(item, Transition) and item.control == "alpha":  # p has no limit
        return replace(item, control="p", theory=None, extrapolate=False, rival_exponent=None)
    if isinstance(item, Map):
        item = replace(item, lines=(), phases=())
    if is_dataclass(item) and not isinstance(item, type):
        return replace(
            item, **{each.name: _in_counts(getattr(item, each.name)) for each in fields(item)}
        )
    if isinstance(item, Mapping):
        return {name: _in_counts(each) for name, each in item.items()}
    if isinstance(item, list | tuple):
        return [_in_counts(each) for each in item]
    if callable(item):
        return _of_counts(item)
    return "p" if item == "alpha" else item


def _of_counts(formula: Callable[..., Any]) -> Callable[..., Any]:
    own = inspect.signature(formula).parameters
    if "alpha" not in own:
        return formula

    def of_counts(p: int, N: int, **point: Any) -> Any:
        return formula(alpha=p / N, **point, **{"N": N} if "N" in own else {})

    keyword = inspect.Parameter.KEYWORD_ONLY
    rest = [each.replace(kind=keyword) for name, each in own.items() if name not in ("alpha", "N")]
    of_counts.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter("p", keyword), inspect.Parameter("N", keyword), *rest]
    )
    return of_counts
