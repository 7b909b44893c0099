"""The transitions, theory and figures of `storage`."""

from collections.abc import Sequence
from dataclasses import replace

from nnsweep.declarations import Formula, Study, Transition
from nnsweep.figures.kinds import (
    CapacityCurves,
    Curves,
    Drawing,
    Extrapolation,
    Guide,
    PhaseDiagram,
    TheoryCurves,
)
from nnsweep.models.observables import OF_NEURON
from nnsweep.studies.common import errors, of_any_model
from nnsweep.studies.sweep import SweepOutline


def choose(sweep: SweepOutline) -> str:
    rule, *others = sweep.parts("rule").values()
    if others or not rule.discrete:
        return "capacity"
    if not rule.exact:
        return "algorithm"
    return "mean_stability" if sweep.values.get("distribution") == ["gaussian"] else "capacity"


def capacity(sweep: SweepOutline) -> Study:
    """The load at which half the sets are stored."""
    rules = sweep.parts("rule")
    figures: list[Drawing] = [_stored(sweep), _stability(sweep)]
    only = next(iter(rules.values())) if len(rules) == 1 and sweep.load == "alpha" else None
    if only and only.convex:
        figures.append(_phase_diagram(sweep))
    figures.append(_against_bias(sweep))
    unbiased = sweep.has_theory and 0 in sweep.values.get("m", [0])
    if only and only.formula("volume") and unbiased and sweep.varies("kappa"):
        figures.append(_volume(only.formula("volume")))
    if inexact := [name for name, rule in rules.items() if not rule.exact]:
        adding = [name for name, rule in rules.items() if rule.adds_patterns]
        figures.append(replace(_learning_time(sweep, "additions"), only={"rule": adding}))
        figures.append(replace(_errors(sweep), only={"rule": inexact}))
    # With J = ±1, ±1 patterns put the stability on a lattice that depends on the parity of N.
    spins = sweep.values.get("distribution") != ["gaussian"]
    on_lattice = spins and any(rule.discrete for rule in rules.values())
    return _study(sweep, replace(_half_stored(sweep), extrapolate=not on_lattice), figures)


def mean_stability(sweep: SweepOutline) -> Study:
    """The load at which the mean stability, extrapolated to infinite size, equals κ."""
    against_size = Extrapolation(
        "stability_limit",
        series=sweep.load,
        of_mean=True,
        caption=sweep.caption(
            "The mean stability against 1/N, and its straight line to N = ∞. The capacity is the "
            "load at which that limit is κ.",
            stability="Stars: theory.",
        ),
    )
    transition = replace(_half_stored(sweep), observable="stability", level=lambda kappa: kappa)
    figures = against_size, _stability(sweep), _stored(sweep), _against_bias(sweep)
    return _study(sweep, transition, figures)


def algorithm(sweep: SweepOutline) -> Study:
    """The load at which a rule solves half the sets within its step limit."""
    solved = Curves(
        "solved",
        y="stored",
        x=sweep.load,
        series="N",
        mark=Guide("capacity", sweep.theory("solutions_exist_up_to")),
        caption=sweep.caption(
            "The fraction of sets that are solved within the step limit. This is an algorithm's "
            "threshold.",
            solutions_exist_up_to="For N → ∞ solutions exist up to the capacity, which is dashed.",
        ),
    )
    solved = solved if sweep.load == "alpha" else replace(solved, mark=None)
    note = "an algorithm's threshold, not the capacity"
    transition = Transition("stored", "alpha", extrapolate=False, timed=True, note=note)
    return _study(sweep, transition, [solved, _learning_time(sweep, "iterations")])


STUDIES = {each.__name__: each for each in (capacity, mean_stability, algorithm)}


def _study(sweep: SweepOutline, transition: Transition, figures: Sequence[Drawing]) -> Study:
    predicted = ("stored", "stability", "steps", "error_fraction") if sweep.has_theory else ()
    return Study(
        transition=sweep.along_load(transition),
        other_transitions=[sweep.along_load(_half_stored(sweep))],
        theory={name: sweep.theory(name) for name in predicted},
        figures=figures,
        covers=OF_NEURON,
        medians=("stability", "steps"),
        labels={
            "steps": "median learning time",
            "stability_mean": r"mean stability $\kappa$",
            "volume": r"$N^{-1} \ln V$",
        },
    ).on_top_of(of_any_model(sweep))


def _half_stored(sweep: SweepOutline) -> Transition:
    return Transition("stored", "alpha", theory=sweep.theory("capacity"))


def _stored(sweep: SweepOutline) -> Curves:
    caption = sweep.caption(
        "The fraction of pattern sets that are stored.",
        stored="Solid lines: Cover's formula, which holds for m = κ = 0; at small N, ±1 "
        "patterns fall short of it.",
        capacity="Dashed: the capacity for N → ∞.",
    )
    return Curves("stored", "stored", sweep.load, ("rule", "N"), caption)


def _stability(sweep: SweepOutline) -> Curves:
    caption = sweep.caption(
        "The median stability, with sets that are not separable ranked lowest.",
        stability="Lines: each rule's theory for N → ∞.",
    )
    return Curves("stability", "stability", sweep.load, ("rule", "m", "N"), caption)


def _errors(sweep: SweepOutline) -> Curves:
    usual = errors(sweep)
    caption = sweep.caption(usual.caption, error_fraction="Solid lines: theory for N → ∞.")
    return replace(usual, series=("rule", "penalty", "N"), caption=caption)


def _phase_diagram(sweep: SweepOutline) -> PhaseDiagram:
    caption = sweep.caption(
        "The fraction of pattern sets that reach stability κ, at the largest N. Points: the "
        "measured capacity.",
        capacity="Line: the capacity for N → ∞.",
    )
    return PhaseDiagram("phase_diagram", "kappa", "stability", ("stored", "not stored"), caption)


def _against_bias(sweep: SweepOutline) -> CapacityCurves:
    caption = sweep.caption("The capacity against the bias.", capacity="Lines: theory for N → ∞.")
    return CapacityCurves("capacity", "m", "kappa", caption)


def _volume(formula: Formula) -> TheoryCurves:
    caption = (
        "Gardner's volume, from theory alone: (1/N) ln of the share of all couplings that store "
        "unbiased patterns. It diverges at the capacity."
    )
    return TheoryCurves("volume", "volume", "alpha", "kappa", formula, (-3, 0), caption)


def _learning_time(sweep: SweepOutline, steps: str) -> Curves:
    caption = sweep.caption(
        f"The median number of {steps}. A hollow point may be just the step limit.",
        steps="Line: cN/κ², which holds for large c.",
    )
    return Curves("learning_time", "steps", sweep.load, ("rule", "N"), caption, logarithmic=True)
