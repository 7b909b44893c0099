"""Annealing of sparse and dense glasses, and tempering beside our own annealing."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

import nnsweep as nn
from benchmarks.timing import Row, Times, race, row
from nnsweep.models.rules.glass import glass_couplings

HOT, COLD, READS = 2.0, 0.05, 32
SWEEPS_BY_SIZE = {10**3: 1000, 10**4: 300, 10**5: 100}
BIFURCATION_STEPS, GLASSES = 1000, 4
LADDER, SWEEPS_PER_RUNG = np.linspace(0.3, 1.5, READS // 2), 125


def sparse_glass(N: int, degree: int) -> Any:
    rng = np.random.default_rng([N, degree])
    upper = scipy.sparse.triu(nn.random_links(N, degree / N, rng=rng))
    upper.data = rng.normal(size=upper.nnz) / np.sqrt(degree)
    return scipy.sparse.csr_array(upper + upper.T)


def against_dwave(N: int, degree: int) -> Times:
    """Both make the same Metropolis sweeps, so they must end at the same mean energy."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    J, schedule = sparse_glass(N, degree), nn.geometric_schedule(HOT, COLD, SWEEPS_BY_SIZE[N])
    links = scipy.sparse.triu(J)
    model = dimod.BQM.from_numpy_vectors(np.zeros(N), (*links.coords, -links.data), 0, "SPIN")
    options = dict(beta_schedule_type="custom", beta_schedule=1 / schedule[:, 0], num_reads=READS)
    sampler = SimulatedAnnealingSampler()
    times, energies = race(
        {
            "nnsweep": lambda: nn.anneal(J, None, schedule, READS, 1, metropolis=True).energies,
            "dwave-samplers": lambda: sampler.sample(model, seed=1, **options).record.energy,
        }
    )
    assert scipy.stats.ttest_ind(*energies.values()).pvalue > 1e-4
    return times


def against_bifurcation(N: int) -> tuple[Times, int]:
    """The times, and the sweeps that we need to end as low on average over a few glasses."""
    import simulated_bifurcation
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    glasses = [glass_couplings(N, np.random.default_rng([N, k])) for k in range(GLASSES)]
    options = dict(domain="spin", mode="ballistic", agents=READS, max_steps=BIFURCATION_STEPS)
    options |= dict(early_stopping=False, best_only=False, verbose=False, dtype=torch.float32)

    def theirs(J: NDArray) -> NDArray:
        return simulated_bifurcation.minimize(torch.from_numpy(-J / 2), **options)[1].numpy()

    def ours(J: NDArray, sweeps: int) -> NDArray:
        schedule = nn.geometric_schedule(HOT, COLD, sweeps)
        return nn.anneal(J, None, schedule, READS, 1, metropolis=True).energies

    target, sweeps = np.mean([theirs(J) for J in glasses]), 10
    while np.mean([ours(J, sweeps) for J in glasses]) > target:
        sweeps = round(1.25 * sweeps)
    solvers = {"nnsweep": partial(ours, sweeps=sweeps), "simulated-bifurcation": theirs}
    return race({name: partial(each, glasses[0]) for name, each in solvers.items()})[0], sweeps


def tempering(J: Any) -> Times:
    """Both update as many spins at each temperature. Tempering also measures all its averages."""
    schedule = [(T, SWEEPS_PER_RUNG) for T in LADDER[::-1]]
    solvers = {
        "nnsweep": partial(nn.temper, J, None, LADDER, SWEEPS_PER_RUNG * len(LADDER), 1),
        "our annealing": partial(nn.anneal, J, None, schedule, READS, 1),
    }
    return race(solvers, rounds=5)[0]


def sparse_rows() -> Iterator[Row]:
    for (N, sweeps), degree in product(SWEEPS_BY_SIZE.items(), (3, 10)):
        work = f"sparse annealing, N = {N:,}, degree {degree}, {sweeps} sweeps"
        yield row(work, [against_dwave(N, degree)])


def dense_rows() -> Iterator[Row]:
    for N in (256, 1024):
        times, sweeps = against_bifurcation(N)
        yield row(f"dense annealing to a mean energy, N = {N} (sweeps: {sweeps})", [times])


def tempering_rows() -> Iterator[Row]:
    kinds = {
        "dense": lambda N: glass_couplings(N, np.random.default_rng(N)),
        "sparse, degree 6": lambda N: sparse_glass(N, 6),
        "Hebb, α = 0.05": lambda N: nn.train_network(nn.random_patterns(N // 20, N, rng=N)),
    }
    for kind, couplings in kinds.items():
        cases = [tempering(couplings(N)) for N in (256, 512, 1024)]
        updates = READS * SWEEPS_PER_RUNG * len(LADDER) * 512  # the sizes' geometric mean
        yield row(f"tempering, {kind}, N = 256, 512, 1024, per update", cases, updates)


def rows() -> Iterator[Row]:
    yield from sparse_rows()
    yield from dense_rows()
    yield from tempering_rows()
