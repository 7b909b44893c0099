"""The transitions, theory and figures of `retrieval`."""

from collections.abc import Sequence
from dataclasses import replace

from nnsweep.declarations import Study, Transition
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
from nnsweep.models.dynamics import wrong_spins
from nnsweep.models.observables import OF_FEATURES, OF_NETWORK, histogram_edges
from nnsweep.studies.common import errors, of_any_model, real_load
from nnsweep.studies.sweep import SweepOutline

# Options of the parts that are usually studied for their own sake.
OPTIONS = ("sleep", "examples", "quality", "feature_load", "firing_threshold", "connectivity")
BY_SIZE = ("N", "rule", "degree", "interaction", "patterns", *OPTIONS, "links")
BY_RULE = ("rule", "kappa", "patterns")
BASIN_EDGE = Transition("retrieved", "cue", rising=True, exponent=0.5, timed=True, bounds=(0, 1))
PHASE_LINES = {"$T_M$": "retrieval_line", "$T_c$": "first_order_line", "$T_g$": "glass_line"}
PHASES = (
    ("stable\nretrieval", 0.025, 0.17),
    ("metastable\nretrieval", 0.082, 0.17),
    ("spin glass", 0.13, 0.85),
    ("paramagnet", 0.04, 1.4),
)
EXAMPLES = Images(
    "examples",
    "example",
    rows=("stored", "cue", "recalled"),
    caption="One pattern as it is stored, as it is cued, and as it is recalled. White is +1.",
)
LABELS = {
    "connectivity": "connectivity $c$",
    "cue": "cue overlap $m_0$",
    "cue_c": "critical overlap $m_c$",
    "Delta": r"stability $\Delta$",
    "error_fraction": "fraction of stabilities in error",
    "feature_load": "features per neuron",
    "feature_overlap": "overlap with a feature",
    "firing_threshold": r"firing threshold $\theta$",
    "first_step_overlap": "overlap $m_1$",
    "overlap_by_step": "overlap $m(t)$",
    "q": "Edwards-Anderson $q$",
    "retrieved": "fraction retrieved",
    "stability_density": "density",
    "step": "sweeps $t$",
    "temperature": "temperature $T$",
}


def choose(sweep: SweepOutline) -> str:
    """The name of the study that suits the parameters that the sweep varies."""
    if sweep.values.get("cues") == [0]:
        return "fixed_points"
    if sweep.varies("cue"):
        return "basins"
    return "phases" if sweep.varies("temperature") else "capacity"


def capacity(sweep: SweepOutline) -> Study:
    """The load at which half the cues are retrieved or, at T > 0, the overlap is one half."""
    retrieved = sweep.caption(
        "The fraction of cues that are retrieved.",
        retrieval_capacity="Dashed: the capacity for N → ∞.",
    )
    overlap = sweep.caption(
        "The final overlap. Beyond capacity the dynamics stops in states that keep a trace of "
        "the cue.",
        overlap="Line: the retrieval state for N → ∞, where theory gives one.",
    )
    limit = "The load at which half the cues are retrieved, and its extrapolation."
    series = ("N", "temperature", "rule", "patterns", *OPTIONS, "links")
    features = "The final overlap of cues of the hidden features, which the network has not seen."
    figures: list[Drawing] = [
        Curves("retrieved", "retrieved", sweep.load, BY_SIZE, retrieved),
        Curves("overlap", "overlap", sweep.load, series, overlap),
        Curves("features", "feature_overlap", sweep.load, series, features),
        Extrapolation("extrapolation", ("rule", "temperature", "patterns", *OPTIONS), limit),
        *_along_options(sweep, "overlap", "The final overlap."),
    ]
    return _study(sweep, _breakdown(sweep), figures)


def phases(sweep: SweepOutline) -> Study:
    """The overlap and q over load and temperature, and the load at which the overlap is ½."""
    titles = {"overlap": "The overlap", "q": "The Edwards-Anderson q"}
    if not sweep.varies(sweep.load):
        heating = [
            Curves(y, y, "temperature", (sweep.load, "N"), f"{title} against temperature.")
            for y, title in titles.items()
        ]
        return _study(sweep, _breakdown(sweep), heating)
    lines = [Guide(label, sweep.theory(line)) for label, line in PHASE_LINES.items()]
    about_lines = (
        "Lines, from Amit, Gutfreund and Sompolinsky: retrieval states exist below T_M and are "
        "the global minima below T_c; the spin glass appears below T_g."
    )
    maps = [
        Map(f"{y}_map", y, "alpha", "temperature", lines, PHASES, caption)
        if sweep.load == "alpha"
        else Map(f"{y}_map", y, "p", "temperature", caption=f"{title}.")
        for y, title in titles.items()
        for caption in [sweep.caption(f"{title}.", retrieval_line=about_lines)]
    ]
    return _study(sweep, _breakdown(sweep), maps)


def basins(sweep: SweepOutline) -> Study:
    """The overlap of a cue from which half are retrieved."""
    aiming = [name for name, rule in sweep.parts("rule").items() if "kappa" in rule.parameters]
    figures: list[Drawing] = [
        Curves(
            "recall",
            y="retrieved",
            x="cue",
            series=(*BY_RULE, sweep.load),
            caption="The fraction of cues that are retrieved, against their overlap with the "
            "pattern. All rules learn the same patterns.",
        ),
        CapacityCurves(
            "basins",
            x=sweep.load,
            series=BY_RULE,
            guide=Guide("Kepler–Abbott", sweep.theory("rough_critical_overlap")),
            caption=sweep.caption(
                "The overlap from which half the cues are retrieved; lower is a wider basin.",
                rough_critical_overlap="Dashed: a rule of thumb for the optimal network, known "
                "to be too high.",
            ),
        ),
        CapacityCurves(
            "basins_by_stability",
            x="kappa",
            series=(sweep.load, "rule"),
            only={"rule": aiming},
            caption="The critical overlap against the stability that was asked of the rule.",
        ),
        Curves(
            "first_step",
            y="first_step_overlap",
            x="cue",
            series=(*BY_RULE, sweep.load),
            caption=sweep.caption(
                "The overlap after one sweep.",
                first_step_overlap="Lines: the formula from each rule's stabilities.",
            ),
        ),
        _stabilities(sweep),
    ]
    return _study(sweep, BASIN_EDGE, figures)


def fixed_points(sweep: SweepOutline) -> Study:
    """The load up to which half the networks keep every pattern as a fixed point."""
    along_options = _along_options(sweep, "stability", "The least stability in the network.")
    if not sweep.varies(sweep.load) or (along_options and _has_few_loads(sweep)):
        return _study(sweep, _stored(sweep), [*along_options, _stabilities(sweep)])
    stored = sweep.caption(
        "The fraction of networks in which every pattern is a fixed point.",
        capacity="Dashed: the capacity for N → ∞.",
    )
    limit = sweep.caption(
        "The load up to which half the networks keep every pattern as a fixed point. The worst of "
        "N neurons decides, so the approach is as slow as √(ln N / N) or slower, and no line is "
        "fitted.",
        capacity="Stars: theory for N → ∞.",
    )
    symmetry = sweep.caption(
        "The symmetry of J.",
        diluted_symmetry="Dashed: a diluted optimal network, for comparison. Beyond its capacity, "
        "a row of the optimal network holds least-squares couplings.",
    )
    diluted = Guide("diluted", sweep.theory("diluted_symmetry"))
    figures: list[Drawing] = [
        Curves("stored", "stored", sweep.load, BY_SIZE, stored),
        Extrapolation("capacity", "rule", limit),
        errors(sweep),
        Curves("symmetry", "symmetry", sweep.load, ("rule", "N"), symmetry, diluted),
        *along_options,
    ]
    return _study(sweep, _stored(sweep), figures)


STUDIES = {each.__name__: each for each in (capacity, phases, basins, fixed_points)}


def _study(sweep: SweepOutline, transition: Transition, figures: Sequence[Drawing]) -> Study:
    """A study with this transition and these figures, and all that the four have in common."""
    scales = all(rule.extensive for rule in sweep.parts("rule").values())
    one_size = all(each.fixed_size for each in sweep.parts("patterns").values())
    predicted = ("overlap", "q", "first_step_overlap") if sweep.has_theory else ()
    per_input = sweep.load == "alpha" and any(c < 1 for c in sweep.values.get("connectivity", ()))
    trajectory = Curves(
        "trajectory",
        y="overlap_by_step",
        x="step",
        series=("cue", sweep.load, "rule", "temperature", "N"),
        caption="The mean overlap after each sweep.",
    )
    return Study(
        transition=replace(transition, extrapolate=False) if one_size or not scales else transition,
        other_transitions=(_stored(sweep), _retrieved(sweep), _overlap(sweep), BASIN_EDGE),
        theory={name: sweep.theory(name) for name in predicted},
        figures=[EXAMPLES, *figures, trajectory],
        realised={"cue": real_cue} | ({"alpha": _load_per_input} if per_input else {}),
        covers=(*OF_NETWORK, *OF_FEATURES),
        medians=("stability",),
        flags=("stored",),
        fractions=("retrieved",),
        labels=LABELS | ({"alpha": r"load $\alpha = p/(cN)$"} if per_input else {}),
    ).on_top_of(of_any_model(sweep))


def real_cue(N: int, cue: float) -> float:
    return 1 - 2 * wrong_spins(N, cue) / N


def _load_per_input(N: int, alpha: float, connectivity: float) -> float:
    return real_load(connectivity * N, alpha)  # type: ignore[arg-type]


def _along_options(sweep: SweepOutline, y: str, caption: str) -> list[Drawing]:
    """A figure against each option that varies: of the capacity or, with few loads, of y."""
    figures: list[Drawing] = []
    for x in filter(sweep.varies, OPTIONS):
        others = (*OPTIONS, "links", "rule", "patterns")
        series = [each for each in others if each != x and sweep.varies(each)]
        if _has_few_loads(sweep):
            figures += [Curves(f"{y}_by_{x}", y, x, (sweep.load, *series, "N"), caption)]
        else:
            figures += [CapacityCurves(f"capacity_by_{x}", x, series, "The capacity.")]
    return figures


def _has_few_loads(sweep: SweepOutline) -> bool:
    """Whether the loads are a few examples, rather than a scan that could locate a capacity."""
    return len(sweep.values[sweep.load]) < 4


def _breakdown(sweep: SweepOutline) -> Transition:
    """The transition at which retrieval fails.

    At T > 0 it is read from the overlap, because from T = 0.73 on even a retrieval state has an
    overlap below the threshold of 0.8.
    """
    return _overlap(sweep) if any(sweep.values.get("temperature", ())) else _retrieved(sweep)


def _retrieved(sweep: SweepOutline) -> Transition:
    theory = sweep.theory("retrieval_capacity")
    return sweep.along_load(
        Transition("retrieved", exponent=0.5, rival_exponent=1, timed=True, theory=theory)
    )


def _overlap(sweep: SweepOutline) -> Transition:
    theory = sweep.theory("half_overlap_load")
    return sweep.along_load(
        Transition("overlap", exponent=0.5, rival_exponent=1, timed=True, theory=theory)
    )


def _stored(sweep: SweepOutline) -> Transition:
    theory = sweep.theory("capacity")
    return sweep.along_load(Transition("stored", exponent=0.5, extrapolate=False, theory=theory))


def _stabilities(sweep: SweepOutline) -> Histogram:
    return Histogram(
        "stabilities",
        observable="stability_density",
        outside="stability_outside",
        x="Delta",
        edges=histogram_edges,
        series=(sweep.load, "kappa", "rule"),
        density=sweep.theory("stability_density"),
        peak=sweep.theory("stability_peak"),
        caption=sweep.caption(
            "The stabilities of all patterns at all neurons.",
            stability_density="Lines: theory, with a dashed line for a δ-peak. At finite N each "
            "neuron has a peak of its own, which smears it.",
        ),
    )
