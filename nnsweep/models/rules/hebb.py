"""Rules that sum products of input and output."""

import math
from typing import Annotated

from annotated_types import Ge, Le
from numpy.typing import NDArray

from nnsweep import theory
from nnsweep.dynamics.graphs import Graph, mean_inputs
from nnsweep.dynamics.hebbian import HebbMemory, hebb_couplings
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.sparse import SparseMemory
from nnsweep.dynamics.spins import MAX_SPINS
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.neuron import Neuron
from nnsweep.models.papers import HOPFIELD
from nnsweep.models.rules.local import hebb_sums
from nnsweep.models.rules.rule import Rule
from nnsweep.theory import paramagnet, recall
from nnsweep.theory.hopfield import glass_load, half_overlap_load

SMALL_MATRIX = 1000  # Up to this N, the matrix is quicker than the patterns if p ≥ N.
# Up to this connectivity, directed links are compared with the theory of extreme dilution.
EXTREME_DILUTION = 0.01

AMIT_1985 = "Amit, Gutfreund and Sompolinsky, Phys. Rev. Lett. 55, 1530 (1985)"
HOPFIELD_FORMULAS = {
    "overlap": theory.hopfield_overlap,
    "q": theory.hopfield_q,
    "half_overlap_load": half_overlap_load,
    "retrieval_line": theory.hopfield_capacity,
    "first_order_line": theory.hopfield_first_order_load,
    "glass_line": glass_load,
    "first_order_temperature": theory.hopfield_first_order_temperature,
    **paramagnet.OF_HOPFIELD,
}


def _feedback(connectivity: float, directed: bool) -> float:
    """The connectivity that the theory of symmetric dilution is to be asked about."""
    if not directed:
        return connectivity
    return 0.0 if connectivity <= EXTREME_DILUTION else math.nan


def _overlap(alpha: float, temperature: float, connectivity: float, directed: bool) -> float:
    if connectivity == 1:
        return theory.hopfield_overlap(alpha, temperature)
    c = _feedback(connectivity, directed)
    return math.nan if temperature or math.isnan(c) else theory.diluted_overlap(alpha, c)


def _capacity(threshold: float, connectivity: float, directed: bool) -> float:
    if connectivity == 1:
        return theory.hopfield_capacity(0.0)
    c = _feedback(connectivity, directed)
    return math.nan if math.isnan(c) else theory.diluted_capacity(c, threshold)


class Hebb(Rule):
    """J = Σ output·input / N."""

    name = "hebb"
    papers = (HOPFIELD, AMIT_1985)
    local = True
    keeps_matrix = False
    max_entries = MAX_SPINS
    stabilities_up_to = 10**7  # They cost p²N operations, far more than recall.
    formulas = HOPFIELD_FORMULAS | {
        "capacity": lambda kappa: 0.0 if kappa >= 0 else math.nan,
        "overlap": _overlap,
        "retrieval_capacity": _capacity,
        "stability_peak": lambda alpha: math.nan,
        "stability_density": recall.hebb_density,
        "first_step_overlap": recall.hebb_first_step,
        "teacher_overlap": theory.hebb_teacher_overlap,
    }

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        return Neuron.of_sum(outputs.astype(float), inputs, outputs)

    def train_network(self, patterns: PackedSpins) -> Network:
        if min(len(patterns), SMALL_MATRIX) >= patterns.N:
            return Network(patterns, MatrixMemory(hebb_couplings(patterns).T))
        return Network(patterns, HebbMemory(patterns))

    def train_diluted(self, patterns: PackedSpins, graph: Graph) -> Network:
        return _diluted(patterns, graph)

    def network_seconds(self, p: int, N: int) -> float:
        return 0.0


class CenteredHebb(Rule):
    """J = Σ (output − m)(input − m) / N, for biased patterns; by default m is their bias."""

    name = "centered_hebb"
    papers = ("Amit, Gutfreund and Sompolinsky, Phys. Rev. A 35, 2293 (1987)",)
    local = True
    formulas = HOPFIELD_FORMULAS | {
        "retrieval_capacity": theory.centered_hebb_capacity,
        "teacher_overlap": theory.hebb_teacher_overlap,
    }

    m: Annotated[float, Ge(-1), Le(1)] | None = None
    """The bias that is subtracted. If it is unset, that of the patterns is taken."""

    def train_neuron(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        m = float(inputs.mean() if self.m is None else self.m)
        weights = (outputs - m) / max(1, abs(m))  # This keeps ‖J‖² from overflowing.
        return Neuron.of_sum(weights, inputs, outputs, m)

    def train_network(self, patterns: PackedSpins) -> Network:
        J = hebb_couplings(patterns, patterns.mean() if self.m is None else float(self.m))
        return Network(patterns, MatrixMemory(J.T))

    def train_diluted(self, patterns: PackedSpins, graph: Graph) -> Network:
        return _diluted(patterns, graph, patterns.mean() if self.m is None else self.m)


def _diluted(patterns: PackedSpins, graph: Graph, m: float = 0.0) -> Network:
    sums = hebb_sums(graph, patterns, patterns, m)
    return Network(patterns, SparseMemory(sums, unit=1 / mean_inputs(graph)))
