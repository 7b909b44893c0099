"""The built-in experiments, and how any experiment is found from its name."""

from pathlib import Path

from nnsweep.declarations import Experiment, Measurement
from nnsweep.declarations.loading import look_up
from nnsweep.declarations.values import signature_of
from nnsweep.experiments.annealing import ANNEALING
from nnsweep.experiments.classification import CLASSIFICATION
from nnsweep.experiments.encoder import ENCODER
from nnsweep.experiments.equilibrium import EQUILIBRIUM
from nnsweep.experiments.one_pattern import ONE_PATTERN
from nnsweep.experiments.retrieval import RETRIEVAL
from nnsweep.experiments.solutions import SOLUTIONS
from nnsweep.experiments.storage import STORAGE
from nnsweep.experiments.teacher_student import TEACHER_STUDENT

BUILT_IN = {
    each.name: each
    for each in (
        STORAGE,
        TEACHER_STUDENT,
        RETRIEVAL,
        ONE_PATTERN,
        EQUILIBRIUM,
        SOLUTIONS,
        ANNEALING,
        ENCODER,
        CLASSIFICATION,
    )
}


def find_experiment(reference: str | Measurement, folder: Path = Path()) -> Experiment:
    """A built-in by name, `file.py:function`, `package.module:function`, or a function.

    Files and modules are looked for in `folder`, then in the working directory.
    """
    found = _named(reference, folder) if isinstance(reference, str) else reference
    if isinstance(found, Experiment):
        return found
    if not callable(found) or not signature_of(found).parameters:
        raise ValueError(f"{reference!r} is not a function of a random generator and parameters")
    return Experiment(found)


def _named(reference: str, folder: Path) -> object:
    if reference not in BUILT_IN and not reference.rpartition(":")[0]:
        raise ValueError(
            f"there is no experiment {reference!r}; use {', '.join(BUILT_IN)}, "
            "my_file.py:my_function or package.module:function"
        )
    return BUILT_IN.get(reference) or look_up(reference, folder)
