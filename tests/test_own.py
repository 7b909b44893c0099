"""A user's own rules, patterns and array observables."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import nnsweep as nn
from nnsweep.figures.data import figure_data
from nnsweep.pipeline.config import load_config
from nnsweep.tables.pattern_files import read_patterns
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
    for text in (source, source, source + "UNUSED = 1\n"):
        write(tmp_path / "r.py", text)
        generations.append(load_config(config).sweeps["s"].generation)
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


GREYS = np.random.default_rng(0).choice([0, 40, 210, 255], (12, 4, 4)).astype(np.uint8)


def save(folder, form):
    flat = pd.DataFrame(GREYS.reshape(12, -1)).add_prefix("pixel")
    path = folder / f"patterns{form}"
    if form == ".npy":
        np.save(path, GREYS)
    elif form == ".npz":
        np.savez(path, images=GREYS / 255, labels=np.arange(12))
    elif form == ".csv":
        flat.assign(Label=np.arange(12) % 3).to_csv(path)
    elif form == ".tsv":
        (flat / 7).to_csv(path, sep="\t", decimal=",", header=False, index=False)
    else:
        write(path / "notes.txt", "")
        write(path / ".ipynb_checkpoints" / "00-checkpoint.png", "")
        for k, grey in enumerate(GREYS):
            Image.fromarray(grey).convert(["L", "RGB", "RGBA"][k % 3]).save(
                path / f"{k:02}.PNG", "PNG"
            )
    return path


@pytest.mark.parametrize("form", [".npy", ".npz", ".csv", ".tsv", ""])
def test_every_source_gives_the_same_spins(tmp_path, form):
    assert_array_equal(read_patterns(save(tmp_path, form)).spins, np.where(GREYS > 127, 1, -1))


def test_thresholds(tmp_path):
    path = save(tmp_path, ".npy")
    assert_array_equal(read_patterns(path, 20).spins > 0, GREYS > 20)
    assert_array_equal(
        read_patterns(path, "mean").spins > 0, GREYS.mean((1, 2), keepdims=True) < GREYS
    )
    with pytest.raises(ValueError, match="one side of 300"):
        read_patterns(path, 300)


def test_a_replica_draws_a_subset_and_the_content_is_part_of_the_identity(tmp_path, client):
    path, options = save(tmp_path, ""), {"store": tmp_path / "store", "client": client}
    grid = {"patterns": str(path), "p": [1, 3], "cue": 0.75, "rule": "pseudo_inverse"}
    found = nn.sweep("retrieval", grid, 10, **options)
    assert found.N == 16
    stored = found.example.isel(stage=0).values
    assert_array_equal(stored[0], stored[1])
    assert len({each.tobytes() for each in stored[0]}) > 1
    assert {each.tobytes() for each in stored[0]} <= {
        each.tobytes() for each in read_patterns(path).spins
    }
    assert (
        (found.example.isel(stage=1) != found.example.isel(stage=0)).sum(["row", "column"]) == 2
    ).all()
    assert "overlap_theory" not in nn.summarize(found)
    pixels = figure_data(nn.plot(found))
    assert_array_equal(pixels.query("series == 'stored'").value[:16], stored[0, 0].ravel())

    Image.fromarray(255 - GREYS[0]).save(path / "00.PNG", "PNG")
    nn.sweep("retrieval", grid, 1, **options)
    assert len(nn.generations(tmp_path / "store")) == 2


def test_a_precision_run_stays_within_the_patterns_that_there_are(tmp_path, client):
    np.save(path := tmp_path / "few.npy", nn.random_patterns(10, 100, rng=0))
    grid = {"patterns": str(path), "rule": "pseudo_inverse", "cues": 1}
    found = nn.sweep("retrieval", grid, precision=0.01, client=client)
    assert 0.08 <= found.alpha.max() <= 0.1
    assert "at larger alpha" in nn.capacity(found).note.item()


def test_faults_in_patterns_are_named(tmp_path):
    images = save(tmp_path, "")
    Image.new("L", (5, 4)).save(images / "wide.png")
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    for source, more, cause in [
        (images, {}, "wide.png has 5 × 4 pixels, but 00.PNG has 4 × 4"),
        (save(tmp_path, ".npy"), {"p": 13}, "13 patterns are asked for, and patterns.npy has 12"),
        (save(tmp_path, ".npy"), {"N": 20}, "N = 16"),
        (tmp_path / "objects.npy", {}, "objects"),
        (write(tmp_path / "gap.csv", "a,b\n1,0\n0,\n1,1\n"), {}, "line 3, column 'b'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            nn.sweep("retrieval", {"patterns": str(source), "p": 2} | more)
