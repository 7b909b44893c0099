"""Which theory holds at which point of `retrieval`; NaN where none does."""

import math

from nnsweep import theory
from nnsweep.figures.kinds import Formula
from nnsweep.theory.numerics import root
from nnsweep.theory.recall import RULES_WITH_THEORY

LONG_RUN = 20  # sweeps


def is_hopfield(rule: str, m: float) -> bool:
    return rule in ("hebb", "centered_hebb") and m == 0


def in_equilibrium(formula: Formula) -> Formula:
    """Theory of the state near a pattern holds for long runs that start on it."""

    def applied(
        alpha: float, temperature: float, rule: str, m: float, cue: float, steps: float = math.inf
    ) -> float:
        holds = is_hopfield(rule, m) and cue == 1 and steps >= LONG_RUN
        return formula(alpha, temperature) if holds else math.nan

    return applied


def retrieval_capacity(
    temperature: float, rule: str, m: float, cue: float, threshold: float, steps: float = math.inf
) -> float:
    # The threshold must lie within the overlap's jump, from 0.967 to a remnant of the cue.
    if temperature or cue < 1 or steps < LONG_RUN or not 0.5 <= threshold <= 0.96:
        return math.nan
    if rule == "centered_hebb":
        return theory.centered_hebb_capacity(m)
    return theory.hopfield_capacity(0.0) if is_hopfield(rule, m) else math.nan


def half_overlap_load(
    temperature: float, rule: str, m: float, cue: float, steps: float = math.inf
) -> float:
    """The line T_M up to T = 0.85. Above, the overlap falls below one half before that."""

    def excess(alpha: float) -> float:
        return (
            in_equilibrium(theory.hopfield_overlap)(alpha, temperature, rule, m, cue, steps) - 0.5
        )

    return root(excess, 0, 0.14) if excess(0) > 0 else math.nan


def first_step(
    alpha: float, cue: float, rule: str, m: float, temperature: float, update: str
) -> float:
    known = rule in RULES_WITH_THEORY and (m, temperature, update) == (0, 0, "parallel")
    return theory.first_step_overlap(alpha, cue, rule) if known else math.nan


def only_optimal(formula: Formula) -> Formula:
    return lambda alpha, rule, m: formula(alpha) if (rule, m) == ("optimal", 0) else math.nan


def peak(alpha: float, rule: str, m: float) -> float:
    return theory.stability_peak(alpha, rule) if rule in RULES_WITH_THEORY and m == 0 else math.nan


def density(Delta: float, alpha: float, rule: str, m: float) -> float:
    known = rule in RULES_WITH_THEORY and m == 0
    return theory.stability_density(Delta, alpha, rule) if known else math.nan
