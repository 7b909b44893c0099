"""The transition, theory and figures of `one_pattern`."""

from nnsweep import theory
from nnsweep.declarations import Study
from nnsweep.figures.kinds import CapacityCurves, Curves, Map
from nnsweep.models.observables import OF_RECALL
from nnsweep.studies.retrieval import BASIN_EDGE, LABELS, real_cue
from nnsweep.studies.sweep import SweepOutline

STEPS = {
    "first_step_overlap": theory.one_pattern_first_step,
    "second_step_overlap": theory.one_pattern_second_step,
}


def basins(sweep: SweepOutline) -> Study:
    """The overlap of a cue from which half are retrieved, and the first two steps."""
    x = next(filter(sweep.varies, ("cue", "stability", "symmetry")), "cue")
    series = [name for name in ("symmetry", "stability", "N") if name != x]
    edge = "The overlap from which half the cues are retrieved; lower is a wider basin."
    lines = "Lines, for parallel steps at T = 0: Krauth, Nadal and Mézard's formula."
    return Study(
        transition=BASIN_EDGE,
        theory={name: sweep.theory(name, formula) for name, formula in STEPS.items()},
        figures=[
            Map("basin_map", BASIN_EDGE.name, "stability", "symmetry", caption=edge),
            CapacityCurves("basins", "stability", "symmetry", edge),
            Curves("recall", "retrieved", x, series, "The fraction of cues that are retrieved."),
            Curves(
                "first_step",
                "first_step_overlap",
                x,
                (*series[1:2], *series),
                f"One sweep. {lines}",
            ),
            Curves("second_step", "second_step_overlap", x, series, f"Two sweeps. {lines}"),
            Curves("trajectory", "overlap_by_step", "step", (x, *series), "The mean overlap."),
        ],
        realised={"cue": real_cue},
        covers=(*OF_RECALL, *STEPS, "equilibrated", "overlap_by_step"),
        labels=LABELS
        | {
            "second_step_overlap": "overlap $m_2$",
            "stability": r"stability $\Delta$",
            "symmetry": r"symmetry $\eta$",
        },
    )
