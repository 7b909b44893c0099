"""A study says how the results of a sweep are read. It has no say in what is computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from nnsweep.declarations.values import Formula
lazy from nnsweep.figures.kinds import Drawing


@dataclass(frozen=True)
class Transition:
    """Where to look for a capacity: the value of `control` at which a mean passes one half.

    Parameters
    ----------
    observable : str, default "stored"
        A true/false observable or a fraction. With `level`, it may be any number.
    control : str, default "alpha"
        The axis along which the transition lies.
    rising : bool, default False
        Whether the mean rises through one half as the control grows, and does not fall.
    size : str, default "N"
        The parameter that is extrapolated to infinity.
    exponent : float, default 1
        The extrapolation is linear in size^(−exponent), unless the data rule that out.
    theory : callable, optional
        The predicted capacity, as a function of the parameters that its signature names.
    rival_exponent : float, optional
        Another plausible exponent. With two or three sizes, the systematic error is how far it
        moves the limit. From four sizes on, the exponent is fitted instead.
    extrapolate : bool, default True
        Whether to estimate the limit of infinite size.
    timed : bool, default False
        Whether the observable is defined at the step limit. If so, a replica that reaches the
        limit has a definite result, and does not widen the interval.
    level : callable, optional
        For an observable that is not a fraction, this function of the parameters replaces one
        half. The mean is extrapolated first, and the capacity is where that passes the level.
    note : str, optional
        A remark that is shown beside every estimate.
    bounds : tuple of float, optional
        The least and the greatest possible value of the control. A limit outside them is NaN. By
        default the control cannot be negative, unless the grid has a negative value.

    Examples
    --------
    >>> import nnsweep as nn
    >>> melting = nn.Transition("ordered", control="T", size="L", exponent=0.5)
    >>> study = nn.Study(transition=melting)
    >>> melting.name
    'T_c'
    """

    observable: str = "stored"
    control: str = "alpha"
    rising: bool = False
    size: str = "N"
    exponent: float = 1.0
    theory: Formula | None = None
    rival_exponent: float | None = None
    extrapolate: bool = True
    timed: bool = False
    level: Formula | None = None
    note: str = ""
    bounds: tuple[float, float] | None = None

    @property
    def name(self) -> str:
        """The name of the capacity in tables and figures, such as alpha_c."""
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
    """How to read a sweep: the transition to look for, the theory, and the figures to draw.

    Whatever a study leaves out is taken from the one that the sweep would get by default.
    Changing a study computes no replica.

    Parameters
    ----------
    transition : Transition, optional
        The transition that `nn.capacity` looks for.
    theory : dict, optional
        The prediction for each observable, as a function of the parameters that its signature
        names. It returns NaN where there is no prediction.
    figures : list, optional
        The figures to draw, such as `nn.Curves`.
    labels : dict, optional
        Axis labels for parameters and observables, in Matplotlib's notation.
    realised : dict, optional
        For a parameter, a function that returns the value that it really takes, such as p/N.
    medians : list of str, optional
        The observables that are drawn and compared as medians, with NaN ranked lowest.
    flags : list of str, optional
        The observables that are true or false, but are stored as floats because they may be NaN.
    other_transitions : list of Transition, optional
        Further transitions, which `nn.capacity` finds by their observable and control.
    covers : list of str, optional
        The observables that the study knows of. If it is given, every other observable gets a
        plain figure of its own.
    fractions : list of str, optional
        The observables that are a fraction of several trials. `nn.scaling` collapses them without
        a power of size.
    optional_figures : bool, default False
        Whether a figure that does not suit the sweep is left out without a warning.

    Examples
    --------
    >>> import nnsweep as nn
    >>> def walk(rng, N):
    ...     return {"square": rng.choice([-1, 1], N).sum() ** 2}
    >>> study = nn.Study(theory={"square": lambda N: N}, figures=[nn.Curves("msd", "square", "N")])
    >>> replicas = nn.sweep(walk, {"N": [10, 20]}, replicas=10, study=study, cores=1)
    >>> nn.summarize(replicas).square_theory.values
    array([10., 20.])
    """

    transition: Transition | None = None
    theory: Mapping[str, Formula] = field(default_factory=dict)
    figures: Sequence[Drawing] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    realised: Mapping[str, Formula] = field(default_factory=dict)
    medians: Sequence[str] = ()
    flags: Sequence[str] = ()
    other_transitions: Sequence[Transition] = ()
    covers: Sequence[str] = ()
    fractions: Sequence[str] = ()
    optional_figures: bool = False

    def on_top_of(self, base: Study) -> Study:
        """Return this study, with whatever it leaves out taken from `base`."""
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
