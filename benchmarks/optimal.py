"""The optimal stability of one neuron."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import daqp
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

import nnsweep as nn
from benchmarks.timing import Row, Times, race, row
from nnsweep.dynamics.spins import Distribution, noisy_copies, random_associations
from nnsweep.engine.cluster.local import local_client
from nnsweep.engine.grid import point_key
from nnsweep.engine.streams import stream

LOADS = (0.5, 1.0, 1.5, 1.8)


def by_daqp(eta: NDArray) -> float:
    p, N = eta.shape
    bounds = np.full(p, 1e30), np.ones(p), np.zeros(p, np.intc)
    J, _, status, _ = daqp.solve(np.eye(N), np.zeros(N), eta, *bounds, iter_limit=10**6)
    return 1 / np.linalg.norm(J) if status == 1 else np.nan


def by_nnls(eta: NDArray) -> float:
    p, N = eta.shape
    u, residual = nnls(np.vstack([eta.T, np.ones(p)]), np.eye(1, N + 1, N)[0], maxiter=50 * p)
    return np.linalg.norm(u @ eta) / u.sum() if residual > 1e-9 else np.nan


def by_liblinear(eta: NDArray) -> float:
    signs = np.resize([1, -1], len(eta))  # it needs two classes
    machine = LinearSVC(loss="hinge", C=1e6, fit_intercept=False, tol=1e-5, max_iter=10**5)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        J = machine.fit(eta * signs[:, None], signs).coef_[0]
    return (eta @ J).min() / np.linalg.norm(J)


EXACT_PEERS = {"DAQP": by_daqp, "nnls": by_nnls}


def solve_all(solve: Callable[[NDArray], float], etas: list[NDArray]) -> list[float]:
    return [solve(eta) for eta in etas]


def one_load(
    N: int,
    alpha: float,
    sets: int,
    peers: dict,
    m: float = 0,
    kind: Distribution = "binary",
    prototypes: int = 0,
    rule: str = "optimal",
) -> Times:
    """Time the rule and its peers on `sets` random sets, and check that they agree.

    If `prototypes` is not 0, the inputs are noisy copies of that many patterns.
    """
    rng, p = np.random.default_rng(N), round(alpha * N)
    problems = [random_associations(p, N, m, kind, rng) for _ in range(sets)]
    for inputs, _ in problems if prototypes else ():
        inputs[:] = noisy_copies(inputs[np.arange(p) % prototypes], N // 10, rng)
    etas = [(inputs * outputs[:, None]).astype(float) for inputs, outputs in problems]
    solvers = {"nnsweep": lambda: [nn.train_neuron(*task, rule).stability for task in problems]}
    times, answers = race(
        solvers | {name: partial(solve_all, peer, etas) for name, peer in peers.items()}
    )
    for answer in answers.values():
        np.testing.assert_allclose(answer, answers["nnsweep"], atol=1e-5)
    return times


def whole_curve(N: int = 200, replicas: int = 40) -> Row:
    """Our time is that of a whole `nn.sweep`, including the patterns, Dask and the store."""
    loads = np.linspace(0.15, 3, 20)
    key, etas = point_key({"N": N, "m": 0, "distribution": "binary"}), []
    for replica in range(replicas):
        inputs, outputs = random_associations(
            3 * N, N, 0, "binary", stream("disorder", 1, key, replica)
        )
        eta = (inputs * outputs[:, None]).astype(float)
        etas += [eta[: round(alpha * N)] for alpha in loads]
    with local_client(1, processes=False) as client:
        ours = partial(nn.sweep, "storage", {"N": N, "alpha": loads}, replicas, client=client)
        times, answers = race({"nnsweep": ours, "DAQP": partial(solve_all, by_daqp, etas)})
    np.testing.assert_allclose(
        answers["nnsweep"].stability.T.values.ravel(), answers["DAQP"], atol=1e-5
    )
    return row(f"one replica's curve, N = {N}, 20 loads to α = 3", [times], per=replicas)


def rows() -> Iterator[Row]:
    for N, sets in ((100, 40), (400, 4), (1000, 1)):
        peers = EXACT_PEERS | {"liblinear": by_liblinear} if N > 100 else EXACT_PEERS
        cases = [one_load(N, alpha, sets, peers) for alpha in LOADS]
        yield row(f"optimal stability, N = {N}", cases, per=sets)
    yield whole_curve()
    for work, N, sets, loads, options in (
        ("N = 9", 9, 200, LOADS, {}),
        ("N = 25", 25, 200, LOADS, {}),
        ("N = 25, Gaussian", 25, 200, LOADS, {"kind": "gaussian"}),
        ("N = 333, correlated", 333, 3, LOADS, {"prototypes": 5}),
        ("N = 333, Gaussian", 333, 3, LOADS, {"kind": "gaussian"}),
        ("N = 333, m = 0.8, α = 1 to 3.5", 333, 3, (1, 2, 3.5), {"m": 0.8}),
        ("N = 333, α = 2 to 4", 333, 3, (2, 2.2, 4), {}),
    ):
        cases = [one_load(N, alpha, sets, EXACT_PEERS, **options) for alpha in loads]
        yield row(f"optimal stability, {work}", cases, per=sets)
