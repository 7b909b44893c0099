"""How the results of each built-in experiment are read. Editing a study recomputes no replica."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from nnsweep.declarations import Experiment, Study, Value
from nnsweep.studies import (
    annealing,
    classification,
    encoder,
    equilibrium,
    one_pattern,
    retrieval,
    solutions,
    storage,
    teacher_student,
)
from nnsweep.studies.sweep import SweepOutline


class Studies(NamedTuple):
    by_name: Mapping[str, Callable[[SweepOutline], Study]]
    choose: Callable[[SweepOutline], str] | None = None
    """The name of the one that suits a sweep; by default the first."""


BUILT_IN_STUDIES = {
    "storage": Studies(storage.STUDIES, storage.choose),
    "teacher_student": Studies({"generalisation": teacher_student.generalisation}),
    "retrieval": Studies(retrieval.STUDIES, retrieval.choose),
    "one_pattern": Studies({"basins": one_pattern.basins}),
    "equilibrium": Studies({"thermodynamics": equilibrium.thermodynamics}),
    "solutions": Studies({"entropy": solutions.entropy}),
    "annealing": Studies({"cooling": annealing.cooling}),
    "encoder": Studies({"learning": encoder.learning}),
    "classification": Studies({"errors": classification.errors}),
}


def find_study(
    experiment: Experiment,
    asked: str | Study | None,
    values: Mapping[str, list[Value]],
    own: Mapping[str, Collection[Value]],
    with_theory: bool = True,
) -> Study:
    """The study with that name, or the default one with the user's own laid on top of it.

    `values` are those that each parameter takes in the sweep, and `own` those among them that
    stand for a user's functions.
    """
    name = asked if isinstance(asked, str) else ""
    studies = BUILT_IN_STUDIES[experiment.name] if experiment.built_in else Studies({})
    if name and name not in studies.by_name:
        known = "".join(f"{each}, " for each in studies.by_name)
        raise ValueError(
            f"study: {experiment.name} has no study {name!r}; "
            f"use {known}an nn.Study, or my_file.py:my_study"
        )
    study = experiment.study
    if studies.by_name:
        outline = SweepOutline(experiment, values, own, with_theory)
        name = name or (studies.choose(outline) if studies.choose else next(iter(studies.by_name)))
        study = replace(studies.by_name[name](outline), optional_figures=True)
    return asked.on_top_of(study) if isinstance(asked, Study) else study
