"""The rule `positive` against a QP solver, its own certificates, and theory."""

import daqp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear

import nnsweep as nn
from nnsweep.models.rules.optimal import neuron as solver
from tests.helpers import reference
from tests.test_optimal import KINDS, associations

seeds = st.integers(0, 10**6)


def qp_stability(eta):
    """1/‖J‖ for the shortest J ≥ 0 with η·J ≥ 1; NaN if there is none."""
    p, N = eta.shape
    bounds = np.full(N + p, 1e30), np.r_[np.zeros(N), np.ones(p)], np.zeros(N + p, np.intc)
    J, _, status, _ = daqp.solve(np.eye(N), np.zeros(N), eta, *bounds, primal_tol=1e-10)
    assert status in (1, -1)
    return 1 / np.linalg.norm(J) if status == 1 else np.nan


def certified(inputs, outputs):
    """The stability, once both of its bounds are checked."""
    neuron, eta = nn.train_neuron(inputs, outputs, "positive"), inputs * outputs[:, None] * 1.0
    scale, J, u = np.sqrt(np.mean(eta**2)), neuron.couplings, neuron.embedding
    assert neuron.converged and J.min() >= 0 and u.min() >= 0 and u.sum() == pytest.approx(1)
    ceiling = np.linalg.norm(np.maximum(u @ eta, 0))
    assert neuron.ceiling == pytest.approx(ceiling, abs=1e-9 * scale)
    if neuron.inseparable:
        assert ceiling < 1e-9 * scale and not J.any()
    else:
        assert_allclose(neuron.stabilities, eta @ J / np.linalg.norm(J), 1e-9, 1e-9 * scale)
        assert 0 < neuron.stability > ceiling - 2e-9 * scale
    return neuron.stability


def assert_agrees(inputs, outputs):
    expected = qp_stability(inputs * outputs[:, None] * 1.0)
    assert_allclose(certified(inputs, outputs), expected, rtol=0, atol=1e-8)


@settings(max_examples=400)
@given(st.sampled_from(KINDS), st.integers(1, 30), st.floats(0.1, 2), seeds)
def test_small_sets_agree_with_a_qp_solver(kind, N, alpha, seed):
    assert_agrees(*associations(kind, max(1, round(alpha * N)), N, seed))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("N", [63, 64, 200])
def test_larger_sets_agree_with_a_qp_solver(kind, N):
    for alpha in (0.2, 0.6, 0.95, 1.05, 2):
        assert_agrees(*associations(kind, round(alpha * N), N, seed=N))


@settings(max_examples=300)
@given(st.integers(1, 25), st.integers(1, 30), st.integers(3, 13), seeds)
def test_near_copies_and_uneven_scales_are_certified(N, p, closeness, seed):
    rng = np.random.default_rng(seed)
    base = rng.normal(size=(p, N)) * 10 ** (rng.uniform(-2, 2, (p, 1)) + rng.integers(-30, 30))
    certified(np.r_[base, base * (1 + 10.0**-closeness * rng.normal(size=(p, N)))], np.ones(2 * p))


def test_hitting_the_step_limit_is_not_called_converged(monkeypatch):
    monkeypatch.setattr(solver, "STEPS_PER_INPUT", 0)
    assert not nn.train_neuron(*associations("binary", 90, 100, seed=0), "positive").converged


def test_too_many_inputs_are_refused_however_few_the_patterns():
    with pytest.raises(ValueError, match="N may not exceed"):
        nn.train_neuron(np.ones((1, 30_000)), [1], "positive")


def test_rows_that_cannot_store_their_patterns_stay_positive():
    xi = nn.random_patterns(20, 20, rng=0)
    network = nn.train_network(xi, "positive")
    assert network.couplings.min() == 0 and 0 < len(network.inseparable_rows) < 20
    for i in network.inseparable_rows:
        fit = lsq_linear(np.delete(xi, i, 1) * 1.0, xi[:, i], (0, np.inf), "bvls").x
        assert_allclose(np.delete(network.couplings[i], i), fit / np.linalg.norm(fit), atol=1e-9)


def test_the_capacity_is_half_of_gardners():
    table = reference("gardner_capacity").query("m == 0")
    assert_allclose(nn.theory.positive_capacity(table.kappa), table.alpha_c / 2, rtol=1e-5)
    table = reference("gardner_stability").query("m == 0")
    assert_allclose(nn.theory.positive_stability(table.alpha / 2), table.kappa, rtol=1e-5)


def test_the_bounds_count_as_patterns_in_covers_formula(client):
    grid = dict(N=[4, 12], alpha=[0.5, 1, 1.25], distribution="gaussian", rule="positive")
    summary = nn.summarize(nn.sweep("storage", grid, 1500, client=client))
    assert (abs(summary.stored - summary.stored_theory) < 4 * summary.stored_sem).all()


def test_the_stability_follows_theory_and_half_the_couplings_are_zero(client):
    def zeros(neuron):
        return {"zeros": np.mean(neuron.couplings == 0)}

    grid = dict(N=400, alpha=[0.25, 0.5], rule="positive", observe=zeros)
    summary = nn.summarize(nn.sweep("storage", grid, 30, client=client))
    assert (abs(summary.stability - summary.stability_theory) < 4 * summary.stability_sem).all()
    assert (abs(summary.zeros - 0.5) < 4 * summary.zeros_sem).all()
