"""Parts combine freely, and a combination that makes no sense is refused before the run."""

import numpy as np
import pytest
import scipy
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import nnsweep as nn
from nnsweep.engine.sweep import plan_sweep
from nnsweep.experiments import BUILT_IN
from nnsweep.models.dynamics import DYNAMICS
from nnsweep.models.links import LINKS
from nnsweep.models.rules.table import RULES


def own_patterns(rng, p, N):
    return rng.choice([-1, 1], (p, N))


def own_network(patterns):
    return patterns.T @ patterns


def own_neuron(inputs, outputs):
    return outputs @ inputs


PATTERNS = [
    dict(patterns="random", m=0),
    dict(patterns="random", m=-0.5),
    dict(patterns="prototypes", examples=3, quality=0.7),
    dict(patterns="features", feature_load=0.3),
    dict(patterns=own_patterns),
]


def objection(point):
    """The words with which it must be refused, if it must."""
    rule, diluted = point["rule"], point["connectivity"] < 1
    if rule == "sequence" and point["update"] == "sequential":
        return "needs parallel updates"
    if rule == "sequence" and point["patterns"] in ("prototypes", "features"):
        return "learns an order of patterns"
    if diluted and rule == "dense":
        return "no couplings between pairs"
    if diluted and point["links"] == "directed" and rule in ("unlearning", "symmetric_perceptron"):
        return "links cannot be directed"
    return None


points = st.fixed_dictionaries(
    dict(
        N=st.integers(8, 20),
        p=st.integers(1, 6),
        links=st.sampled_from(list(LINKS)),
        connectivity=st.sampled_from([0.15, 0.6, 1]),
        update=st.sampled_from(list(DYNAMICS)),
        temperature=st.sampled_from([0, 0.3]),
        cue=st.sampled_from([0.5, 1]),
        cues=st.integers(0, 3),
        steps=st.integers(4, 9),
        trajectory=st.integers(0, 12),
    )
)


@pytest.mark.parametrize("rule", [*RULES, own_network, own_neuron])
@settings(max_examples=12)
@given(points, st.sampled_from(PATTERNS), st.integers(0, 10**6))
def test_any_combination_gives_what_its_couplings_say_or_is_refused(rule, point, patterns, seed):
    seen = {}

    def keep(network, patterns, states, targets):
        seen.update(network=network, xi=patterns, states=states, targets=targets)
        return {"mine": 1.0}

    point = point | patterns | dict(rule=rule, observe=keep)
    if rule in RULES and "max_steps" in RULES[rule].options:
        point["max_steps"] = 200
    if cause := objection(point):
        with pytest.raises(ValueError, match=cause):
            plan_sweep(BUILT_IN["retrieval"], point, 1, seed)
        return
    found = nn.replay("retrieval", point, seed=seed)
    np.testing.assert_equal(found, nn.replay("retrieval", point, seed=seed))
    network, xi, N = seen["network"], seen["xi"], point["N"]
    assert found["mine"] == 1 and xi.shape == (point["p"] * point.get("examples", 1), N)
    assert ("feature_overlap" in found) == (point["patterns"] == "features")
    assert len(found["overlap_by_step"][1]) == point["trajectory"] + 1
    assert np.isfinite(found["overlap"]) == (point["cues"] > 0)
    if rule == "dense":
        return

    assert scipy.sparse.issparse(network.couplings) == (point["connectivity"] < 1)
    J = network.couplings @ np.eye(N)
    assert np.isfinite(J).all() and not J.diagonal().any()
    if point["links"] == "directed":
        assert np.count_nonzero(J, axis=1).max() <= round(point["connectivity"] * N)
    wanted = np.roll(xi, -1, axis=0) if rule == "sequence" else xi
    assert found["error_fraction"] == np.mean(wanted * (xi @ J.T + network.fields) < 1e-9)
    if point["cues"] and not point["temperature"] and point["patterns"] is not own_patterns:
        centred, moves = seen["targets"] - point.get("m", 0), J.any(axis=1) | (network.fields != 0)
        overlaps = np.vecdot(centred * moves, seen["states"]) / np.vecdot(centred, seen["targets"])
        assert_allclose(found["overlap"], overlaps.mean(), atol=1e-12)


@pytest.mark.parametrize(
    ("experiment", "grid", "cause"),
    [
        ("retrieval", dict(rule="sequence", update="sequential"), "needs parallel updates"),
        ("retrieval", dict(rule="sequence", patterns="prototypes"), "an order of patterns"),
        ("retrieval", dict(rule="dense", connectivity=0.5), "no couplings between pairs"),
        ("retrieval", dict(rule="unlearning", connectivity=0.5, links="directed"), "symmetric"),
        ("retrieval", dict(connectivity=0.001), "most neurons have no input"),
        ("retrieval", dict(connectivity=0), "grid.connectivity: .*greater than 0"),
        ("retrieval", dict(N=10**6, connectivity=0.5), "number of links"),
        ("retrieval", dict(N=10**5, connectivity=1e-3, rule="dreaming"), "N × N matrix"),
        ("retrieval", dict(links="random"), "'symmetric', 'directed'"),
        ("retrieval", dict(examples=3), "option of patterns: prototypes"),
        ("retrieval", dict(patterns="prototypes", examples=10**9), "may not exceed"),
        ("retrieval", dict(patterns="features", feature_load=0.001), "at least one feature"),
        ("storage", dict(connectivity=0.5), "grid.connectivity"),
        ("storage", dict(rule="covariance"), "whole networks"),
    ],
)
def test_a_refusal_gives_its_reason(experiment, grid, cause):
    with pytest.raises(ValueError, match=cause):
        nn.sweep(experiment, dict(N=50, p=3) | grid)
