"""Annealing, against enumeration."""

import itertools

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import nnsweep as nn
from nnsweep.dynamics.annealing import _schedule_for
from nnsweep.dynamics.chains.checks import as_couplings
from nnsweep.dynamics.sampling import thermal_thresholds
from nnsweep.dynamics.schedules import temperatures_of
from nnsweep.experiments.annealing import cooling, ground_energy
from nnsweep.kernels.vectors import quick_exp, quick_log

seeds = st.integers(0, 10**6)
FORMS = [np.asarray, sparse.csr_array]


def glass(N, seed=0):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.normal(size=(N, N)), 1) / np.sqrt(N)
    return upper + upper.T, 0.3 * rng.normal(size=N)


def energy(J, fields, states):
    return -0.5 * np.einsum("ki,ij,kj->k", states, J, states) - states @ fields


def every_state(N):
    return np.array(list(itertools.product([-1, 1], repeat=N)))


@pytest.mark.parametrize(("T", "sweeps"), [(3.0, 20), (0.35, 5000)])  # barriers take time
@pytest.mark.parametrize("clamped", [{}, {1: -1, 4: 1}])
@pytest.mark.parametrize("metropolis", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_reads_follow_the_boltzmann_distribution(T, sweeps, clamped, metropolis, form):
    """Six unlinked copies of a glass share a block of spins, which takes no longer than one."""
    (J, fields), states, copies, reads = glass(5), every_state(5), 6, 10_002
    weights = np.exp(-energy(J, fields, states) / T)
    weights *= (states[:, list(clamped)] == list(clamped.values())).all(axis=1)
    expected = reads * weights / weights.sum()
    found = nn.anneal(
        form(np.kron(np.eye(copies), J)),
        np.tile(fields, copies),
        [(2 * T, 5), (T, sweeps)],
        reads // copies,
        rng=0,
        clamped={5 * copy + i: spin for copy in range(copies) for i, spin in clamped.items()},
        metropolis=metropolis,
    ).states.reshape(reads, 5)
    counts = np.bincount((found > 0) @ 2 ** np.arange(5)[::-1], minlength=32)
    assert not counts[expected == 0].any()
    assert (stats.binom.cdf(counts, reads, expected / reads) > 1e-5).all()
    assert (stats.binom.sf(counts - 1, reads, expected / reads) > 1e-5).all()


def test_one_spin_is_on_with_the_logistic_of_twice_its_field():
    states = nn.anneal([[0]], [0.5], [(1, 1)], reads=10**5, rng=0).states
    assert np.mean(states > 0) == pytest.approx(0.731, abs=0.005)


@given(st.integers(1, 200), st.sampled_from([1e-60, 1, 1e60]), st.sampled_from(FORMS), seeds)
def test_a_quench_only_descends_and_ends_in_a_local_minimum(N, scale, form, seed):
    J, fields = (scale * each for each in glass(N, seed))
    found = nn.anneal(form(J), fields, [(0, 100)], reads=3, rng=seed, trace=True)
    assert found.trace.shape == (101, 3)
    assert (np.diff(found.trace, axis=0) < 1e-6 * N * scale).all()
    assert (found.states * (found.states @ J + fields) > -1e-5 * scale).all()
    assert_allclose(found.energies, energy(J, fields, found.states))
    assert_allclose(found.trace[-1], found.energies, atol=1e-6 * N * scale)


@given(st.integers(1, 140), st.integers(1, 3), st.integers(1, 70), st.sampled_from(FORMS), seeds)
def test_sweeps_by_their_definition(N, sweeps, reads, form, seed):
    """With whole numbers, so that there are ties and no rounding."""
    J, fields = (np.round(each * np.sqrt(N)) for each in glass(N, seed))
    states = nn.random_patterns(reads, N, rng=seed)
    states[:, N // 2] = 1
    for _, state, i in itertools.product(range(sweeps), states, np.delete(range(N), N // 2)):
        state[i] = np.sign(J[i] @ state + fields[i]) or state[i]
    found = nn.anneal(form(J), fields, [(0, sweeps)], reads, seed, clamped={N // 2: 1})
    assert_array_equal(found.states, states)


@given(st.integers(2, 100), st.integers(1, 9), st.integers(1, 70), seeds)
def test_a_hebb_network_is_quenched_like_its_matrix(N, p, reads, seed):
    xi = nn.random_patterns(min(p, N - 1), N, rng=seed)
    whole = xi.T @ xi.astype(float) - len(xi) * np.eye(N)
    options = dict(schedule=[(0, 3)], reads=reads, rng=seed, clamped={1: -1}, trace=True)
    ours, plain = (nn.anneal(J, **options) for J in (nn.train_network(xi), whole))
    assert_array_equal(ours.states, plain.states)
    assert_allclose(ours.trace, plain.trace / N, atol=1e-9)


def test_all_forms_of_the_couplings_get_the_same_default_schedule():
    network = nn.train_network(nn.random_patterns(9, 64, rng=0))
    forms = network, network.couplings, sparse.csr_array(network.couplings)
    first, *others = (_schedule_for(as_couplings(J, None), {}) for J in forms)
    assert_allclose(others, [first, first])


def test_thresholds_are_logistic_and_independent():
    rng = np.random.default_rng(0)
    drawn = np.array([thermal_thresholds((501,), 3.0, rng) for _ in range(2000)])
    assert stats.kstest(drawn.ravel(), stats.logistic(scale=1.5).cdf).pvalue > 1e-3
    assert abs(np.corrcoef(drawn.T) - np.eye(501)).max() < 5.5 / np.sqrt(2000)


def test_a_schedule_runs_exactly_its_sweeps():
    table = [(T, 2) for T in range(40, 5, -5)]
    assert_array_equal(temperatures_of(table), np.repeat([40, 35, 30, 25, 20, 15, 10], 2))
    assert_array_equal(temperatures_of("2@40, 1@3.5"), [40, 40, 3.5])
    assert_allclose(temperatures_of(nn.geometric_schedule(8, 1, 4)), [8, 4, 2, 1])
    assert_array_equal(cooling("1@2 2@1", 6, 0, 0)[:, 0], [2, 2, 1, 1, 1, 1])
    plain, traced = (nn.anneal(*glass(9), [(1, 2500)], rng=0, trace=x) for x in (False, True))
    assert len(traced.trace) == 2501
    assert_array_equal(plain.states, traced.states)


@given(st.integers(2, 12), seeds)
def test_the_ground_energy_is_that_of_brute_force_and_annealing_finds_it(N, seed):
    J, _ = glass(N, seed)
    least = energy(J, np.zeros(N), every_state(N)).min()
    assert ground_energy(J) == pytest.approx(least)
    assert nn.anneal(J, rng=seed).energies.min() == pytest.approx(least)


def with_a_strong_term(kind, strength):
    J, fields = glass(14)
    if kind == "field":
        fields[0] = strength
    elif kind == "link":
        J[0, 1] = J[1, 0] = -strength
    elif kind == "most spins":
        J[:10, :10] *= strength
    else:  # a penalty on each pair of neighbours in a ring that are both +1
        ring = np.roll(np.eye(14), 1, axis=0) + np.roll(np.eye(14), -1, axis=0)
        J, fields = J - strength * ring, fields - 2 * strength
    return J, fields


@pytest.mark.parametrize("strength", [30, 1e3, 1e5])
@pytest.mark.parametrize("kind", ["field", "link", "most spins", "penalties"])
def test_a_strong_term_does_not_leave_the_rest_hot(kind, strength):
    J, fields = with_a_strong_term(kind, strength)
    found = nn.anneal(J, fields, reads=64, rng=0)
    assert (found.states * (found.states @ J + fields) >= 0).all(axis=1).mean() > 0.95
    least = energy(J, fields, every_state(14)).min()
    assert found.energies.min() == pytest.approx(least, abs=1e-6, rel=0)


def test_a_pinning_field_does_as_well_as_clamping():
    (J, fields), reads = glass(100), 200
    pinned = nn.anneal(J, fields + 1e4 * np.eye(100)[0], reads=reads, rng=0).states
    clamped = nn.anneal(J, fields, reads=reads, rng=1, clamped={0: 1}).states
    quenched = nn.anneal(J, fields, [(0, 100)], reads=reads, rng=2, clamped={0: 1}).states
    ours, right, poor = (energy(J, fields, s).mean() for s in (pinned, clamped, quenched))
    assert abs(ours - right) < 0.05 * (poor - right)


def test_the_default_starts_hot_enough_to_melt_the_strongest_part():
    """A bound pair freezes at T ≈ 300, where it points the wrong way with the chance exp(−4).

    From a start at the typical field, 74, it would do so in about half the reads.
    """
    J, fields = np.zeros((400, 400)), np.full(400, 0.01)
    J[0, 1] = J[1, 0] = 1000
    fields[:2] = 300
    assert (nn.anneal(J, fields, reads=256, rng=0).states == 1).all(axis=1).mean() > 0.9


@pytest.mark.parametrize("J", [glass(60)[0], np.sign(glass(61)[0]), np.zeros((3, 3))])
def test_a_problem_of_one_scale_takes_a_thousand_sweeps(J):
    assert len(nn.anneal(J, rng=0, trace=True).trace) == 1001


def test_all_spins_may_be_clamped():
    assert (nn.anneal([[0, 1], [1, 0]], clamped={0: 1, 1: -1}).energies == 1).all()


def follow_the_advice(refused, **names):
    """The J and the fields that the code in the refusal makes."""
    with pytest.raises(ValueError) as caught:
        nn.anneal(refused)
    exec(str(caught.value).partition("\n")[2], names := names | {"np": np})
    return names["J"], names["fields"]


@given(st.integers(1, 8), seeds)
def test_the_advice_on_a_qubo_keeps_its_energies(N, seed):
    Q, states = np.triu(np.random.default_rng(seed).normal(size=(N, N))), every_state(N)
    J, fields = follow_the_advice(Q, Q=Q)
    costs = np.array([x @ Q @ x for x in (1 + states) // 2])
    assert np.ptp(costs - energy(J, fields, states)) < 1e-12
    best = (1 + nn.anneal(J, fields, rng=seed).states) // 2
    assert min(x @ Q @ x for x in best) == pytest.approx(costs.min())


def test_the_advice_on_dicts_keeps_their_energies():
    c, h, states = {(0, 1): 1.0, (2, 1): -0.5, (1, 0): 0.25}, {2: 0.7}, every_state(3)
    costs = [1.25 * s[0] * s[1] - 0.5 * s[1] * s[2] + 0.7 * s[2] for s in states]
    assert_allclose(energy(*follow_the_advice(c, c=c, h=h, N=3), states), costs)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.coo_matrix, sparse.dok_array])
def test_any_sparse_matrix_is_annealed_to_its_ground_state(form):
    J, fields = glass(14)
    J[abs(J) < 0.2] = 0
    least = energy(J, fields, every_state(14)).min()
    assert nn.anneal(form(J), fields, rng=0).energies.min() == pytest.approx(least)


def test_a_sparse_matrix_is_never_made_dense():
    """A chain of spins in equilibrium has the energy −tanh(1/T) for each link."""
    J = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(200_000, 200_000))
    found = nn.anneal(J, schedule=[(2, 20)], reads=2, rng=0)
    assert_allclose(found.energies / 200_000, -np.tanh(0.5), atol=0.01)


def test_slow_cooling_beats_a_quench(client):
    grid = {"N": 16, "sweeps": [5, 500], "schedule": ["geometric", "quench"]}
    replicas = nn.sweep("annealing", grid, replicas=20, client=client)
    found = nn.summarize(replicas)
    slow = found.sel(sweeps=500, schedule="geometric").ground_state_low
    assert (slow > found.ground_state_high).sum() == 3
    assert (replicas.energy >= replicas.ground_energy - 1e-12).all()
    assert list(nn.plot_all(replicas)) == ["ground_state", "energy"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"J": [[0, 1], [0, 0]]}, "symmetric"),
        ({"J": np.tril(np.ones((20, 20)), -19)}, "symmetric"),
        ({"J": np.eye(2)}, "zero diagonal"),
        ({"J": [[0, np.nan], [np.nan, 0]]}, "NaN"),
        ({"J": [1, 2]}, r"shape \(N, N\)"),
        ({"J": sparse.coo_array((10**9, 10**9))}, "100,000,000 spins"),
        ({"J": sparse.csr_array([[0, 1], [0, 0]])}, "symmetric"),
        ({"J": sparse.csr_array([[0, np.inf], [np.inf, 0]])}, "infinity"),
        ({"J": sparse.eye_array(2)}, "zero diagonal"),
        ({"fields": {0: 1.0}}, "not dicts"),
        ({"fields": [1]}, r"shape \(2,\)"),
        ({"schedule": [1.0, 100]}, "a list of"),
        ({"schedule": "slowly"}, "a list of"),
        ({"schedule": []}, "1 to"),
        ({"schedule": [(-1, 5)]}, "at least 0"),
        ({"schedule": [(100, 0.5)]}, "whole numbers"),
        ({"schedule": [(1, 1e12)]}, "10,000,000"),
        ({"reads": 0}, "reads"),
        ({"clamped": {2: 1}}, "numbered 0 to 1"),
        ({"clamped": {0: 0}}, "0/1"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        nn.anneal(**{"J": [[0, 1], [1, 0]]} | options)


def test_the_quick_exponential_and_logarithm_have_single_precision():
    both = numba.njit(lambda x, y: (quick_exp(x), quick_log(y)))
    x, y = np.linspace(-43, 0, 9999, dtype="f"), np.geomspace(1e-8, 1e8, 9999).astype("f")
    found = np.array(list(map(both, x, y, strict=True)))
    assert_allclose(found[:, 0], np.exp(x.astype(float)), rtol=3e-6)
    assert_allclose(found[:, 1], np.log(y.astype(float)), rtol=1e-6)
