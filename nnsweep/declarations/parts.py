"""What all parts of a model have in common, and how a model says which parts it needs."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, dataclass_transform

from nnsweep.declarations.values import Point, is_named, parameters_of


@dataclass_transform(eq_default=False, frozen_default=True, kw_only_default=True)
class Frozen:
    """A base class that turns each subclass into a frozen dataclass with keyword-only fields."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True, eq=False)(cls)


class Part(Frozen):
    """One part of a model. Its fields are its options, and their annotations give their ranges.

    A part that comes from a user's function or file keeps that in the field `source`.
    """

    name: ClassVar[str] = ""
    """The name by which a grid chooses the part."""
    revision: ClassVar[int] = 1
    """Raise it when the part's results change. Stored ones are then computed again."""
    papers: ClassVar[Sequence[str]] = ()
    """The papers that the report says to cite."""
    single_valued: ClassVar[Mapping[str, str]] = {}
    """The options that cannot be an axis, each with an example value for the error message."""

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """The options that a grid may set, with their annotations and defaults."""
        return _fields_of(type(self))  # type: ignore[arg-type]

    @property
    def options(self) -> dict[str, Any]:
        """The current value of each option."""
        return {name: getattr(self, name) for name in self.parameters}

    @property
    def takes_any(self) -> bool:
        """Whether the part also takes the options that no other part has, as `**kwargs` does."""
        return False

    def with_options(self, options: Mapping[str, Any]) -> Self:
        return replace(self, **options) if options else self

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        """Whether a formula for the quantity, with the `named` parameters, holds for this part."""
        return False

    def read(self) -> str:
        """Read the part's file, if it has one, and return a description of what was found.

        The part keeps the content and is sent to the workers with it, so they need not see the
        file.
        """
        return ""


class FunctionPart(Part):
    """A user's plain function as a part.

    The experiment fills in some of its parameters, and the others are its options.
    """

    offered: ClassVar[Sequence[str]] = ()
    """The arguments that the experiment passes if the function has a parameter of that name."""

    source: Callable[..., Any]
    values: Mapping[str, Any] = field(default_factory=dict)
    """The options that are set. For the others the function has its own defaults."""

    @cached_property
    def signature(self) -> dict[str, inspect.Parameter]:
        return parameters_of(self.source)

    @property
    def given(self) -> Collection[str]:
        """The parameters that the experiment fills in."""
        return [name for name in self.signature if name in self.offered]

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        given, every = self.given, self.signature.values()
        return {each.name: each for each in every if is_named(each) and each.name not in given}

    @property
    def options(self) -> dict[str, Any]:
        return {name: each.default for name, each in self.parameters.items()} | dict(self.values)

    @property
    def takes_any(self) -> bool:
        return any(each.kind is each.VAR_KEYWORD for each in self.signature.values())

    def with_options(self, options: Mapping[str, Any]) -> Self:
        return replace(self, values={**self.values, **options}) if options else self

    def call(self, *arguments: Any, **keywords: Any) -> Any:
        return self.source(*arguments, **keywords, **self.values)


@dataclass(frozen=True)
class Slot:
    """The place of one part in a model, and what a grid may put there."""

    base: type[Part]
    """The base class of the parts that fit. If there is no default, an instance of it is used."""
    default: str | None = None
    """The name of the built-in part that is used if the grid chooses none."""
    built_in: Mapping[str, Part] = field(default_factory=dict)
    from_function: type[FunctionPart] | None = None
    from_file: Callable[..., Part] | None = None
    """Builds a part from a file, whose path it takes as `source`."""

    @property
    def is_choice(self) -> bool:
        """Whether a grid can choose a built-in part or a function here, and not only a subclass."""
        return bool(self.built_in or self.from_function)

    def without_code(self, value: str | None, own: bool) -> Part:
        """Return the part that a dataset names, without running a user's code.

        A user's own part is replaced by an instance of the base class, which has no theory.
        """
        if value is None or own:
            return self.base()
        if value in self.built_in:
            return self.built_in[value]
        return self.from_file(source=Path(value)) if self.from_file else self.base()


class Model(Frozen):
    """A choice of parts. Its fields are its slots, and the parameters that belong to no part."""

    slots: ClassVar[Mapping[str, Slot]] = {}
    """They are listed in the order of the work, so that points sharing early steps run in a row."""

    @classmethod
    def parameters(cls) -> dict[str, inspect.Parameter]:
        every = _fields_of(cls)  # type: ignore[arg-type]
        return {name: each for name, each in every.items() if name not in cls.slots}

    @classmethod
    def check_names(cls, given: Collection[str]) -> None:
        """If a grid cannot set these names, raise a ValueError that starts with the wrong one."""

    @classmethod
    def implied(cls, part: Part, given: Collection[str]) -> Point:
        """Return the parameters that follow from a part, if the grid sets those in `given`."""
        return {}

    @classmethod
    def derived_from_grid(cls, values: Mapping[str, Sequence[Any]]) -> Point:
        """Parameters that depend on all the values of a grid. Each of its points gets them."""
        return {}

    @property
    def parts(self) -> list[Part]:
        return [getattr(self, name) for name in self.slots]

    def check(self) -> None:
        """Raise a ValueError if the parts do not fit together, or are past their limits."""

    @property
    def size(self) -> tuple[int, ...]:
        """A sort key such as (N, p), by which smaller models run first."""
        raise NotImplementedError

    @property
    def disorder(self) -> Point:
        """The values on which `rng` depends. Models that agree in them may share work."""
        raise NotImplementedError


def by_name(*parts: Any) -> dict[str, Any]:
    """Return a dict of the parts by their names."""
    return {part.name: part for part in parts}


@cache
def _fields_of(cls: type) -> dict[str, inspect.Parameter]:
    return {name: each for name, each in parameters_of(cls).items() if name != "source"}
