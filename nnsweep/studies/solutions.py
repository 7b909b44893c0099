"""The theory and figures of `solutions`."""

import math

from nnsweep import theory
from nnsweep.declarations import Study, Transition
from nnsweep.figures.kinds import Curves, Guide
from nnsweep.studies.common import of_any_model
from nnsweep.studies.sweep import SweepOutline


def entropy(sweep: SweepOutline) -> Study:
    """The entropy of the solutions, and the load at which half the sets have none."""
    line = " Line: Krauth and Mézard's, which vanishes at the capacity." if sweep.has_theory else ""
    step = " Dashed: the capacity for N → ∞." if sweep.has_theory else ""
    capacity = sweep.theory("capacity", theory.binary_capacity)
    return Study(
        transition=sweep.along_load(Transition(theory=capacity, extrapolate=False)),
        theory={"entropy": sweep.theory("entropy", theory.binary_entropy)},
        figures=[
            Curves(
                "entropy",
                y="entropy",
                x=sweep.load,
                series=("N", "kappa"),
                guide=Guide("annealed bound", sweep.theory("annealed_entropy", _annealed)),
                caption="The entropy of the couplings J = ±1 that store the set. A set with no "
                f"solution counts as 0.{line}",
            ),
            Curves(
                "stored",
                y="stored",
                x=sweep.load,
                series=("N", "kappa"),
                caption=f"The fraction of sets with a solution.{step}",
            ),
        ],
        labels={"entropy": "entropy per coupling"},
    ).on_top_of(of_any_model(sweep))


def _annealed(alpha: float, kappa: float) -> float:
    bound = theory.binary_annealed_entropy(alpha, kappa)
    return bound if bound >= 0 else math.nan
