"""The published figures of `encoder`, and its drawings. Editing this file recomputes no replica."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nnsweep.boltzmann.options import Statistics
from nnsweep.declarations import Experiment
from nnsweep.experiments import costs, papers
from nnsweep.experiments.encoder import encoder, new_machine, protocol
from nnsweep.figures.kinds import Formula, Spread

# Ackley, Hinton and Sejnowski (1985), by the numbers of visible and of hidden units.
PUBLISHED: dict[str, dict[tuple[int, int], float]] = {
    "solved": {(4, 2): 250 / 250, (8, 3): 16 / 20},
    "cycles": {(4, 2): 110, (8, 3): 1570},
    "completion": {(40, 10): 0.986},
}
OPTIONS = dict(list(inspect.signature(encoder).parameters.items())[1:])


def check(
    visible: int, links: str, schedule: str, statistics: Statistics, hidden: int | None = None
) -> None:
    new_machine(visible, protocol(visible, hidden=hidden).hidden, links, schedule, statistics)


def published(observable: str) -> Formula:
    """The paper's figure, at the points that have its settings. It gives no `hold`."""

    def formula(visible: int, hidden: int | None = None, **point: Any) -> float:
        theirs = {name: each.default for name, each in OPTIONS.items()}
        theirs |= {"rate": 2, "batch": visible, **protocol(visible)._asdict()}
        changed = {name for name, value in point.items() if value != theirs[name]} - {"hold"}
        sizes = visible, hidden or theirs["hidden"]
        return math.nan if changed else PUBLISHED[observable].get(sizes, math.nan)

    formula.__signature__ = inspect.Signature(list(OPTIONS.values()))  # type: ignore[attr-defined]
    return formula


def focus(values: Mapping[str, list[Any]]) -> dict[str, Any]:
    varied = [name for name in OPTIONS if len(values.get(name, ())) > 1]
    x, *series = varied or ["visible"]
    return {"figures": [replace(figure, x=x, series=series) for figure in FIGURES]}


FIGURES = (
    Spread(
        "cycles",
        y="cycles",
        logarithmic=True,
        caption="The cycles until the codes have held: each run, and the median. Unsolved runs "
        "stand at the limit. The paper does not say how long its codes had to hold, and "
        "its median is that of the solved runs.",
    ),
    Spread("solved", y="solved", caption="The fraction of runs that find a code for each symbol."),
    Spread(
        "completion",
        y="completion",
        caption="How often the second group names the symbol that is clamped on the first, when "
        "learning stops.",
    ),
)

ENCODER = Experiment(
    encoder,
    check=check,
    papers=[papers.ACKLEY],
    cost=costs.encoder_seconds,
    medians=("cycles",),
    theory={name: published(name) for name in PUBLISHED},
    labels={
        "completion": "fraction completed correctly",
        "cycles": "learning cycles",
        "hidden": "hidden units",
        "solved": "fraction solved",
        "theory": "published",
        "visible": "units in each visible group",
    },
    focus=focus,
)
