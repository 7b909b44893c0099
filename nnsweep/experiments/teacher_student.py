"""One neuron that learns from p = αN examples of a teacher."""

import math
from typing import Any

import numpy as np

from nnsweep.declarations import Experiment, Replica
from nnsweep.experiments.storage import STORAGE, Associations, measure
from nnsweep.models.neuron import Neuron
from nnsweep.models.teacher import StudentModel
from nnsweep.theory import generalisation_error


def teacher_student(model: StudentModel, replica: Replica) -> dict[str, Any]:
    """One neuron with N inputs learns the outputs that a teacher gives to p = αN examples.

    teacher_overlap  R, the cosine between the couplings of student and teacher
    error            arccos(R)/π, the chance that they disagree on a new Gaussian input

    Both are NaN if the examples are proved not separable. The rest is as in `storage`.
    """
    seed = replica.seed
    sets = replica.shared(Associations, model.patterns, model.N, seed, model.teacher)
    teacher = replica.shared(model.teacher.couplings, seed, model.N)

    def observables(student: Neuron | None) -> dict[str, Any]:
        R = math.nan
        if student and not student.inseparable:
            lengths = np.linalg.norm(student.couplings) * np.linalg.norm(teacher)
            R = float(np.clip(student.couplings @ teacher / (lengths or 1), -1, 1))
        found = {"error": generalisation_error(R), "teacher_overlap": R}
        return found | model.observables.of(student)

    return measure(model, replica, sets, observables)


TEACHER_STUDENT = Experiment(
    teacher_student,
    StudentModel,
    cost=lambda model: model.seconds(),
    memory=lambda model: model.bytes(),
    unchecked=STORAGE.unchecked,
)
