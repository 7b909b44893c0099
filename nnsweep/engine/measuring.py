"""An experiment with its parts and its data, ready to be called at any point of its grid."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from nnsweep.declarations import Measurement, Point
from nnsweep.declarations.builder import ModelBuilder
from nnsweep.engine.data import Loaded
from nnsweep.engine.replica import ReplicaAtPoint, SharedWork

MODELS_KEPT = 2**14


@dataclass(frozen=True)
class Measurer:
    measure: Measurement
    models: ModelBuilder | None
    loaded: Loaded
    _built: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def _wants_replica(self) -> bool:
        return "replica" in inspect.signature(self.measure).parameters

    def __call__(self, key: str, point: Point, work: SharedWork) -> Mapping[str, Any]:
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
        """Points of one variant must return the same observables. Other parts may add others."""
        return self.models.choices(point) if self.models else ()
