"""The transition, theory and figures of `equilibrium`."""

import math

import numpy as np

from nnsweep.declarations import Study, Transition
from nnsweep.figures.kinds import (
    CapacityCurves,
    Curves,
    Drawing,
    Extrapolation,
    Guide,
    Histogram,
    Map,
)
from nnsweep.models.rules.glass import Glass
from nnsweep.models.rules.hebb import Hebb
from nnsweep.models.tempering import overlap_edges
from nnsweep.studies import common
from nnsweep.studies.retrieval import PHASE_LINES
from nnsweep.studies.sweep import SweepOutline

HISTOGRAMS = 4  # the temperatures whose overlaps are drawn
THERMODYNAMICS = {
    "energy": "The energy.",
    "specific_heat": "The specific heat, from the fluctuations of the energy.",
    "free_energy": "The free energy.",
    "entropy": "The entropy, which is ln 2 at infinite temperature.",
}
OF_OVERLAP = {
    "scaled_q2": "The square overlap of two copies, scaled so that all sizes cross at T_g.",
    "binder": "Binder's ratio of the overlap: 0 for a Gaussian, and 1 for two sharp peaks.",
}
DIAGNOSTICS = {
    "exchange_rate": "The share of exchanges with the next higher temperature that are accepted. "
    "Where it is below about 0.2, the ladder needs more temperatures.",
}
NOT_DRAWN = ("q2", "q4", "overlap", "round_trips", "equilibrated")
LABELS = {
    "binder": "Binder ratio",
    "energy": "energy per spin",
    "entropy": "entropy per spin",
    "free_energy": "free energy per spin",
    "lowest_energy": "lowest energy per spin",
    "overlap": "largest overlap with a pattern",
    "q": "overlap $q$ of two copies",
    "q2": r"$\langle q^2 \rangle$",
    "q4": r"$\langle q^4 \rangle$",
    "q_density": "density $P(q)$",
    "retrieved": "weight of retrieval states",
    "scaled_q2": r"$N^{2/3} \langle q^2 \rangle$",
    "specific_heat": "specific heat per spin",
    "temperature": "temperature $T$",
    "temperature_c": "temperature $T_c$",
}


def thermodynamics(sweep: SweepOutline) -> Study:
    """Thermal averages, and the temperature at which retrieval states have half the weight.

    At T_c the retrieval states compete with a spin glass, whose free energy approaches its limit
    about as N^(−2/3). So T_c is extrapolated in that power.
    """
    series, ladder = ("N", sweep.load, "rule", "connectivity"), sorted(sweep.values["temperature"])
    glass = Guide("$T_g$", sweep.theory("glass_temperature"))

    def heating(y: str, caption: str, mark: Guide | None = None) -> Curves:
        return Curves(y, y, "temperature", series, caption, mark=mark)

    hot = "Line: theory above T_g, for N → ∞."
    shown = np.linspace(0, len(ladder) - 1, HISTOGRAMS).round().astype(int)
    figures: list[Drawing] = [
        *(heating(y, sweep.caption(text, **{y: hot})) for y, text in THERMODYNAMICS.items()),
        *(heating(y, text, glass) for y, text in OF_OVERLAP.items()),
        Histogram(
            "overlaps",
            observable="q_density",
            outside="",
            x="q",
            edges=overlap_edges,
            series="temperature",
            density=lambda: math.nan,
            peak=lambda: math.nan,
            caption="The distribution of the overlap between two copies.",
            only={"temperature": [ladder[k] for k in shown]},
        ),
        Curves(
            "lowest_energy",
            y="lowest_energy",
            x="N",
            series=series[1:],
            guide=Guide("Parisi, N → ∞", sweep.theory("ground_energy")),
            logarithmic_x=True,
            only={"temperature": ladder[:1]},
            caption="The lowest energy that a run has sampled.",
        ),
        *(heating(y, text) for y, text in DIAGNOSTICS.items()),
    ]
    diluted = any(c < 1 for c in sweep.values.get("connectivity", ()))
    has_retrieval = _may_retrieve(sweep)
    first_order = Transition(
        "retrieved",
        "temperature",
        exponent=2 / 3,
        rival_exponent=1 / 3,
        theory=sweep.theory("first_order_temperature"),
        extrapolate=sweep.load == "alpha",
    )
    return Study(
        transition=first_order if has_retrieval else None,
        theory={name: sweep.theory(name) for name in THERMODYNAMICS if sweep.has_theory},
        figures=[*_of_retrieval(sweep, series), *figures] if has_retrieval else figures,
        covers=(
            *(*THERMODYNAMICS, *OF_OVERLAP, *DIAGNOSTICS, *NOT_DRAWN),
            *("q_density", "lowest_energy", "retrieved"),
        ),
        fractions=("retrieved",),
        labels=common.LABELS | LABELS | ({"alpha": r"load $\alpha = p/(cN)$"} if diluted else {}),
        realised={"alpha": common.real_load} if "alpha" in sweep.values and not diluted else {},
    )


def _may_retrieve(sweep: SweepOutline) -> bool:
    """A glass has no retrieval states, and Hopfield's model has none from T = 1 upwards."""
    rules = {type(rule) for rule in sweep.parts("rule").values()} - {Glass}
    is_hopfield = rules == {Hebb} and sweep.has_theory and not any(sweep.values.get("m", ()))
    return min(sweep.values["temperature"]) < 1 if is_hopfield else bool(rules)


def _of_retrieval(sweep: SweepOutline, series: tuple[str, ...]) -> list[Drawing]:
    weight = "The share of the Boltzmann weight that lies in retrieval states."
    half = "The temperature at which retrieval states have half the weight"
    lines = [Guide(label, sweep.theory(line)) for label, line in PHASE_LINES.items()]
    return [
        Curves("retrieved", "retrieved", "temperature", series, weight),
        Map("retrieved_map", "retrieved", "alpha", "temperature", lines, caption=weight),
        Extrapolation("extrapolation", series[1:], f"{half}, and its extrapolation."),
        CapacityCurves("first_order_line", sweep.load, series[2:], f"{half}."),
    ]
