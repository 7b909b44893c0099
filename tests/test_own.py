"""A user's own rules and array observables."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import nnsweep as nn
from nnsweep.pipeline.config import load_config
from tests.helpers import write


def outer(patterns, gain=1.0):
    return gain * patterns.T @ patterns


def least_squares(inputs, outputs):
    return np.linalg.lstsq(inputs, outputs)[0]


def noisy(patterns, rng):
    return patterns.T @ patterns + rng.normal(size=(patterns.shape[1],) * 2)


def test_own_rules_see_the_same_patterns_as_the_built_in_ones(client):
    grid = {"N": 200, "alpha": [0.1, 0.8], "rule": [outer, "hebb"], "gain": [1, -1]}
    found = nn.sweep("retrieval", grid, 3, client=client)
    assert found.rule.values.tolist() == ["outer", "hebb"]
    assert_allclose(*found.stability.sel(gain=1).transpose("rule", ...))
    assert (found.error_fraction.sel(rule="outer", gain=-1) > 0.8).all()
    assert nn.plot_all(found)

    grid = {"N": 20, "alpha": [0.5, 1.5], "rule": [least_squares, "pseudo_inverse"]}
    for experiment in ("storage", "retrieval"):
        found = nn.sweep(experiment, grid, 3, client=client)
        assert_allclose(*found.stability.transpose("rule", ...), atol=1e-9)
        assert nn.plot_all(found)
    xi = nn.random_patterns(5, 30, rng=0)
    assert_allclose(
        nn.train_network(xi, outer, gain=1 / 30).couplings, nn.train_network(xi).couplings
    )


def test_a_rules_generator_comes_from_a_seed_outside_a_sweep():
    xi = nn.random_patterns(3, 10, rng=0)
    one, same, other = (nn.train_network(xi, noisy, rng=seed).couplings for seed in (1, 1, None))
    assert (one == same).all() and (one != other).any()


def test_a_rules_noise_does_not_depend_on_the_grid(client):
    whole, part = (
        nn.sweep("retrieval", {"N": 30, "p": loads, "rule": noisy, "cue": cues}, 2, client=client)
        for loads, cues in (([2, 4], [0.5, 1]), ([4], [1]))
    )
    xr.testing.assert_equal(whole.sel(p=[4], cue=[1]), part)


def test_a_rule_in_a_file_is_part_of_the_identity(tmp_path):
    config = write(
        tmp_path / "c.yaml",
        "sweeps: {s: {experiment: storage, replicas: 1, grid: {N: 5, p: 2, rule: 'r.py:f'}}}",
    )
    source, generations = "def f(inputs, outputs):\n    return outputs @ inputs\n", []
    for text in (source, source, source.replace("return", "return -")):
        write(tmp_path / "r.py", text)
        generations.append(load_config(config).sweeps["s"].snapshot.versions)
    assert generations[0] == generations[1] != generations[2]


@pytest.mark.parametrize(
    ("grid", "error", "cause"),
    [
        ({"rule": outer, "gian": 1}, ValueError, "did you mean gain"),
        ({"rule": "hebb", "gain": 1}, ValueError, "unknown key"),
        ({"rule": [lambda xi: xi, lambda xi: -xi]}, ValueError, "a name of its own"),
        ({"rule": "none.py:f"}, ValueError, "grid.rule: there is no file none.py"),
        ({"rule": [outer, "Hebb"]}, ValueError, "'hebb', "),
        ({"rule": lambda xi: xi}, nn.ExperimentError, r"shape \(10, 10\), not \(2, 10\)"),
        ({"rule": lambda xi: np.full((10, 10), np.nan)}, nn.ExperimentError, "NaN"),
    ],
)
def test_faults_in_a_rule_are_named(client, grid, error, cause):
    with pytest.raises(error, match=cause):
        nn.sweep("retrieval", {"N": 10, "p": 2} | grid, 1, client=client)


def test_arrays_keep_the_names_of_their_dimensions(tmp_path, client):
    def mine(rng, k):
        walk = rng.normal(size=5).cumsum()
        return {
            "walk": ("step", walk),
            "pairs": xr.DataArray(np.outer(walk, [1, k]), dims=["step", "side"]),
            "plain": (1, 2),
        }

    nn.sweep(mine, {"k": [1, 2]}, 4, store=tmp_path, client=client)
    found = nn.load(tmp_path)
    assert found.pairs.dims == ("k", "replica", "step", "side")
    assert nn.summarize(found).walk_sem.dims == ("k", "step")
    assert list(nn.plot_all(found)) == ["walk", "plain"]
    for result, cause in [
        ({"a": ("k", [1])}, "taken"),
        ({"a": ("t", [1]), "b": ("t", [1, 2])}, "one length"),
    ]:
        with pytest.raises(nn.ExperimentError, match=cause):
            nn.sweep(lambda rng, k, result=result: result, {"k": 1}, 1, client=client)
