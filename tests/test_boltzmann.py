"""The general machine against a plain enumeration, and what it can learn."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import nnsweep as nn
from nnsweep.studies import encoder
from tests.helpers import reference

LINKS = ["full", "layered", "restricted"]


def bits(n):
    return np.array(list(itertools.product([0.0, 1.0], repeat=n))).reshape(2**n, n)


def some_machine(seed, T, hidden=2, **options):
    """With weights of order 1, whatever the temperature, and two examples."""
    machine = nn.BoltzmannMachine(
        3, hidden, inputs=2, initial="random", rng=seed, schedule=[(3 * T, 2), (T, 40)], **options
    )
    rng = np.random.default_rng(seed)
    machine.weights /= T
    machine.biases[:] = rng.normal(size=3 + hidden)
    return (
        machine,
        np.eye(3)[[0, 2]] if options.get("classes") else bits(3)[[3, 4]],
        rng.normal(size=(2, 2)),
    )


def chances(machine, x, pattern, classes):
    """Every state, and its chance given the input and those units that are not NaN."""
    states = bits(machine.visible + machine.hidden)
    shown = states[:, : machine.visible]
    states = states[
        ((shown == pattern) | np.isnan(pattern)).all(axis=1)
        & ((shown.sum(axis=1) == 1) | (not classes))
    ]
    gain = states @ (x @ machine.input_weights + machine.biases)
    gain += np.einsum("si,ij,sj->s", states, machine.couplings, states) / 2
    weights = np.exp((gain - gain.max()) / machine.temperature)
    return states, weights / weights.sum()


def co_occurrence_difference(machine, patterns, inputs, classes):
    total = 0
    for pattern, x in zip(patterns, inputs, strict=True):
        for sign, clamp in ((1, pattern), (-1, pattern * np.nan)):
            states, p = chances(machine, x, clamp, classes)
            sources = np.c_[np.tile([*x, 1], (len(p), 1)), states]
            total += sign * (sources.T * p) @ states / len(patterns)
    return total * np.insert(machine.links[:, machine.inputs :], machine.inputs, True, axis=0)


def one_step(machine, patterns, inputs, **options):
    before = machine.weights.copy()
    machine.learn(patterns, inputs, **options)
    return machine.weights - before


@given(
    st.integers(0, 999),
    st.sampled_from([0.1, 1, 5]),
    st.integers(0, 4),
    st.sampled_from(LINKS),
    st.booleans(),
)
def test_exact_statistics_are_those_of_plain_enumeration(seed, T, hidden, links, classes):
    machine, patterns, inputs = some_machine(
        seed, T, hidden, links=links, classes=classes, statistics="exact"
    )
    partial = np.array([np.nan if classes else 1, np.nan, np.nan])
    states, p = chances(machine, inputs[0], partial, classes)
    assert_allclose(machine.complete(partial, inputs[0])[0], p @ states[:, :3], atol=2e-5)
    expected = co_occurrence_difference(machine, patterns, inputs, classes)
    assert_allclose(one_step(machine, patterns, inputs, rate=2), 2 * expected / T, atol=1e-4 / T)
    assert_array_equal(machine.couplings, machine.couplings.T)
    assert not machine.couplings.diagonal().any()


@pytest.mark.parametrize("T", [4.0, 0.6])
@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("links", ["full", "restricted"])
def test_annealed_statistics_are_those_of_plain_enumeration(T, classes, links):
    machine, patterns, inputs = some_machine(0, T, links=links, classes=classes)
    partial, n = np.array([np.nan if classes else 1, np.nan, np.nan]), 20_000
    error = 4 * 0.5 / np.sqrt(n)  # four times the most that n independent bits can scatter
    states, p = chances(machine, inputs[0], partial, classes)
    assert_allclose(machine.complete(partial, inputs[0], reads=n)[0], p @ states[:, :3], atol=error)
    expected = co_occurrence_difference(machine, patterns, inputs, classes)
    found = one_step(machine, patterns, inputs, rate=T, settlings=n)
    assert_allclose(found, expected, atol=error * max(1, abs(inputs).max()))


def test_a_unit_is_on_with_the_logistic_of_its_gap():
    machine = nn.BoltzmannMachine(1, 0, schedule="1@2", rng=0)
    machine.biases[:] = 1
    assert machine.complete([np.nan], reads=10**4).item() == pytest.approx(0.622, abs=0.006)


def test_the_sign_rule_takes_fixed_steps_on_the_links_that_exist():
    mask = np.random.default_rng(0).random((7, 7)) < 0.3
    machine, patterns, inputs = some_machine(1, 1, links=mask | mask.T, statistics="exact")
    assert not (machine.links & ~(mask | mask.T)).any()
    expected = np.sign(co_occurrence_difference(machine, patterns, inputs, False).round(9))
    assert 0 < np.count_nonzero(expected) < expected.size - 5
    assert_allclose(
        one_step(machine, patterns, inputs, update="sign", rate=0.5), expected / 2, atol=1e-6
    )


def test_updates_per_example_are_single_steps_in_some_order():
    def after(*orders, **options):
        machine, patterns, inputs = some_machine(2, 1, statistics="exact")
        for rows in orders:
            machine.learn(patterns[rows], inputs[rows], **options)
        return machine.weights

    found = after([0, 1], batch=1)
    assert sum(np.allclose(found, after([k], [1 - k]), atol=1e-6) for k in (0, 1)) == 1


def test_noisy_clamping_teaches_the_noisy_distribution():
    machine = nn.BoltzmannMachine(2, 0, statistics="exact", rng=0)
    machine.learn([1, 0], cycles=3000, slowing=1, settlings=20, noise=(0.3, 0.1))
    assert_allclose(machine.complete([np.nan, np.nan])[0], [0.7, 0.1], atol=0.02)


@pytest.mark.parametrize(
    ("n", "statistics"), [(2, "exact"), (2, "annealed"), (3, "annealed"), (4, "exact")]
)
def test_parity_needs_hidden_units(n, statistics):
    inputs, parity = 2 * bits(n) - 1, bits(n).sum(axis=1, keepdims=True) % 2

    def learned(hidden, seed):
        machine = nn.BoltzmannMachine(
            1, hidden, inputs=n, links="layered", initial="random", statistics=statistics, rng=seed
        )
        machine.learn(parity, inputs, cycles=3000, rate=100, slowing=1)
        return ((machine.complete(parity * np.nan, inputs, reads=200) > 0.5) == parity).all()

    assert all(learned(4 * n, seed) for seed in range(3))
    assert not any(learned(0, seed) for seed in range(3))


def test_a_machine_without_inputs_learns_and_completes_xor():
    table = np.c_[bits(2), [0, 1, 1, 0]]
    machine = nn.BoltzmannMachine(3, 4, initial="random", statistics="exact", rng=0)
    machine.learn(table, cycles=5000)
    for unknown in range(3):
        partial = np.where(np.arange(3) == unknown, np.nan, table)
        assert_allclose(machine.complete(partial), table, atol=0.1)


def test_the_small_encoder_is_solved_as_often_and_as_soon_as_the_reference(client):
    replicas = nn.sweep("encoder", {"visible": 4, "hold": [20]}, replicas=100, client=client)
    row = reference("sim_encoder").query("v == 4 and hold_cycles == 20").iloc[0]
    assert replicas.solved.mean() >= 0.95
    assert (replicas.codes == 4).where(replicas.solved, True).all()
    assert (replicas.distance == 1).where(replicas.solved, True).all()
    sooner = int((replicas.cycles < row.cycles_median).sum())
    assert stats.fisher_exact([[sooner, 100 - sooner], [125, 125]]).pvalue > 1e-3
    assert nn.summarize(replicas).cycles_theory == 110
    assert list(nn.plot_all(replicas)) == ["cycles", "solved", "completion"]


@pytest.mark.parametrize(("same_noise", "outcomes"), [(False, {-1, 0, 1}), (True, {-1, 1})])
def test_two_settlings_can_share_their_noise(same_noise, outcomes):
    """A free unit without a bias is on half the time, so only two unlike draws can balance it."""
    biases = set()
    for seed in range(40):
        machine = nn.BoltzmannMachine(1, 0, statistics="exact", rng=seed)
        options = dict(update="sign", rate=1, settlings=2, noise=(0.5, 0), same_noise=same_noise)
        machine.learn([[1]], **options)
        biases.add(machine.biases.item())
    assert biases == outcomes


@pytest.mark.parametrize(("code", "codes", "distance"), [("gaps", 3, 1), ("weights", 2, 0)])
def test_codes_from_gaps_and_from_weights_by_hand(monkeypatch, code, codes, distance):
    """The second group gives two symbols the same signs, but the first outweighs it."""

    def set_weights(machine, *_, **__):
        machine.couplings[:6, 6:] = [[5, 5], [5, -5], [-5, 5], [1, 1], [1, 1], [-1, 1]]

    monkeypatch.setattr(nn.BoltzmannMachine, "learn", set_weights)
    found = nn.replay("encoder", dict(visible=3, code=code, hold=4, max_cycles=9))
    assert (found["codes"], found["distance"], found["solved"]) == (codes, distance, codes == 3)
    assert (found["cycles_all_but_one"], found["cycles"]) == (4, 4 if codes == 3 else 9)


def test_published_figures_stand_only_beside_the_papers_settings():
    published = encoder.published("completion")
    assert published(visible=40) == published(visible=40, hidden=10, rate=2) == 0.986
    assert encoder.published("cycles_all_but_one")(visible=8, hold=1, code="weights") == 210
    assert np.isnan(
        [published(visible=40, hidden=9), published(visible=40, update="gradient")]
    ).all()


@pytest.mark.parametrize(
    ("options", "patterns", "cause"),
    [
        ({}, [1, -1], "convert spins"),
        ({}, [1, np.nan], "0 or 1"),
        ({}, [1, 0, 1], r"shape \(k, 2\)"),
        ({"inputs": 3}, [1, 0], r"inputs must have shape \(1, 3\)"),
        ({"classes": True}, [1, 1], "exactly one"),
        ({"links": "sparse"}, [1, 0], "full, layered, restricted"),
        ({"links": np.triu(np.ones((32, 32)))}, [1, 0], "symmetric"),
        ({"statistics": "exact"}, [1, 0], "at most 65,536"),
        ({"schedule": "3@0"}, [1, 0], "last temperature"),
        ({"initial": "Zero"}, [1, 0], "'zero' or 'random'"),
    ],
)
def test_bad_input_names_its_cause(options, patterns, cause):
    with pytest.raises(ValueError, match=cause):
        nn.BoltzmannMachine(2, 30, **options).learn(patterns)
