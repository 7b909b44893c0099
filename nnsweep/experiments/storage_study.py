"""The theory and figures of `storage`. Editing this file recomputes no replica."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nnsweep import theory
from nnsweep.declarations import Experiment, Transition
from nnsweep.experiments import costs, papers
from nnsweep.experiments.by_count import with_counts
from nnsweep.experiments.common import (
    ERRORS,
    LABELS,
    MAX_ENTRIES,
    RULE_OPTIONS,
    capacity,
    check_learning,
    is_convex,
    real_load,
)
from nnsweep.experiments.storage import storage
from nnsweep.figures.kinds import (
    CapacityCurves,
    Curves,
    Drawing,
    Extrapolation,
    Guide,
    PhaseDiagram,
    TheoryCurves,
)


def check(N: int, alpha: float, rule: str, kappa: float, max_steps: int | None = None) -> None:
    check_learning(N, alpha, rule, kappa, max_steps, network=False, limit=MAX_ENTRIES)


def fraction_stored(N: int, alpha: float, m: float, kappa: float, rule: str) -> float:
    return theory.cover(alpha * N, N) if is_convex(rule) and m == kappa == 0 else math.nan


def stability(alpha: float, m: float, rule: str) -> float:
    if rule == "optimal":
        return theory.gardner_stability(alpha, m)
    if m == 0 and rule == "max_norm":
        return theory.box_stability(alpha)
    if m == 0 and rule == "binary":
        return theory.binary_stability(alpha)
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
    "holds for m = κ = 0; below N = 20, ±1 patterns fall short of it. Dashed: the capacity for "
    "N → ∞.",
)
STABILITY = Curves(
    "stability",
    y="stability",
    x="alpha",
    series=("rule", "m", "N"),
    caption="The median stability, with sets that are not separable ranked lowest. Lines: the "
    "replica solutions for N → ∞: Gardner's for optimal, its like for the box |J| ≤ 1 of max_norm, "
    "and the line of zero entropy for binary.",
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


AGAINST_SIZE = Extrapolation(
    "stability_limit",
    series="alpha",
    of_mean=True,
    caption="The mean optimal stability of J = ±1 against 1/N, and its straight line to N = ∞. "
    "The capacity is the load at which that limit is κ. Stars: the line of zero entropy.",
)
SOLVED = Curves(
    "solved",
    y="stored",
    x="alpha",
    series=("N",),
    mark=Guide("capacity", lambda kappa, m: capacity(kappa, m, "binary")),
    caption="The fraction of sets that belief propagation solves within its step limit. This is "
    "an algorithm's threshold: for N → ∞ solutions exist up to the capacity, which is dashed.",
)

HALF_STORED = Transition("stored", "alpha", theory=capacity)
ZERO_STABILITY = Transition("stability", "alpha", theory=capacity, level=lambda kappa: kappa)
HALF_SOLVED = Transition(
    "stored",
    "alpha",
    extrapolate=False,
    timed=True,
    note="an algorithm's threshold, not the capacity",
)


def focus(values: Mapping[str, list[Any]]) -> dict[str, Any]:
    return _subject(values) | {"papers": papers.for_rules(values.get("rule", []))}


def _subject(values: Mapping[str, list[Any]]) -> dict[str, Any]:
    rules = values.get("rule", [])
    if rules == ["binary_bp"]:
        return {
            "transition": HALF_SOLVED,
            "figures": [
                SOLVED,
                replace(LEARNING_TIME, only={}, caption="The median number of iterations."),
            ],
        }
    if rules == ["binary"] and values.get("distribution") == ["gaussian"]:
        return {
            "transition": ZERO_STABILITY,
            "figures": [AGAINST_SIZE, STABILITY, STORED, AGAINST_BIAS],
        }
    figures: list[Drawing] = [STORED, STABILITY]
    if len(rules) == 1 and is_convex(rules[0]):
        figures.append(PHASES)
    figures.append(AGAINST_BIAS)
    if rules == ["optimal"] and 0 in values.get("m", ()) and len(values.get("kappa", ())) > 1:
        figures.append(VOLUME)
    if inexact := [rule for rule in rules if not is_convex(rule) and rule != "binary"]:
        figures += [LEARNING_TIME, replace(ERRORS, only={"rule": inexact})]
    # With J = ±1, ±1 patterns put the stability on a lattice that depends on the parity of N.
    on_lattice = {"binary", "binary_bp"} & set(rules) and "binary" in values.get("distribution", ())
    return {"transition": replace(HALF_STORED, extrapolate=not on_lattice), "figures": figures}


STORAGE = with_counts(
    Experiment(
        storage,
        disorder=("N", "m", "distribution"),
        check=check,
        functions={"rule": RULE_OPTIONS},
        cost=costs.storage_seconds,
        memory=costs.storage_bytes,
        realised={"alpha": real_load},
        medians=("stability", "steps"),
        transition=HALF_STORED,
        other_transitions=(HALF_STORED,),
        theory={"stored": fraction_stored, "stability": stability, "steps": steps},
        labels=LABELS
        | {
            "steps": "median learning time",
            "stability_mean": r"mean stability $\kappa$",
            "volume": r"$N^{-1} \ln V$",
        },
        focus=focus,
    )
)
