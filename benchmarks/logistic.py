"""Logistic regression, for a neuron and for a network."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from glum import GeneralizedLinearRegressor
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

import nnsweep as nn
from benchmarks.timing import Row, Times, race, row
from nnsweep.dynamics.spins import random_associations

CASES = [(alpha, penalty) for alpha in (0.5, 1.5, 3) for penalty in (1, 0.01)]
SAMPLED_ROWS = 4
AGREEMENT = 1e-5  # the distance between two J of length 1

Task = tuple[NDArray, NDArray]


def by_sklearn(X: NDArray, y: NDArray, penalty: float, tol: float, **solver: object) -> NDArray:
    options = dict(alpha=penalty, fit_intercept=False, tol=tol, max_iter=10**4)
    return LogisticRegression(**options, **solver).fit(X, y).coef_[0]


def by_glum(X: NDArray, y: NDArray, penalty: float, tol: float) -> NDArray:
    options = dict(alpha=penalty / len(y), l1_ratio=0, fit_intercept=False, gradient_tol=tol)
    return GeneralizedLinearRegressor(family="binomial", **options).fit(X, y).coef_


PEERS = {
    "L-BFGS": partial(by_sklearn, solver="lbfgs"),
    "Newton-CG": partial(by_sklearn, solver="newton-cg"),
    "Newton-Cholesky": partial(by_sklearn, solver="newton-cholesky"),
    "liblinear": partial(by_sklearn, solver="liblinear", dual=True, random_state=0),
    "glum": by_glum,
}


def directions(peer: Callable, tasks: list[Task], penalty: float, tol: float) -> NDArray:
    with warnings.catch_warnings(action="ignore"):
        J = np.array([peer(X, y, penalty, tol) for X, y in tasks])
        return J / np.linalg.norm(J, axis=1, keepdims=True)


def peers_for(tasks: list[Task], penalty: float, ours: NDArray) -> dict[str, Callable]:
    """Each peer at the loosest of its tolerances, by decades, at which it agrees with us."""
    tasks = [(inputs / np.sqrt(inputs.shape[1]), 1.0 * (outputs > 0)) for inputs, outputs in tasks]
    found = {}
    for name, peer in PEERS.items():
        for tol in np.logspace(-2, -12, 11):
            found[name] = partial(directions, peer, tasks, penalty, tol)
            if np.linalg.norm(found[name]() - ours, axis=1).max() < AGREEMENT:
                break
        else:
            raise AssertionError(f"{name} finds other couplings")
    return found


def neuron(N: int, alpha: float, penalty: float) -> Times:
    task = random_associations(round(alpha * N), N, 0, "binary", np.random.default_rng(N))
    ours = partial(nn.train_neuron, *task, "logistic", penalty=penalty)
    return race({"nnsweep": ours} | peers_for([task], penalty, ours().couplings / np.sqrt(N)))[0]


def network(N: int, alpha: float, penalty: float) -> Times:
    """The peers solve a sample of the rows, and their time is scaled up to all."""
    xi, sample = nn.random_patterns(round(alpha * N), N, rng=N), range(SAMPLED_ROWS)
    ours = partial(nn.train_network, xi, "logistic", penalty=penalty)
    J, tasks = ours().couplings, [(np.delete(xi, i, axis=1), xi[:, i]) for i in sample]
    peers = peers_for(tasks, penalty, np.array([np.delete(J[i], i) for i in sample]))
    times, _ = race({"nnsweep": ours} | peers)
    return {name: time * (N / SAMPLED_ROWS if name in peers else 1) for name, time in times.items()}


def rows() -> Iterator[Row]:
    yield row("`logistic`, a neuron, N = 400", [neuron(400, *case) for case in CASES])
    yield row("`logistic`, a network, N = 200", [network(200, *case) for case in CASES])
