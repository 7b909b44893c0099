"""Describe the parameters and the model of a sweep, for the report."""

from collections.abc import Sequence

from nnsweep.declarations import Value
from nnsweep.engine.grid import describe
from nnsweep.engine.sweep import Sweep

TITLES = {"observables": "measured with"}


def outline(sweep: Sweep) -> dict[str, str]:
    """List the sweep's axes, each part of its model with its options, and the papers to cite."""
    grid, precision = sweep.grid, sweep.precision
    found = {"experiment": sweep.experiment.name}
    found |= {name: _listed(values) for name, values in grid.axes.items()}
    if precision:
        found[precision.control] = f"chosen for a precision of {precision.half_width:g}"
    parts: dict[str, list[str]] = {}
    shown = set(grid.axes)
    for (slot, name), part in sweep.models.parts.items() if sweep.models else ():
        values = {key: grid.fixed.get(key, default) for key, default in part.options.items()}
        used = {key: short(each) for key, each in sorted(values.items()) if isinstance(each, Value)}
        options = describe({key: each for key, each in used.items() if key not in grid.axes})
        if text := f"{name} ({options})" if name and options else name or options:
            parts.setdefault(TITLES.get(slot, slot), []).append(text)
        shown |= {slot, *values}
    if fixed := {name: value for name, value in grid.fixed.items() if name not in shown}:
        found["fixed parameters"] = describe(fixed)
    found |= {slot: ", ".join(texts) for slot, texts in parts.items()}
    return found | ({"cite": "; ".join(sweep.papers)} if sweep.papers else {})


def short(value: object) -> str:
    """Format a value, without the rounding noise of a float."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _listed(values: Sequence[object]) -> str:
    texts = [short(value) for value in values]
    if len(texts) <= 8:
        return ", ".join(texts)
    return f"{texts[0]}, {texts[1]}, …, {texts[-1]} ({len(texts)} values)"
