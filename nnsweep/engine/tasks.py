"""What a worker does: run batches of replicas for a limited time."""

import pickle
import sys
import time
import traceback
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from nnsweep.declarations import ExperimentError, Point
from nnsweep.engine.code.opened import Opened, watching
from nnsweep.engine.measuring import Measurer, Shipment
from nnsweep.engine.replica import SharedWork
from nnsweep.engine.store.records import Records
from nnsweep.engine.table import Table

MESSAGE_BYTES = 2**23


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
    opened: Opened
    records: dict[tuple, Records] = field(default_factory=dict)
    """By their variants; see `Measurer.variant`."""
    progress: list[tuple[int, float]] = field(default_factory=list)
    """For each batch begun: how many of its replicas were tried, and the seconds they took."""
    failures: list[Failure] = field(default_factory=list)


def run_task(shipment: bytes, pickled_order: bytes) -> bytes | str:
    """From a `Shipment` and an `Order` to an `Outcome`, or else to the reason for a refusal."""
    try:
        measure, is_users = _unpack(shipment)
    except ExperimentError as error:
        return str(error)
    _thread_pools(len(sys.modules)).limit(limits=1)  # on more, BLAS gives other bits
    with watching() if is_users else nullcontext(Opened()) as opened:
        return pickle.dumps(_work_off(pickle.loads(pickled_order), measure, Outcome(opened)))


def _work_off(order: Order, measure: Measurer, outcome: Outcome) -> Outcome:
    """A failure ends the task early, and so do results that would be a large message."""
    tables, size = defaultdict[tuple, Table](Table), 0
    now = time.perf_counter()
    deadline = now + order.seconds
    for batch in order.batches:
        points = [
            (key, point, tables[measure.variant(point)])
            for key, point in batch.points.items()
            if key not in order.skipped
        ]
        started, tried = now, 0
        for number in batch.replicas.tolist():
            work = SharedWork(order.seed, batch.disorder, number)
            for key, point, table in points:
                outcome.opened.key = key
                try:
                    result = measure(key, point, work)
                    before, now = now, time.perf_counter()
                    size += table.add(key, number, point, result, now - before)
                except (Exception, SystemExit) as error:
                    outcome.failures.append(Failure(key, point, number, _explain(error)))
                    deadline, work = 0, SharedWork(order.seed, batch.disorder, number)
            tried += 1
            if now > deadline or size > MESSAGE_BYTES:
                break
        outcome.progress.append((tried, now - started))
        if now > deadline or size > MESSAGE_BYTES:
            break
    outcome.records = {variant: each.records() for variant, each in tables.items() if each.rows}
    return outcome


@lru_cache(maxsize=1)
def _unpack(pickled: bytes) -> tuple[Measurer, bool]:
    """Once per worker, so that what the function compiles or caches is kept between tasks."""
    shipment: Shipment = pickle.loads(pickled)
    return shipment.unpack(), shipment.is_users


@lru_cache(maxsize=1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so it is done again only after an import."""
    return ThreadpoolController()


def _explain(error: BaseException) -> str:
    if isinstance(error, ExperimentError):
        return str(error)
    inside = error.__traceback__
    while inside and inside.tb_next and _is_engine(inside.tb_frame.f_code.co_filename):
        inside = inside.tb_next
    return "\n" + "".join(traceback.format_exception(type(error), error, inside)).rstrip()


def _is_engine(file: str) -> bool:
    return Path(file).parent == Path(__file__).parent
