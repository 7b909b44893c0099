"""How an experiment travels to the workers."""

import sys
from contextlib import ExitStack, suppress

import cloudpickle

from nnsweep.declarations import Experiment, ExperimentError
from nnsweep.engine.dependencies import Dependencies


def pickled(experiment: Experiment) -> bytes:
    """The function, with the user's own modules as they are in memory.

    That is what the identity covers; a worker that imported them might run other code. Only
    modules that cannot be copied are left to be imported.
    """
    used = Dependencies()
    if not experiment.built_in:
        used.add(experiment.measure)
    copied = used.packages - {"nnsweep"} - cloudpickle.list_registry_pickle_by_value()
    with suppress(Exception), ExitStack() as registered:
        for name in copied & set(sys.modules):
            cloudpickle.register_pickle_by_value(sys.modules[name])
            registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        return cloudpickle.dumps(experiment.measure)
    try:
        return cloudpickle.dumps(experiment.measure)
    except Exception as error:
        raise ExperimentError(
            f"{experiment.name} uses an object that cannot be sent to workers ({error}). "
            "Define that object in another file, and import it from there."
        ) from error
