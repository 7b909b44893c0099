"""What the studies of one neuron and of a network share."""

import math

from nnsweep import theory
from nnsweep.experiments.parameters import pattern_count
from nnsweep.figures.kinds import Curves, Guide
from nnsweep.models.rules.options import check_size, checked_options
from nnsweep.models.rules.table import RULES

MAX_ENTRIES = 5 * 10**8  # of an array of floats: the inputs, the stabilities, or the cues
RULE_OPTIONS = ("kappa", "m", "c", "max_steps")

LABELS = {
    "alpha": r"load $\alpha = p/N$",
    "alpha_c": r"capacity $\alpha_c$",
    "error_fraction": "fraction of patterns in error",
    "kappa": r"stability $\kappa$",
    "m": "bias $m$",
    "p": "patterns $p$",
    "p_c": "capacity $p_c$",
    "stability": r"median stability $\kappa$",
    "stored": "fraction stored",
}

ERRORS = Curves(
    "errors",
    y="error_fraction",
    x="alpha",
    series=("rule", "N"),
    guide=Guide(
        "Gardner–Derrida",
        lambda alpha, kappa, m: math.nan if m else theory.gardner_derrida(alpha, kappa),
    ),
    logarithmic=True,
    caption="The fraction of patterns whose stability at a neuron is κ or less. Dashed: Gardner "
    "and Derrida's lower bound. Zeros are off the scale. No rule here seeks the fewest errors.",
)


def is_convex(rule: str) -> bool:
    return rule in RULES and RULES[rule].convex


def real_load(N: int, alpha: float) -> float:
    return pattern_count(N, alpha) / N


def check_load(N: int, alpha: float) -> None:
    if pattern_count(N, alpha) < 1:
        raise ValueError("p = round(alpha·N) is 0; there must be at least one pattern")


def check_learning(
    N: int, alpha: float, rule: str, kappa: float, max_steps: int | None, network: bool, limit: int
) -> None:
    if alpha * N * N > limit:
        raise ValueError(f"p·N may not exceed {limit:,}")
    check_load(N, alpha)
    check_size(rule, pattern_count(N, alpha), N, network)
    if rule in RULES:
        checked_options(rule, {"kappa": kappa} | RULES[rule].select(max_steps=max_steps))


def capacity(kappa: float, m: float, rule: str) -> float:
    """The load up to which a rule stores every pattern, for N → ∞."""
    if m == 0 and rule == "binary":
        return theory.binary_capacity(kappa)
    if kappa < 0:
        return math.nan
    if rule in ("optimal", "perceptron"):
        return theory.gardner_capacity(kappa, m)
    if m == 0 and rule == "max_norm":
        return theory.box_capacity(kappa)
    limits = {"hebb": 0.0, "pseudo_inverse": 1 / (1 + kappa**2)}
    return limits.get(rule, math.nan) if m == 0 else math.nan
