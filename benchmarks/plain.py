"""Rules and dynamics whose only peer is a few lines of NumPy, on biased patterns of odd sizes."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

import nnsweep as nn
from benchmarks.recall import in_parallel_steps, problem
from benchmarks.timing import Row, Times, race, row
from nnsweep.dynamics.spins import random_associations

BIAS, SIZES, LOADS = 0.5, (37, 555), (0.2, 0.7)


def centered_hebb(xi: NDArray) -> NDArray:
    centred = xi - BIAS
    return centred.T @ centred / xi.shape[1]


def pseudo_inverse(xi: NDArray) -> NDArray:
    return xi.T @ np.linalg.solve(xi @ xi.T, xi)


def storkey(xi: NDArray) -> NDArray:
    N = xi.shape[1]
    J = np.zeros((N, N))
    for pattern in xi:
        half = np.outer(pattern, J @ pattern - pattern / 2)
        J += (2 * J - half - half.T) / N
        np.fill_diagonal(J, 0)
    return J


def symmetric_perceptron(xi: NDArray) -> NDArray:
    J, learning = np.zeros((xi.shape[1],) * 2), True
    while learning:
        learning = False
        for pattern in xi:
            if (unstable := pattern * (J @ pattern) <= 0).any():
                half, learning = np.outer(unstable * pattern, pattern), True
                J += half + half.T
                np.fill_diagonal(J, 0)
    return J / np.sqrt(np.sum(J * J) / len(J))


def without_diagonal(J: NDArray) -> NDArray:
    np.fill_diagonal(J, 0)
    return J


def network(peer: Callable[[NDArray], NDArray], N: int, alpha: float) -> Times:
    rule, xi = peer.__name__, nn.random_patterns(round(alpha * N), N, BIAS, rng=N)
    options = {"m": BIAS} if rule == "centered_hebb" else {}
    times, found = race(
        {
            "nnsweep": lambda: nn.train_network(xi, rule, **options).couplings,
            "NumPy": lambda: without_diagonal(peer(xi.astype(float))),
        }
    )
    np.testing.assert_allclose(*found.values(), atol=1e-8)
    return times


def neuron(rule: str, N: int, alpha: float) -> Times:
    """Time the training of one neuron, up to its stability."""
    rng = np.random.default_rng(N)
    inputs, outputs = random_associations(round(alpha * N), N, BIAS, "binary", rng)

    def by_numpy() -> float:
        eta = (inputs * outputs[:, None]).astype(float)
        ones = np.ones(len(eta))
        J = (ones if rule == "hebb" else np.linalg.solve(eta @ eta.T, ones)) @ eta
        return (eta @ J).min() / np.linalg.norm(J)

    times, found = race(
        {"nnsweep": lambda: nn.train_neuron(inputs, outputs, rule).stability, "NumPy": by_numpy}
    )
    np.testing.assert_allclose(*found.values())
    return times


def recall(N: int, alpha: float) -> Times:
    xi, cues = problem(N, alpha)
    trained = nn.train_network(xi, "pseudo_inverse")
    times, found = race(
        {
            "nnsweep": lambda: trained.recall(cues).states,
            "BLAS": lambda: in_parallel_steps(
                lambda s: s @ trained.couplings.T, cues.astype(float)
            ),
        }
    )
    np.testing.assert_array_equal(*found.values())
    return times


def rows() -> Iterator[Row]:
    for N in SIZES:
        for rule in ("hebb", "pseudo_inverse"):
            yield row(f"`{rule}`, a neuron, N = {N}", [neuron(rule, N, a) for a in LOADS])
        for peer in (centered_hebb, pseudo_inverse, storkey, symmetric_perceptron):
            loads = LOADS[:1] if peer is symmetric_perceptron else LOADS
            yield row(
                f"`{peer.__name__}`, a network, N = {N}", [network(peer, N, a) for a in loads]
            )
        yield row(f"parallel recall from a matrix, N = {N}", [recall(N, a) for a in LOADS])
