"""An experiment says what is measured at one point of a grid, for one replica."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Protocol

lazy from numpy.random import Generator

from nnsweep.declarations.study import Study
from nnsweep.declarations.values import Formula, parameters_of
lazy from nnsweep.declarations.parts import Model

Measurement = Callable[..., Mapping[str, Any]]


class ExperimentError(RuntimeError):
    """A sweep could not be finished, because its experiment raised an error or its cluster failed.

    Parameters
    ----------
    *args
        The message. If a replica failed, it names the point and the replica, so that `nn.replay`
        can run it again.

    Examples
    --------
    >>> import nnsweep as nn
    >>> def fragile(rng, k):
    ...     return {"x": 1 / k}
    >>> try:
    ...     nn.sweep(fragile, {"k": [0, 1]}, replicas=1, cores=1)
    ... except nn.ExperimentError as error:
    ...     print("ZeroDivisionError" in str(error))
    True
    """


class Seed(Protocol):
    """The seed of one replica's disorder. Unlike a generator, using it does not change it."""

    def generator(self, purpose: str = "") -> Generator:
        """Return a new generator. Each purpose has its own stream; the default equals `rng`."""


class Replica(Protocol):
    """The object that an experiment receives if it has a parameter named `replica`.

    nnsweep creates it. Use the class only as a type annotation.

    Attributes
    ----------
    number : int
        The index of this replica, counted from 0.
    cache : dict
        Shared by the points with the same disorder. Its content must never change a result.
    data : object
        What the experiment's `load` returned for this point.

    Examples
    --------
    >>> import nnsweep as nn
    >>> def noisy(rng, T, replica: nn.Replica):
    ...     return {"x": rng.normal() + T * replica.noise.normal(), "number": replica.number}
    >>> nn.replay(noisy, {"T": 0.5}, replica=3)["number"]
    3
    """

    number: int
    cache: dict[Any, Any]
    data: Any

    @property
    def seed(self) -> Seed:
        """The seed to pass to `shared` in place of `rng`, which would change as it is used."""

    @property
    def noise(self) -> Generator:
        """A second generator, which differs at every point. Use it for thermal noise and cues."""

    def shared[Result](
        self, function: Callable[..., Result], *arguments: Any, keep_all: bool = True
    ) -> Result:
        """Call a function once for all the points with the same disorder and the same arguments.

        Parameters
        ----------
        function : callable
            The work to share. Its result must not be changed afterwards.
        *arguments
            Numbers, text, arrays and containers of them are compared by value, and other objects
            by identity.
        keep_all : bool, default True
            If false, only the function's latest result stays in memory.

        Returns
        -------
        object
            The result of `function(*arguments)`.
        """


@dataclass(frozen=True)
class Experiment:
    """A function `measure(rng, **point)` that returns named observables, and how to run it."""

    measure: Measurement
    model: type[Model] | None = None
    """If this is set, each point describes such a model, which also decides the disorder.

    `measure`, `check`, `cost` and `memory` then receive `model` in place of the point.
    """
    disorder: Sequence[str] | None = None
    """The parameters on which `rng` depends, by default all. Along other axes it is the same."""
    check: Callable[..., None] | None = None
    """Raises ValueError, before any work starts, for a point that cannot be run."""
    files: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The parameters that name files, each with those of its values that are not files.

    Results are computed again if the content of such a file changes.
    """
    load: Callable[..., Any] | None = None
    """Reads `replica.data`, once for each value of the parameters that it names. Files are
    given to it as paths."""
    cost: Formula | None = None
    """Roughly the seconds that a replica takes at a point, for forecasts before any has run."""
    memory: Formula | None = None
    """Roughly the bytes of memory that a replica needs."""
    revision: int = 1
    """Raise it when results change in a way that the code's fingerprint does not show."""
    unchecked: Sequence[str] = ()
    """Observables that need not repeat, such as a process id. They are never compared."""
    papers: Sequence[str] = ()
    """The papers that the report says to cite."""
    study: Study = field(default_factory=Study)
    """How the results of a user's experiment are read, unless a sweep names another study."""

    def __call__(self, *args: Any, **kwargs: Any) -> Mapping[str, Any]:
        return self.measure(*args, **kwargs)

    @property
    def name(self) -> str:
        return getattr(self.measure, "__name__", type(self.measure).__name__)

    @property
    def built_in(self) -> bool:
        return str(getattr(self.measure, "__module__", "")).startswith("nnsweep.experiments.")

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """The parameters that a grid may set, apart from a model's parts and their options."""
        if self.model:
            return self.model.parameters()
        _rng, *rest = parameters_of(self.measure).values()
        return {each.name: each for each in rest if each.name != "replica"}


def experiment(**declarations: Any) -> Callable[[Measurement], Experiment]:
    """Declare how a function of your own is run, and how its results are read.

    Parameters
    ----------
    **declarations
        Any parameter of `nn.Study`, and any of the following.

        disorder : list of str
            The parameters on which `rng` depends, by default all. Points that differ only in
            other parameters get the same random numbers.
        check : callable
            Raises a ValueError, before any work starts, for a point that cannot be run.
        files : dict
            The parameters that name files, each with a list of its values that are not files.
        load : callable
            Reads `replica.data`, once for each value of the parameters that it names.
        cost, memory : callable
            Roughly the seconds and the bytes that one replica needs, for forecasts.
        revision : int
            Raise it to have stored results computed again.
        unchecked : list of str
            The observables that need not repeat from run to run, such as a wall time.
        papers : list of str
            The papers that the report says to cite.

    Returns
    -------
    callable
        A decorator. The decorated function can be swept, and can still be called as before.

    Examples
    --------
    >>> import nnsweep as nn
    >>> @nn.experiment(disorder=["N"], theory={"x": lambda N, drift: N * drift})
    ... def walk(rng, N, drift=0.0):
    ...     return {"x": rng.normal(drift, 1, N).sum()}

    The drift is not part of the disorder, so both of these walks take the same random steps.

    >>> still, moving = (nn.replay(walk, {"N": 10, "drift": drift})["x"] for drift in (0, 1))
    >>> print(round(moving - still, 9))
    10.0
    """
    names = [each.name for each in fields(Study) if each.name in declarations]
    study = Study(**{name: declarations.pop(name) for name in names})
    study = study.on_top_of(declarations.pop("study", Study()))
    return lambda measure: Experiment(measure, study=study, **declarations)


def revision[Item](number: int | Callable[[], object]) -> Callable[[Item], Item]:
    """Set the revision of one of nnsweep's public functions, which is 1 unless it is marked.

    Raising it makes the results of a user's experiment that calls the function be computed again.
    In place of a number, it may be a function that returns the revision.
    """

    def mark(function: Any) -> Any:
        function.revision = number
        return function

    return mark
