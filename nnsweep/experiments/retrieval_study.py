"""The transitions and figures of `retrieval`. Editing this file recomputes no replica."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nnsweep import theory
from nnsweep.declarations import Experiment, Transition
from nnsweep.dynamics.spins import MAX_SPINS
from nnsweep.experiments import costs, papers
from nnsweep.experiments.by_count import with_counts
from nnsweep.experiments.common import (
    ERRORS,
    LABELS,
    MAX_ENTRIES,
    RULE_OPTIONS,
    capacity,
    check_learning,
    real_load,
)
from nnsweep.experiments.own_patterns import load_patterns, size_of_patterns
from nnsweep.experiments.retrieval import STABILITY_EDGES, retrieval
from nnsweep.experiments.retrieval_theory import (
    density,
    first_step,
    half_overlap_load,
    in_equilibrium,
    is_hopfield,
    only_optimal,
    peak,
    retrieval_capacity,
)
from nnsweep.figures.kinds import (
    CapacityCurves,
    Curves,
    Drawing,
    Extrapolation,
    Guide,
    Histogram,
    Images,
    Map,
)
from nnsweep.models.rules.table import RULES


def check(
    N: int,
    alpha: float,
    rule: str,
    kappa: float,
    cues: int,
    temperature: float,
    stabilities: bool | str,
    steps: int = 4,
    max_steps: int | None = None,
) -> None:
    packed_only = rule == "hebb" and stabilities is not True
    limit = MAX_SPINS if packed_only else MAX_ENTRIES
    check_learning(N, alpha, rule, kappa, max_steps, network=True, limit=limit)
    if cues * N > MAX_ENTRIES:
        raise ValueError(f"cues·N may not exceed {MAX_ENTRIES:,}")
    if temperature and steps < 4:
        raise ValueError("time averages need at least 4 steps")


AGAINST_LOAD = (
    Curves(
        "retrieved",
        y="retrieved",
        x="alpha",
        series=("N", "rule", "degree", "interaction"),
        caption="The fraction of cues that are retrieved. Dashed: the capacity for N → ∞.",
    ),
    Curves(
        "overlap",
        y="overlap",
        x="alpha",
        series=("N", "temperature", "rule"),
        caption="The final overlap. Line: the retrieval state of Amit, Gutfreund and Sompolinsky. "
        "Beyond capacity the dynamics stops in states that keep a trace of the cue.",
    ),
    Extrapolation(
        "extrapolation",
        series=("rule", "temperature"),
        caption="The load at which half the cues are retrieved, and its extrapolation.",
    ),
)

HOPFIELD_LINES = (
    Guide("$T_M$", lambda temperature: theory.hopfield_capacity(temperature)),
    Guide("$T_c$", lambda temperature: theory.hopfield_first_order_load(temperature)),
    Guide("$T_g$", lambda temperature: (temperature - 1) ** 2 if temperature >= 1 else math.nan),
)
HOPFIELD_PHASES = (
    ("stable\nretrieval", 0.025, 0.17),
    ("metastable\nretrieval", 0.082, 0.17),
    ("spin glass", 0.13, 0.85),
    ("paramagnet", 0.04, 1.4),
)

BASINS = (
    Curves(
        "recall",
        y="retrieved",
        x="cue",
        series=("rule", "kappa", "alpha"),
        caption="The fraction of cues that are retrieved, against their overlap with the pattern. "
        "All rules learn the same patterns.",
    ),
    CapacityCurves(
        "basins",
        x="alpha",
        series=("rule", "kappa"),
        guide=Guide("Kepler–Abbott", only_optimal(theory.kepler_abbott_overlap)),
        caption="The overlap from which half the cues are retrieved; lower is a wider basin. "
        "Dashed: a rule of thumb for the optimal network, known to be too high.",
    ),
    CapacityCurves(
        "basins_by_stability",
        x="kappa",
        series=("alpha", "rule"),
        only={"rule": [name for name, rule in RULES.items() if "kappa" in rule.options]},
        caption="The critical overlap against the stability that was asked of the rule.",
    ),
    Curves(
        "first_step",
        y="first_step_overlap",
        x="cue",
        series=("rule", "kappa", "alpha"),
        caption="The overlap after one sweep. Lines: the formula from each rule's stabilities.",
    ),
)

STABILITIES = Histogram(
    "stabilities",
    observable="stability_density",
    x="Delta",
    edges=STABILITY_EDGES.tolist(),
    series=("alpha", "kappa", "rule"),
    density=density,
    peak=peak,
    caption="The stabilities of all patterns at all neurons. Lines: theory, with a dashed line for "
    "a δ-peak. At finite N each neuron has a peak of its own, which smears it.",
)

AGAINST_RULE = (
    Curves(
        "stored",
        y="stored",
        x="alpha",
        series=("N", "rule", "degree", "interaction"),
        caption="The fraction of networks in which every pattern is a fixed point. Dashed: the "
        "capacity for N → ∞.",
    ),
    Extrapolation(
        "capacity",
        series=("rule",),
        caption="The load up to which half the networks keep every pattern as a fixed point; stars "
        "are theory for N → ∞. The worst of N neurons decides, so the approach is as slow as "
        "√(ln N / N) or slower, and no line is fitted.",
    ),
    ERRORS,
    Curves(
        "symmetry",
        y="symmetry",
        x="alpha",
        series=("rule", "N"),
        guide=Guide("diluted", only_optimal(theory.diluted_symmetry)),
        caption="The symmetry of J. Dashed: a diluted optimal network, for comparison. "
        "Beyond its capacity, a row of the optimal network holds least-squares couplings.",
    ),
)


STORED = Transition("stored", exponent=0.5, extrapolate=False, theory=capacity)
RETRIEVED = Transition(
    "retrieved", exponent=0.5, rival_exponent=1, timed=True, theory=retrieval_capacity
)
# From T = 0.73 on, even a retrieval state has an overlap below the threshold of 0.8.
OVERLAP = replace(RETRIEVED, observable="overlap", theory=half_overlap_load)
BASIN_EDGE = Transition("retrieved", "cue", rising=True, exponent=0.5, timed=True)


EXAMPLES = Images(
    "examples",
    "example",
    rows=("stored", "cue", "recalled"),
    caption="One pattern as it is stored, as it is cued, and as it is recalled. White is +1.",
)


def focus(values: Mapping[str, list[Any]]) -> dict[str, Any]:
    declared: dict[str, Any] = _subject(values) | {
        "papers": papers.for_rules(values["rule"], papers.HOPFIELD)
    }
    if "dense" in values["rule"]:  # whose capacity is no load
        declared["transition"] = replace(declared["transition"], extrapolate=False)
    if "patterns" not in values:
        return declared
    # Theory is for random patterns.
    figures = [_without_theory(figure) for figure in declared["figures"]]
    transition = replace(declared["transition"], theory=None, extrapolate=False)
    others = [replace(each, theory=None) for each in (STORED, RETRIEVED, OVERLAP, BASIN_EDGE)]
    return declared | {
        "figures": [EXAMPLES, *figures],
        "theory": {},
        "transition": transition,
        "other_transitions": others,
    }


def _without_theory(figure: Any) -> Drawing:
    blank = {
        "guide": None,
        "lines": (),
        "phases": (),
        "density": lambda: math.nan,
        "peak": lambda: math.nan,
    }
    caption = re.split(r" (Lines?|Dashed)\b", figure.caption)[0]
    return replace(
        figure,
        caption=caption,
        **{name: each for name, each in blank.items() if hasattr(figure, name)},
    )


def _subject(values: Mapping[str, list[Any]]) -> dict[str, Any]:
    """What a sweep is about, by what it varies."""
    if values.get("cues") == [0]:
        figures = AGAINST_RULE if len(values.get("alpha", ())) > 1 else (STABILITIES,)
        return {"transition": STORED, "figures": figures}
    if len(values.get("cue", ())) > 1:
        return {"transition": BASIN_EDGE, "figures": (*BASINS, STABILITIES)}
    temperatures = values.get("temperature", [0])
    transition = OVERLAP if any(temperatures) else RETRIEVED
    if len(temperatures) == 1:
        return {"transition": transition, "figures": AGAINST_LOAD}
    hopfield = all(is_hopfield(rule, m) for rule in values["rule"] for m in values["m"])
    lines, phases = (HOPFIELD_LINES, HOPFIELD_PHASES) if hopfield else ((), ())
    caption = (
        " Lines, from Amit, Gutfreund and Sompolinsky: retrieval states exist below T_M and are "
        "the global minima below T_c; the spin glass appears below T_g."
    ) * hopfield
    maps: list[Drawing] = [
        Map(f"{name}_map", name, "alpha", "temperature", lines, phases, title + caption)
        for name, title in (("overlap", "The overlap."), ("q", "The Edwards-Anderson q."))
    ]
    heating = [
        Curves(name, name, "temperature", ("alpha", "N"), caption=f"{name} against temperature.")
        for name in ("overlap", "q")
    ]
    many_loads = len(values["alpha"]) > 1
    return {"transition": transition, "figures": maps if many_loads else heating}


RETRIEVAL = with_counts(
    Experiment(
        retrieval,
        disorder=("N", "m"),
        check=check,
        functions={"rule": (*RULE_OPTIONS, "degree", "interaction")},
        files={"patterns": ()},
        fill=size_of_patterns,
        load=load_patterns,
        cost=costs.retrieval_seconds,
        memory=costs.retrieval_bytes,
        realised={"alpha": real_load, "cue": lambda N, cue: 1 - 2 * round(N * (1 - cue) / 2) / N},
        medians=("stability",),
        flags=("stored",),
        other_transitions=(STORED, RETRIEVED, OVERLAP, BASIN_EDGE),
        theory={
            "overlap": in_equilibrium(theory.hopfield_overlap),
            "q": in_equilibrium(theory.hopfield_q),
            "first_step_overlap": first_step,
        },
        labels=LABELS
        | {
            "cue": "cue overlap $m_0$",
            "cue_c": "critical overlap $m_c$",
            "Delta": r"stability $\Delta$",
            "first_step_overlap": "overlap $m_1$",
            "q": "Edwards-Anderson $q$",
            "retrieved": "fraction retrieved",
            "stability_density": "density",
            "temperature": "temperature $T$",
        },
        focus=focus,
    )
)
