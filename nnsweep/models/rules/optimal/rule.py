"""The rule `optimal`, and what Cover and Gardner predict for it."""

import math

from numpy.typing import NDArray

from nnsweep import theory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.neuron import Neuron
from nnsweep.models.papers import GARDNER
from nnsweep.models.rules.optimal.network import optimal_network
from nnsweep.models.rules.optimal.neuron import optimal
from nnsweep.models.rules.rule import Rule
from nnsweep.theory import recall


def separable_share(N: int, alpha: float, kappa: float) -> float:
    """Cover's probability that a set is separable. No such formula is known for κ > 0."""
    return theory.cover(alpha * N, N) if kappa == 0 else math.nan


def spherical_capacity(kappa: float, m: float) -> float:
    return theory.gardner_capacity(kappa, m) if kappa >= 0 else math.nan


class Optimal(Rule):
    """Maximise the least stability exactly, over couplings of any real value."""

    name = "optimal"
    papers = ("Cover, IEEE Trans. Electron. Comput. 14, 326 (1965)", GARDNER)
    exact = convex = True
    formulas = {
        "capacity": spherical_capacity,
        "stored": separable_share,
        "stability": theory.gardner_stability,
        "volume": theory.gardner_volume,
        "stability_peak": lambda alpha: theory.gardner_stability(alpha),
        "stability_density": recall.optimal_density,
        "first_step_overlap": recall.optimal_first_step,
        "rough_critical_overlap": theory.kepler_abbott_overlap,
        "diluted_symmetry": theory.diluted_symmetry,
        "teacher_overlap": theory.optimal_teacher_overlap,
        "teacher_stability": theory.teacher_stability,
        "teacher_capacity": theory.teacher_capacity,
    }

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        return optimal(inputs, outputs)

    def train_network(self, patterns: PackedSpins) -> Network:
        return optimal_network(patterns)

    def network_seconds(self, p: int, N: int) -> float:
        return super().network_seconds(p, N) if p < N else N * self.neuron_seconds(p, N)
