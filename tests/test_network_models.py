"""The further rules and patterns of networks, against their definitions, theory and other runs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nnsweep as nn
from nnsweep import theory
from nnsweep.dynamics.sampling import shuffle
from nnsweep.engine.streams import DisorderSeed
from nnsweep.experiments import BUILT_IN
from nnsweep.experiments.one_pattern import random_network
from nnsweep.models.rules.unlearning import DREAMS_AT_ONCE
from nnsweep.studies import find_study
from tests.helpers import reference

seeds = st.integers(0, 10**6)
sizes = st.integers(1, 70), st.integers(2, 40)


def hollow(J):
    return J - np.diag(J.diagonal())


def test_capacities_and_their_overlaps():
    for row in reference("model_capacities").itertuples():
        given = [row.connectivity] if row.model == "diluted" else []
        capacity, overlap = (getattr(theory, f"{row.model}_{y}") for y in ("capacity", "overlap"))
        assert capacity(*given) == pytest.approx(row.alpha_c, rel=1e-5)
        assert overlap(capacity(*given), *given) == pytest.approx(row.overlap, rel=1e-5)
        assert overlap(1.0001 * row.alpha_c, *given) == 0
        assert overlap(capacity(*given, 0.98), *given) == pytest.approx(0.98)
    assert theory.diluted_capacity(0) == pytest.approx(2 / np.pi)


@given(st.floats(0.001, 0.137))
def test_dilution_ends_in_the_full_network_and_in_a_simple_map(alpha):
    assert theory.diluted_overlap(alpha, 1) == pytest.approx(theory.hopfield_overlap(alpha))
    m = theory.diluted_overlap(4 * alpha, 0)
    assert m == pytest.approx(theory.first_step_overlap(4 * alpha, m, "hebb")) and m > 0.4


def test_the_tables_of_sparse_coding_and_of_one_pattern():
    table = reference("sparse_coding")
    found = theory.sparse_capacity(table.activity, table.firing_threshold)
    assert_allclose(found, table.alpha_c, atol=1e-4)  # the table has four decimals
    table = reference("one_pattern")
    assert_allclose(theory.one_pattern_first_step(table.stability, table.m0), table.m1, rtol=1e-5)
    found = theory.one_pattern_second_step(table.stability, table.symmetry, table.m0)
    assert_allclose(found, table.m2, rtol=1e-5)
    assert theory.one_pattern_second_step([2, 0, -2], 1, 1).tolist() == [1, 1, 1]


@given(*sizes, seeds)
def test_clipping_and_sequences_by_their_definitions(p, N, seed):
    xi = nn.random_patterns(p, N, rng=seed).astype(float)
    clipped = hollow(np.sign(xi.T @ xi)) * np.sqrt(np.pi * p / 2) / N
    assert_allclose(nn.train_network(xi, "clipped_hebb").couplings, clipped)

    network, J = nn.train_network(xi, "sequence"), hollow(np.roll(xi, -1, axis=0).T @ xi)
    assert_allclose(network.couplings, J / N)
    states = xi
    for _ in range(5):
        states = np.sign(states @ J.T + states / 2)
    assert_array_equal(network.recall(xi, steps=5).states, states)
    matrix = nn.Network.from_couplings(J / N, xi)
    assert_array_equal(
        *(each.recall(xi, "parallel", 0.3, 0, 4).states for each in (network, matrix))
    )


@given(*sizes, st.sampled_from([0.21, 0.47]), seeds)
def test_covariance_in_neurons_of_zero_and_one(p, N, theta, seed):
    f, xi = 0.2, nn.random_patterns(p, N, -0.6, seed)
    V = (1 + xi) / 2
    inputs = V @ hollow((V - f).T @ (V - f)) / (N * f * (1 - f))
    for links, scale in ((None, 1), (np.ones((N, N)), N / (N - 1))):
        network = nn.train_network(xi, "covariance", links=links, m=-0.6, firing_threshold=theta)
        assert_allclose(
            xi @ network.couplings.T + network.fields, scale * inputs - theta, atol=1e-9
        )


@given(*sizes, st.sampled_from([0, 0.3, 50]), seeds)
def test_dreaming_by_its_definition(p, N, t, seed):
    xi = nn.random_patterns(p, N, rng=seed).astype(float)
    J = xi.T @ ((1 + t) * np.linalg.inv(np.eye(p) + t * xi @ xi.T / N)) @ xi / N
    assert_allclose(nn.train_network(xi, "dreaming", sleep=t).couplings, hollow(J), atol=1e-10)


def test_dreaming_leads_from_hebb_to_the_pseudo_inverse():
    xi = nn.random_patterns(12, 40, rng=0)
    for sleep, rule in ((0, "hebb"), (1e6, "pseudo_inverse")):
        J = nn.train_network(xi, "dreaming", sleep=sleep).couplings
        assert_allclose(J, nn.train_network(xi, rule).couplings, atol=1e-5)


@settings(max_examples=12)
@given(st.integers(1, 12), st.integers(4, 36), st.sampled_from([0, 5, 300]), st.booleans(), seeds)
def test_unlearning_by_its_definition(p, N, dreams, diluted, seed):
    xi, rng = nn.random_patterns(p, N, rng=seed).astype(int), np.random.default_rng(seed)
    linked = nn.random_links(N, 0.7 if diluted else 1, rng=seed).toarray()
    W, inputs = 100 * xi.T @ xi * linked, max(linked.sum(), 1) / N if diluted else N
    for done in range(0, dreams, DREAMS_AT_ONCE):
        starts, order = nn.random_patterns(DREAMS_AT_ONCE, N, rng=rng), np.arange(N)
        for s in starts[: dreams - done]:
            shuffle(order, rng.random(N))
            while (s * (W @ s) < 0).any():
                for i in order:
                    s[i] = np.sign(W[i] @ s) or s[i]
            W -= np.outer(s, s) * linked
    options = dict(sleep=0.01 * dreams / inputs, rng=seed, links=linked if diluted else None)
    network = nn.train_network(xi, "unlearning", **options)
    assert network.steps == dreams
    assert_allclose(network.couplings @ np.eye(N), 0.01 * W / inputs, atol=1e-12)


def test_one_perfect_example_is_a_random_pattern():
    point = dict(N=70, p=9, cue=0.5, temperature=0.2)
    found = nn.replay("retrieval", point | dict(patterns="prototypes", examples=1, quality=1))
    np.testing.assert_equal(found, nn.replay("retrieval", point))


def test_prototypes_are_recalled_though_only_examples_are_learned():
    def look(patterns, targets):
        overlaps = patterns @ targets.T / 1000
        return {"overlaps": overlaps.reshape(-1, 3, 3).mean(axis=0), "closest": overlaps.max()}

    point = dict(N=1000, p=3, cues=3, patterns="prototypes", quality=0.4, observe=look)
    one, many = (nn.replay("retrieval", point | dict(examples=k)) for k in (1, 100))
    assert_allclose(many["overlaps"], 0.4 * np.eye(3), atol=0.05)
    assert many["closest"] < 0.55 and one["overlap"] < 0.55
    # The majority of 100 examples is wrong at 1 spin in 50,000.
    assert many["overlap"] > 0.99


def test_features_take_over_from_the_patterns():
    def look(patterns):
        overlaps = hollow(patterns @ patterns.T / 600)
        return {"spread": np.sqrt(np.sum(overlaps**2) / (len(patterns) * (len(patterns) - 1)))}

    point = dict(N=600, patterns="features", observe=look)
    many_features = nn.replay("retrieval", point | dict(p=30, feature_load=10))
    many_patterns = nn.replay("retrieval", point | dict(p=1000, feature_load=0.02))
    assert many_features["overlap"] > 0.99 and many_features["feature_overlap"] < 0.5
    assert many_patterns["overlap"] < 0.7 and many_patterns["feature_retrieved"] == 1
    # Two mixtures have the cosine 1/√D, and their signs the overlap (2/π)·arcsin of that.
    assert many_features["spread"] == pytest.approx(600**-0.5, rel=0.15)
    assert many_patterns["spread"] == pytest.approx(2 / np.pi / 12**0.5, rel=0.15)


@pytest.mark.parametrize("p", [1, 2, 7])
@pytest.mark.parametrize("temperature", [0, 0.05])
def test_a_cue_is_compared_with_the_pattern_whose_turn_it_is(p, temperature):
    def look(states, targets, patterns):
        return {"arrived": (states == targets).all() and (targets[0] == patterns[9 % p]).all()}

    point = dict(N=400, p=p, rule="sequence", cue=0.8, steps=9, trajectory=12, observe=look)
    found = nn.replay("retrieval", point | dict(temperature=temperature))
    assert_allclose(found["overlap_by_step"][1], [0.8] + 12 * [1])
    assert all(found[name] == 1 for name in ("overlap", "arrived", "stored", "converged"))


@pytest.mark.parametrize("symmetry", [-1, -0.3, 0, 0.6, 1])
def test_stability_and_symmetry_are_set_separately(symmetry):
    J = random_network(300, 1.5, symmetry, DisorderSeed(0, "", 0)).couplings
    assert_allclose(J.sum(axis=1), 1.5)
    W = hollow(J - 1.5 / 299)
    assert np.sum(W * W) / 300 == pytest.approx(1, abs=0.03)
    assert np.sum(W * W.T) / np.sum(W * W) == pytest.approx(symmetry, abs=0.02)
    assert symmetry < 1 or np.allclose(J, J.T)


def test_the_critical_overlap_is_mapped_over_stability_and_symmetry(client):
    grid = dict(N=100, stability=[1, 1.3], symmetry=[0, 1], cue=[-0.2, 0.2, 0.5, 0.7, 1], steps=20)
    replicas = nn.sweep("one_pattern", grid, 4, client=client)
    critical = nn.capacity(replicas).cue_c.sel(N=100).transpose("symmetry", "stability")
    assert (critical.diff("stability") < 0).all() and (critical.diff("symmetry") > 0).all()
    shaded = nn.plot(replicas, "basin_map").axes[0].collections[0].get_array()
    assert_allclose(shaded, critical)


@pytest.mark.parametrize(
    ("loads", "drawn", "left_out"),
    [(2, "stability_by_sleep", "stored"), (4, "capacity_by_sleep", "stability_by_sleep")],
)
def test_the_figure_against_an_option_suits_the_number_of_loads(loads, drawn, left_out):
    values = dict(N=[50], rule=["unlearning"], cues=[0], sleep=[0, 0.1, 0.2, 0.3, 0.4])
    values["alpha"] = [0.2, 0.3, 0.4, 0.5][:loads]
    names = [each.name for each in find_study(BUILT_IN["retrieval"], None, values, {}).figures]
    assert drawn in names and left_out not in names


def equally_active(rng, p, N, m):
    firing = np.arange(N) < round((1 + m) / 2 * N)
    return 2 * rng.permuted(np.tile(firing, (p, 1)), axis=1) - 1


def simulation_of(row):
    """The experiment, point, observable and replicas that repeat a row of `sim_models`."""
    given = {key: float(each) for key, each in (pair.split("=") for pair in row.setting.split())}
    point = dict(N=row.N, alpha=given.get("alpha"), stabilities=False, cues=8)
    settling = point | dict(update="sequential")
    match row.model:
        case "diluted":
            return "retrieval", settling | given, "overlap", 3
        case "clipped":
            return "retrieval", settling | dict(rule="clipped_hebb"), "overlap", 3
        case "sequence":
            return "retrieval", point | dict(rule="sequence"), "overlap", 3
        case "one-way diluted":
            links = dict(links="directed", connectivity=given["inputs"] / row.N, steps=40)
            return "retrieval", point | links, "overlap", 3
        case "sparse coding":
            rule = dict(rule="covariance", m=-0.8, firing_threshold=0.5, patterns=equally_active)
            return "retrieval", settling | rule, "overlap", 3
        case "one pattern":
            given["cue"] = given.pop("m0")
            return "one_pattern", given | dict(N=row.N, steps=2, cues=32), "second_step_overlap", 4
    sleep = given["dreams"] * given["rate"] / row.N
    learning = dict(rule="unlearning", sleep=sleep, cues=0, stabilities=True)
    return "retrieval", point | learning, "stability", 8


# Near a capacity, a run keeps or loses its pattern by chance, and a few runs say little.
WELL_DECIDED = [3, 6, 9, 12, 15, 17, 18, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30]


@pytest.mark.parametrize(
    "row",
    list(reference("sim_models").loc[WELL_DECIDED].itertuples()),
    ids=lambda row: f"{row.model} {row.setting}",
)
def test_simulations_agree_with_independent_ones(row):
    experiment, point, observable, replicas = simulation_of(row)
    found = [nn.replay(experiment, point, replica)[observable] for replica in range(replicas)]
    error = np.hypot(row.sem, np.std(found, ddof=1) / np.sqrt(replicas))
    assert abs(np.mean(found) - row.mean) < 4 * error
