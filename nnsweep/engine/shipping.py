"""How an experiment travels to the workers."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

import cloudpickle

from nnsweep.declarations import ExperimentError
from nnsweep.engine.data import load
from nnsweep.engine.dependencies import Dependencies
from nnsweep.engine.measuring import Measurer
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.version import CODE


def packed(sweep: Sweep) -> bytes:
    """The experiment's function and its data."""
    experiment = sweep.experiment
    own = [*sweep.choices.own.values(), *[experiment.measure] * (not experiment.built_in)]
    return pickled(Measurer(experiment.measure, sweep.models, load(sweep)), own, experiment.name)


@cache
def guarded_task() -> Callable[[bytes, bytes], bytes | str]:
    """`run_task`, for workers with this very code; others answer with the reason.

    It travels by value and handles only bytes, so it works where nnsweep differs or is missing.
    """
    ours = CODE

    def replicas(experiment: bytes, order: bytes) -> bytes | str:
        from distributed import get_worker

        try:
            from nnsweep.engine.version import CODE as theirs
        except ImportError as error:
            theirs = f"none: {error}"
        if theirs != ours:
            worker = get_worker()
            return (
                f"worker {worker.name} at {worker.address} has other nnsweep code ({theirs}) than "
                f"this process ({ours}); install the same version there, and start it again"
            )
        from nnsweep.engine.tasks import run_task

        return run_task(experiment, order)

    return replicas


def pickled(cargo: object, own: list[Any], name: str) -> bytes:
    """With the modules of the user's own functions as they are in memory.

    That is what the identity covers; a worker that imported them might run other code. Only
    modules that cannot be copied are left to be imported.
    """
    used = Dependencies()
    used.add(own)
    copied = used.packages - {"nnsweep"} - cloudpickle.list_registry_pickle_by_value()
    with suppress(Exception), ExitStack() as registered:
        for module in copied & set(sys.modules):
            cloudpickle.register_pickle_by_value(sys.modules[module])
            registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[module])
        return cloudpickle.dumps(cargo)
    try:
        return cloudpickle.dumps(cargo)
    except Exception as error:
        raise ExperimentError(
            f"{name} uses an object that cannot be sent to workers ({error}). "
            "Define that object in another file, and import it from there."
        ) from error
