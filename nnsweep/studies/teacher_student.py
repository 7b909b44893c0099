"""The theory and figures of `teacher_student`."""

from dataclasses import replace

from nnsweep.declarations import Study, Transition
from nnsweep.figures.kinds import CapacityCurves, Curves
from nnsweep.models.observables import OF_NEURON
from nnsweep.studies.common import of_any_model
from nnsweep.studies.sweep import SweepOutline
from nnsweep.theory import generalisation_error


def generalisation(sweep: SweepOutline) -> Study:
    """How the error on new inputs falls with the number of examples."""
    overlap = sweep.theory("teacher_overlap")
    predicted = {
        "error": lambda **point: generalisation_error(overlap(**point)),
        "teacher_overlap": overlap,
        "stability": sweep.theory("teacher_stability"),
    }
    x = "noise" if sweep.varies("noise") and not sweep.varies(sweep.load) else sweep.load
    series = [name for name in ("rule", "noise", "penalty", "N") if name != x]
    error = sweep.caption(
        "The chance that student and teacher disagree on a new Gaussian input. Sets that are "
        "proved not separable are left out.",
        teacher_overlap="Lines: theory for N → ∞.",
    )
    stability = sweep.caption(
        "The median stability of the examples, with sets that are not separable ranked lowest.",
        teacher_stability="Lines: theory for N → ∞.",
    )
    return Study(
        theory=predicted if sweep.has_theory else {},
        figures=[
            Curves("error", "error", x, series, error),
            Curves("stability", "stability", x, series, stability),
        ],
        covers=("error", "teacher_overlap", *OF_NEURON),
        medians=("stability", "steps"),
        labels={
            "error": "generalisation error",
            "noise": "label noise",
            "teacher_overlap": "overlap $R$ with the teacher",
        },
    ).on_top_of(of_any_model(sweep))


def capacity(sweep: SweepOutline) -> Study:
    """The load at which half the sets of examples are stored, which noise makes finite."""
    half_stored = Transition("stored", "alpha", theory=sweep.theory("teacher_capacity"))
    stored = sweep.caption(
        "The fraction of sets of examples that are stored.",
        teacher_capacity="Dashed: the capacity for N → ∞.",
    )
    against_noise = sweep.caption(
        "The capacity against the noise.", teacher_capacity="Lines: theory for N → ∞."
    )
    return replace(
        generalisation(sweep),
        transition=sweep.along_load(half_stored),
        figures=[
            Curves("stored", "stored", sweep.load, ("rule", "N"), stored),
            CapacityCurves("capacity", "noise", "kappa", against_noise),
        ],
    )


STUDIES = {each.__name__: each for each in (generalisation, capacity)}
