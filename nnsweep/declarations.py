"""What an experiment is, and what it can declare about itself.

The engine, the analysis and the figures read these declarations and hold no special cases.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from numpy.random import Generator

Value = bool | int | float | str
Point = dict[str, Value]
Measurement = Callable[..., Mapping[str, Any]]
Formula = Callable[..., float]
"""A function of the parameters that it names; NaN where it does not apply."""


class ExperimentError(RuntimeError):
    """An experiment raised, or returned something that cannot be stored."""


class Replica(Protocol):
    """What an experiment is given if it has a parameter named `replica`."""

    number: int
    cache: dict[Any, Any]
    """Shared by the points with the same disorder. It must never change a result."""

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

    @property
    def name(self) -> str:
        return f"{self.control}_c"


@dataclass(frozen=True)
class Curves:
    """A figure: the observable y against the parameter x, a curve for each value of `series`."""

    name: str
    y: str
    x: str
    series: str | None = None
    caption: str = ""


@dataclass(frozen=True)
class CapacityCurves:
    """A figure: the transition against the parameter x, a curve for each value of `series`."""

    name: str
    x: str
    series: str | None = None
    caption: str = ""


@dataclass(frozen=True)
class PhaseDiagram:
    """A figure: the plane of the transition's control and y, a threshold on `observable`.

    It maps the fraction of replicas above the threshold, so y needs no fine grid.
    """

    name: str
    y: str
    observable: str
    phases: tuple[str, str]
    """The names of the phases below and above the line."""
    caption: str = ""


Drawing = Curves | CapacityCurves | PhaseDiagram


@dataclass(frozen=True)
class Experiment:
    """A function `measure(rng, **point)` that returns named observables, and its declarations."""

    measure: Measurement
    disorder: Sequence[str] | None = None
    """The parameters on which `rng` depends; by default all. Other axes are paired."""
    check: Callable[..., None] | None = None
    """Raises ValueError, before any work starts, for a point that cannot be run."""
    realised: Mapping[str, Formula] = field(default_factory=dict)
    """The value that a parameter really takes, such as p/N for a load."""
    medians: Sequence[str] = ()
    """Observables that are drawn and compared as medians, NaN ranked lowest."""
    transition: Transition | None = None
    theory: Mapping[str, Formula] = field(default_factory=dict)
    figures: Sequence[Drawing] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    """Axis labels for parameters and observables, in Matplotlib's notation."""

    def __call__(self, *args: Any, **kwargs: Any) -> Mapping[str, Any]:
        return self.measure(*args, **kwargs)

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
