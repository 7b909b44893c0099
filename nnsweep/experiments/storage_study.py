"""The theory and figures of `storage`. Editing this file recomputes no replica."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nnsweep import theory
from nnsweep.declarations import Experiment, Transition
from nnsweep.drawings import CapacityCurves, Curves, Drawing, PhaseDiagram, TheoryCurves
from nnsweep.experiments.common import ERRORS, LABELS, capacity, check_learning, real_load
from nnsweep.experiments.storage import storage
from nnsweep.learning.rules import RULES

MAX_ENTRIES = 5 * 10**8


def check(N: int, alpha: float, rule: str, kappa: float, max_steps: int | None = None) -> None:
    check_learning(N, alpha, rule, kappa, max_steps, network=False, limit=MAX_ENTRIES)


def fraction_stored(N: int, alpha: float, m: float, kappa: float, rule: str) -> float:
    return theory.cover(alpha * N, N) if RULES[rule].exact and m == kappa == 0 else math.nan


def stability(alpha: float, m: float, rule: str) -> float:
    if rule == "optimal":
        return theory.gardner_stability(alpha, m)
    if m == 0 and rule == "max_norm":
        return theory.box_stability(alpha)
    return theory.stability_peak(alpha, rule) if (m, rule) == (0, "pseudo_inverse") else math.nan


def steps(N: int, alpha: float, m: float, rule: str, c: float) -> float:
    """Minover's, for large c (Opper 1988)."""
    kappa = theory.gardner_stability(alpha, m) if rule == "minover" else math.nan
    return c * N / kappa**2 if kappa > 0 else math.nan


STORED = Curves(
    "stored",
    y="stored",
    x="alpha",
    series=("rule", "N"),
    caption="The fraction of pattern sets that are stored. Solid lines: Cover's formula, which "
    "holds for m = κ = 0. Dashed: the capacity for N → ∞.",
)
STABILITY = Curves(
    "stability",
    y="stability",
    x="alpha",
    series=("rule", "m", "N"),
    caption="The median stability, with sets that are not separable ranked lowest. Lines: the "
    "replica solution for N → ∞, Gardner's for the optimal rule.",
)
PHASES = PhaseDiagram(
    "phase_diagram",
    y="kappa",
    observable="stability",
    phases=("stored", "not stored"),
    caption="The fraction of pattern sets that reach stability κ, at the largest N. Line: the "
    "capacity for N → ∞. Points: the measured capacity.",
)
AGAINST_BIAS = CapacityCurves(
    "capacity",
    x="m",
    series=("kappa",),
    caption="The capacity against the bias. Lines: Gardner's N → ∞ solution.",
)
VOLUME = TheoryCurves(
    "volume",
    y="volume",
    x="alpha",
    series="kappa",
    formula=lambda alpha, kappa: theory.gardner_volume(alpha, kappa),
    limits=(-3, 0),
    caption="Gardner's volume, from theory alone: (1/N) ln of the share of all couplings that "
    "store unbiased patterns. It diverges at the capacity.",
)
LEARNING_TIME = Curves(
    "learning_time",
    y="steps",
    x="alpha",
    series=("rule", "N"),
    only={"rule": ["perceptron", "minover"]},
    logarithmic=True,
    caption="The median number of additions. Line: cN/κ², for minover at large c. A hollow point "
    "may be just the step limit.",
)


def focus(values: Mapping[str, list[Any]]) -> dict[str, Any]:
    rules = values.get("rule", [])
    figures: list[Drawing] = [STORED, STABILITY]
    if len(rules) == 1 and RULES[rules[0]].exact:
        figures.append(PHASES)
    figures.append(AGAINST_BIAS)
    if rules == ["optimal"] and 0 in values.get("m", ()) and len(values.get("kappa", ())) > 1:
        figures.append(VOLUME)
    if inexact := [rule for rule in rules if not RULES[rule].exact]:
        figures += [LEARNING_TIME, replace(ERRORS, only={"rule": inexact})]
    return {"figures": figures}


STORAGE = Experiment(
    storage,
    disorder=("N", "m", "distribution"),
    check=check,
    realised={"alpha": real_load},
    medians=("stability", "steps"),
    transition=Transition("stored", "alpha", exponent=1, theory=capacity),
    theory={"stored": fraction_stored, "stability": stability, "steps": steps},
    labels=LABELS | {"steps": "median learning time", "volume": r"$N^{-1} \ln V$"},
    focus=focus,
)
