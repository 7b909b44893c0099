"""An experiment says what is measured at one point of a grid, for one replica."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from nnsweep.declarations.study import Study
from nnsweep.declarations.values import Formula, parameters_of

if TYPE_CHECKING:
    from numpy.random import Generator

    from nnsweep.declarations.parts import Model

Measurement = Callable[..., Mapping[str, Any]]
Result = TypeVar("Result")


class ExperimentError(RuntimeError):
    """A sweep could not be finished: its experiment raised, or its cluster failed it."""


class Seed(Protocol):
    """The seed of one replica's disorder. Unlike a generator, using it does not change it."""

    def generator(self, purpose: str = "") -> "Generator":
        """A new generator. Each purpose has its own stream; with none, it equals `rng`."""


class Replica(Protocol):
    """What an experiment is given if it has a parameter named `replica`."""

    number: int
    cache: dict[Any, Any]
    """Shared by the points with the same disorder. It must never change a result."""
    data: Any
    """What the experiment's `load` returned for this point."""

    @property
    def seed(self) -> Seed:
        """What shared work takes in place of `rng`."""

    @property
    def noise(self) -> "Generator":
        """A second random stream, different at every point: for thermal noise and cues."""

    def shared(
        self, function: Callable[..., Result], *arguments: Any, keep_all: bool = True
    ) -> Result:
        """`function(*arguments)`, computed once for all the points with the same disorder.

        Numbers, text, arrays and containers of them count by their values, and other objects by
        their identity. Without `keep_all`, only the function's latest result stays in memory.
        """


@dataclass(frozen=True)
class Experiment:
    """A function `measure(rng, **point)` that returns named observables, and how to run it."""

    measure: Measurement
    model: "type[Model] | None" = None
    """If there is one, a point describes such a model. `measure`, `check`, `cost` and `memory`
    are then given `model` in place of the point, and the model decides the disorder."""
    disorder: Sequence[str] | None = None
    """The parameters on which `rng` depends; by default all. Other axes are paired."""
    check: Callable[..., None] | None = None
    """Raises ValueError, before any work starts, for a point that cannot be run."""
    files: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Parameters that name files, each with the values that do not. The files' content is part
    of the identity of the results."""
    load: Callable[..., Any] | None = None
    """Reads `replica.data`, once for each value of the parameters that it names. Files are
    given to it as paths."""
    cost: Formula | None = None
    """Roughly the seconds that a replica takes at a point, for forecasts before any has run."""
    memory: Formula | None = None
    """Roughly the bytes that it needs."""
    revision: int = 1
    """Raise it when results change in a way that the code's fingerprint does not show."""
    unchecked: Sequence[str] = ()
    """Observables that need not repeat, such as a process id. They are never compared."""
    papers: Sequence[str] = ()
    """To cite."""
    study: Study = field(default_factory=Study)
    """How the results of a user's experiment are read, unless a sweep names another study."""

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
        """What a grid may set, apart from a model's parts and their options."""
        if self.model:
            return self.model.parameters()
        _rng, *rest = parameters_of(self.measure).values()
        return {each.name: each for each in rest if each.name != "replica"}


def experiment(**declarations: Any) -> Callable[[Measurement], Experiment]:
    """Decorate a function with what the engine and the analysis should know about it.

    Parameters
    ----------
    **declarations
        How to run it: `disorder`, `check`, `files`, `load`, `cost`, `memory`, `revision`,
        `unchecked` and `papers`.
        How to read its results: the parameters of `nn.Study`.

    Returns
    -------
    callable
        The decorator. What it returns can still be called like the function.

    Examples
    --------
    >>> import nnsweep as nn
    >>> @nn.experiment(disorder=["N"], labels={"x": "sum of N steps"})
    ... def walk(rng, N, drift=0.0):
    ...     return {"x": rng.normal(drift, 1, N).sum()}
    """
    names = [each.name for each in fields(Study) if each.name in declarations]
    study = Study(**{name: declarations.pop(name) for name in names})
    study = study.on_top_of(declarations.pop("study", Study()))
    return lambda measure: Experiment(measure, study=study, **declarations)


def revision(number: int | Callable[[], object]) -> Callable[[Result], Result]:
    """Mark one of nnsweep's public functions whose results have changed; unmarked, it is at 1.

    A user's experiment that calls it is then computed again. A function may stand for the number.
    """

    def mark(function: Any) -> Any:
        function.revision = number
        return function

    return mark
