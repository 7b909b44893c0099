"""A network or a spin glass in thermal equilibrium, at all temperatures from one run."""

from typing import Any

from nnsweep.declarations import Experiment, ExperimentError, Replica, Seed
from nnsweep.dynamics.chains.checks import AsymmetryError
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.tempering import Tempered, temper
from nnsweep.experiments.retrieval import trained_network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.tempering import EquilibriumModel


def equilibrium(model: EquilibriumModel, replica: Replica) -> dict[str, Any]:
    """A symmetric network, or with `rule: glass` a spin glass, is sampled by parallel tempering.

    energy         the mean energy per spin
    specific_heat  per spin, from the fluctuations of the energy
    free_energy    −T ln Z per spin
    entropy        per spin; it is ln 2 at infinite temperature
    lowest_energy  the lowest energy per spin that the run has sampled, at any temperature
    q2             ⟨q²⟩, for the overlap q between two independent copies
    q4             ⟨q⁴⟩
    scaled_q2      N^(2/3)·⟨q²⟩, whose curves for different N cross at T_g
    binder         (3 − ⟨q⁴⟩/⟨q²⟩²)/2
    q_density      the histogram of q, in 41 bins from −1 to 1
    overlap        the mean of the largest overlap with any pattern or reversed pattern
    retrieved      the Boltzmann weight of the states in which that reaches threshold
    exchange_rate  the share of accepted exchanges with the next higher temperature
    round_trips    how often a chain goes from the lowest temperature to the highest and back
    equilibrated   the whole run has passed the tests of equilibrium
    """
    tempering, seed = model.tempering, replica.seed
    drawn, network = trained_network(model, replica)
    targets = None if model.is_glass else drawn.targets
    options = tempering.temperatures, tempering.sweeps
    try:
        run = replica.shared(sample, network, targets, *options, seed, keep_all=False)
    except AsymmetryError:
        raise ExperimentError(
            f"an equilibrium needs symmetric couplings, and those of {model.rule.name} are not"
        ) from None
    rung = tempering.temperatures.index(tempering.temperature)
    return model.observe.extend(
        model.observables.of(run, rung),
        network=lambda: network,
        patterns=lambda: drawn.learned.unpack().astype(float),
        states=lambda: run.states[rung].astype(float),
        targets=lambda: drawn.targets.unpack().astype(float),
        rng=lambda: seed.generator("observe"),
    )


def sample(
    network: Network, targets: PackedSpins | None, ladder: tuple, sweeps: int, seed: Seed
) -> Tempered:
    """A glass has no targets, so it is passed as a bare matrix."""
    J = network.couplings if targets is None else network
    return temper(J, None, ladder, sweeps, seed.generator("tempering"), targets)


EQUILIBRIUM = Experiment(
    equilibrium,
    EquilibriumModel,
    cost=lambda model: model.seconds(),
    memory=lambda model: model.bytes(),
)
