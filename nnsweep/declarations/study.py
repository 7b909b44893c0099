"""A study says how the results of a sweep are read. It has no say in what is computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from nnsweep.declarations.values import Formula

if TYPE_CHECKING:
    from nnsweep.figures.kinds import Drawing


@dataclass(frozen=True)
class Transition:
    """The value of `control` at which the mean of `observable` falls through one half."""

    observable: str = "stored"
    control: str = "alpha"
    rising: bool = False
    """Whether the observable rises with the control instead."""
    size: str = "N"
    exponent: float = 1.0
    """The extrapolation is linear in size^(−exponent), unless the sizes rule that out."""
    theory: Formula | None = None
    rival_exponent: float | None = None
    """Another plausible exponent. With fewer than four sizes, from which on the exponent is
    fitted, the systematic error is how far this one moves the limit."""
    extrapolate: bool = True
    timed: bool = False
    """Whether the observable is defined at a step limit, so that meeting it leaves no doubt."""
    level: Formula | None = None
    """For an observable that is no fraction: what its mean falls through. The mean itself is then
    extrapolated, and the limit is where that falls through the level."""
    note: str = ""
    """What a reader of its value must know."""
    bounds: tuple[float, float] | None = None
    """What the control can be; a limit outside is not given. By default it cannot be negative,
    unless the grid has a negative value."""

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
    """The extrapolation is linear in size^(−exponent), unless the sizes rule that out."""
    size_power: float | None = None
    """The observable goes as size^size_power at the critical point. By default it is 0 for a
    fraction, and is fitted for any other observable."""


@dataclass(frozen=True)
class Study:
    """The transition to look for, the theory to compare with, and the figures to draw.

    What a study leaves out is taken from the one that the sweep would get by default.

    Parameters
    ----------
    transition : Transition, optional
        Where `nn.capacity` looks.
    theory : dict
        For an observable, a function of the parameters that it names. NaN means no prediction.
    figures : list
        What to draw, such as `nn.Curves`.
    labels : dict
        Axis labels for parameters and observables, in Matplotlib's notation.
    realised : dict
        For a parameter, a function that gives the value that it really takes, such as p/N.
    medians : list
        Observables that are drawn and compared as medians, with NaN ranked lowest.
    flags : list
        Observables that are true or false, though they may also be NaN.
    fractions : list
        Observables that are a share of several trials, and so need no power of size to collapse.
    other_transitions : list
        Those that `nn.capacity` can be asked for, by their observable and control.
    covers : list
        If it is given, each observable that is not in it gets a plain figure of its own.
    optional_figures : bool
        Whether figures that do not suit a sweep are left out without a word.

    Examples
    --------
    >>> import nnsweep as nn
    >>> study = nn.Study(figures=[nn.Curves("settling", y="settled", x="alpha", series="N")])
    """

    transition: Transition | None = None
    theory: Mapping[str, Formula] = field(default_factory=dict)
    figures: Sequence["Drawing"] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    realised: Mapping[str, Formula] = field(default_factory=dict)
    medians: Sequence[str] = ()
    flags: Sequence[str] = ()
    other_transitions: Sequence[Transition] = ()
    covers: Sequence[str] = ()
    fractions: Sequence[str] = ()
    optional_figures: bool = False

    def on_top_of(self, base: "Study") -> "Study":
        """This study, with what it leaves out taken from another."""
        return Study(
            self.transition or base.transition,
            {**base.theory, **self.theory},
            self.figures or base.figures,
            {**base.labels, **self.labels},
            {**base.realised, **self.realised},
            (*base.medians, *self.medians),
            (*base.flags, *self.flags),
            (*base.other_transitions, *self.other_transitions),
            self.covers or (() if self.figures else base.covers),
            (*base.fractions, *self.fractions),
            (self if self.figures else base).optional_figures,
        )
