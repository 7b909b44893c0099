"""Couplings of ±1: the exact optimum, the count, and belief propagation."""

import time
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from ortools.sat.python import cp_model
from scipy.optimize import Bounds, LinearConstraint, milp

import nnsweep as nn
from benchmarks.timing import Row, Times, alone, race, row, show
from nnsweep.dynamics.spins import Distribution, random_associations

LOAD = 0.83


def by_cp_sat(eta: NDArray) -> NDArray:
    """The unknowns are bits x, with J = 2x − 1. The model uses that a field has N's parity."""
    N, model = eta.shape[1], cp_model.CpModel()
    x = [model.new_bool_var(f"x{j}") for j in range(N)]
    half = model.new_int_var(-N, N, "half")
    for pattern in eta.astype(int):
        needed = (int(pattern.sum()) + N % 2) // 2
        model.add(cp_model.LinearExpr.weighted_sum(x, pattern.tolist()) - half >= needed)
    model.maximize(half)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    assert solver.solve(model) == cp_model.OPTIMAL
    return 2 * np.array([solver.value(each) for each in x]) - 1


def by_highs(eta: NDArray) -> NDArray:
    p, N = eta.shape
    solved = milp(
        np.r_[np.zeros(N), -1],
        constraints=LinearConstraint(np.c_[2 * eta, -np.ones(p)], lb=eta.sum(axis=1)),
        integrality=np.r_[np.ones(N), 0],
        bounds=Bounds(np.r_[np.zeros(N), -np.inf], np.r_[np.ones(N), np.inf]),
        options={"mip_rel_gap": 0},
    )
    return 2 * solved.x[:N].round() - 1


def problems(N: int, alpha: float, sets: int, kind: Distribution, m: float = 0) -> list[tuple]:
    rng = np.random.default_rng(N)
    return [random_associations(round(alpha * N), N, m, kind, rng) for _ in range(sets)]


def optimum(N: int, sets: int, kind: Distribution, alpha: float = LOAD, m: float = 0) -> Times:
    """The mean time that each solver takes for one set."""
    drawn = problems(N, alpha, sets, kind, m)
    etas = [inputs * outputs[:, None].astype(float) for inputs, outputs in drawn]
    name, peer = ("CP-SAT", by_cp_sat) if kind == "binary" else ("HiGHS", by_highs)
    ours, stabilities = race(
        {"nnsweep": lambda: [nn.train_neuron(*each, "binary").stability for each in drawn]}
    )
    theirs, couplings = race({name: lambda: [peer(eta) for eta in etas]}, rounds=1)
    optima = [(eta @ J).min() / np.sqrt(N) for eta, J in zip(etas, couplings[name], strict=True)]
    np.testing.assert_allclose(stabilities["nnsweep"], optima, atol=1e-6)
    return {name: seconds / sets for name, seconds in {**ours, **theirs}.items()}


def mean_time(solve: Callable[..., object], drawn: list[tuple]) -> tuple[float, list]:
    solve(*drawn[0])  # compile
    started = time.perf_counter()
    answers = [solve(*each) for each in drawn]
    return (time.perf_counter() - started) / len(drawn), answers


def rows() -> Iterator[Row]:
    yield row("J = ±1, N = 25, 41, 51", [optimum(N, 10, "binary") for N in (25, 41, 51)])
    yield row("J = ±1, N = 9", [optimum(9, 10, "binary")])
    yield row("J = ±1, N = 61", [optimum(61, 6, "binary")])
    yield row("J = ±1, N = 35, Gaussian", [optimum(35, 5, "gaussian")])
    cases = [optimum(44, 5, "binary", alpha, m=0.5) for alpha in (0.3, 1.6)]
    yield row("J = ±1, N = 44, m = 0.5, α = 0.3, 1.6", cases)
    seconds, _ = mean_time(nn.count_solutions, problems(31, LOAD, 5, "gaussian"))
    yield alone("counting J = ±1, N = 31, Gaussian", show(seconds))
    for alpha in (0.70, 0.73):
        drawn = problems(1001, alpha, 100, "binary")
        seconds, found = mean_time(lambda *each: nn.train_neuron(*each, "binary_bp"), drawn)
        solved = f"{sum(neuron.converged for neuron in found)} of 100 solved"
        yield alone(f"`binary_bp`, N = 1001, α = {alpha:.2f}", show(seconds), solved)
