"""Sequential recall from packed Hebb patterns, and the two shortcuts to a cue's verdict."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import stats

import nnsweep as nn
from nnsweep.dynamics import hebbian, hebbian_packed
from nnsweep.dynamics.sampling import thermal_thresholds
from nnsweep.dynamics.spins import noisy_copies, random_packed_patterns
from nnsweep.kernels.bits import PackedSpins

NEAR_CAPACITY = dict(N=1000, alpha=0.16, cues=24, update="sequential", stabilities=False)


def network_of(patterns, packed):
    """The choice of kernel is forced, whatever the size."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hebbian, "UNPACKED_BYTES", 0)
        patch.setattr(hebbian, "MIN_PACKED_PATTERNS", 1 if packed else np.inf)
        return nn.Network(patterns, hebbian.HebbMemory(patterns))


def below(level, targets):
    return lambda states: (states * targets).mean(axis=1) < level


@given(st.sampled_from([1, 64, 511, 512, 513, 1100]), st.integers(1, 1100), st.integers(0, 10**6))
def test_a_padded_transpose_has_the_columns_and_clear_bits(p, N, seed):
    patterns = random_packed_patterns(p, N, rng=seed)
    padded = patterns.transposed(padded_to=512)
    bits = np.unpackbits(padded.words.view(np.uint8), axis=1, bitorder="little")
    assert_array_equal(bits, np.pad(patterns.unpack().T > 0, ((0, 0), (0, -p % 512))))
    assert_array_equal(padded.unpack(), patterns.unpack().T)


@given(
    st.sampled_from([1, 2, 17, 511, 512, 513, 1100]),
    st.integers(2, 300),
    st.booleans(),
    st.integers(0, 10**6),
)
def test_packed_sweeps_by_their_definition(p, N, hot, seed):
    rng = np.random.default_rng(seed)
    xi, states = nn.random_patterns(p, N, rng=rng), nn.random_patterns(2, N, rng=rng)
    J, expected = xi.T.astype(float) @ xi - p * np.eye(N), states.astype(float)
    memory = network_of(PackedSpins.of(xi), packed=True).memory
    cache = memory.field_cache(states, "sequential")
    for _ in range(2):
        order, thresholds = rng.permutation(N), thermal_thresholds((N * hot, 2), 0.7, rng)
        for k, (turn, i) in itertools.product(range(2), enumerate(order)):
            field = J[i] @ expected[k] / N - (thresholds[turn, k] if hot else 0)
            expected[k, i] = np.sign(field) or expected[k, i]
        memory.sweep(states, cache, order, thresholds)
        assert_array_equal(states, expected)
    assert_array_equal(cache, memory.field_cache(states, "sequential"))


@pytest.mark.parametrize("m", [0, 0.9])
@pytest.mark.parametrize("update", ["sequential", "parallel"])
def test_overlaps_past_16_bits_and_many_flips_in_one_sweep(update, m):
    """With 30,000 wrong spins, an overlap grows by 60,000 in one sweep."""
    patterns = random_packed_patterns(1100, 70_000, m, rng=0)
    targets = patterns.unpack(np.array([0, 600, 1099])) * np.int8([[1], [-1], [1]])
    cues = noisy_copies(targets, 30_000, np.random.default_rng(0))
    packed, plain = (
        network_of(patterns, each).recall(cues, update, rng=0, steps=2) for each in (True, False)
    )
    assert_array_equal(packed.states, plain.states)


@pytest.mark.parametrize("deviations", [hebbian_packed.DEVIATIONS, 0.5])
def test_skipping_ends_in_a_true_fixed_point_even_if_it_misses_flips(monkeypatch, deviations):
    monkeypatch.setattr(hebbian_packed, "DEVIATIONS", deviations)
    patterns = random_packed_patterns(300, 2000, rng=0)
    network, xi = network_of(patterns, packed=True), patterns.unpack().astype(float)
    exact, found = (
        network.recall(xi[:16], "sequential", rng=0, skip_stable=each) for each in (False, True)
    )
    assert (found.period == 1).all()
    assert (found.states * (found.states @ xi.T @ xi) >= len(xi)).all()
    if deviations < 1:  # This shows that spins are indeed skipped.
        assert (found.states != exact.states).any()


def test_the_shortcuts_keep_the_verdicts_at_the_capacity():
    """Each cue meets the same order with and without them, and is run to its end without."""
    verdicts = []
    for seed in range(4):
        patterns = random_packed_patterns(608, 4000, rng=seed)
        network, cues = network_of(patterns, packed=True), patterns.unpack(slice(50))
        is_lost = below(0.8, cues)
        exact = nn.train_network(patterns).recall(cues, "sequential", rng=seed)
        quick = network.recall(cues, "sequential", rng=seed, stop=is_lost, skip_stable=True)
        verdicts += zip(is_lost(exact.states), quick.stopped, strict=True)
    exact, quick = np.transpose(verdicts)
    assert stats.binomtest(int(exact.sum()), len(exact)).pvalue > 1e-3  # Both verdicts are common.
    assert_array_equal(quick, exact)


@pytest.mark.parametrize("update", ["sequential", "parallel"])
def test_a_stopped_cue_keeps_its_state_and_the_others_go_on(update):
    xi = nn.random_patterns(160, 1000, rng=0)
    network, cues, history = nn.train_network(xi), xi[:24], []
    whole = network.recall(cues, update, rng=0, watch=lambda now: history.append(now.copy()))
    found = network.recall(cues, update, rng=0, stop=below(0.8, cues))
    lost = np.array([below(0.8, cues)(each) for each in history])
    assert 0 < found.stopped.sum() < len(cues)
    assert_array_equal(found.stopped, lost.any(axis=0))
    assert_array_equal(found.steps, np.where(found.stopped, lost.argmax(axis=0) + 1, whole.steps))
    assert_array_equal(found.period, whole.period * ~found.stopped)
    for cue, steps in enumerate(found.steps):
        assert_array_equal(found.states[cue], history[max(steps - 1, 0)][cue])


def test_a_cue_that_has_settled_is_not_stopped():
    xi = nn.random_patterns(2, 100, rng=0)
    found = nn.train_network(xi).recall(xi, stop=lambda states: np.ones(2, bool))
    assert (found.stopped.tolist(), found.period.tolist()) == ([False, False], [1, 1])


def test_no_observable_takes_a_stopped_cue_for_final():
    def lost(states):
        return {"without_state": np.isnan(states).all(axis=1).mean()}

    point = NEAR_CAPACITY | dict(trajectory=30, observe=lost)
    whole, found = (nn.replay("retrieval", point | each) for each in ({}, {"stop_below": 0.8}))
    assert 0 < found["without_state"] <= 1 - found["retrieved"] < 1
    assert np.isnan([found["overlap"], found["q"], found["settled"]]).all()
    for name in ("retrieved", "first_step_overlap", "converged"):
        assert found[name] == whole[name]
    assert_array_equal(found["overlap_by_step"][1], whole["overlap_by_step"][1])


@pytest.mark.parametrize("change", [{"alpha": 0.08}, {"temperature": 0.3, "steps": 20}])
def test_where_no_cue_is_stopped_nothing_changes(change):
    shortcuts = {"stop_below": 0.8, "skip_stable": True}
    points = NEAR_CAPACITY | change, NEAR_CAPACITY | change | shortcuts
    np.testing.assert_equal(*(dict(nn.replay("retrieval", each)) for each in points))


def test_stopping_is_refused_where_it_would_mislead():
    with pytest.raises(ValueError, match=r"stop_below may not exceed the threshold of 0\.8"):
        nn.replay("retrieval", NEAR_CAPACITY | {"stop_below": 0.9})
    xi = nn.random_patterns(2, 10, rng=0)
    with pytest.raises(ValueError, match="runs that settle"):
        nn.train_network(xi).recall(xi, temperature=0.5, stop=below(0.8, xi))
    with pytest.raises(ValueError, match="true or false for each of the 2 cues"):
        nn.train_network(xi).recall(xi, stop=lambda states: states.mean(axis=1))
