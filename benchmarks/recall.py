"""Hebb's rule and recall from 32 cues, each with a tenth of its spins wrong."""

from collections.abc import Callable, Iterator
from functools import partial, reduce

import numpy as np
from hopfieldnetwork import HopfieldNetwork
from numpy.typing import NDArray

import nnsweep as nn
from benchmarks.timing import Row, Times, race, row
from nnsweep.dynamics.sampling import shuffle
from nnsweep.dynamics.spins import noisy_copies

CUES = 32
THERMAL_STEPS = 30


def problem(N: int, alpha: float, m: float = 0.0, cues: int = CUES) -> tuple[NDArray, NDArray]:
    rng = np.random.default_rng(N)
    xi = nn.random_patterns(round(alpha * N), N, m, rng)
    return xi, noisy_copies(xi[np.arange(cues) % len(xi)], N // 10, rng)


def ours(xi: NDArray, cues: NDArray, **options: object) -> NDArray:
    return nn.train_network(xi, "hebb").recall(cues, rng=0, **options).states


def in_parallel_steps(fields_of: Callable[[NDArray], NDArray], states: NDArray) -> NDArray:
    """Batched; a cue that has settled leaves the batch."""
    final, moving, before = np.empty_like(states), np.arange(len(states)), states
    while len(moving):
        flipped = np.where(fields_of(states) * states < 0, -states, states)
        earlier, before, states = before, states, flipped
        settled = (states == before).all(axis=1) | (states == earlier).all(axis=1)
        final[moving[settled]] = states[settled]
        moving, states, before = moving[~settled], states[~settled], before[~settled]
    return final


def blas(xi: NDArray, cues: NDArray) -> NDArray:
    """In float32, with no N × N matrix."""
    X = xi.astype(np.float32)
    return in_parallel_steps(lambda s: (s @ X.T) @ X - len(X) * s, cues.astype(np.float32))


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


def parallel(N: int, alpha: float, m: float = 0.0, cues: int = CUES) -> Times:
    arguments = problem(N, alpha, m, cues)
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


def dense_directly(xi: NDArray, cues: NDArray, degree: int, update: str) -> NDArray:
    """One sweep. For each spin, the energies with and without its flip, for all cues at once."""
    X, states = xi.astype(float), cues.astype(float)
    overlaps = states @ X.T
    for i in np.arange(xi.shape[1]) if update == "parallel" else first_order(xi.shape[1]):
        flipped = overlaps - 2 * states[:, i, None] * X[:, i]
        flips = power(flipped, degree).sum(axis=1) > power(overlaps, degree).sum(axis=1)
        states[flips, i] *= -1
        if update == "sequential":
            overlaps[flips] = flipped[flips]
    return states


def dense_blas(xi: NDArray, cues: NDArray, degree: int) -> NDArray:
    """One parallel sweep as matrix products, by the identity that we use."""
    X, states = xi.astype(float), cues.astype(float)
    here, above, below = (power(states @ X.T + step, degree) for step in (0, 2, -2))
    loss = (2 * here - above - below).sum(axis=1, keepdims=True) + states * ((above - below) @ X)
    return np.where(loss < 0, -states, states)


def power(x: NDArray, degree: int) -> NDArray:
    return reduce(np.multiply, [x] * degree) if degree else np.exp(x)  # quicker than x**degree


def first_order(N: int) -> NDArray:
    shuffle(order := np.arange(N), np.random.default_rng(0).random(N))
    return order


def dense(N: int, p: int, degree: int, update: str, with_blas: bool = False) -> Times:
    """Degree 0 stands for the exponential."""
    xi, cues = problem(N, p / N)
    kind = {"degree": degree} if degree else {"interaction": "exponential"}
    peer = {"NumPy": partial(dense_directly, xi, cues, degree, update)}
    times, answers = race(
        {
            "nnsweep": lambda: (
                nn.train_network(xi, "dense", **kind).recall(cues, update, 0, 0, 1).states
            )
        }
        | ({"BLAS": partial(dense_blas, xi, cues, degree)} if with_blas else peer)
    )
    np.testing.assert_array_equal(*answers.values())
    return times


def rows() -> Iterator[Row]:
    yield row("Hebb, parallel, N = 4000, α = 0.14", [parallel(4000, 0.14)])
    yield row("Hebb, parallel, N = 777, α = 0.05, 0.2", [parallel(777, a) for a in (0.05, 0.2)])
    yield row("Hebb, parallel, N = 77, α = 0.05, 0.2", [parallel(77, a) for a in (0.05, 0.2)])
    yield row("Hebb, parallel, N = 1500, α = 0.07, m = 0.7", [parallel(1500, 0.07, m=0.7)])
    yield row("Hebb, parallel, N = 1500, α = 0.14, 500 cues", [parallel(1500, 0.14, cues=500)])
    yield row("Hebb, parallel, N = 200, α = 0.14, one cue", [parallel(200, 0.14, cues=1)])
    yield row("Hebb, parallel, N = 30, α = 10", [parallel(30, 10)])
    cases = [stochastic(1000, alpha, "sequential") for alpha in (0.1, 0.16)]
    yield row("Hebb, sequential, N = 1000, α = 0.10, 0.16", cases)
    for update in ("parallel", "sequential"):
        work = f"Hebb, {update}, T = 0.4, N = 1000, α = 0.05, {THERMAL_STEPS} sweeps"
        yield row(work, [stochastic(1000, 0.05, update, 0.4)])
    cases = (100, 500, 3), (333, 5000, 4), (60, 20_000, 0)
    work = "dense, {}, N = 60 to 333, p = 500 to 20,000, one sweep"
    for update in ("parallel", "sequential"):
        yield row(work.format(update), [dense(*case, update) for case in cases])
    yield row(
        work.format("parallel") + ", against our own identity",
        [dense(*case, "parallel", True) for case in cases],
    )
    yield row("the same, N = 12, p = 30", [dense(12, 30, 3, "parallel", True)])
