"""What a worker does: run batches of replicas for a limited time."""

import inspect
import pickle
import re
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from nnsweep.declarations import ExperimentError, Measurement, Point
from nnsweep.engine.data import Loaded
from nnsweep.engine.grid import describe
from nnsweep.engine.records import Layout, Records
from nnsweep.engine.streams import ReplicaAtPoint, stream

PLAIN_NUMBERS = {bool, int, float, np.bool_, np.int64, np.float64}


@dataclass(frozen=True)
class Batch:
    """Some replicas of the points that share one disorder."""

    disorder: str
    points: dict[str, Point]
    """By their keys."""
    replicas: NDArray[np.int32]


@dataclass
class Outcome:
    records: Records | None = None
    progress: list[tuple[int, float]] = field(default_factory=list)
    """For each batch begun: how many of its replicas are finished, and the seconds they took."""
    failure: str | None = None


def run_task(
    pickled_measure: bytes, loaded: Loaded, seed: int, batches: list[Batch], seconds: float
) -> Outcome:
    """Run the batches, but start no replica after `seconds`, so a wrong estimate costs little."""
    measure = _unpickle(pickled_measure)
    threadpool_limits(1)  # BLAS gives other bits on other numbers of threads
    wants_replica = "replica" in inspect.signature(measure).parameters
    outcome, table = Outcome(), _Table()
    now = started = time.perf_counter()
    try:
        for batch in batches:
            batch_started, finished = now, 0
            for number in batch.replicas.tolist():
                cache: dict[Any, Any] = {}
                for key, point in batch.points.items():
                    rng = stream("disorder", seed, batch.disorder, number)
                    if wants_replica:
                        replica = ReplicaAtPoint(seed, key, number, cache, loaded.at(point))
                        table.add(key, number, point, measure(rng, **point, replica=replica))
                    else:
                        table.add(key, number, point, measure(rng, **point))
                finished += 1
                if (now := time.perf_counter()) > started + seconds:
                    break
            outcome.progress.append((finished, now - batch_started))
            if now > started + seconds:
                break
    except (Exception, SystemExit) as error:
        outcome.failure = f"at {describe(point)}, replica {number}: {_explain(error)}"
    outcome.records = table.records(now - started)
    return outcome


def layout_mismatch(one: Layout, other: Layout) -> str:
    return f"the observables and their shapes must be the same everywhere, not {one} and {other}"


@lru_cache(maxsize=1)
def _unpickle(pickled_measure: bytes) -> Measurement:
    """Once per worker, so that what the function compiles or caches is kept between tasks."""
    return pickle.loads(pickled_measure)


def _explain(error: BaseException) -> str:
    if isinstance(error, ExperimentError):
        return str(error)
    inside = error.__traceback__ and error.__traceback__.tb_next
    return "\n" + "".join(traceback.format_exception(type(error), error, inside)).rstrip()


class _Table:
    """Collects what an experiment returns, and refuses what cannot be stored."""

    def __init__(self) -> None:
        self.keys: dict[str, int] = {}
        self.points: list[int] = []
        self.replicas: list[int] = []
        self.rows: list[dict[str, Any]] = []
        self.layout: Layout = {}

    def add(self, key: str, replica: int, point: Point, result: Mapping[str, Any]) -> None:
        if not isinstance(result, (dict, Mapping)) or not result:
            raise ExperimentError(f'it must return a dict such as {{"x": 1.0}}, not {result!r}')
        row, layout = dict(result), dict.fromkeys(result, ())
        for name, value in result.items():
            if type(value) not in PLAIN_NUMBERS:
                row[name] = array = np.array(value)  # a copy: the experiment may reuse its own
                layout[name] = array.shape  # type: ignore[assignment]
                if array.dtype.kind not in "biuf":
                    raise ExperimentError(f"{name} must be real numbers or NaN, not {value!r}")
        if layout != self.layout:
            self._adopt(layout, point)  # type: ignore[arg-type]
        self.points.append(self.keys.setdefault(key, len(self.keys)))
        self.replicas.append(replica)
        self.rows.append(row)

    def _adopt(self, layout: Layout, point: Point) -> None:
        if self.layout:
            raise ExperimentError(layout_mismatch(self.layout, layout))
        for name in layout:
            if not isinstance(name, str) or not re.fullmatch(r"\w[\w .+-]{0,99}", name):
                raise ExperimentError(f"{name!r} cannot name an observable; use letters and digits")
            if name in (*point, "replica", "computed"):
                raise ExperimentError(f"the name {name!r} is taken; call the observable otherwise")
        self.layout = layout

    def records(self, seconds: float) -> Records | None:
        if not self.rows:
            return None
        columns = {name: np.array([row[name] for row in self.rows]) for name in self.layout}
        for name, column in columns.items():
            if column.dtype == object:  # whole numbers past 64 bits
                columns[name] = column.astype(float)
        points, replicas = np.array(self.points, np.int32), np.array(self.replicas, np.int32)
        return Records(list(self.keys), points, replicas, columns, seconds)
