"""What an experiment is, and what it can declare about itself.

The engine, the analysis and the figures read these declarations and hold no special cases.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from nnsweep.figures.kinds import Drawing, Formula

if TYPE_CHECKING:
    from numpy.random import Generator

Value = bool | int | float | str
Point = dict[str, Value]
Measurement = Callable[..., Mapping[str, Any]]


class ExperimentError(RuntimeError):
    """A sweep could not be finished: its experiment raised, or its cluster failed it."""


class Replica(Protocol):
    """What an experiment is given if it has a parameter named `replica`."""

    number: int
    cache: dict[Any, Any]
    """Shared by the points with the same disorder. It must never change a result."""
    functions: Mapping[Any, Callable[..., Any]]
    """The user's own, by the values that stand for them; see `Experiment.functions`."""
    data: Any
    """What the experiment's `load` returned for this point."""

    @property
    def noise(self) -> "Generator":
        """A second random stream, different at every point: for thermal noise and cues."""


@dataclass(frozen=True)
class Transition:
    """The value of `control` at which the mean of `observable` falls through one half."""

    observable: str = "stored"
    control: str = "alpha"
    rising: bool = False
    """Whether the observable rises with the control instead."""
    size: str = "N"
    exponent: float = 1.0
    """The extrapolation is linear in size^(−exponent)."""
    theory: Formula | None = None
    rival_exponent: float | None = None
    """Another plausible exponent. How far it moves the limit is the systematic error."""
    extrapolate: bool = True
    timed: bool = False
    """Whether the observable is defined at a step limit, so that meeting it leaves no doubt."""
    level: Formula | None = None
    """For an observable that is no fraction: what its mean falls through. The mean itself is then
    extrapolated, and the limit is where that falls through the level."""
    note: str = ""
    """What a reader of its value must know."""

    @property
    def name(self) -> str:
        return f"{self.control}_c"


class Scaling(BaseModel):
    """Finite-size scaling of an observable. What is left out is the experiment's transition's."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    observable: str = ""
    control: str = ""
    size: str = ""
    level: float | None = None
    """What the mean passes through: by default one half, or else the middle of its range."""
    exponent: NonNegativeFloat = 0
    """The extrapolation is linear in size^(−exponent)."""


@dataclass(frozen=True)
class Experiment:
    """A function `measure(rng, **point)` that returns named observables, and its declarations."""

    measure: Measurement
    disorder: Sequence[str] | None = None
    """The parameters on which `rng` depends; by default all. Other axes are paired."""
    check: Callable[..., None] | None = None
    """Raises ValueError, before any work starts, for a point that cannot be run."""
    files: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Parameters that name files, each with the values that do not. The files' content is part
    of the identity of the results."""
    functions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Parameters that may also be a user's function, each with the parameters that `measure`
    passes on to it. The grid may set its other options too, which `measure` gets as keywords."""
    fill: Callable[..., Mapping[str, Value]] | None = None
    """Parameters that follow from the files, which it is given as paths."""
    load: Callable[..., Any] | None = None
    """Reads `replica.data`, once for each value of the parameters that it names. Files are
    given to it as paths."""
    cost: Formula | None = None
    """Roughly the seconds that a replica takes at a point, for forecasts before any has run."""
    memory: Formula | None = None
    """Roughly the bytes that it needs."""
    realised: Mapping[str, Formula] = field(default_factory=dict)
    """The value that a parameter really takes, such as p/N for a load."""
    medians: Sequence[str] = ()
    """Observables that are drawn and compared as medians, NaN ranked lowest."""
    flags: Sequence[str] = ()
    """Observables that are true or false, though they may also be NaN."""
    transition: Transition | None = None
    other_transitions: Sequence[Transition] = ()
    """Those that `nn.capacity` can be asked for, by their observable and control."""
    theory: Mapping[str, Formula] = field(default_factory=dict)
    figures: Sequence[Drawing] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    """Axis labels for parameters and observables, in Matplotlib's notation."""
    papers: Sequence[str] = ()
    """To cite."""
    focus: Callable[[Mapping[str, list[Value]]], Mapping[str, Any]] | None = None
    """From the values of a sweep's parameters, the declarations that suit it."""

    def __call__(self, *args: Any, **kwargs: Any) -> Mapping[str, Any]:
        return self.measure(*args, **kwargs)

    def focused(self, values: Mapping[str, list[Value]]) -> "Experiment":
        return replace(self, focus=None, **self.focus(values)) if self.focus else self

    @property
    def name(self) -> str:
        return getattr(self.measure, "__name__", type(self.measure).__name__)

    @property
    def built_in(self) -> bool:
        return str(getattr(self.measure, "__module__", "")).startswith("nnsweep.")

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """What a grid may set: everything after the random generator, but for `replica`."""
        _rng, *rest = inspect.signature(self.measure).parameters.values()
        return {each.name: each for each in rest if each.name != "replica"}


def experiment(**declarations: Any) -> Callable[[Measurement], Experiment]:
    """Decorate a function with declarations; see `Experiment` for them."""
    return lambda measure: Experiment(measure, **declarations)


def arguments_for(function: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `values` that `function` names."""
    return {name: values[name] for name in inspect.signature(function).parameters if name in values}
