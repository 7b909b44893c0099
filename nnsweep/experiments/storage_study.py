"""The theory and figures of `storage`. Editing this file recomputes no replica."""

import math

from nnsweep import theory
from nnsweep.declarations import CapacityCurves, Curves, Experiment, PhaseDiagram, Transition
from nnsweep.experiments.storage import storage
from nnsweep.learning import MAX_RANK

MAX_ENTRIES = 10**9


def check(N: int, alpha: float) -> None:
    if alpha * N * N > MAX_ENTRIES or min(alpha * N, N) > MAX_RANK:
        raise ValueError(f"p·N may not exceed {MAX_ENTRIES:,}, nor both p and N {MAX_RANK:,}")
    if round(alpha * N) < 1:
        raise ValueError("p = round(alpha·N) is 0; there must be at least one pattern")


def fraction_stored(N: int, alpha: float, m: float, kappa: float) -> float:
    return theory.cover(alpha * N, N) if m == kappa == 0 else math.nan


STORAGE = Experiment(
    storage,
    disorder=("N", "m", "distribution"),
    check=check,
    realised={"alpha": lambda N, alpha: round(alpha * N) / N},
    medians=("stability",),
    transition=Transition("stored", "alpha", exponent=1, theory=theory.gardner_capacity),
    theory={"stored": fraction_stored, "stability": theory.gardner_stability},
    labels={
        "alpha": r"load $\alpha = p/N$",
        "alpha_c": r"capacity $\alpha_c$",
        "kappa": r"stability $\kappa$",
        "m": "bias $m$",
        "stability": r"median stability $\kappa$",
        "stored": "fraction stored",
    },
    figures=(
        Curves(
            "stored",
            y="stored",
            x="alpha",
            series="N",
            caption="The fraction of pattern sets that are stored. Solid lines: Cover's formula, "
            "which holds for m = κ = 0. Dashed: Gardner's capacity.",
        ),
        Curves(
            "stability",
            y="stability",
            x="alpha",
            series="m",
            caption="The median stability, with sets that are not separable ranked lowest. "
            "Lines: Gardner's N → ∞ solution.",
        ),
        PhaseDiagram(
            "phase_diagram",
            y="kappa",
            observable="stability",
            phases=("stored", "not stored"),
            caption="The fraction of pattern sets that reach stability κ, at the largest N. "
            "Line: Gardner's capacity. Points: the measured capacity.",
        ),
        CapacityCurves(
            "capacity",
            x="m",
            series="kappa",
            caption="The capacity against the bias. Lines: Gardner's N → ∞ solution.",
        ),
    ),
)
