"""The published figures of `encoder`, and its drawings."""

import math
from dataclasses import replace
from typing import Any

from nnsweep.declarations import Formula, Study
from nnsweep.experiments.encoder import ENCODER, protocol
from nnsweep.figures.kinds import Spread
from nnsweep.studies.sweep import SweepOutline

# Ackley, Hinton and Sejnowski (1985), by the numbers of visible and of hidden units.
PUBLISHED: dict[str, dict[tuple[int, int], float]] = {
    "solved": {(4, 2): 250 / 250, (8, 3): 16 / 20},
    "cycles": {(4, 2): 110, (8, 3): 1570},
    "cycles_all_but_one": {(8, 3): 210},
    "completion": {(40, 10): 0.986},
}
OPTIONS = ENCODER.parameters
LEFT_OPEN = {"hold", "code", "same_noise"}  # The paper does not fix these.


def published(observable: str) -> Formula:
    """The paper's result, at the points that have its settings."""

    def formula(visible: int, hidden: int | None = None, **point: Any) -> float:
        theirs = {name: each.default for name, each in OPTIONS.items()}
        theirs |= {"rate": 2, "batch": visible, **protocol(visible)._asdict()}
        changed = {
            name for name in point.keys() & theirs if point[name] != theirs[name]
        } - LEFT_OPEN
        sizes = visible, hidden or theirs["hidden"]
        return math.nan if changed else PUBLISHED[observable].get(sizes, math.nan)

    return formula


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


def learning(sweep: SweepOutline) -> Study:
    """How often and how soon the codes are found, beside the paper's figures."""
    x, *series = [name for name in OPTIONS if sweep.varies(name)] or ["visible"]
    return Study(
        theory={name: published(name) for name in PUBLISHED if sweep.with_theory},
        figures=[replace(figure, x=x, series=series) for figure in FIGURES],
        medians=("cycles", "cycles_all_but_one"),
        labels={
            "completion": "fraction completed correctly",
            "cycles": "learning cycles",
            "cycles_all_but_one": "cycles to all codes but one",
            "hidden": "hidden units",
            "solved": "fraction solved",
            "theory": "published",
            "visible": "units in each visible group",
        },
    )
