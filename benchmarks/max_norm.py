"""The optimal stability with every |J| ≤ 1."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

from benchmarks.optimal import one_load
from benchmarks.timing import Row, row


def by_linprog(eta: NDArray, method: str) -> float:
    p, N = eta.shape
    rows, bounds = np.c_[-eta, np.full(p, np.sqrt(N))], [(-1, 1)] * N + [(0, None)]
    return -linprog(-np.eye(1, N + 1, N)[0], rows, np.zeros(p), bounds=bounds, method=method).fun


PEERS = {
    "HiGHS simplex": lambda eta: by_linprog(eta, "highs-ds"),
    "HiGHS interior point": lambda eta: by_linprog(eta, "highs-ipm"),
}


def rows() -> Iterator[Row]:
    for work, N, sets, loads, options in (
        ("N = 10, α = 0.5, 1", 10, 5, (0.5, 1), {}),
        ("N = 200, α = 0.5, 1, 1.5", 200, 1, (0.5, 1, 1.5), {}),
        ("N = 200, Gaussian, α = 0.5, 1, 1.5", 200, 1, (0.5, 1, 1.5), {"kind": "gaussian"}),
        ("N = 400, α = 1", 400, 1, (1,), {}),
    ):
        cases = [one_load(N, alpha, sets, PEERS, rule="max_norm", **options) for alpha in loads]
        yield row(f"`max_norm`, {work}", cases, per=sets)
