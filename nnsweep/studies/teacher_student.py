"""The transition, theory and figures of `teacher_student`."""

from nnsweep.declarations import Study, Transition
from nnsweep.figures.kinds import CapacityCurves, Curves, Drawing
from nnsweep.models.observables import OF_NEURON
from nnsweep.studies.common import of_any_model
from nnsweep.studies.sweep import SweepOutline
from nnsweep.theory import generalisation_error


def generalisation(sweep: SweepOutline) -> Study:
    """How the error on new inputs falls with the load, and up to which load examples are stored."""
    overlap = sweep.theory("teacher_overlap")
    predicted = {
        "error": lambda **point: generalisation_error(overlap(**point)),
        "teacher_overlap": overlap,
        "stability": sweep.theory("teacher_stability"),
    }
    # Without noise the teacher itself stores any number of examples, so there is no capacity.
    exact = all(rule.exact for rule in sweep.parts("rule").values())
    has_capacity = exact and any(sweep.values.get("noise", ()))
    half_stored = Transition(theory=sweep.theory("teacher_capacity"), extrapolate=has_capacity)
    return Study(
        transition=sweep.along_load(half_stored),
        theory=predicted if sweep.has_theory else {},
        figures=_of_student(sweep) + (_of_capacity(sweep) if has_capacity else []),
        covers=("error", "teacher_overlap", *OF_NEURON),
        medians=("stability", "steps"),
        labels={
            "error": "generalisation error",
            "noise": "label noise",
            "teacher_overlap": "overlap $R$ with the teacher",
        },
    ).on_top_of(of_any_model(sweep))


def _of_student(sweep: SweepOutline) -> list[Drawing]:
    x = "noise" if sweep.varies("noise") and not sweep.varies(sweep.load) else sweep.load
    series = [name for name in ("rule", "noise", "penalty", "N") if name != x]
    error = sweep.caption(
        "The chance that student and teacher disagree on a new Gaussian input. A load has no "
        "point if some set is proved not separable there.",
        teacher_overlap="Lines: theory for N → ∞.",
    )
    stability = sweep.caption(
        "The median stability of the examples, with sets that are not separable ranked lowest.",
        teacher_stability="Solid lines: theory for N → ∞.",
    )
    return [
        Curves(y, y, x, series, text) for y, text in (("error", error), ("stability", stability))
    ]


def _of_capacity(sweep: SweepOutline) -> list[Drawing]:
    stored = sweep.caption(
        "The fraction of sets of examples that are stored.",
        teacher_capacity="Dashed: the capacity for N → ∞.",
    )
    against_noise = sweep.caption(
        "The capacity against the noise.", teacher_capacity="Lines: theory for N → ∞."
    )
    return [
        Curves("stored", "stored", sweep.load, ("rule", "N"), stored),
        CapacityCurves("capacity", "noise", "kappa", against_noise),
    ]
