"""The greatest stability with J ≥ 0."""

from collections.abc import Iterator

import daqp
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from benchmarks.optimal import one_load
from benchmarks.timing import Row, row

LOADS = (0.25, 0.5, 0.75, 0.9)


def by_daqp(eta: NDArray) -> float:
    """DAQP takes the first N bounds as bounds on J itself."""
    p, N = eta.shape
    bounds = np.full(N + p, 1e30), np.r_[np.zeros(N), np.ones(p)], np.zeros(N + p, np.intc)
    J, _, status, _ = daqp.solve(np.eye(N), np.zeros(N), eta, *bounds, iter_limit=10**6)
    return 1 / np.linalg.norm(J) if status == 1 else np.nan


def by_nnls(eta: NDArray) -> float:
    p, N = eta.shape
    A = np.block([[eta.T, np.sqrt(N) * np.eye(N)], [np.ones(p), np.zeros(N)]])
    u, residual = nnls(A, np.eye(1, N + 1, N)[0], maxiter=50 * (p + N))
    return np.linalg.norm(A[:N] @ u) / u[:p].sum() if residual > 1e-9 else np.nan


def rows() -> Iterator[Row]:
    peers = {"DAQP": by_daqp, "nnls": by_nnls}
    for work, N, sets, loads, kind in (
        ("N = 100", 100, 40, LOADS, "binary"),
        ("N = 400", 400, 4, LOADS, "binary"),
        ("N = 333, Gaussian, α = 0.5 to 2", 333, 3, (0.5, 1, 2), "gaussian"),
    ):
        cases = [one_load(N, alpha, sets, peers, kind=kind, rule="positive") for alpha in loads]
        yield row(f"`positive`, {work}", cases, per=sets)
