"""The theory and figures of `solutions`. Editing this file recomputes no replica."""

import math

from nnsweep import theory
from nnsweep.declarations import Experiment, Transition
from nnsweep.experiments import costs, papers
from nnsweep.experiments.by_count import with_counts
from nnsweep.experiments.common import LABELS, capacity, check_load, real_load
from nnsweep.experiments.parameters import pattern_count
from nnsweep.experiments.solutions import solutions
from nnsweep.figures.kinds import Curves, Guide
from nnsweep.models.rules.binary.counting import check_countable


def check(N: int, alpha: float) -> None:
    check_load(N, alpha)
    check_countable(pattern_count(N, alpha), N)


def annealed(alpha: float, m: float, kappa: float) -> float:
    entropy = theory.binary_annealed_entropy(alpha, kappa)
    return entropy if m == 0 and entropy >= 0 else math.nan


ENTROPY = Curves(
    "entropy",
    y="entropy",
    x="alpha",
    series=("N", "kappa"),
    guide=Guide("annealed bound", annealed),
    caption="The entropy of the couplings J = ±1 that store the set. A set with no solution "
    "counts as 0. Line: Krauth and Mézard's, which vanishes at the capacity.",
)
STORED = Curves(
    "stored",
    y="stored",
    x="alpha",
    series=("N", "kappa"),
    caption="The fraction of sets with a solution. Dashed: the capacity for N → ∞.",
)

SOLUTIONS = with_counts(
    Experiment(
        solutions,
        disorder=("N", "m", "distribution"),
        check=check,
        papers=[papers.ZERO_ENTROPY],
        cost=costs.solutions_seconds,
        realised={"alpha": real_load},
        transition=Transition(
            theory=lambda kappa, m: capacity(kappa, m, "binary"), extrapolate=False
        ),
        theory={
            "entropy": lambda alpha, m, kappa: (
                math.nan if m else theory.binary_entropy(alpha, kappa)
            )
        },
        figures=(ENTROPY, STORED),
        labels=LABELS | {"entropy": "entropy per coupling"},
    )
)
