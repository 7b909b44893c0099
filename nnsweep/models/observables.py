"""The fifth part of a model: what is measured on it."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Le
from numpy.typing import NDArray
from pydantic import FiniteFloat

from nnsweep.declarations.parts import FunctionPart, Part
from nnsweep.declarations.values import Count, Overlap
from nnsweep.dynamics.equilibrium import autocorrelation_time, is_stationary
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.spins import DECIMALS
from nnsweep.models.dynamics import Run
from nnsweep.models.neuron import Neuron

BINS = 70
OF_RECALL = ("overlap", "first_step_overlap", "retrieved", "q", "settled", "autocorrelation")
OF_STABILITIES = ("stability", "stored", "error_fraction", "stability_outside")
OF_FEATURES = {"feature_overlap": "overlap", "feature_retrieved": "retrieved"}
OF_NEURON = ("stability", "stored", "converged", "error_fraction", "steps")
OF_NETWORK = (
    *OF_RECALL,
    *OF_STABILITIES,
    *("equilibrated", "overlap_by_step", "example", "stability_density", "symmetry", "converged"),
)


class Observables(Part):
    """Patterns are stored if their stability exceeds kappa."""

    kappa: FiniteFloat = 0.0
    """The stability that a pattern must exceed to count as stored."""

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        return True


class NeuronObservables(Observables):
    """How well one neuron stores its associations."""

    def of(self, neuron: Neuron | None) -> dict[str, Any]:
        """None stands for a set that is proved not separable."""
        if neuron is None or neuron.inseparable:
            nan = math.nan
            return dict(stability=nan, stored=False, converged=True, error_fraction=nan, steps=nan)
        stabilities = neuron.stabilities.round(DECIMALS)
        errors = np.count_nonzero(stabilities <= self.kappa)
        return dict(
            stability=stabilities[stabilities.argmin()],
            stored=errors == 0,
            converged=neuron.converged,
            error_fraction=errors / len(stabilities),
            steps=float(neuron.steps),
        )


class RecallObservables(Part):
    """How well a network recalls its patterns."""

    threshold: Overlap = 0.8
    """The final overlap that counts as retrieved."""
    trajectory: Annotated[Count, Le(10**6)] | None = None
    """The number of sweeps for which `overlap_by_step` is recorded."""

    def of_recall(self, run: Run | None) -> dict[str, Any]:
        """None stands for a model without cues."""
        found: dict[str, Any] = dict.fromkeys(OF_RECALL, math.nan) | {"equilibrated": True}
        if self.trajectory is not None:
            traced, length = run.trajectory if run else None, self.trajectory + 1
            means = np.full(length, np.nan) if traced is None else traced[:length].mean(axis=1)
            found["overlap_by_step"] = "step", means
        if run is None:
            return found
        found["overlap"] = run.mean_overlaps.mean()
        found["first_step_overlap"] = run.first_overlaps.mean()
        found["retrieved"] = np.mean(run.last_overlaps >= self.threshold - 1e-12)
        found["q"] = run.q
        found["settled"] = math.nan if run.stopped.any() else run.settled.mean()
        if run.second_half is not None:
            found["autocorrelation"] = tau = autocorrelation_time(run.second_half)
            found["equilibrated"] = is_stationary(run.second_half, tau)
        return found

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        # At capacity the overlap jumps from 0.967 to about 0.3, and the threshold must lie between.
        return quantity != "retrieval_capacity" or 0.5 <= self.threshold <= 0.96


class NetworkObservables(RecallObservables, Observables):
    """How well a network stores its patterns, and how well it recalls them."""

    stabilities: bool | Literal["auto"] = "auto"
    """Whether to compute the stabilities, which takes p²N steps. `auto` skips them where they would
    take much longer than recall."""
    histogram_start: FiniteFloat = -2.0
    """The lower end of the histogram `stability_density`."""
    histogram_stop: FiniteFloat = 5.0
    """The upper end of that histogram."""

    def check(self) -> None:
        if self.histogram_start >= self.histogram_stop:
            raise ValueError("histogram_start must lie below histogram_stop")


def histogram_edges(histogram_start: float = -2.0, histogram_stop: float = 5.0) -> NDArray:
    return np.linspace(histogram_start, histogram_stop, BINS + 1).round(12)


def of_storage(network: Network, wanted: bool, kappa: float, *limits: float) -> dict[str, Any]:
    """The observables that need no recall. Unless `wanted`, the stabilities are left at NaN."""
    density = np.full(BINS, np.nan, np.float32)
    found: dict[str, Any] = dict.fromkeys(OF_STABILITIES, math.nan)
    if wanted:
        Delta, stability, edges = network.stabilities, network.stability, histogram_edges(*limits)
        counts = np.histogram(Delta, edges)[0]
        density[:] = counts / Delta.size / np.diff(edges)
        found["stability"], found["stored"] = stability, stability > kappa
        found["error_fraction"] = np.mean(Delta <= kappa)
        found["stability_outside"] = 1 - counts.sum() / Delta.size
    return found | {"stability_density": density, "symmetry": network.symmetry}


class Observer(Part):
    """More observables, beside the built-in ones. This one adds none."""

    def extend(self, found: dict[str, Any], **sources: Callable[[], Any]) -> dict[str, Any]:
        """Add to the observables `found`. Each source computes one argument of the observer."""
        return found

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        return True  # observing does not change the model


class OwnObserver(FunctionPart, Observer):
    """A function that names what it wants, and returns a dict of observables."""

    def extend(self, found: dict[str, Any], **sources: Callable[[], Any]) -> dict[str, Any]:
        more = self.call(**{name: sources[name]() for name in self.given})
        if not isinstance(more, Mapping):
            raise ValueError(f'observe must return a dict such as {{"x": 1.0}}, not {more!r}')
        if taken := found.keys() & more.keys():
            raise ValueError(f"the observable {min(taken)!r} is built in; choose another name")
        return found | dict(more)


class NeuronObserver(OwnObserver):
    offered = ("neuron", "patterns", "outputs", "rng")


class NetworkObserver(OwnObserver):
    offered = ("network", "patterns", "states", "targets", "rng")
