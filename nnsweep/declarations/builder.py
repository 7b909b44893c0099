"""Build a model from each point of a grid, whose parameters are one flat dict."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from nnsweep.declarations.parts import Model, Part
from nnsweep.declarations.values import Point, Value

Choice = tuple[str, Any]
"""The name of a slot, and the value with which the grid chooses its part, or None."""


class ModelBuilder:
    """Builds models, passing each parameter of a point to every part that has such an option.

    Points that give a part the same options get the very same object, so that it can serve as a key
    for their shared work.
    """

    def __init__(self, model: type[Model], parts: Mapping[Choice, Part]) -> None:
        self.model, self.parts = model, dict(parts)
        self._own = {name: each.default for name, each in model.parameters().items()}
        self._configured: dict[tuple, Part] = {}
        self._defaults: dict[tuple, dict[str, Any]] = {}
        self._options: dict[tuple, list[list[str]]] = {}

    @property
    def parameters(self) -> list[inspect.Parameter]:
        """The parameters of the model and of all chosen parts. Several may have the same name."""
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
        """Return the chosen part with these options, which is created only once."""
        key = choice, *options.items()
        if key not in self._configured:
            self._configured[key] = self.parts[choice].with_options(options)
        return self._configured[key]

    @property
    def configured_parts(self) -> list[Part]:
        """The parts that `configured` has created so far."""
        return list(self._configured.values())

    def rank(self, point: Point) -> list[Any]:
        """Return a sort key that puts points next to each other if they share their early work."""
        options = [
            (name, point[name]) for name in self._defaults_of(point) if name not in self._own
        ]
        return [self.build(point).size, *options]

    def identity(self, point: Point) -> Point:
        """Return the values that a point's model uses, and that differ from their defaults.

        They identify its results. Defaults are left out so that stored results stay valid when a
        later release adds an option.
        """
        defaults = self._defaults_of(point).items()
        return {name: point[name] for name, default in defaults if point[name] != default}

    def _options_of(self, choices: tuple[Choice, ...], names: Iterable[str]) -> list[list[str]]:
        """For each part, return those of the names that are passed to it."""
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
        """Return the default of each parameter that the point sets and its model uses."""
        choices = self.choices(point)
        key = choices, *point
        if key not in self._defaults:
            found = list(self._own.items())
            for choice, names in zip(choices, self._options_of(choices, point), strict=True):
                options = self.parts[choice].options
                found += [(choice[0], self.model.slots[choice[0]].default)]
                found += [(name, options.get(name)) for name in names]
            self._defaults[key] = common_defaults(pair for pair in found if pair[0] in point)
        return self._defaults[key]


def common_defaults(defaults: Iterable[tuple[str, Any]]) -> dict[str, Value | None]:
    """Merge pairs of a name and a default.

    A name gets None if its defaults differ, or if the default is not a value that a grid can hold.
    """
    found: dict[str, Value | None] = {}
    for name, default in defaults:
        value = default if isinstance(default, Value) else None
        found[name] = value if found.get(name, value) == value else None
    return found
