"""One pattern, in couplings whose stability and symmetry are set separately."""

import math
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from nnsweep.declarations import Experiment, Point, Replica, Seed
from nnsweep.declarations.parts import Slot
from nnsweep.dynamics.network import Network
from nnsweep.models.dynamics import Dynamics
from nnsweep.models.model import ModelWithTheory, NetworkModel
from nnsweep.models.observables import RecallObservables
from nnsweep.models.rules.rule import MAX_SIDE


class OnePatternModel(ModelWithTheory):
    slots = {"update": NetworkModel.slots["update"], "observables": Slot(RecallObservables)}

    N: Annotated[int, Ge(3), Le(MAX_SIDE)]
    """The number of neurons."""
    stability: Annotated[float, Ge(-1e6), Le(1e6)]
    """The stability of the pattern at every neuron."""
    symmetry: Annotated[float, Ge(-1), Le(1)] = 0.0
    """The correlation between J_ij and J_ji."""
    update: Dynamics
    """The order in which the spins are updated."""
    observables: RecallObservables

    @property
    def size(self) -> tuple[float, ...]:  # type: ignore[override]
        """The sort key of a point, by which points with the same couplings run in a row."""
        return self.N, self.symmetry, self.stability

    @property
    def disorder(self) -> Point:
        return {"N": self.N}

    def check(self) -> None:
        self.update.check(self.N, self.observables.threshold)
        if not self.update.cues:
            raise ValueError("cues must be at least 1, since only recall is measured")


def one_pattern(model: OnePatternModel, replica: Replica) -> dict[str, Any]:
    """One pattern is recalled by random couplings with a given stability and symmetry.

    second_step_overlap  the overlap after two sweeps
    and, as in retrieval: overlap, first_step_overlap, overlap_by_step, retrieved, q, settled,
    autocorrelation and equilibrated
    """
    dynamics, asked, seed = model.update, model.observables, replica.seed
    couplings = model.N, model.stability, model.symmetry
    network = replica.shared(random_network, *couplings, seed, keep_all=False)
    traced = max(2, asked.trajectory or 0)
    run = dynamics.recall(network, network.patterns, 0.0, seed, "recall", traced)
    assert run.trajectory is not None
    return asked.of_recall(run) | {"second_step_overlap": run.trajectory[2].mean()}


def random_network(N: int, stability: float, symmetry: float, seed: Seed) -> Network:
    """Draw the couplings J = Δ/(N − 1) + W, for the pattern that is +1 everywhere.

    W is Gaussian, with the variance 1/N, this symmetry, and rows that sum to zero.
    """
    angle, W = math.asin(symmetry) / 2, seed.generator().normal(0, N**-0.5, (N, N))
    W = math.cos(angle) * W + math.sin(angle) * W.T
    np.fill_diagonal(W, 0)
    # The rows must sum to zero. Subtracting each row's mean would spoil a symmetric W, so a_i + a_j
    # is subtracted from each entry instead.
    sums = W.sum(axis=1)
    a = (sums - sums.sum() / (2 * N - 2)) / (N - 2)
    W -= a[:, None] + a
    return Network.from_couplings(W + stability / (N - 1), np.ones((1, N)))


ONE_PATTERN = Experiment(
    one_pattern,
    OnePatternModel,
    cost=lambda model: 1e-8 * model.N**2 + 2e-11 * model.N * model.update.spin_updates(model.N),
    memory=lambda model: 32 * model.N**2 + 50 * model.update.cues * model.N,
    papers=["Krauth, Nadal and Mézard, J. Phys. A 21, 2995 (1988)"],
)
