"""The rule `logistic` against scikit-learn, its own gradient, and theory."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression

import nnsweep as nn
from nnsweep.models.rules.logistic import newton
from tests.test_optimal import KINDS, associations
from tests.test_rules import direction, without

seeds = st.integers(0, 10**6)


def by_sklearn(inputs, outputs, penalty):
    """Each pattern and its mirror image, since scikit-learn needs both classes."""
    X = np.r_[inputs, -inputs] / np.sqrt(inputs.shape[1])
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    # Weights set the penalty, because its parameter has different names in different versions.
    weights = np.full(len(X), 0.5 / penalty)
    return model.fit(X, np.r_[outputs, -outputs], weights).coef_[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("penalty", [10, 0.1, 1e-3])
def test_a_neuron_equals_scikit_learns(kind, penalty):
    for p in (15, 90, 250):
        inputs, outputs = associations(kind, p, 50, seed=p)
        neuron = nn.train_neuron(inputs, outputs, "logistic", penalty=penalty)
        expected = direction(by_sklearn(inputs, outputs, penalty))
        assert neuron.converged
        assert_allclose(direction(neuron.couplings), expected, atol=1e-7)
        assert_allclose(neuron.stabilities, outputs * (inputs @ expected), atol=1e-6)


def test_features_of_very_different_sizes():
    inputs, labels = load_breast_cancer(return_X_y=True)
    neuron = nn.train_neuron(inputs, 2 * labels - 1, "logistic")
    expected = direction(by_sklearn(inputs, 2 * labels - 1, 0.01))
    assert neuron.converged
    assert_allclose(direction(neuron.couplings), expected, atol=1e-6)


@pytest.mark.parametrize(("p", "m"), [(40, 0), (400, 0), (150, 0.7)])
def test_a_network_is_fitted_row_by_row(p, m):
    xi = nn.random_patterns(p, 140, m, rng=p)
    network = nn.train_network(xi, "logistic", penalty=0.1)
    assert network.converged
    for i in (0, 69, 70, 139):
        expected = direction(by_sklearn(*without(i, xi), 0.1))
        assert_allclose(np.delete(network.couplings[i], i), expected, atol=1e-7)


@settings(max_examples=300)
@given(st.sampled_from(KINDS), st.integers(1, 60), st.integers(1, 20), st.integers(-8, 12), seeds)
def test_the_gradient_vanishes(kind, p, N, decades, seed):
    inputs, outputs = associations(kind, p, N, seed)
    penalty, eta = 10.0**decades, inputs * outputs[:, None] / np.sqrt(N)
    neuron = nn.train_neuron(inputs, outputs, "logistic", penalty=penalty)
    assert neuron.converged
    if not neuron.couplings.any():
        assert_allclose(eta.sum(axis=0), 0, atol=1e-12)
        return
    unit = direction(neuron.couplings)

    def gradient(log_length):
        J = np.exp(log_length) * unit
        return penalty * J - expit(-eta @ J) @ eta

    best = brentq(lambda log_length: gradient(log_length) @ unit, -60, 40, xtol=1e-14)
    assert np.linalg.norm(gradient(best)) < 1e-6 * penalty * np.exp(best) + 1e-12 * p


def test_a_small_penalty_tends_to_the_optimum_and_a_large_one_to_hebb():
    task = associations("binary", 60, 60, seed=0)
    fits = [nn.train_neuron(*task, "logistic", penalty=10.0**-k) for k in (0, 3, 6, 12)]
    shortfalls = [1 - each.stability / nn.train_neuron(*task).stability for each in fits]
    assert all(each.converged for each in fits)
    assert shortfalls == sorted(shortfalls, reverse=True) and 0 < shortfalls[-1] < 0.1
    stiff = nn.train_neuron(*task, "logistic", penalty=1e12)
    assert_allclose(stiff.couplings, nn.train_neuron(*task, "hebb").couplings, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-90, 1e-4, 1e4, 1e90])
def test_scaling_the_inputs_is_scaling_the_penalty(scale):
    inputs, outputs = associations("gaussian", 100, 20, seed=0)
    scaled = nn.train_neuron(scale * inputs, outputs, "logistic", penalty=1)
    same = nn.train_neuron(inputs, outputs, "logistic", penalty=np.clip(scale**-2, 1e-12, 1e12))
    assert scaled.converged
    assert_allclose(scaled.stabilities / scale, same.stabilities, atol=1e-7)


def test_hitting_the_step_limit_is_not_called_converged(monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEPS", 2)
    xi = nn.random_patterns(30, 20, rng=0)
    assert not nn.train_neuron(*without(0, xi), "logistic").converged
    assert not nn.train_network(xi, "logistic").converged


def test_the_errors_follow_theory(client):
    grid = dict(N=200, alpha=[2.5, 5], rule="logistic", penalty=[1, 0.01], kappa=[0, 0.5])
    found = nn.summarize(nn.sweep("storage", grid, 40, client=client))
    deviation = abs(found.error_fraction - found.error_fraction_theory)
    assert (deviation < 4 * found.error_fraction_sem).all()


@settings(max_examples=40)
@given(st.floats(-2, 2), st.floats(-12, 12))
def test_theory_keeps_above_the_fewest_errors_and_below_hebbs(log_load, log_penalty):
    alpha = 10**log_load
    errors = nn.theory.logistic_error_fraction(alpha, 10**log_penalty)
    assert (
        nn.theory.gardner_derrida(alpha)
        <= errors
        <= nn.theory.numerics.normal_cdf(-(alpha**-0.5)) + 1e-9
    )
