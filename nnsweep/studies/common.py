"""What the studies of one neuron and of a network share."""

import numpy as np

from nnsweep import theory
from nnsweep.declarations import Study
from nnsweep.figures.kinds import Curves, Guide
from nnsweep.studies.sweep import SweepOutline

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


def of_any_model(sweep: SweepOutline) -> Study:
    return Study(labels=LABELS, realised={"alpha": real_load} if sweep.load == "alpha" else {})


def real_load(N: int, alpha: float) -> float:
    return np.round(alpha * N) / N


def errors(sweep: SweepOutline) -> Curves:
    bound = " Dashed: Gardner and Derrida's lower bound." if sweep.has_theory else ""
    return Curves(
        "errors",
        y="error_fraction",
        x=sweep.load,
        series=("rule", "N"),
        guide=Guide("Gardner–Derrida", sweep.theory("fewest_errors", theory.gardner_derrida)),
        logarithmic=True,
        caption="The fraction of patterns whose stability at a neuron is κ or less. Zeros are off "
        f"the scale. No built-in rule seeks the fewest errors.{bound}",
    )
