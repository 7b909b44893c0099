"""Diluted links: the graphs, each rule on them, and sparse recall against dense recall."""

import numpy as np
import pytest
import scipy
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nnsweep as nn
from nnsweep.models.rules.table import RULES

seeds = st.integers(0, 10**6)


def trained(xi, rule, **options):
    seeded = {"rng": 0} if RULES[rule].is_random else {}
    return nn.train_network(xi, rule, **seeded, **options)


@given(st.integers(2, 40), st.floats(0.5, 1), st.booleans(), seeds)
def test_a_graph_has_the_links_that_it_promises(N, connectivity, directed, seed):
    graph = nn.random_links(N, connectivity, directed, seed)
    linked = graph.toarray()
    assert linked.sum() == graph.nnz and not linked.diagonal().any()
    if directed:
        assert (linked.sum(axis=1) == min(round(connectivity * N), N - 1)).all()
    else:
        assert_array_equal(linked, linked.T)


@pytest.mark.parametrize(("directed", "chance"), [(False, 1 / 3), (True, 2 / 5)])
def test_every_link_is_as_likely_as_any_other(directed, chance):
    rng, n = np.random.default_rng(0), 2000
    shares = np.mean([nn.random_links(6, 1 / 3, directed, rng).toarray() for _ in range(n)], axis=0)
    assert_allclose(shares, chance * (1 - np.eye(6)), atol=4 * 0.5 / n**0.5)


@pytest.mark.parametrize("rule", [name for name, rule in RULES.items() if rule.local])
@settings(max_examples=15)
@given(st.integers(1, 140), st.integers(4, 70), st.booleans(), seeds)
def test_a_local_rule_keeps_the_couplings_of_the_full_network(rule, p, N, directed, seed):
    xi, graph = nn.random_patterns(p, N, -0.3, seed), nn.random_links(N, 0.6, directed, seed)
    expected = trained(xi, rule).couplings * graph.toarray() * N * N / max(graph.nnz, 1)
    assert_allclose(trained(xi, rule, links=graph).couplings.toarray(), expected, atol=1e-10)


@pytest.mark.parametrize(
    "rule", [name for name, rule in RULES.items() if rule.trains_neurons and not rule.local]
)
def test_a_neuron_learns_from_the_inputs_that_it_has(rule):
    xi, linked = nn.random_patterns(5, 30, rng=0), nn.random_links(30, 0.5, True, 0).toarray()
    linked[3] = False
    network = nn.train_network(xi, rule, links=linked)
    J = network.couplings.toarray()
    assert not J[~linked].any() and not network.memory.has_inputs[3]
    for i in (0, 17, 29):
        neuron = nn.train_neuron(xi[:, linked[i]], xi[:, i], rule)
        assert_allclose(network.stabilities[:, i], neuron.stabilities, atol=1e-9)
        assert_allclose(xi[:, i] * (xi @ J[i]), neuron.stabilities, atol=1e-9)


def test_a_rule_for_whole_networks_loses_links_after_learning():
    xi, graph = nn.random_patterns(5, 30, rng=0), nn.random_links(30, 0.5, True, 0)
    for rule in ("storkey", "dreaming", lambda patterns: patterns.T @ patterns):
        full, diluted = (nn.train_network(xi, rule, links=each) for each in (None, graph))
        assert_allclose(diluted.couplings.toarray(), 2 * full.couplings * graph.toarray())


@pytest.mark.parametrize("rule", ["symmetric_perceptron", "unlearning"])
def test_a_symmetric_rule_learns_on_the_links_that_there_are(rule):
    """Had it lost them after learning, it would store no more than Hebb's rule."""
    xi, graph = nn.random_patterns(16, 200, rng=0), nn.random_links(200, 0.4, rng=0)
    network = trained(xi, rule, links=graph)
    J = network.couplings.toarray()
    assert_array_equal(J, J.T * graph.toarray())
    assert network.stability > 0 > trained(xi, "hebb", links=graph).stability
    # At this low load, the default number of dreams is the same for 29 inputs as for N = 30.
    everyone = trained(xi[:5, :30], rule, links=np.ones((30, 30))).couplings.toarray()
    full = trained(xi[:5, :30], rule).couplings
    assert_allclose(everyone / abs(everyone).max(), full / abs(full).max())
    with pytest.raises(ValueError, match="each link needs its reverse"):
        trained(xi, rule, links=nn.random_links(200, 0.4, True, 0))


@settings(max_examples=40)
@given(
    st.sampled_from(["hebb", "clipped_hebb", "covariance"]),
    st.integers(4, 140),
    st.sampled_from([1, 32, 33, 70]),
    st.booleans(),
    seeds,
)
def test_sparse_recall_is_dense_recall(rule, N, cues, directed, seed):
    xi, states = nn.random_patterns(6, N, rng=seed), nn.random_patterns(cues, N, rng=seed + 1)
    sparse = nn.train_network(xi, rule, links=nn.random_links(N, 0.3, directed, seed))
    dense = nn.Network.from_couplings(sparse.couplings.toarray(), xi, sparse.fields)
    for update in ("parallel", "sequential"):
        for temperature in (0, 0.4):
            runs = [each.recall(states, update, temperature, seed, 6) for each in (sparse, dense)]
            assert_array_equal(runs[0].states, runs[1].states)
            assert_array_equal(runs[0].period, runs[1].period)
    assert_allclose(sparse.stabilities, dense.stabilities, atol=1e-10)
    assert_allclose(sparse.energies(states), dense.energies(states), atol=1e-10)
    assert sparse.symmetry == pytest.approx(dense.symmetry, abs=1e-12)


def test_sums_of_many_patterns_do_not_overflow():
    network = nn.train_network(np.ones((40_000, 3)), links=np.ones((3, 3)))
    assert_array_equal(network.couplings.data, 20_000)


def test_connectivity_one_is_the_full_network(client):
    def look(network, patterns):
        return {"learned": len(patterns), "sparse": scipy.sparse.issparse(network.couplings)}

    grid = dict(N=60, alpha=[0.1, 0.31], cue=0.6, rule=["hebb", "optimal"], observe=look)
    links = dict(connectivity=[0.5, 1], links=["symmetric", "directed"])
    full, found = (nn.sweep("retrieval", each, 2, client=client) for each in (grid, grid | links))
    for name in links["links"]:
        same = found.sel(connectivity=1, links=name)
        xr.testing.assert_equal(same.reset_coords(drop=True), full.reset_coords(drop=True))
    assert (found.sparse == (found.connectivity < 1)).all()
    assert (found.learned == np.round(found.alpha * found.connectivity * 60)).all()
    real = nn.summarize(found).alpha_realised
    assert (abs(real - found.learned / (found.connectivity * 60)) < 1e-12).all()


def test_a_network_too_large_for_a_matrix_recalls():
    point = dict(N=50_000, connectivity=4e-4, alpha=0.15, cue=0.8, cues=2, steps=5)
    assert nn.replay("retrieval", point | {"rule": "clipped_hebb"})["overlap"] > 0.9


@pytest.mark.parametrize(
    ("grid", "known"),
    [
        (dict(connectivity=0.5), True),
        (dict(connectivity=1, links="directed", temperature=0.2), True),
        (dict(connectivity=0.01, links="directed"), True),
        (dict(connectivity=0.5, links="directed"), False),
        (dict(connectivity=0.5, temperature=0.2), False),
        (dict(connectivity=0.5, m=0.2), False),
        (dict(connectivity=0.5, rule="clipped_hebb"), False),
        (dict(connectivity=0.5, rule="centered_hebb"), False),
        (dict(rule="clipped_hebb"), True),
        (dict(rule="clipped_hebb", temperature=0.2), False),
        (dict(rule="sequence"), True),
        (dict(rule="sequence", steps=3), False),
        (dict(rule="sequence", cue=0.5), False),
        (dict(rule="covariance", m=-0.8), True),
        (dict(patterns="prototypes"), False),
        (dict(patterns="features"), False),
    ],
    ids=str,
)
def test_theory_is_given_only_where_it_holds(client, grid, known):
    summary = nn.summarize(nn.sweep("retrieval", dict(N=100, p=[1]) | grid, 1, client=client))
    assert np.isfinite(summary.get("overlap_theory", np.nan)).all() == known


@pytest.mark.parametrize(
    ("links", "cause"), [("directed", "nn.random_links"), (np.ones((2, 3)), r"not \(2, 3\)")]
)
def test_bad_links_are_named(links, cause):
    with pytest.raises(ValueError, match=cause):
        nn.train_network([[1, -1]], links=links)
