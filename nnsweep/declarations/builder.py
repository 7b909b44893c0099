"""From the flat points of a grid to models."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from nnsweep.declarations.parts import Model, Part
from nnsweep.declarations.values import Point, Value

Choice = tuple[str, Any]
"""A slot, and the value with which a grid chooses its part; None if the grid chooses none."""


class ModelBuilder:
    """A name that a point sets goes to each of its parts that has it.

    Points that set a part's options alike get the very same object, so that it can key their
    shared work.
    """

    def __init__(self, model: type[Model], parts: Mapping[Choice, Part]) -> None:
        self.model, self.parts = model, dict(parts)
        self._own = {name: each.default for name, each in model.parameters().items()}
        self._configured: dict[tuple, Part] = {}
        self._defaults: dict[tuple, dict[str, Any]] = {}
        self._options: dict[tuple, list[list[str]]] = {}

    @property
    def parameters(self) -> list[inspect.Parameter]:
        """Those of the model and of all chosen parts. Several may have the same name."""
        of_parts = (each for part in self.parts.values() for each in part.parameters.values())
        return [*self.model.parameters().values(), *of_parts]

    def choices(self, point: Mapping[str, Any]) -> tuple[Choice, ...]:
        return tuple(
            [(name, point.get(name, slot.default)) for name, slot in self.model.slots.items()]
        )

    def build(self, point: Mapping[str, Any]) -> Any:
        choices = self.choices(point)
        parts = {
            choice[0]: self.configured(choice, {name: point[name] for name in names})
            for choice, names in zip(choices, self._options_of(choices, point), strict=True)
        }
        return self.model(**{name: point[name] for name in self._own if name in point}, **parts)

    def configured(self, choice: Choice, options: Mapping[str, Value]) -> Part:
        key = choice, *options.items()
        if key not in self._configured:
            self._configured[key] = self.parts[choice].with_options(options)
        return self._configured[key]

    @property
    def configured_parts(self) -> list[Part]:
        """All that have been made so far."""
        return list(self._configured.values())

    def rank(self, point: Point) -> list[Any]:
        """In this order, points that share the early steps of their work come in a row."""
        options = [
            (name, point[name]) for name in self._defaults_of(point) if name not in self._own
        ]
        return [self.build(point).size, *options]

    def identity(self, point: Point) -> Point:
        """What the point sets and its parts use, without the values that are defaults.

        An option that a later release adds to a part then leaves all earlier points as they were.
        """
        defaults = self._defaults_of(point).items()
        return {name: point[name] for name, default in defaults if point[name] != default}

    def _options_of(self, choices: tuple[Choice, ...], names: Iterable[str]) -> list[list[str]]:
        """For each part, those of the names that go to it."""
        key = choices, *names
        if key not in self._options:
            parts = [self.parts[choice] for choice in choices]
            taken = {*self._own, *self.model.slots, *(n for each in parts for n in each.parameters)}
            self._options[key] = [
                sorted(
                    n for n in names if n in part.parameters or (part.takes_any and n not in taken)
                )
                for part in parts
            ]
        return self._options[key]

    def _defaults_of(self, point: Point) -> dict[str, Any]:
        """For each name that the point sets and uses, the default that all its users agree on."""
        choices = self.choices(point)
        key = choices, *point
        if key not in self._defaults:
            found = list(self._own.items())
            for choice, names in zip(choices, self._options_of(choices, point), strict=True):
                options = self.parts[choice].options
                found += [(choice[0], self.model.slots[choice[0]].default)]
                found += [(name, options.get(name)) for name in names]
            self._defaults[key] = agreed(pair for pair in found if pair[0] in point)
        return self._defaults[key]


def agreed(defaults: Iterable[tuple[str, Any]]) -> dict[str, Value | None]:
    """For each name its default; None if there are several, or if no grid could hold it."""
    found: dict[str, Value | None] = {}
    for name, default in defaults:
        value = default if isinstance(default, Value) else None
        found[name] = value if found.get(name, value) == value else None
    return found
