"""The identity of a sweep's results: a hash of its seed and of the code that produces them."""

import hashlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nnsweep.declarations import Experiment, Study
from nnsweep.engine.dependencies import Dependencies


def identity(
    experiment: Experiment,
    seed: int,
    contents: Sequence[object] = (),
    functions: Mapping[Any, Callable[..., Any]] | None = None,
) -> str:
    """Hash the seed, the functions' files and imports, what they use in memory, and the data.

    A script or a notebook is not hashed whole, because it also holds analysis and figures.
    """
    used, own = Dependencies(), list((functions or {}).values())
    for home in map(inspect.getmodule, [experiment.measure, *own]):
        if home and home.__name__ != "__main__" and getattr(home, "__file__", None):
            used.add_file(home.__name__, Path(str(home.__file__)), home.__package__)
    if not experiment.built_in:
        own += filter(None, [experiment.measure, experiment.load])
    for function in own:
        used.add(function)
    disorder = None if experiment.disorder is None else sorted(experiment.disorder)
    return _hash(used, seed, experiment.name, disorder, *contents)


def study_identity(study: Study) -> str:
    """Changes with a user's theory, transition or figures, wherever they are written."""
    used = Dependencies()
    used.add(vars(study))
    return _hash(used)


def _hash(used: Dependencies, *more: object) -> str:
    facts = [*more, sorted(used.files.values()), used.facts]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]
