"""Tsodyks and Feigelman's rule for patterns in which few neurons fire."""

from typing import Annotated

from annotated_types import Ge, Le
from pydantic import FiniteFloat

from nnsweep import theory
from nnsweep.dynamics.graphs import Graph, mean_inputs
from nnsweep.dynamics.hebbian import hebb_couplings
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.memory import read_only
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.sparse import SparseMemory
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.rules.local import hebb_sums
from nnsweep.models.rules.rule import Rule


def _threshold(m: float, firing_threshold: float | None) -> float:
    """The default lies midway between the mean inputs of a firing and of a silent neuron."""
    return -m / 2 if firing_threshold is None else firing_threshold


def _overlap(alpha: float, m: float, firing_threshold: float | None) -> float:
    return theory.sparse_overlap(alpha, (1 + m) / 2, _threshold(m, firing_threshold))


def _capacity(m: float, firing_threshold: float | None, threshold: float) -> float:
    return theory.sparse_capacity((1 + m) / 2, _threshold(m, firing_threshold), threshold)


class Covariance(Rule):
    """For sparse activity: a 0/1 neuron fires if its input exceeds `firing_threshold`.

    With V = (1 + s)/2 and the activity f = (1 + m)/2, that input is Σ W V for
    W_ij = Σ (V_i − f)(V_j − f)/(N f (1 − f)). In spins, J = W/2 and the rest is an outside field.
    """

    name = "covariance"
    papers = ("Tsodyks and Feigelman, Europhys. Lett. 6, 101 (1988)",)
    local = True
    formulas = {"overlap": _overlap, "retrieval_capacity": _capacity}

    m: Annotated[float, Ge(-1), Le(1)] | None = None
    """The bias that is subtracted. If it is unset, that of the patterns is taken."""
    firing_threshold: FiniteFloat | None = None
    """The input above which a neuron fires. If it is unset, it is −m/2."""

    def train_network(self, patterns: PackedSpins) -> Network:
        m, unit, threshold = self._constants(patterns)
        J = hebb_couplings(patterns, m)
        J *= unit
        return Network(patterns, MatrixMemory(J.T, fields=read_only(J.sum(axis=1) - threshold)))

    def train_diluted(self, patterns: PackedSpins, graph: Graph) -> Network:
        m, unit, threshold = self._constants(patterns)
        sums, unit = hebb_sums(graph, patterns, patterns, m), unit / mean_inputs(graph)
        fields = read_only(unit * sums.sum(axis=1) - threshold)
        return Network(patterns, SparseMemory(sums, fields=fields, unit=unit))

    def _constants(self, patterns: PackedSpins) -> tuple[float, float, float]:
        """The bias, the factor from the centred Hebb couplings to J, and the firing threshold."""
        m = patterns.mean() if self.m is None else float(self.m)
        return m, 0.5 / (1 - m * m or 1.0), _threshold(m, self.firing_threshold)
