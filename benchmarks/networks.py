"""Learning rules other than one neuron's optimum."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Perceptron

import nnsweep as nn
from benchmarks.optimal import EXACT_PEERS
from benchmarks.timing import Row, Times, race, row
from nnsweep.dynamics.spins import random_associations

SAMPLED_ROWS = 25


def associations(p: int, N: int) -> tuple[NDArray, NDArray]:
    return random_associations(p, N, 0, "binary", np.random.default_rng(N))


def optimal_network(N: int, alpha: float, m: float = 0.0) -> Times:
    """The peers solve a sample of the rows, and their time is scaled up to all."""
    xi = nn.random_patterns(round(alpha * N), N, m, rng=N)
    etas = [np.delete(xi * xi[:, [i]], i, axis=1).astype(float) for i in range(SAMPLED_ROWS)]
    peers = {name: partial(lambda f: [*map(f, etas)], peer) for name, peer in EXACT_PEERS.items()}
    times, answers = race({"nnsweep": lambda: nn.train_network(xi, "optimal")} | peers)
    ours = answers.pop("nnsweep").stabilities.min(axis=0)[:SAMPLED_ROWS]
    for answer in answers.values():
        np.testing.assert_allclose(answer, ours, atol=1e-5)
    return {name: time * (N / SAMPLED_ROWS if name in peers else 1) for name, time in times.items()}


def numpy_minover(eta: NDArray, goal: float) -> int:
    J, steps = np.zeros(eta.shape[1], eta.dtype), 0
    while (fields := eta @ J)[worst := fields.argmin()] <= goal:
        J += eta[worst]
        steps += 1
    return steps


def minover(N: int, p: int, c: float) -> Row:
    inputs, outputs = associations(p, N)
    eta = inputs * outputs[:, None]
    times, answers = race(
        {
            "nnsweep": lambda: nn.train_neuron(inputs, outputs, "minover", c=c).steps,
            "NumPy float64": partial(numpy_minover, eta.astype(np.float64), c * N),
            "NumPy float32": partial(numpy_minover, eta.astype(np.float32), c * N),
        }
    )
    assert len(set(answers.values())) == 1
    return row(f"minover, N = {N}, p = {p}, c = {c}, per step", [times], per=answers["nnsweep"])


def perceptron(N: int, alpha: float) -> Times:
    """scikit-learn is told how many passes it needs, and ends on the same couplings."""
    inputs, outputs = associations(round(alpha * N), N)
    eta, J, passes = (inputs * outputs[:, None]).astype(float), np.zeros(N), 0
    while (eta @ J).min() <= 0:
        passes += 1
        for pattern in eta:
            J += pattern * (pattern @ J <= 0)
    theirs = Perceptron(fit_intercept=False, shuffle=False, tol=None, max_iter=passes)
    times, answers = race(
        {
            "nnsweep": lambda: nn.train_neuron(inputs, outputs, "perceptron").couplings,
            "scikit-learn": partial(theirs.fit, inputs.astype(float), outputs),
        }
    )
    np.testing.assert_allclose(answers["nnsweep"] / np.sqrt(N), theirs.coef_[0] / np.linalg.norm(J))
    return times


def rows() -> Iterator[Row]:
    for work, N, loads, m in (
        ("N = 400, α = 0.25, 0.5, 0.75", 400, (0.25, 0.5, 0.75), 0),
        ("N = 333, m = 0.6, α = 0.4, 0.9", 333, (0.4, 0.9), 0.6),
        ("N = 150, α = 1, 1.5", 150, (1, 1.5), 0),
        ("N = 30, α = 0.3, 1.2", 30, (0.3, 1.2), 0),
    ):
        yield row(f"optimal network, {work}", [optimal_network(N, alpha, m) for alpha in loads])
    yield minover(400, 400, c=10)
    yield minover(400, 400, c=100)
    yield minover(77, 111, c=10)
    yield row("perceptron, N = 400, α = 0.5, 1, 1.5", [perceptron(400, a) for a in (0.5, 1, 1.5)])
