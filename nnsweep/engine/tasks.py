"""What a worker does: run batches of replicas for a limited time."""

import inspect
import pickle
import re
import resource
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from nnsweep.declarations import ExperimentError, Measurement, Point
from nnsweep.engine.data import Loaded
from nnsweep.engine.store.records import Layout, Records
from nnsweep.engine.streams import ReplicaAtPoint, stream

PLAIN_NUMBERS = {bool, int, float, np.bool_, np.int64, np.float64}


@dataclass(frozen=True)
class Batch:
    """Some replicas of the points that share one disorder."""

    disorder: str
    points: dict[str, Point]
    """By their keys."""
    replicas: NDArray[np.int32]


@dataclass(frozen=True)
class Order:
    seed: int
    batches: list[Batch]
    seconds: float
    """No replica is started after this time, so a wrong estimate costs little."""
    skipped: frozenset[str]
    """The keys of points that keep failing."""


class Failure(NamedTuple):
    key: str
    point: Point
    replica: int
    cause: str


@dataclass
class Outcome:
    records: Records | None = None
    progress: list[tuple[int, float]] = field(default_factory=list)
    """For each batch begun: how many of its replicas were tried, and the seconds they took."""
    failures: list[Failure] = field(default_factory=list)


def run_task(experiment: bytes, pickled_order: bytes) -> bytes:
    """From a packed experiment and an `Order` to an `Outcome`. A failure ends the task early."""
    order: Order = pickle.loads(pickled_order)
    measure, outcome, table = _unpack(experiment), Outcome(), _Table()
    _thread_pools(len(sys.modules)).limit(limits=1)  # on more, BLAS gives other bits
    now = time.perf_counter()
    deadline = now + order.seconds
    for batch in order.batches:
        points = [pair for pair in batch.points.items() if pair[0] not in order.skipped]
        started, tried = now, 0
        for number in batch.replicas.tolist():
            cache: dict[Any, Any] = {}
            for key, point in points:
                try:
                    result = measure(order.seed, batch.disorder, key, point, number, cache)
                    before, now = now, time.perf_counter()
                    table.add(key, number, point, result, now - before)
                except (Exception, SystemExit) as error:
                    outcome.failures.append(Failure(key, point, number, _explain(error)))
                    deadline, cache = 0, {}
            tried += 1
            if now > deadline:
                break
        outcome.progress.append((tried, now - started))
        if now > deadline:
            break
    outcome.records = table.records()
    return pickle.dumps(outcome)


def with_streams(measure: Measurement, loaded: Loaded) -> Callable[..., Mapping[str, Any]]:
    """The experiment as a function of which replica it is."""
    wants_replica = "replica" in inspect.signature(measure).parameters

    def at(seed: int, disorder: str, key: str, point: Point, number: int, cache: dict) -> Any:
        rng = stream("disorder", seed, disorder, number)
        if not wants_replica:
            return measure(rng, **point)
        return measure(
            rng,
            **point,
            replica=ReplicaAtPoint(seed, key, number, cache, loaded.at(point), loaded.functions),
        )

    return at


def layout_mismatch(one: Layout, other: Layout) -> str:
    return f"the observables and their shapes must be the same everywhere, not {one} and {other}"


@lru_cache(maxsize=1)
def _unpack(experiment: bytes) -> Callable[..., Mapping[str, Any]]:
    """Once per worker, so that what the function compiles or caches is kept between tasks."""
    return with_streams(*pickle.loads(experiment))


@lru_cache(maxsize=1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so it is done again only after an import."""
    return ThreadpoolController()


def _explain(error: BaseException) -> str:
    if isinstance(error, ExperimentError):
        return str(error)
    inside = error.__traceback__
    while inside and inside.tb_next and inside.tb_frame.f_code.co_filename == __file__:
        inside = inside.tb_next
    return "\n" + "".join(traceback.format_exception(type(error), error, inside)).rstrip()


def _split_dims(value: Any) -> tuple[Any, Any]:
    """A DataArray has names for its dimensions, and so has a pair (names, array), as in xarray."""
    first = value[0] if isinstance(value, tuple) and len(value) == 2 else None
    if isinstance(first, str):
        return [first], value[1]
    if isinstance(first, list | tuple) and first and isinstance(first[0], str):
        return list(first), value[1]
    return list(getattr(value, "dims", ())), value


class _Table:
    """Collects what an experiment returns, and refuses what cannot be stored."""

    def __init__(self) -> None:
        self.keys: dict[str, int] = {}
        self.points: list[int] = []
        self.replicas: list[int] = []
        self.rows: list[dict[str, Any]] = []
        self.seconds: list[float] = []
        self.layout: Layout = {}

    def add(
        self, key: str, replica: int, point: Point, result: Mapping[str, Any], seconds: float
    ) -> None:
        if not isinstance(result, (dict, Mapping)) or not result:
            raise ExperimentError(f'it must return a dict such as {{"x": 1.0}}, not {result!r}')
        row, layout = dict(result), dict.fromkeys(result, ())
        for name, value in result.items():
            if type(value) not in PLAIN_NUMBERS:
                dims, values = _split_dims(value)
                row[name] = array = np.array(values)  # a copy: the experiment may reuse its own
                dims = dims or [f"{name}_dim_{k}" for k in range(array.ndim)]
                if len(set(dims)) != array.ndim or len(dims) != array.ndim:
                    raise ExperimentError(f"{name} has {array.ndim} dimensions, not {dims}")
                layout[name] = tuple(zip(dims, array.shape, strict=True))  # type: ignore[assignment]
                if array.dtype.kind not in "biuf":
                    raise ExperimentError(f"{name} must be real numbers or NaN, not {value!r}")
        if layout != self.layout:
            self._adopt(layout, point)  # type: ignore[arg-type]
        self.points.append(self.keys.setdefault(key, len(self.keys)))
        self.replicas.append(replica)
        self.rows.append(row)
        self.seconds.append(seconds)

    def _adopt(self, layout: Layout, point: Point) -> None:
        if self.layout:
            raise ExperimentError(layout_mismatch(self.layout, layout))
        lengths = [pair for dims in layout.values() for pair in dims]
        if len(set(lengths)) > len(dict(lengths)):
            raise ExperimentError(
                f"dimensions with one name need one length, not {sorted(set(lengths))}"
            )
        if twice := set(layout) & set(dict(lengths)):
            raise ExperimentError(f"{twice.pop()!r} names both an observable and a dimension")
        for name in [*layout, *dict(lengths)]:
            if not isinstance(name, str) or not re.fullmatch(r"\w[\w .+-]{0,119}", name):
                raise ExperimentError(f"{name!r} cannot name an observable; use letters and digits")
            if name in (*point, "replica", "computed"):
                raise ExperimentError(f"the name {name!r} is taken; choose another")
        self.layout = layout

    def records(self) -> Records | None:
        if not self.rows:
            return None
        columns = {name: np.array([row[name] for row in self.rows]) for name in self.layout}
        for name, column in columns.items():
            if column.dtype == object:  # whole numbers past 64 bits
                columns[name] = column.astype(float)
        points, replicas = np.array(self.points, np.int32), np.array(self.replicas, np.int32)
        dims = {name: list(dict(pairs)) for name, pairs in self.layout.items()}
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
            1 if sys.platform == "darwin" else 1024
        )
        return Records(
            list(self.keys),
            points,
            replicas,
            columns,
            dims,
            np.bincount(points, self.seconds),
            peak,
        )
