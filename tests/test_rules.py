"""What every rule must do, and each rule against a plain version of its definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nnsweep as nn
from nnsweep.dynamics.spins import noisy_copies, random_associations
from nnsweep.models.rules.table import RULES
from tests.helpers import reference
from tests.test_optimal import qp_stability

NEURON_RULES = [name for name, rule in RULES.items() if rule.trains_neurons]
every_rule = pytest.mark.parametrize("rule", [name for name in RULES if name != "dense"])
every_neuron_rule = pytest.mark.parametrize("rule", NEURON_RULES)
ITERATIVE = [name for name, rule in RULES.items() if "max_steps" in rule.options]
seeds = st.integers(0, 10**6)


def task(p, N, seed, m=0.0, distribution="binary"):
    inputs, outputs = random_associations(p, N, m, distribution, np.random.default_rng(seed))
    return inputs, outputs, (inputs * outputs[:, None]).astype(float)


def direction(J):
    return J / np.linalg.norm(J, axis=-1, keepdims=True)


def one_step_on(xi, rule):
    """What a step should make of each pattern."""
    return np.roll(xi, -1, axis=0) if RULES[rule].cyclic else xi


def signed_fields(network, xi, rule):
    return one_step_on(xi, rule) * (xi @ network.couplings.T + network.fields)


def trained(xi, rule, **options):
    return nn.train_network(xi, rule, **({"rng": 0} if RULES[rule].is_random else {}), **options)


def without(i, xi):
    return np.delete(xi, i, axis=1), xi[:, i]


@every_neuron_rule
@pytest.mark.parametrize("distribution", ["binary", "gaussian"])
def test_a_neuron_reports_what_its_couplings_do(rule, distribution):
    inputs, outputs, eta = task(8, 70, 0, distribution=distribution)
    before = inputs.copy()
    neuron = nn.train_neuron(inputs, outputs, rule)
    assert neuron.converged
    assert_allclose(neuron.stabilities, eta @ neuron.couplings / np.sqrt(70))
    size = abs(neuron.couplings).max() if rule == "max_norm" else np.mean(neuron.couplings**2)
    assert size == pytest.approx(1)
    assert 0 < neuron.stability <= qp_stability(eta) + 1e-9
    assert rule in ("binary", "positive") or qp_stability(eta) <= neuron.ceiling + 1e-9
    assert_array_equal(inputs, before)


@every_neuron_rule
def test_no_neuron_claims_to_store_a_contradiction(rule):
    inputs, outputs, _ = task(5, 20, 1)
    neuron = nn.train_neuron(np.r_[inputs, inputs], np.r_[outputs, -outputs], rule)
    assert not neuron.stability > 0
    assert neuron.inseparable == RULES[rule].convex
    assert neuron.converged == (rule not in ITERATIVE or rule == "binary")
    assert neuron.radius == 0


@every_rule
def test_a_network_reports_what_its_couplings_do(rule):
    xi = nn.random_patterns(4, 70, rng=2)
    network = trained(xi, rule)
    J = network.couplings
    assert J.shape == (70, 70)
    assert not J.diagonal().any()
    norms = 1 if rule == "max_norm" else np.linalg.norm(J, axis=1)
    assert_allclose(network.stabilities, signed_fields(network, xi, rule) / norms, atol=1e-10)
    assert network.symmetry == pytest.approx(np.sum(J * J.T) / np.sum(J * J))
    assert (network.converged, len(network.failed_rows)) == (True, 0)
    assert_array_equal(network.recall(xi, steps=1).states, one_step_on(xi, rule))
    for update in () if network.cyclic else ("parallel", "sequential"):
        recalled = network.recall(xi, update, rng=0)
        assert_array_equal(recalled.states, xi)
        assert (recalled.steps.max(), recalled.period.min()) == (0, 1)


@every_rule
@pytest.mark.parametrize(
    ("p", "N", "m"), [(1, 2, 0), (9, 2, 0), (30, 8, 0), (3, 5, 1), (6, 6, 0.8)]
)
def test_degenerate_networks_are_finite_and_honest(rule, p, N, m):
    xi = nn.random_patterns(p, N, m, rng=3)
    network = trained(xi, rule)
    assert np.isfinite(network.couplings).all()
    stored = (signed_fields(network, xi, rule) > 1e-9).all(axis=0)
    assert_array_equal(network.failed_rows, np.flatnonzero(~stored))
    assert (network.stability > 0) == stored.all()


@every_neuron_rule
def test_a_row_of_a_network_is_that_neuron(rule):
    xi = nn.random_patterns(12, 30, 0.2, rng=4)
    options = {"kappa": 0.3} | ({"m": 0.2} if "m" in RULES[rule].options else {})
    network = nn.train_network(xi, rule, **options)
    for i in (0, 17, 29):
        neuron = nn.train_neuron(*without(i, xi), rule, **options)
        row = np.delete(network.couplings[i], i)
        assert_allclose(direction(row), direction(neuron.couplings), atol=1e-9)


@every_rule
@pytest.mark.parametrize("seed", range(3))
def test_one_step_corrects_the_worst_cue_inside_the_radius(rule, seed):
    xi = nn.random_patterns(3, 60, rng=seed)
    network = trained(xi, rule, kappa=1.5)
    wrong = int(np.ceil(network.radius)) - 1
    assert wrong >= 1
    for pattern, wanted in zip(xi, one_step_on(xi, rule), strict=True):
        # For each neuron, flip the inputs that help it most.
        support = network.couplings * np.outer(wanted, pattern)
        cues = np.tile(pattern, (60, 1))
        cues[np.arange(60)[:, None], np.argsort(-support)[:, :wrong]] *= -1
        assert (network.recall(cues, steps=1).states == wanted).all()


@pytest.mark.parametrize("rule", ITERATIVE)
def test_a_step_limit_is_kept_and_reported(rule):
    xi = nn.random_patterns(45, 30, rng=5)
    network = nn.train_network(xi, rule, max_steps=3)
    assert not network.converged
    assert network.steps == (3 * 30 if rule in NEURON_RULES else 3)
    assert len(network.failed_rows) > 0


def test_hebb_and_its_centred_form():
    xi = nn.random_patterns(7, 65, 0.5, rng=0).astype(float)
    for rule, options, a in [
        ("hebb", {}, 0),
        ("centered_hebb", {"m": 0.5}, 0.5),
        ("centered_hebb", {}, xi.mean()),
    ]:
        J = sum(np.outer(x - a, x - a) for x in xi) / 65
        assert_allclose(
            nn.train_network(xi, rule, **options).couplings, J - np.diag(J.diagonal()), atol=1e-12
        )


def test_storkey_by_its_definition():
    N, xi = 9, nn.random_patterns(5, 9, rng=0).astype(float)
    J = np.zeros((N, N))
    for x in xi:
        h = np.array(
            [
                [sum(J[i, k] * x[k] for k in range(N) if k not in (i, j)) for j in range(N)]
                for i in range(N)
            ]
        )
        J += (np.outer(x, x) - x[:, None] * h.T - h * x) / N
        np.fill_diagonal(J, 0)
    assert_allclose(nn.train_network(xi, "storkey").couplings, J, atol=1e-12)


def test_pseudo_inverse_stabilities_follow_from_the_projector():
    xi = nn.random_patterns(25, 100, rng=0)
    P = (np.linalg.pinv(xi.astype(float)) @ xi).diagonal()
    network = nn.train_network(np.r_[xi, xi[:2]], "pseudo_inverse")
    assert_allclose(network.stabilities, np.tile(np.sqrt((1 - P) / P), (27, 1)))


def test_the_pseudo_inverse_of_too_many_patterns_is_their_least_squares_fit():
    xi = nn.random_patterns(30, 12, rng=0)
    J = nn.train_network(xi, "pseudo_inverse").couplings
    for i in range(12):
        assert_allclose(
            np.delete(J[i], i), np.linalg.lstsq(*without(i, xi.astype(float)))[0], atol=1e-12
        )


def test_correlated_patterns_defeat_hebb_alone():
    xi = nn.random_patterns(5, 1024, 0.8, rng=0)
    for rule, fixed in (("hebb", 0), ("pseudo_inverse", 5), ("optimal", 5)):
        states = nn.train_network(xi, rule).recall(xi, steps=1).states
        assert (states == xi).all(axis=1).sum() == fixed


@given(st.integers(1, 25), st.integers(2, 20), st.sampled_from([0, 0.31, -0.21]), seeds)
def test_perceptron_by_its_definition(p, N, kappa, seed):
    inputs, outputs, eta = task(p, N, seed)
    J, steps, mu = np.zeros(N), 0, 0
    while steps < 200 and (eta @ J).min() <= kappa * np.linalg.norm(J):
        if eta[mu % p] @ J <= kappa * np.linalg.norm(J):
            J, steps = J + eta[mu % p], steps + 1
        mu += 1
    neuron = nn.train_neuron(inputs, outputs, "perceptron", kappa=kappa, max_steps=200)
    assert neuron.steps == steps > 0
    assert_allclose(neuron.couplings * np.linalg.norm(J), J * np.sqrt(N), atol=1e-9)
    assert neuron.converged == ((eta @ J).min() > kappa * np.linalg.norm(J))


def test_symmetric_perceptron_by_its_definition():
    xi, J, steps = nn.random_patterns(12, 25, rng=0).astype(float), np.zeros((25, 25)), 0
    while (xi * (xi @ J) <= 0.41 * np.linalg.norm(J, axis=1)).any():
        for x in xi:
            wrong = 1.0 * (x * (J @ x) <= 0.41 * np.linalg.norm(J, axis=1))
            J += np.add.outer(wrong, wrong) * np.outer(x, x) * (1 - np.eye(25))
            steps += wrong.any()
    network = nn.train_network(xi, "symmetric_perceptron", kappa=0.41)
    assert_allclose(network.couplings, J / np.sqrt(np.sum(J * J) / 25))
    assert_array_equal(network.couplings, network.couplings.T)
    assert (network.steps, network.stability > 0.41) == (steps, True)


@given(
    st.integers(1, 70),
    st.integers(2, 40),
    st.sampled_from([0.5, 3]),
    st.sampled_from(["binary", "gaussian"]),
    seeds,
)
def test_minover_by_its_definition(p, N, c, distribution, seed):
    inputs, outputs, eta = task(p, N, seed, distribution=distribution)
    NJ, steps = np.zeros(N), 0
    while steps < 300 and (eta @ NJ).min() <= c * N:
        NJ, steps = NJ + eta[(eta @ NJ).argmin()], steps + 1
    neuron = nn.train_neuron(inputs, outputs, "minover", c=c, max_steps=300)
    assert (neuron.steps, neuron.converged) == (steps, (eta @ NJ).min() > c * N)
    assert_allclose(neuron.couplings * np.linalg.norm(NJ), NJ * np.sqrt(N), atol=1e-8)
    assert not qp_stability(eta) > neuron.ceiling + 1e-9


def test_minover_goes_on_when_its_fields_leave_no_room_for_their_numbers():
    """Here that is after 351 steps. Doubled inputs take the same steps, in floating point."""
    inputs, outputs, _ = task(64, 20_000, 0)
    whole = nn.train_neuron(inputs, outputs, "minover", c=1000, max_steps=1500)
    real = nn.train_neuron(2.0 * inputs, outputs, "minover", c=4000, max_steps=1500)
    assert_allclose(whole.embedding, real.embedding)


@pytest.mark.parametrize(
    "row", list(reference("sim_minover").itertuples()), ids=lambda row: f"{row.alpha}-{row.c}"
)
def test_minover_keeps_its_bounds_on_every_sample(row):
    N, c, found = row.N, row.c, []
    for seed in range(20):
        inputs, outputs, _ = task(round(row.alpha * N), N, seed)
        neuron = nn.train_neuron(inputs, outputs, "minover", c=c, max_steps=10**8)
        best, M = nn.train_neuron(inputs, outputs).stability, neuron.steps
        A = neuron.ceiling**2 * M / (c * N)
        assert neuron.stability <= best <= neuron.ceiling <= A * neuron.stability
        assert 1 <= A <= 2 + 1 / c
        assert (2 * c + 1) * N / best**2 >= M
        found.append([neuron.stability / best, A, M * best**2 / (c * N)])
    expected = [row.kappa_over_optimum, row.A, row.steps_kappa2_over_cN]
    error = np.hypot(
        [row.kappa_sem, row.A_sem, row.steps_sem], np.std(found, 0, ddof=1) / np.sqrt(20)
    )
    assert (abs(np.mean(found, 0) - expected) < 4 * error).all()


@given(
    st.integers(2, 40), st.floats(0.05, 2.5), st.sampled_from([0, 0.5, 0.9]), st.booleans(), seeds
)
def test_the_optimal_network_is_optimal_in_every_row(N, alpha, m, repeated, seed):
    xi = nn.random_patterns(max(1, round(alpha * N)), N, m, seed)
    xi = np.r_[xi, -xi[:1]] if repeated else xi
    network = nn.train_network(xi, "optimal")
    best = np.array(
        [qp_stability(np.delete(xi * xi[:, [i]], i, 1).astype(float)) for i in range(N)]
    )
    assert network.converged
    assert network.inseparable_rows == tuple(np.flatnonzero(np.isnan(best)))
    assert_allclose(network.stabilities.min(axis=0)[best > 0], best[best > 0], atol=1e-8)


@pytest.mark.parametrize(("scale", "offset"), [(1e95, 0), (1, 1e8)])
def test_centered_hebb_far_from_the_origin(scale, offset):
    inputs, outputs, _ = task(7, 4, 0, distribution="gaussian")
    inputs = scale * inputs + offset
    J = (outputs - inputs.mean()) / scale @ (inputs - inputs.mean())
    found = nn.train_neuron(inputs, outputs, "centered_hebb").couplings
    assert_allclose(found, 2 * direction(J), atol=1e-12)


@pytest.mark.parametrize(("p", "N"), [(3, 4), (5, 6), (8, 10), (11, 12)])
def test_rows_that_the_shared_inverse_cannot_solve_raise_no_warning(p, N):
    """Which seeds meet an exact zero depends on the BLAS kernel, so there are many."""
    networks = [nn.train_network(nn.random_patterns(p, N, rng=k), "optimal") for k in range(1000)]
    assert all(each.converged for each in networks)
    assert any(each.inseparable_rows for each in networks)


def test_a_row_that_cannot_store_its_patterns_falls_back_on_least_squares():
    xi = nn.random_patterns(6, 20, rng=0)
    xi[1] = xi[0]
    xi[1, 7] *= -1
    network = nn.train_network(xi, "optimal")
    assert network.inseparable_rows == tuple(network.failed_rows) == (7,)
    assert np.isnan(network.stability)
    fit = np.linalg.lstsq(*without(7, xi.astype(float)))[0]
    assert_allclose(np.delete(network.couplings[7], 7), direction(fit))


def test_cues_have_exactly_so_many_wrong_spins():
    xi = nn.random_patterns(200, 50, rng=0)
    wrong = noisy_copies(xi, 7, np.random.default_rng(0)) != xi
    assert (wrong.sum(axis=1) == 7).all()
    assert wrong.any(axis=0).all()


@pytest.mark.parametrize(
    ("patterns", "options", "cause"),
    [
        ([[0, 1], [1, 1]], {}, r"patterns are 0/1.*2 \* patterns - 1"),
        ([[1, np.nan]], {}, "one is nan"),
        ([1, -1], {}, r"shape \(p, N\)"),
        ([[1]], {}, "N ≥ 2"),
        ([[1, -1]], {"rule": "Hebb"}, "the rules are hebb"),
        ([[1, -1]], {"c": 3}, "hebb has no option 'c'"),
        ([[1, -1]], {"rule": "optimal", "kappa": -1}, "at least 0"),
        ([[1, -1]], {"rule": "minover", "c": 0}, "c: 0 should be greater than 0"),
        ([[1, -1]], {"rule": "perceptron", "max_steps": 0}, "max_steps"),
        (np.ones((1, 30_000)), {"rule": "storkey"}, "may not exceed"),
    ],
)
def test_bad_input_names_its_cause(patterns, options, cause):
    with pytest.raises(ValueError, match=cause):
        nn.train_network(patterns, **options)


def test_a_network_rule_is_refused_for_a_neuron():
    with pytest.raises(ValueError, match="whole networks"):
        nn.train_neuron([[1, -1]], [1], "storkey")
