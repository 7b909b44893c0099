"""Dense memories against their energies, in exact or extended arithmetic."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

import nnsweep as nn
from nnsweep.dynamics.sampling import thermal_thresholds

KINDS = [{"degree": n} for n in (2, 3, 4, 9)] + [{"interaction": "exponential"}]
seeds = st.integers(0, 10**6)


def energy(xi, state, degree=None, interaction=None):
    overlaps, N = xi.astype(int) @ state, len(state)
    if interaction:
        return -logsumexp(np.sort(overlaps))
    return -Fraction(sum(int(q) ** degree for q in overlaps), degree * N ** (degree - 1))


def field(xi, state, i, **kind):
    up, down = (np.where(np.arange(len(state)) == i, spin, state) for spin in (1, -1))
    return float(energy(xi, down, **kind) - energy(xi, up, **kind)) / 2


@pytest.mark.parametrize("kind", KINDS, ids=str)
@given(st.integers(1, 30), st.integers(2, 12), st.booleans(), st.booleans(), seeds)
def test_a_sweep_follows_the_energy(kind, p, N, sequential, hot, seed):
    rng = np.random.default_rng(seed)
    xi, states = nn.random_patterns(p, N, rng=rng), nn.random_patterns(2, N, rng=rng)
    order, thresholds = rng.permutation(N), thermal_thresholds((N * hot, 2), 0.5, rng)
    expected = states.copy()
    for k, (turn, i) in itertools.product(range(2), enumerate(order)):
        h = field(xi, (expected if sequential else states)[k], i, **kind)
        expected[k, i] = np.sign(h - (thresholds[turn, k] if hot else 0)) or expected[k, i]

    network = nn.train_network(xi, "dense", **kind)
    cache = network.memory.field_cache(states)
    if sequential:
        network.memory.sweep(states, cache, order, thresholds)
    else:
        network.memory.step(
            states, cache, thresholds[order.argsort()].T.copy() if hot else thresholds
        )
    assert_array_equal(states, expected)
    assert_array_equal(cache, states.astype(int) @ xi.T)
    assert_allclose(
        network.energies(states), [float(energy(xi, s, **kind)) for s in states], atol=1e-9
    )
    assert network.stabilities[0, 1] == pytest.approx(
        xi[0, 1] * field(xi, xi[0], 1, **kind), abs=1e-9
    )


@given(
    st.sampled_from(["parallel", "sequential"]),
    st.sampled_from([0, 0.4]),
    st.integers(1, 20),
    seeds,
)
def test_degree_two_is_hebb(update, temperature, p, seed):
    xi, cues = nn.random_patterns(p, 41, rng=seed), nn.random_patterns(4, 41, rng=seed + 1)
    dense, hebb = (
        network.recall(cues, update, temperature, rng=seed, steps=8)
        for network in (nn.train_network(xi, "dense", degree=2), nn.train_network(xi))
    )
    assert_array_equal(dense.states, hebb.states)
    assert_array_equal(dense.period, hebb.period)


@pytest.mark.parametrize("kind", [{"degree": 50}, {"interaction": "exponential"}], ids=str)
def test_nothing_overflows_or_vanishes(kind):
    xi = nn.random_patterns(30, 40_000, rng=0)
    cues = xi[:2] * nn.random_patterns(2, 40_000, m=0.05, rng=1)
    network = nn.train_network(xi, "dense", **kind)
    assert_array_equal(network.recall(cues, steps=2).states, xi[:2])
    assert np.isfinite(network.energies(cues)).all()
    assert network.stability > 0


def test_a_grid_gives_p_and_a_higher_degree_stores_more(client):
    grid = {"N": 30, "p": [2, 6, 20, 60, 200, 900], "rule": "dense", "degree": [2, 3, 4], "cues": 4}
    replicas = nn.sweep("retrieval", grid, replicas=10, client=client)
    found = nn.capacity(replicas)
    assert (found.p_c_low[1:].values > found.p_c_high[:-1].values).all()
    assert nn.plot(replicas).axes[0].get_xlabel() == "patterns $p$"


@pytest.mark.parametrize("experiment", ["storage", "retrieval", "solutions"])
def test_p_and_alpha_are_the_same_patterns(client, experiment):
    by_load, by_count = (
        nn.sweep(experiment, {"N": 10} | loads, replicas=12, client=client)
        for loads in ({"alpha": [0.2, 0.9, 3]}, {"p": [2, 9, 30]})
    )
    assert_array_equal(by_load.stored, by_count.stored)
    theories = [nn.summarize(each) for each in (by_load, by_count)]
    for name in (name for name in theories[0] if name.endswith("_theory")):
        assert_array_equal(theories[0][name], theories[1][name])
    assert nn.plot_all(by_count)
    for loads, cause in (({}, "missing"), ({"p": 1, "alpha": 1}, "is given twice")):
        with pytest.raises(ValueError, match=f"grid.alpha: {cause}"):
            nn.sweep(experiment, {"N": 10} | loads)


@pytest.mark.parametrize("options", [{"degree": 1}, {"degree": 2.5}, {"interaction": "exp"}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        nn.train_network([[1, -1]], "dense", **options)
