"""Why one anneals: a spin glass whose ground state is known, cooled slowly or at once."""

from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from nnsweep.declarations import Experiment, Replica
from nnsweep.declarations.values import Positive
from nnsweep.dynamics.annealing import anneal
from nnsweep.dynamics.schedules import geometric_schedule, temperatures_of
from nnsweep.kernels.bits import all_spins
from nnsweep.models.papers import SHERRINGTON
from nnsweep.models.rules.glass import glass_couplings

ENERGIES_AT_ONCE = 2**18


def annealing(
    rng: np.random.Generator,
    N: Annotated[int, Ge(2), Le(36)],
    sweeps: Annotated[int, Ge(1), Le(10**7)] = 100,
    schedule: str = "geometric",
    hot: Positive = 1.5,
    cold: Positive = 0.02,
    reads: Annotated[int, Ge(1), Le(10**6)] = 32,
    *,
    replica: Replica,
) -> dict[str, Any]:
    """A Sherrington-Kirkpatrick glass of N spins is cooled in so many sweeps.

    Parameters:
    N         the number of spins
    sweeps    the cooling time
    schedule  `geometric` or `linear`, from hot to cold; `quench`, at T = 0; or stages such as
              `2@1 4@0.5`, which are stretched to the cooling time
    hot       the first temperature
    cold      the last temperature
    reads     the number of independent runs on each glass

    Observables:
    energy         the mean final energy per spin
    ground_energy  the least there is, by enumeration
    ground_state   the share of reads that end there
    """
    J = glass_couplings(N, rng)
    ground = replica.shared(ground_energy, J)
    stages = cooling(schedule, sweeps, hot, cold)
    energies = anneal(J, schedule=stages, reads=reads, rng=replica.noise).energies
    return {
        "energy": energies.mean() / N,
        "ground_energy": ground / N,
        "ground_state": np.mean(energies < ground + 1e-9),
    }


def cooling(schedule: str, sweeps: int, hot: float, cold: float) -> NDArray[np.float64]:
    """A named schedule, or a table of stages that is stretched to last so many sweeps."""
    if schedule == "geometric":
        return geometric_schedule(hot, cold, sweeps)
    if schedule == "linear":
        temperatures = np.linspace(cold, hot, sweeps)[::-1]
    elif schedule == "quench" or "@" in schedule:
        table = temperatures_of("1@0" if schedule == "quench" else schedule)
        temperatures = table[(np.arange(1, sweeps + 1) * len(table) - 1) // sweeps]
    else:
        raise ValueError("schedule must be geometric, linear, quench, or stages such as 2@1 4@0.5")
    return np.c_[temperatures, np.ones(sweeps)]


def ground_energy(J: NDArray) -> float:
    """The least −½ sᵀJs. The energies of all pairs of half-states are one matrix product."""
    n = len(J) // 2
    left, right = all_spins(n)[: 2 ** (n - 1)], all_spins(len(J) - n)  # s and −s are alike
    own = [np.vecdot(s @ part, s) / 2 for s, part in ((left, J[:n, :n]), (right, J[n:, n:]))]
    rows = np.c_[left @ J[:n, n:], own[0], np.ones(len(left))]
    columns = np.c_[right, np.ones(len(right)), own[1]].T
    blocks = np.array_split(rows, min(len(left), 1 + len(left) * len(right) // ENERGIES_AT_ONCE))
    return -max(float((block @ columns).max()) for block in blocks)


def check(schedule: str, hot: float, cold: float) -> None:
    cooling(schedule, 1, hot, cold)


ANNEALING = Experiment(
    annealing,
    disorder=("N",),
    check=check,
    cost=lambda N, sweeps, reads: 5e-4 + 1e-7 * sweeps * reads + 2.0 ** (N - 32),
    papers=[
        "Kirkpatrick, Gelatt and Vecchi, Science 220, 671 (1983)",
        SHERRINGTON,
    ],
)
