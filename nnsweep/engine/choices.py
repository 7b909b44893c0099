"""The parts that a grid chooses for a model: by name, as the user's functions, or as files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from nnsweep.declarations import Value
from nnsweep.declarations.builder import Choice
from nnsweep.declarations.loading import find_file, look_up, places_searched
from nnsweep.declarations.parts import Model, Part, Slot
from nnsweep.engine.grid import is_axis


@dataclass
class Choices:
    """What the names in a grid stand for. Each key is a pair of a slot and a name."""

    given: dict[Choice, Any] = field(default_factory=dict)
    """The values as the user wrote them in the grid."""
    parts: dict[Choice, Part] = field(default_factory=dict)
    own: dict[Choice, Any] = field(default_factory=dict)
    """The user's functions and classes behind some of the parts."""
    files: dict[Choice, Path] = field(default_factory=dict)

    @property
    def own_names(self) -> dict[str, list[Value]]:
        """The names of the user's own functions and classes, by slot."""
        return {slot: [name for s, name in self.own if s == slot] for slot, _ in self.own}


def choose_parts(
    model: type[Model], entries: Mapping[str, Any], folder: Path
) -> tuple[dict[str, Any], Choices]:
    """Return the grid with a name in place of each function, and what all the names stand for."""
    named, found = dict(entries), Choices()
    for key, slot in model.slots.items():
        if key not in entries:
            found.parts[key, slot.default] = slot.without_code(slot.default, own=False)
            continue
        given = list(entries[key]) if is_axis(entries[key]) else [entries[key]]
        try:
            names = [_choose(found, key, slot, each, folder) for each in given]
        except ValueError as error:
            raise ValueError(f"grid.{key}: {error}") from error
        named[key] = names if is_axis(entries[key]) else names[0]
    return named, found


def _choose(found: Choices, key: str, slot: Slot, value: Any, folder: Path) -> str:
    """Enter the part that one value of the grid stands for in `found`, and return its name."""
    name = str(value) if isinstance(value, str | Path) else _name_of(value)
    choice, file = (key, name), None
    if found.given.setdefault(choice, value) != value:
        raise ValueError(f"{name} stands for two things; each needs a name of its own")
    if isinstance(value, str) and value in slot.built_in:
        found.parts[choice] = slot.built_in[value]
    elif slot.from_file and isinstance(value, str | Path) and (file := find_file(name, folder)):
        found.parts[choice], found.files[choice] = slot.from_file(source=file), file
    elif callable(value) or ":" in name:
        found.own[choice] = value if callable(value) else look_up(name, folder)
        found.parts[choice] = _own_part(slot, found.own[choice], name)
    else:
        allowed = [*map(repr, slot.built_in), *["a function"] * bool(slot.from_function)]
        files = (
            f", and there is no file {name} in {places_searched(folder)}" if slot.from_file else ""
        )
        raise ValueError(f"{value!r} should be {', '.join(allowed) or 'a class'}{files}")
    return name


def _own_part(slot: Slot, own: Any, name: str) -> Part:
    if isinstance(own, type) and issubclass(own, slot.base):
        return own()
    if not callable(own) or not slot.from_function:
        kind = "a function" if slot.from_function else f"a subclass of {slot.base.__name__}"
        raise ValueError(f"{name} must be {kind}")
    part = slot.from_function(source=own)
    # Reading the parameters refuses an unsuitable signature now, while the error can still name the
    # key at fault.
    _ = part.parameters
    return part


def _name_of(function: Any) -> str:
    if not callable(function):
        return repr(function)
    if not isinstance(function, partial):
        return getattr(function, "__name__", type(function).__name__)
    fixed = [
        f"{name}={each}" for name, each in function.keywords.items() if isinstance(each, Value)
    ]
    return _name_of(function.func) + f"({', '.join(fixed)})" * bool(fixed)
