"""The kinds of figure that a study or a user can ask for. The module `draw` draws them.

`series` names the parameter that gets a curve for each of its values. If it names several, the
first that the sweep varies is used. Every other axis gets a panel for each value.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic.json_schema import SkipJsonSchema

from nnsweep.declarations import Formula

Series = str | Sequence[str]
Scale = Literal["linear", "log", "symlog"]


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]


class Plot(BaseModel):
    """A figure on request. Its keys are the keywords of nn.plot."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    x: str | None = None
    """An axis. By default it is the one along which the transition is sought."""
    y: str | None = None
    """An observable, a column of the summary, a capacity such as alpha_c, or a map's other axis."""
    z: str | None = None
    """What a map shades."""
    kind: Literal["curves", "map"] | None = None
    """By default it is a map if y is an axis."""
    series: Names | None = None
    """The axes that get a curve for each of their values."""
    panels: Names = []
    """The axes that get a panel for each. So do those that nothing else names."""
    select: dict[str, Any] = {}
    """For some axes, the value or the list of values to show."""
    xscale: Scale | None = None
    yscale: Scale | None = None
    theory: str | bool | SkipJsonSchema[Formula] = True
    """my_file.py:my_function in place of the study's theory, or false for none."""
    caption: str = ""


@dataclass(frozen=True)
class Guide:
    """A labelled line to compare with, which is not a prediction of the measured points."""

    label: str
    formula: Formula


@dataclass(frozen=True)
class Curves:
    """A figure for a study: the mean of an observable against a parameter.

    Each axis of the sweep other than `x` and `series` gets a panel for each of its values.

    Parameters
    ----------
    name : str
        The name of the figure, for `nn.plot` and for its files.
    y : str
        The observable.
    x : str
        An axis of the sweep, or a dimension of an array observable.
    series : str or list of str, optional
        The parameter that gets a curve for each of its values. From a list, the first that the
        sweep varies is used.
    caption : str, optional
        The text below the figure in the report.
    guide, mark : nnsweep.figures.kinds.Guide, optional
        A dashed curve, and a dashed value of x, to compare with.
    logarithmic, logarithmic_x : bool, default False
        Whether the y axis, and the x axis, are logarithmic.
    only : dict, optional
        For some parameters, the list of values to show.

    Examples
    --------
    >>> import nnsweep as nn
    >>> errors = nn.Curves("errors", y="error_fraction", x="alpha", series="N")
    >>> study = nn.Study(figures=[errors])
    >>> [figure.name for figure in study.figures]
    ['errors']
    """

    name: str
    y: str
    x: str
    series: Series = ()
    caption: str = ""
    guide: Guide | None = None
    mark: Guide | None = None
    logarithmic: bool = False
    logarithmic_x: bool = False
    only: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class CapacityCurves:
    """The capacity against the parameter x."""

    name: str
    x: str
    series: Series = ()
    caption: str = ""
    guide: Guide | None = None
    only: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Extrapolation:
    """The capacity against size^(−exponent), with its extrapolation to infinite size."""

    name: str
    series: Series = ()
    caption: str = ""
    of_mean: bool = False
    """Whether to draw the mean of the transition's observable instead."""


@dataclass(frozen=True)
class TheoryCurves:
    """A formula alone, without measurements, over the sweep's range of x."""

    name: str
    y: str
    x: str
    series: str
    formula: Formula
    limits: tuple[float, float]
    caption: str = ""


@dataclass(frozen=True)
class Histogram:
    """An array observable that holds the density of x between `edges`."""

    name: str
    observable: str
    outside: str
    """The observable that holds the fraction of values outside the bins."""
    x: str
    edges: Callable[..., Any]
    """Returns the edges of the bins, from the parameters that its signature names."""
    series: Series
    density: Formula
    peak: Formula
    """The position of a δ-peak in the density."""
    caption: str = ""
    only: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class PhaseDiagram:
    """A map over the transition's control and y, where y is a threshold on `observable`.

    It shades the fraction of replicas above each threshold, so y needs no fine grid in the sweep.
    """

    name: str
    y: str
    observable: str
    phases: tuple[str, str]
    """The names of the phases below and above the line."""
    caption: str = ""


@dataclass(frozen=True)
class Map:
    """An observable, or the place of the transition, over the plane of two parameters."""

    name: str
    observable: str
    x: str
    y: str
    lines: Sequence[Guide] = ()
    """Each line gives x as a function of y."""
    phases: Sequence[tuple[str, float, float]] = ()
    """The name of each phase, and the x and y at which it is written."""
    caption: str = ""


@dataclass(frozen=True)
class Spread:
    """The y of every replica, and their mean, at a few values of x."""

    name: str
    y: str
    x: str = ""
    series: Series = ()
    caption: str = ""
    logarithmic: bool = False


@dataclass(frozen=True)
class Images:
    """An observable that is a stack of pictures between −1 and 1, one for each of the `rows`."""

    name: str
    observable: str
    rows: Sequence[str]
    caption: str = ""


@dataclass(frozen=True)
class ScalingPanels:
    """The finite-size scaling that a sweep has asked for."""

    name: str = "scaling"
    caption: str = (
        "Left: the curves. Middle: where each passes the level, with a straight line to infinite "
        "size, where neighbouring sizes cross, and any peaks. Right: the collapse."
    )


Drawing = (
    Images
    | ScalingPanels
    | Spread
    | Curves
    | CapacityCurves
    | Extrapolation
    | TheoryCurves
    | Histogram
    | PhaseDiagram
    | Map
)
