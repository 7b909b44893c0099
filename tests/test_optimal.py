"""The optimal rule against a QP solver, an LP solver, and its own certificates."""

import daqp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import nnsweep as nn
from nnsweep.models.rules.optimal import neuron as optimal

KINDS = ("binary", "biased", "gaussian", "repeated", "low rank", "correlated")


def associations(kind, p, N, seed):
    rng = np.random.default_rng(seed)
    m = 0.8 if kind == "biased" else 0
    inputs, outputs = nn.random_patterns(p, N, m, rng), nn.random_patterns(p, 1, m, rng)[:, 0]
    if kind == "gaussian":
        inputs = rng.normal(size=(p, N))
    if kind == "repeated":
        again = rng.integers(p, size=2 * p)
        inputs, outputs = inputs[again], outputs[again]
    if kind == "low rank":
        rank = (2 * N + 2) // 3
        inputs = rng.normal(size=(p, rank)) @ rng.normal(size=(rank, N)) / np.sqrt(rank)
    if kind == "correlated":
        families = nn.random_patterns(4, N, 0, rng)[rng.integers(4, size=p)]
        inputs = families * nn.random_patterns(p, N, 0.6, rng)
    return inputs, outputs


def qp_stability(eta):
    """1/‖J‖ for the shortest J with η·J ≥ 1; NaN if there is none."""
    p, N = eta.shape
    bounds = np.full(p, 1e30), np.ones(p), np.zeros(p, np.intc)
    J, _, status, _ = daqp.solve(
        np.eye(N), np.zeros(N), eta, *bounds, primal_tol=1e-10, iter_limit=10**6
    )
    assert status in (1, -1)
    return 1 / np.linalg.norm(J) if status == 1 else np.nan


def lp_separable(eta):
    """Whether some J in the unit cube has a positive margin."""
    p, N = eta.shape
    rows, objective = np.c_[-eta, np.ones(p)], np.r_[np.zeros(N), -1]
    best = linprog(
        objective, rows, np.zeros(p), bounds=[(-1, 1)] * N + [(0, 1)], method="highs-ipm"
    )
    assert best.success
    return -best.fun > 1e-7


def assert_certified(neuron, eta):
    scale = np.sqrt(np.mean(eta**2)) or 1
    assert neuron.converged
    assert neuron.embedding.min() >= 0
    assert neuron.embedding.sum() == pytest.approx(1)
    ceiling = np.linalg.norm(neuron.embedding @ eta)
    if np.isnan(neuron.stability):
        assert ceiling < 1e-9 * scale
        assert not neuron.couplings.any()
    else:
        assert neuron.couplings @ neuron.couplings == pytest.approx(eta.shape[1])
        stabilities = eta @ neuron.couplings / np.sqrt(eta.shape[1])
        np.testing.assert_allclose(neuron.stabilities, stabilities, rtol=1e-9, atol=1e-9 * scale)
        assert stabilities.min() > 0
        assert ceiling - stabilities.min() < 2e-9 * scale


def assert_agrees(inputs, outputs, with_lp=True):
    neuron, eta = nn.train_neuron(inputs, outputs), (inputs * outputs[:, None]).astype(float)
    assert_certified(neuron, eta)
    np.testing.assert_allclose(neuron.stability, qp_stability(eta), rtol=0, atol=1e-8)
    if with_lp:
        assert (neuron.stability > 0) == lp_separable(eta)


@settings(max_examples=400)
@given(st.sampled_from(KINDS), st.integers(2, 30), st.floats(0.1, 4), st.integers(0, 10**6))
def test_small_sets_agree_with_other_solvers(kind, N, alpha, seed):
    assert_agrees(*associations(kind, max(1, round(alpha * N)), N, seed))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("alpha", [0.5, 1.3, 1.9, 2.1, 4])
@pytest.mark.parametrize("N", [63, 64, 150])
def test_middling_sets_agree_with_other_solvers(kind, N, alpha):
    assert_agrees(*associations(kind, round(alpha * N), N, seed=N))


@pytest.mark.parametrize(("kind", "alpha"), [("binary", 1.8), ("binary", 2.2), ("biased", 2.2)])
def test_a_thousand_inputs(kind, alpha):
    # The LP takes a minute here; the certificate and the QP decide separability.
    assert_agrees(*associations(kind, round(alpha * 1000), 1000, seed=0), with_lp=False)


@settings(max_examples=300)
@given(st.integers(1, 25), st.integers(1, 60), st.integers(3, 13), st.integers(0, 10**6))
def test_near_copies_and_uneven_scales_are_certified(N, p, closeness, seed):
    rng = np.random.default_rng(seed)
    base = (
        rng.normal(size=(p, N)) * 10 ** rng.uniform(-2, 2, (p, 1)) * 10.0 ** rng.integers(-30, 30)
    )
    inputs = np.r_[base, base * (1 + 10.0**-closeness * rng.normal(size=(p, N)))]
    assert_certified(nn.train_neuron(inputs, np.ones(2 * p)), inputs)


def test_a_tiny_margin_is_found():
    neuron = nn.train_neuron([[1.5, 1e-8], [-1.5, 1e-8]], [1, 1])
    assert neuron.stability == pytest.approx(1e-8, rel=1e-5)


def test_a_copy_changes_nothing_and_a_contradiction_is_proved():
    inputs, outputs = associations("binary", 30, 40, seed=1)
    alone = nn.train_neuron(inputs, outputs)
    k = alone.stabilities.argmin()
    twice = np.r_[inputs, inputs[[k]]]
    copied = nn.train_neuron(twice, np.r_[outputs, outputs[k]])
    assert copied.stability == pytest.approx(alone.stability, abs=1e-12)
    contradicted = nn.train_neuron(twice, np.r_[outputs, -outputs[k]])
    assert np.isnan(contradicted.stability)
    assert contradicted.converged


@pytest.mark.parametrize(("p", "N"), [(3, 40_000), (50_000, 5)])
def test_lopsided_sets(p, N):
    inputs = nn.random_patterns(p, N, rng=0)
    outputs = np.sign(inputs[:, :3].sum(axis=1))
    assert_certified(nn.train_neuron(inputs, outputs), inputs * outputs[:, None].astype(float))


def test_hitting_the_step_limit_is_not_called_converged(monkeypatch):
    monkeypatch.setattr(optimal, "STEPS_PER_INPUT", 0)
    assert not nn.train_neuron(*associations("binary", 180, 100, seed=0)).converged


def test_the_memory_layout_of_inputs_does_not_matter():
    inputs, outputs = associations("binary", 30, 40, seed=2)
    expected = nn.train_neuron(inputs, outputs).stability
    for same in (np.asfortranarray(inputs), inputs.astype(np.float32), inputs.tolist()):
        assert nn.train_neuron(same, outputs.tolist()).stability == expected


@pytest.mark.parametrize(
    ("inputs", "outputs", "cause"),
    [
        ([[0, 1], [1, 1]], [1, -1], r"inputs are 0/1.*2 \* inputs - 1"),
        ([[True, False]], [1], "inputs are 0/1"),
        ([[1, -1], [1, 1]], [1, 0], "outputs are 0/1"),
        ([[1, -1], [1, 1]], [1, 2], "one is 2"),
        ([[1, np.nan]], [1], "NaN"),
        ([[1e-310, 0]], [1], "scale it"),
        ([[1, -1e160]], [1], "scale it"),
        ([1, -1], [1], r"shape \(p, N\)"),
        ([[1, -1]], [1, 1], "one for each row"),
        ([["a"]], [1], "real numbers"),
    ],
)
def test_bad_input_names_its_cause(inputs, outputs, cause):
    with pytest.raises(ValueError, match=cause):
        nn.train_neuron(inputs, outputs)


def test_an_unknown_rule_lists_the_known():
    with pytest.raises(ValueError, match="optimal"):
        nn.train_neuron([[1]], [1], rule="best")
