"""The dynamics against plain NumPy, enumeration, and cases worked by hand."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import nnsweep as nn
from nnsweep.dynamics import hebbian
from nnsweep.dynamics.matrix import MatrixMemory
from nnsweep.dynamics.sampling import thermal_thresholds
from nnsweep.dynamics.spins import random_packed_patterns
from nnsweep.kernels.bit_sums import BitSums
from nnsweep.kernels.bits import PackedSpins

seeds = st.integers(0, 10**6)
both_updates = pytest.mark.parametrize("update", ["parallel", "sequential"])


def whole_hebb(xi):
    """N·J, in integers."""
    xi = xi.astype(int)
    return xi.T @ xi - len(xi) * np.eye(xi.shape[1], dtype=int)


def from_matrix(J):
    J = np.array(J, float)
    return nn.Network.from_couplings(J, np.ones((1, len(J))))


@given(st.integers(1, 140), st.integers(1, 140), seeds)
def test_packed_spins(p, N, seed):
    xi, other = nn.random_patterns(p, N, rng=seed), nn.random_patterns(3, N, 0.5, seed)
    packed = PackedSpins.of(xi)
    assert_array_equal(packed.words, random_packed_patterns(p, N, rng=seed).words)
    assert_array_equal(packed.transposed().unpack(), xi.T)
    assert packed.mean() == pytest.approx(xi.mean())
    assert_array_equal(packed.products(PackedSpins.of(other)), xi.astype(int) @ other.T)


@given(
    st.integers(1, 300),
    st.sampled_from([1, 63, 64, 1023, 1024, 1025, 2500]),
    st.sampled_from([0, 1, 5, 300, 2**31 - 1]),
    st.sampled_from([-1, 0, 0.9, 1]),
    seeds,
)
def test_sums_of_packed_rows(p, N, largest, m, seed):
    xi = nn.random_patterns(p, N, m, seed)
    weights = np.random.default_rng(seed).integers(-largest, largest + 1, (3, p))
    weights[0] = largest * 2 // 3  # 101010…, which has the most digits
    weights[1, ::2], weights[2, 0] = 0, -largest
    found = BitSums(PackedSpins.of(xi)).add(np.ones((3, N)), weights.astype(float), 2.0)
    assert_array_equal(found, 1 + 2 * weights @ xi)


@given(st.integers(1, 80), st.integers(2, 70), st.booleans(), seeds)
def test_parallel_recall_by_its_definition(p, N, as_matrix, seed):
    xi, cues = nn.random_patterns(p, N, rng=seed), nn.random_patterns(5, N, rng=seed + 1)
    J = whole_hebb(xi)
    found = (from_matrix(J / N) if as_matrix else nn.train_network(xi)).recall(cues)
    for k, cue in enumerate(cues):
        path = [cue.tolist()]
        while path[-1] not in path[:-1]:
            fields = J @ path[-1]
            path.append(np.where(fields == 0, path[-1], np.sign(fields)).tolist())
        period = len(path) - 1 - path.index(path[-1])
        assert (found.states[k].tolist(), found.period[k]) == (path[-1], period)
        assert found.steps[k] == len(path) - 1 - (period == 1)
        assert_array_equal(found.magnetisation[k], np.mean(path[-2:], axis=0))


@given(st.integers(1, 40), st.integers(2, 50), st.booleans(), st.sampled_from([-3, 0, 3]), seeds)
def test_a_warm_parallel_step_by_its_definition(p, N, as_matrix, pull, seed):
    """Thresholds that pull with the spins or against them make few flip, or most."""
    rng = np.random.default_rng(seed)
    xi, states = nn.random_patterns(p, N, rng=rng), nn.random_patterns(20, N, rng=rng)
    J = whole_hebb(xi) / N
    thresholds = thermal_thresholds(states.shape, 0.7, rng) + pull * states
    expected = np.sign(states @ J - thresholds)
    memory = MatrixMemory(J) if as_matrix else hebbian.HebbMemory(PackedSpins.of(xi))
    cache = memory.field_cache(states, "parallel")
    memory.step(states, cache, thresholds)
    assert_array_equal(states, expected)
    assert_allclose(cache, memory.field_cache(states, "parallel"), atol=1e-12)


@given(
    st.integers(1, 140),
    st.integers(2, 50),
    st.sampled_from(["patterns", "packed", "matrix"]),
    st.booleans(),
    seeds,
)
def test_a_sequential_sweep_by_its_definition(p, N, kind, hot, seed):
    rng = np.random.default_rng(seed)
    xi, states, order = (
        nn.random_patterns(p, N, rng=rng),
        nn.random_patterns(5, N, rng=rng),
        rng.permutation(N),
    )
    J, thresholds = whole_hebb(xi), thermal_thresholds((N * hot, 5), 0.7, rng)
    expected = states.astype(int)
    for k, (turn, i) in itertools.product(range(5), enumerate(order)):
        field = J[i] @ expected[k] / N - (thresholds[turn, k] if hot else 0)
        expected[k, i] = np.sign(field) or expected[k, i]
    memory = MatrixMemory(J / N) if kind == "matrix" else hebbian.HebbMemory(PackedSpins.of(xi))
    cache = memory.field_cache(states, "sequential")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hebbian, "UNPACKED_BYTES", 0 if kind == "packed" else 10**9)
        memory.sweep(states, cache, order, thresholds)
    assert_array_equal(states, expected)
    assert_allclose(cache, memory.field_cache(states, "sequential"), atol=1e-12)


def test_an_asymmetric_matrix_feeds_row_i_to_neuron_i():
    shift = np.roll(np.eye(3), -1, axis=1)  # neuron i copies neuron i − 1
    found = from_matrix(shift).recall([[1, -1, -1]], steps=7)
    assert (found.states.tolist(), found.period[0], found.steps[0]) == ([[-1, 1, -1]], 0, 7)


@both_updates
@pytest.mark.parametrize("rule", ["hebb", "pseudo_inverse"])
def test_a_tie_keeps_the_spin(update, rule):
    xi = np.array([[1, 1, 1], [1, 1, -1]])
    network = nn.train_network(xi, rule)
    assert (network.stabilities[:, 2] == 0).all()
    assert_array_equal(network.recall(xi, update, rng=0).states, xi)
    assert 2 in network.failed_rows


def test_two_opposed_spins_cycle_only_in_parallel():
    for network in (from_matrix([[0, -1], [-1, 0]]), nn.train_network([[1, -1]])):
        assert network.recall([-1, -1], "parallel").period.tolist() == [2]
        settled = network.recall([-1, -1], "sequential", rng=0)
        assert (settled.period.tolist(), settled.states.sum()) == ([1], 0)


def test_the_diagonal_is_left_out():
    xi = nn.random_patterns(250, 500, rng=0)
    errors = nn.train_network(xi).recall(xi, steps=1).states != xi
    assert errors.mean() == pytest.approx(0.079, abs=0.004)


@pytest.mark.parametrize(
    ("p", "N", "m"), [(3, 200, 0), (3, 32_767, 0), (3, 40_000, 0), (300, 40_000, 0.9)]
)
def test_large_overlaps_do_not_overflow(p, N, m):
    xi = nn.random_patterns(p, N, m, rng=0)
    network, X = nn.train_network(xi), xi.astype(float)
    assert (network.overlaps(xi[:3]).diagonal() == 1).all()
    assert_array_equal(network.recall(xi[:3], steps=1).states, np.sign(X[:3] @ X.T @ X - p * X[:3]))
    settled = network.recall(xi[:3], "sequential", rng=0).states
    assert (settled * (settled @ X.T @ X) >= p).all()


def test_a_spin_at_half_its_temperature_is_on_731_times_in_1000():
    cues = np.ones((50_000, 2))
    for network in (from_matrix([[0, 0.5], [0.5, 0]]), nn.train_network([[1, 1]])):
        on = network.recall(cues, temperature=1, steps=1, rng=0).states == 1
        assert on.mean() == pytest.approx(0.731, abs=4 * 0.0014)


@both_updates
@pytest.mark.parametrize("rule", ["hebb", "storkey"])
@pytest.mark.parametrize("T", [0.6, 3])
def test_states_follow_the_enumerated_equilibrium(update, rule, T):
    network = nn.train_network(nn.random_patterns(3, 5, rng=1), rule)
    states = np.array(list(itertools.product([-1, 1], repeat=5)))
    fields = states @ network.couplings
    # Gibbs's weights, and Peretto's for parallel updates.
    weights = (
        np.exp(np.vecdot(states, fields) / (2 * T))
        if update == "sequential"
        else np.cosh(fields / T).prod(axis=1)
    )
    starts = nn.random_patterns(20_000, 5, rng=2)
    final = network.recall(starts, update, T, rng=3, steps=150).states
    counts = np.bincount((final > 0) @ 2 ** np.arange(4, -1, -1), minlength=32)
    assert stats.chisquare(counts, 20_000 * weights / weights.sum()).pvalue > 1e-3


@pytest.mark.parametrize("rule", ["hebb", "pseudo_inverse"])
def test_the_trajectory_runs_downhill_from_the_cue(rule):
    xi, cues = nn.random_patterns(20, 100, rng=0), nn.random_patterns(6, 100, rng=1)
    network = nn.train_network(xi, rule)
    found = network.recall(cues, "sequential", rng=0, trajectory=True)
    assert_array_equal(found.states, network.recall(cues, "sequential", rng=0).states)
    assert found.overlaps.shape == (found.steps.max() + 2, 6, 20)
    for at, states in ((0, cues), (-1, found.states)):
        assert_allclose(found.overlaps[at], states @ xi.T.astype(float) / 100)
        assert_allclose(found.energies[at], -np.vecdot(states @ network.couplings, states) / 2)
    assert (np.diff(found.energies, axis=0) <= 1e-12).all()


def test_a_flip_costs_twice_spin_times_field():
    network, s = (
        nn.train_network(nn.random_patterns(5, 30, rng=0)),
        nn.random_patterns(1, 30, rng=1),
    )
    change = network.energies(s * (1 - 2 * np.eye(30))) - network.energies(s)
    assert_allclose(change, 2 * s[0] * (network.couplings @ s[0]), atol=1e-12)


@pytest.mark.parametrize("T", [0, 0.5])
def test_a_watcher_cannot_change_the_run(T):
    with pytest.raises(ValueError, match="read-only"):
        nn.train_network([[1, -1, 1]]).recall([1, 1, 1], temperature=T, watch=lambda s: s.fill(0))


def test_a_warm_run_makes_exactly_its_sweeps():
    xi = nn.random_patterns(2, 30, rng=0)
    found = nn.train_network(xi).recall(xi, temperature=0.01, steps=7, rng=0, trajectory=True)
    assert (found.steps.tolist(), found.period.tolist(), len(found.energies)) == ([7, 7], [0, 0], 8)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cues": [[0, 1, 1]]}, "cues are 0/1"),
        ({"cues": [[1, 1]]}, r"shape \(k, 3\)"),
        ({"update": "async"}, "'sequential'"),
        ({"temperature": -1}, "temperature"),
        ({"temperature": np.nan}, "temperature"),
        ({"steps": 1.5}, "whole number"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        nn.train_network([[1, -1, 1]]).recall(**{"cues": [[1, 1, 1]]} | options)
