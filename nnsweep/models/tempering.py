"""The model of `equilibrium`: a network or a spin glass, sampled by parallel tempering."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from nnsweep.declarations.parts import Part, Slot, by_name
from nnsweep.declarations.values import Overlap, Point, Positive
from nnsweep.dynamics.exchange import MAX_SAMPLES
from nnsweep.dynamics.tempering import (
    MAX_SWEEPS,
    MAX_TEMPERATURES,
    MIN_SWEEPS,
    USUAL_SWEEPS,
    Tempered,
    as_temperatures,
    check_size,
)
from nnsweep.models.model import TrainedModel
from nnsweep.models.observables import NetworkObserver, Observer
from nnsweep.models.patterns import MAX_ENTRIES
from nnsweep.models.rules.glass import Glass
from nnsweep.models.rules.table import RULES

OVERLAP_BINS = 41


class Tempering(Part):
    """One run of parallel tempering covers all the temperatures of a ladder."""

    papers = ("Hukushima and Nemoto, J. Phys. Soc. Jpn. 65, 1604 (1996)",)

    temperature: Positive = 1.0
    """The temperature of the averages. It is required, and is usually a list or a range."""
    ladder: str = ""
    """All temperatures of the run, with spaces between them; by default those of the grid."""
    sweeps: Annotated[int, Ge(MIN_SWEEPS), Le(MAX_SWEEPS)] = USUAL_SWEEPS
    """The length of the run. Its second half is measured."""

    @cached_property
    def temperatures(self) -> tuple[float, ...]:
        try:
            return tuple(as_temperatures(self.ladder.replace(",", " ").split()).tolist())
        except ValueError as error:
            raise ValueError(f"ladder: {error}") from None

    def check(self, N: int) -> None:
        if self.temperature not in self.temperatures:
            raise ValueError(f"the temperature {self.temperature:g} is not on the ladder")
        check_size(N, len(self.temperatures), self.sweeps)

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        return type(self) is Tempering


class EquilibriumObservables(Part):
    """Thermal averages at one temperature. Those that grow with N are given per spin."""

    threshold: Overlap = 0.8
    """A retrieval state has at least this overlap with a pattern, or with a reversed one."""

    def of(self, run: Tempered, rung: int) -> dict[str, Any]:
        N, q2 = len(run.lowest_state), run.q2[rung]
        extensive = ("energy", "specific_heat", "free_energy", "entropy")
        weight = overlap = np.nan
        if run.pattern_overlaps is not None:
            weight = run.retrieval_weight(self.threshold)[rung]
            overlap = run.pattern_overlaps[rung].mean()
        return {name: getattr(run, name)[rung] / N for name in extensive} | {
            "lowest_energy": run.lowest_energy / N,
            "q2": q2,
            "q4": run.q4[rung],
            "scaled_q2": N ** (2 / 3) * q2,
            "binder": run.binder[rung],
            "q_density": ("q_bin", _density(run.overlap_distribution[rung])),
            "retrieved": weight,
            "overlap": overlap,
            "exchange_rate": run.exchange_rates[rung],
            "round_trips": run.round_trips,
            "equilibrated": run.equilibrated,
        }

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        return True


def overlap_edges() -> NDArray[np.float64]:
    return np.linspace(-1, 1, OVERLAP_BINS + 1)


def _density(chances: NDArray) -> NDArray[np.float32]:
    """Each of the N + 1 values of q is spread over the interval that is nearest to it.

    Otherwise some bins would hold more values than their neighbours, and the density would zigzag.
    """
    values, edges = np.linspace(-1, 1, len(chances)), overlap_edges()
    borders = np.r_[-1, (values[1:] + values[:-1]) / 2, 1]
    below = np.interp(edges, borders, np.cumulative_sum(chances, include_initial=True))
    return (np.diff(below) / np.diff(edges)).astype(np.float32)


class EquilibriumModel(TrainedModel):
    slots = {
        **{name: TrainedModel.slots[name] for name in ("patterns", "links")},
        "rule": replace(TrainedModel.slots["rule"], built_in=RULES | by_name(Glass())),
        "tempering": Slot(Tempering),
        "observables": Slot(EquilibriumObservables),
        "observe": Slot(Observer, from_function=NetworkObserver),
    }

    tempering: Tempering
    observables: EquilibriumObservables  # type: ignore[assignment]
    observe: Observer
    """Adds observables of your own."""

    @classmethod
    def check_names(cls, given: Collection[str]) -> None:
        """A glass needs no load, so `check` looks for a missing one."""
        if "temperature" not in given:
            raise ValueError(
                "temperature: missing; give all of them, as in {start: 0.3, stop: 1.5, step: 0.1}"
            )
        if "p" in given:
            super().check_names(given)

    @classmethod
    def derived_from_grid(cls, values: Mapping[str, Sequence[Any]]) -> Point:
        """A result depends on all the temperatures of its run, so they go into every point."""
        if "ladder" in values or "temperature" not in values:
            return {}
        if len(values["temperature"]) > MAX_TEMPERATURES:
            raise ValueError(f"temperature: there may be at most {MAX_TEMPERATURES} values")
        return {"ladder": " ".join(f"{T:.12g}" for T in sorted(values["temperature"]))}

    @property
    def is_glass(self) -> bool:
        return isinstance(self.rule, Glass)

    @cached_property
    def pattern_count(self) -> int:
        """A glass is given one pattern, which it ignores."""
        return 1 if self.is_glass else super().pattern_count

    def check(self) -> None:
        rule = self.rule
        if not (self.is_glass or self.alpha or self.p):
            raise ValueError(
                "give the load alpha or the number of patterns p, or use `rule: glass`"
            )
        if not rule.pairwise:
            raise ValueError(f"tempering needs couplings between pairs, and {rule.name} has none")
        if rule.cyclic or (self.links.diluted and self.links.directed):
            cause = rule.name if rule.cyclic else "directed links"
            raise ValueError(f"an equilibrium needs symmetric couplings, which rules out {cause}")
        super().check()
        self.check_training(rule.options.get("kappa") or 0.0, MAX_ENTRIES)
        self.tempering.check(self.N)

    def seconds(self) -> float:
        """One temperature's share of the run."""
        sparse, matrix = self.links.diluted, self.rule.keeps_matrix
        terms = self.inputs if sparse else self.N / 2 if matrix else self.learned_count
        tempering = 2 * self.tempering.sweeps * self.N * (1e-9 + 3e-11 * terms)
        return tempering + (3e-3 + self.training_seconds()) / len(self.tempering.temperatures)

    def bytes(self) -> float:
        p, N, rungs = self.learned_count, self.N, len(self.tempering.temperatures)
        samples = 100 * rungs * min(self.tempering.sweeps / 8, MAX_SAMPLES)
        chains = 50 * (rungs + 16) * N + (25 * self.inputs if self.links.diluted else 5 * p) * N
        return self.patterns.bytes(self.pattern_count, N) + self.network_bytes(0) + chains + samples
