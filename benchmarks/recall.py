"""Hebb's rule and recall from 32 cues, each with a tenth of its spins wrong."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from hopfieldnetwork import HopfieldNetwork
from numpy.typing import NDArray

import nnsweep as nn
from benchmarks.timing import Row, Times, race, row
from nnsweep.patterns import noisy_copies

CUES = 32
THERMAL_STEPS = 30


def problem(N: int, alpha: float) -> tuple[NDArray, NDArray]:
    rng = np.random.default_rng(N)
    xi = nn.random_patterns(round(alpha * N), N, rng=rng)
    return xi, noisy_copies(xi[:CUES], N // 10, rng)


def ours(xi: NDArray, cues: NDArray, **options: object) -> NDArray:
    return nn.train_network(xi, "hebb").recall(cues, rng=0, **options).states


def blas(xi: NDArray, cues: NDArray) -> NDArray:
    """Batched, in float32, with no N × N matrix; a cue that has settled leaves the batch."""
    X, final = xi.astype(np.float32), np.empty_like(cues)
    moving, states = np.arange(len(cues)), cues.astype(np.float32)
    before = states
    while len(moving):
        fields = (states @ X.T) @ X - len(X) * states
        earlier, before, states = before, states, np.where(fields * states < 0, -states, states)
        settled = (states == before).all(axis=1) | (states == earlier).all(axis=1)
        final[moving[settled]] = states[settled]
        moving, states, before = moving[~settled], states[~settled], before[~settled]
    return final


def thermal_blas(xi: NDArray, cues: NDArray, temperature: float) -> NDArray:
    X, states, rng = xi.astype(np.float32), cues.astype(np.float32), np.random.default_rng(0)
    for _ in range(THERMAL_STEPS):
        mean = np.tanh(((states @ X.T) @ X - len(X) * states) / (X.shape[1] * temperature))
        states = np.copysign(np.float32(1), mean - 2 * rng.random(mean.shape, np.float32) + 1)
    return states


def thermal_loop(xi: NDArray, cues: NDArray, temperature: float) -> NDArray:
    """A loop over neurons, batched over cues. hopfieldnetwork's own fails with NumPy 2.4."""
    X, rng = xi.astype(np.float32), np.random.default_rng(0)
    J, states = X.T @ X / X.shape[1], cues.T.astype(np.float32, order="C")
    np.fill_diagonal(J, 0)
    for _ in range(THERMAL_STEPS):
        thresholds = rng.logistic(0, temperature / 2, states.shape)
        for i in rng.permutation(len(J)):
            states[i] = np.sign(J[i] @ states - thresholds[i])
    return states.T


def hopfieldnetwork(xi: NDArray, cues: NDArray, temperature: float) -> NDArray:
    network, final = HopfieldNetwork(xi.shape[1]), []
    network.train_pattern(xi.T.astype(float))
    for cue in cues:
        network.set_initial_neurons_state(cue.copy())
        network.update_neurons(0, "async", run_max=True)
        final.append(network.S)
    return np.array(final)


def parallel(N: int, alpha: float) -> Times:
    arguments = problem(N, alpha)
    times, found = race({"nnsweep": partial(ours, *arguments), "BLAS": partial(blas, *arguments)})
    np.testing.assert_array_equal(*found.values())
    return times


def stochastic(N: int, alpha: float, update: str, temperature: float = 0.0) -> Times:
    """The random numbers differ, so only the mean overlap is compared."""
    xi, cues = problem(N, alpha)
    options = {"temperature": temperature, "steps": THERMAL_STEPS} if temperature else {}
    name, peer = {
        ("sequential", False): ("hopfieldnetwork", hopfieldnetwork),
        ("sequential", True): ("NumPy", thermal_loop),
        ("parallel", True): ("BLAS", thermal_blas),
    }[update, temperature > 0]
    times, found = race(
        {
            "nnsweep": partial(ours, xi, cues, update=update, **options),
            name: partial(peer, xi, cues, temperature),
        }
    )
    np.testing.assert_allclose(
        *(np.mean(states * xi[:CUES]) for states in found.values()), atol=0.15
    )
    return times


def rows() -> Iterator[Row]:
    yield row("Hebb, parallel, N = 4000, α = 0.14", [parallel(4000, 0.14)])
    yield row("Hebb, parallel, N = 777, α = 0.05, 0.2", [parallel(777, a) for a in (0.05, 0.2)])
    cases = [stochastic(1000, alpha, "sequential") for alpha in (0.1, 0.16)]
    yield row("Hebb, sequential, N = 1000, α = 0.10, 0.16", cases)
    for update in ("parallel", "sequential"):
        work = f"Hebb, {update}, T = 0.4, N = 1000, α = 0.05, {THERMAL_STEPS} sweeps"
        yield row(work, [stochastic(1000, 0.05, update, 0.4)])
