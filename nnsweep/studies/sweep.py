"""What a study knows of a sweep: the values of its parameters, and the parts that they name."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from nnsweep.declarations import Experiment, Formula, Transition, Value
from nnsweep.declarations.builder import ModelBuilder


@dataclass(frozen=True)
class SweepOutline:
    """A sweep's values and parts. A stored dataset gives one, without running the user's code."""

    experiment: Experiment
    values: Mapping[str, list[Any]]
    own: Mapping[str, Collection[Value]]
    """For each slot of the model, the values that stand for a user's functions."""
    with_theory: bool = True

    def varies(self, name: str) -> bool:
        return len(self.values.get(name, ())) > 1

    @cached_property
    def _builder(self) -> ModelBuilder:
        model = self.experiment.model
        assert model
        parts = {
            (name, value): slot.without_code(value, own=value in self.own.get(name, ()))
            for name, slot in model.slots.items()
            for value in [each or None for each in self.values.get(name, [slot.default])]
        }
        return ModelBuilder(model, parts)

    def parts(self, slot: str) -> dict[str, Any]:
        """The parts that the sweep puts into a slot, by name."""
        return {value: part for (name, value), part in self._builder.parts.items() if name == slot}

    @property
    def load(self) -> str:
        """The parameter that says how many patterns there are."""
        return "alpha" if "alpha" in self.values or "p" not in self.values else "p"

    def along_load(self, transition: Transition) -> Transition:
        """The transition along this sweep's load. Along p it has no theory and no extrapolation."""
        if self.load == transition.control:
            return transition
        return replace(transition, control="p", theory=None, extrapolate=False, rival_exponent=None)

    @property
    def has_theory(self) -> bool:
        """Whether any of its patterns are those that theory is derived for."""
        patterns = self.parts("patterns").values()
        return self.with_theory and any(each.independent for each in patterns)

    def theory(self, quantity: str, formula: Formula | None = None) -> Formula:
        """A function that gives the prediction at any point of the sweep; see `Model.predict`."""

        def predict(**point: Any) -> float:
            if not self.with_theory:
                return math.nan
            # Where the axis of a joined dataset has NaN or no text, its parameter was not set.
            given = {name: each for name, each in point.items() if each == each and each != ""}
            model = self._builder.build({"N": math.inf} | given)
            return model.predict(quantity, formula, **given)

        return predict

    def caption(self, text: str, **about_theory: str) -> str:
        """The text, followed by the sentence about each line of theory that some rule provides."""
        rules = self.parts("rule").values()
        drawn = [
            words
            for quantity, words in about_theory.items()
            if self.has_theory and any(rule.formula(quantity) for rule in rules)
        ]
        return " ".join([text, *drawn])
