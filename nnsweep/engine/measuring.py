"""An experiment with its parts and its data, ready to be called at any point of its grid."""

import pickle
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import uuid4

from threadpoolctl import threadpool_limits

from nnsweep.declarations import ExperimentError, Measurement, Point
from nnsweep.declarations.builder import ModelBuilder
from nnsweep.declarations.values import signature_of
from nnsweep.engine.code.environment import set_variables
from nnsweep.engine.code.opened import InputFiles, Opened, checksum, watching
from nnsweep.engine.code.shipping import Packed, pack, pack_now, this_process
from nnsweep.engine.data import Loaded, load
from nnsweep.engine.replica import ReplicaAtPoint, SharedWork
from nnsweep.engine.store.provenance import EXPERIMENT, label
lazy from nnsweep.engine.sweep import Sweep

MODELS_KEPT = 2**14


@dataclass
class Measurer:
    """Computes one result: it builds a point's model, and calls the experiment's function."""

    measure: Measurement
    models: ModelBuilder | None
    loaded: Loaded
    generators: Sequence[Any] = ()
    """The random generators that were pickled along with the user's code."""
    _seeds_itself: bool = False
    _built: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def _wants_replica(self) -> bool:
        return "replica" in signature_of(self.measure).parameters

    def __call__(self, key: str, point: Point, work: SharedWork) -> Mapping[str, Any]:
        if not self.generators or self._seeds_itself:
            return self._measure(key, point, work)
        before = pickle.dumps(self.generators)
        result = self._measure(key, point, work)
        if (after := pickle.dumps(self.generators)) != before:
            # The code has used a generator of its own. That is harmless if it seeds the generator
            # from `rng`, and then a second call leaves the generator in the same state.
            self._measure(
                key, point, SharedWork(work.seed.root, work.seed.disorder, work.seed.replica)
            )
            if pickle.dumps(self.generators) != after:
                raise ExperimentError(
                    "it draws from a random generator of its own, or from a function such as "
                    "`rand` that was imported by name. Every worker gets a copy of that, so "
                    "replicas would repeat each other. Draw from `rng` instead."
                )
            self._seeds_itself = True
        return result

    def _measure(self, key: str, point: Point, work: SharedWork) -> Mapping[str, Any]:
        if self.models:
            if (model := self._built.get(key)) is None:
                model = self.models.build(point)
                if len(self._built) < MODELS_KEPT:
                    self._built[key] = model
            return self.measure(model, ReplicaAtPoint(work, key, None))
        if not self._wants_replica:
            return self.measure(work.seed.generator(), **point)
        replica = ReplicaAtPoint(work, key, self.loaded.at(point))
        return self.measure(work.seed.generator(), **point, replica=replica)

    def variant(self, point: Point) -> tuple:
        """Return the parts chosen at a point.

        Different parts may add different observables, so only points of the same variant must
        return the same ones.
        """
        return self.models.choices(point) if self.models else ()


def measure_here(sweep: Sweep, replica: int) -> Mapping[str, Any]:
    """Compute one result of a sweep that has a single point, in this process."""
    measurer = Measurer(sweep.experiment.measure, sweep.models, load(sweep))
    point = sweep.grid.fixed
    work = SharedWork(sweep.seed, sweep.disorder(point), replica)
    with threadpool_limits(1):
        return measurer(sweep.grid.key(point), point, work)


@dataclass(frozen=True)
class Payload:
    """All that a worker needs for one run."""

    code: Packed
    data: Packed
    environment: Mapping[str, str | None]
    is_users: bool
    """Whether any of the code is the user's own."""
    run: str = field(default_factory=lambda: uuid4().hex)
    """A unique mark, so that a worker unpacks each run anew and keeps no cache from the last."""

    def unpack(self) -> Measurer:
        if self.code.origin != this_process():
            set_variables(self.environment)
        ((measure, models), generators), (loaded, more) = self.code.unpack(), self.data.unpack()
        return Measurer(measure, models, loaded, [*generators, *more])


def prepare(sweep: Sweep, inputs: InputFiles) -> Payload:
    """Pack the code of the sweep's snapshot, and the experiment's data, for the workers.

    The data are read only now, so their files must not have changed since the snapshot.
    """
    experiment, snapshot = sweep.experiment, sweep.snapshot
    code = snapshot.code or pack((experiment.measure, sweep.models), [])
    if code.fault:
        raise ExperimentError(f"{experiment.name} {code.fault}")
    with (
        watching()
        if experiment.load and not experiment.built_in
        else nullcontext(Opened()) as opened
    ):
        loaded = load(sweep)
    # The declared files have versions of their own, so they are not recorded as inputs.
    declared = tuple(map(str, sweep.files.values()))
    others = {
        path: at for path, at in opened.read.get("", {}).items() if not path.startswith(declared)
    }
    inputs.written |= opened.written
    inputs.add([EXPERIMENT], others)
    for name, value in sweep.named_files:
        if checksum(sweep.files[value]) != snapshot.versions[label(name, value)]:
            raise ExperimentError(f"{value} has changed since the run began; start it again")
    data = pack(loaded, []) if experiment.built_in else pack_now(loaded, experiment.name)
    return Payload(code, data, snapshot.environment, is_users=bool(snapshot.fingerprints))
