"""The simplex method of `max_norm`, against SciPy's solution of the dual programme."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import hadamard
from scipy.optimize import linprog

import nnsweep as nn
from nnsweep.models.rules.max_norm import neuron as solver
from tests.test_rules import seeds, task


def dual_optimum(eta):
    """κ√N is the least ‖Σ u·η‖₁ over weights u that sum to 1."""
    p, N = eta.shape
    rows = np.r_[np.c_[eta.T, np.eye(N), -np.eye(N)], [np.r_[np.ones(p), np.zeros(2 * N)]]]
    return linprog(np.r_[np.zeros(p), np.ones(2 * N)], A_eq=rows, b_eq=np.eye(1, N + 1, N)[0]).fun


def trained(eta):
    return nn.train_neuron(eta, np.ones(len(eta)), "max_norm")


def assert_optimal(neuron, eta, least_field, tolerance=1e-9):
    assert neuron.converged
    assert neuron.inseparable == (least_field < 1e-9)
    if not neuron.inseparable:
        assert abs(neuron.couplings).max() <= 1
        assert_allclose(neuron.stabilities * np.sqrt(eta.shape[1]), eta @ neuron.couplings)
        assert (eta @ neuron.couplings).min() == pytest.approx(least_field, abs=tolerance)


@settings(max_examples=300)
@given(
    st.integers(1, 40),
    st.floats(0, 3),
    st.sampled_from([("gaussian", 0), ("binary", 0), ("binary", 0.8)]),
    seeds,
)
def test_it_equals_the_dual_programme(N, alpha, patterns, seed):
    distribution, m = patterns
    inputs, outputs, eta = task(round(alpha * N) + 1, N, seed, m=m, distribution=distribution)
    neuron, least_field = nn.train_neuron(inputs, outputs, "max_norm"), dual_optimum(eta)
    assert_optimal(neuron, eta, least_field)
    assert neuron.radius == pytest.approx(least_field / 2, abs=1e-9)


@given(st.integers(1, 60), st.integers(1, 40), seeds)
def test_repeated_patterns_and_inputs_do_not_make_it_cycle(p, N, seed):
    rng = np.random.default_rng(seed)
    eta = task(p, N, seed)[2][rng.integers(p, size=p)][:, rng.integers(N, size=N)]
    assert_optimal(trained(eta), eta, dual_optimum(eta))


@pytest.mark.parametrize("distribution", ["binary", "gaussian"])
@pytest.mark.parametrize(("p", "N"), [(3, 1000), (40, 1000), (200, 200), (170, 100), (400, 100)])
def test_larger_sets(p, N, distribution):
    eta = task(p, N, 0, distribution=distribution)[2]
    assert_optimal(trained(eta), eta, dual_optimum(eta))


def test_far_more_patterns_than_inputs():
    eta = task(2000, 21, 0)[2]
    eta *= np.sign(eta.sum(axis=1, keepdims=True))  # J = 1 stores them all, with many ties
    assert_optimal(trained(eta), eta, dual_optimum(eta))


def test_orthogonal_patterns_reach_the_optimum_of_the_sphere():
    """For N = 4^k there are J = ±1 whose overlap with every row of Hadamard's matrix is ±√N."""
    matrix, J = hadamard(64), np.kron(np.kron([1, 1, 1, -1], [1, 1, 1, -1]), [1, 1, 1, -1])
    eta = matrix * np.sign(matrix @ J)[:, None]
    assert_optimal(trained(eta), eta, 8)


@given(st.integers(1, 20), st.integers(-90, 90), st.sampled_from([(1, 20), (-1, 1)]), seeds)
def test_the_scales_of_inputs_and_patterns_do_not_matter(p, exponent, shape, seed):
    factors = 10 ** np.random.default_rng(seed).uniform(-1.5, 1.5, 20)
    eta = task(20, 20, seed, distribution="gaussian")[2] * factors.reshape(shape)
    scaled, best = trained(eta[:p] * 10.0**exponent), dual_optimum(eta[:p])
    assert scaled.converged
    assert scaled.stability * np.sqrt(20) / 10.0**exponent == pytest.approx(best)


def test_nearly_equal_patterns_are_solved_with_a_stronger_perturbation(monkeypatch):
    rng, sets = np.random.default_rng(0), []
    for seed in range(300):
        exact = task(16, 16, seed)[2][rng.integers(16, size=16)]
        sets.append((exact, exact + 1e-11 * rng.normal(size=exact.shape)))
    for exact, eta in sets:
        if not (clean := trained(exact)).inseparable:
            assert_optimal(trained(eta), eta, 4 * clean.stability, tolerance=5e-7)
    monkeypatch.setattr(solver, "PERTURBATIONS", solver.PERTURBATIONS[:1])
    assert not all(trained(eta).converged for _, eta in sets)


def test_an_unfinished_search_is_not_called_converged(monkeypatch):
    eta = task(30, 30, 0)[2]
    best = trained(eta).stability
    monkeypatch.setattr(solver, "STEPS_PER_INPUT", 0)
    neuron = trained(eta)
    assert not neuron.converged
    assert 0 < neuron.stability < best
    assert abs(neuron.couplings).max() == 1
