"""A time limit for one result. It ends the process, since nothing else stops compiled code."""

import signal
from collections.abc import Mapping
from typing import Any

from distributed import get_worker
from numba.core import event

from nnsweep.declarations import ExperimentError, Point
from nnsweep.engine.measuring import Measurer
from nnsweep.engine.replica import SharedWork


class Timeout(event.Listener):
    """Calls `measure` under an alarm that ends this process, and pauses while numba compiles."""

    def __init__(self, measure: Measurer, seconds: float) -> None:
        worker = get_worker()
        if not worker.nanny or worker.state.nthreads > 1:
            raise ExperimentError(
                "timeout: it ends the process of a worker, so each worker must have a process of "
                f"its own, one thread, and a nanny to restart it; {worker.name} has not"
            )
        self.measure, self.seconds = measure, seconds
        # This is a stack of the seconds that were left, because numba's compiler lock can nest.
        self._paused: list[float] = []

    def __call__(self, key: str, point: Point, work: SharedWork) -> Mapping[str, Any]:
        event.register("numba:compiler_lock", self)
        _set_alarm(self.seconds)
        try:
            return self.measure(key, point, work)
        finally:
            _set_alarm(0)
            event.unregister("numba:compiler_lock", self)

    def on_start(self, _event: event.Event) -> None:
        self._paused.append(_set_alarm(0))

    def on_end(self, _event: event.Event) -> None:
        _set_alarm(self._paused.pop())


def _set_alarm(seconds: float) -> float:
    """Set the alarm, or switch it off with 0. Return the seconds that the last alarm had left."""
    return signal.setitimer(signal.ITIMER_REAL, seconds)[0]
