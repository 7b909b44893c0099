"""Stores that earlier versions wrote. They must always open, so never write them again."""

import json
import shutil

import numpy as np
import pytest
import xarray as xr
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

import nnsweep as nn
from nnsweep.cli import app
from nnsweep.engine.grid import point_key
from nnsweep.engine.store import generation
from nnsweep.engine.store.generation import FORMAT
from nnsweep.engine.store.parts import read_part, write_part
from nnsweep.engine.store.records import Records
from nnsweep.engine.streams import stream
from nnsweep.pipeline.config import load_config
from nnsweep.pipeline.status import status_lines
from tests.helpers import ROOT, write

STORES = ROOT / "tests" / "stores"


def test_every_format_has_a_store():
    assert {path.name for path in STORES.glob("format*")} == {
        f"format{k + 1}" for k in range(FORMAT)
    }


def test_format_1_opens_whole(tmp_path):
    store = shutil.copytree(STORES / "format1", tmp_path / "store")
    first, last = (nn.load(store, generation) for generation in nn.generations(store))
    assert (last.seed, last["count"].values.tolist()) == (2, [4, 4])

    assert dict(first.sizes) == {"N": 2, "alpha": 3, "replica": 3, "pair_dim_0": 2}
    assert (first.alpha.values.tolist(), first.kind.item()) == ([0, 0.5, 1.5], "a b")
    assert (first.stored.dtype, first["count"].dtype) == (bool, np.int64)
    assert (first.stored == (first.alpha < 1)).all()
    assert (first.pair[..., 0] == first.N * first.alpha).all()
    assert first.pair[..., 1].isnull().all()
    key = point_key({"N": 3, "alpha": 0.5, "kind": "a b"})
    assert_array_equal(first.x[1, 1], [stream("disorder", 1, key, k).random() for k in range(3)])
    assert nn.summarize(first).replicas.min() == 3


def test_format_2_opens_whole(tmp_path):
    found = nn.load(shutil.copytree(STORES / "format2", tmp_path / "store"))
    assert found.rule.values.tolist() == ["hebb", "minover", "own.py:softened"]
    assert (found.c.values.tolist(), found.N.values.tolist()) == ([1, 10], [6, 9])
    assert found.computed.sum("replica").sel(N=9).values.tolist() == [[2, 2], [0, 0], [2, 2]]
    assert found.computed.sum("replica").sel(N=6).values.tolist() == [[3, 3], [3, 3], [0, 0]]
    hebb = nn.replay("storage", {"N": 6, "p": 3, "rule": "hebb"}, replica=2)
    assert_allclose(found.stability.sel(N=6, rule="hebb", replica=2), hebb["stability"])


RELEASED = json.loads((STORES / "release-0.1.0" / "runs.json").read_bytes())
CONFIG = """
    output: sweeps
    sweeps:
      neuron: {experiment: storage, replicas: 4, grid: {N: [8, 12], alpha: [0.5, 1.5, 2.5]}}
      counted: {experiment: solutions, replicas: 3, grid: {N: 7, alpha: [0.3, 0.9]}}
      network: {experiment: retrieval, replicas: 2, grid: {N: 30, p: [2, 9], cue: 0.4}}
      walk: {experiment: "own.py:walk", replicas: 3, grid: {N: [3, 5]}}
      softened:
        experiment: storage
        replicas: 3
        grid: {N: 9, alpha: [0.5, 1.0], rule: ["own.py:softened", hebb]}
"""


@pytest.fixture
def released(tmp_path, monkeypatch):
    """Five sweeps of version 0.1.0. runs.json has the nine grids that ran, and what each gave."""
    monkeypatch.chdir(shutil.copytree(STORES / "release-0.1.0", tmp_path / "project"))
    return write(tmp_path / "project" / "c.yaml", CONFIG)


def assert_holds(found, run):
    for name, values in run["values"].items():
        assert_array_equal(found[name].values.ravel(), np.array(values, float), err_msg=name)


@pytest.mark.parametrize("run", RELEASED, ids=lambda run: run["name"])
def test_every_grid_of_a_released_store_opens(released, run):
    usual = {"m": 0, "kappa": 0, "c": 10, "drift": 0, "max_steps": np.nan}
    usual["rule"] = "hebb" if run["experiment"] == "retrieval" else "optimal"
    whole = nn.load(f"sweeps/{run['name']}")
    place = {name: each for name, each in (usual | run["grid"]).items() if name in whole.dims}
    axes = [name for name, each in run["grid"].items() if isinstance(each, list)]
    assert_holds(whole.sel(place | {"replica": range(run["replicas"])}).transpose(*axes, ...), run)
    assert nn.summarize(whole).replicas.max() >= run["replicas"]


def test_released_results_are_adopted_and_not_computed_again(released, client, monkeypatch):
    before = {path: path.read_bytes() for path in released.parent.glob("sweeps/*/store/*/*")}
    said = CliRunner().invoke(app, ["adopt", "c.yaml"])
    assert said.exit_code == 1 and "network: generation" in said.stderr  # its noise has changed
    assert before.items() <= {p: p.read_bytes() for p in before}.items()
    states = [line for line in status_lines(load_config(released)) if " results done" in line]
    assert ["complete" in line for line in states] == [True, True, False, True, True]

    monkeypatch.setattr(generation.Generation, "add", None)  # nothing more can be stored
    for run in (each for each in RELEASED if each["name"] != "network"):
        asked = run["experiment"], run["grid"], run["replicas"]
        assert_holds(nn.sweep(*asked, store=f"sweeps/{run['name']}", client=client), run)


def test_an_interrupted_adoption_loses_nothing(released, client, monkeypatch):
    run, add, old = RELEASED[0], generation.Generation.add, nn.load("sweeps/neuron")

    def adopt():
        asked = "storage", run["grid"], run["replicas"]
        return nn.sweep(*asked, store="sweeps/neuron", client=client, adopt=True)

    def add_and_stop(self, records):
        add(self, records)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(generation.Generation, "add", add_and_stop)
        adopt()
    xr.testing.assert_identical(nn.load("sweeps/neuron", old.generation), old)
    assert_holds(adopt(), run)
    new = nn.load("sweeps/neuron").reindex_like(old).transpose(*old.stored.dims)
    assert new.generation != old.generation
    assert_array_equal(new.stability.where(old.computed), old.stability)


@given(
    st.sampled_from(["?", "i1", "u2", "i8", "f2", "f4", "f8"]).flatmap(
        lambda dtype: arrays(dtype, array_shapes(max_dims=3, min_side=0, max_side=3)).filter(len)
    )
)
@settings(max_examples=40)
def test_a_part_is_read_as_zarr_reads_it(tmp_path_factory, values):
    rows, dims = np.zeros(len(values), np.int32), {"x": list("ab"[: values.ndim - 1])}
    records = Records(["{}"], rows, rows, {"x": values}, dims, np.ones(1), 0)
    path = write_part(tmp_path_factory.mktemp("part"), records)
    with zarr.storage.ZipStore(path, mode="r") as store:
        assert_array_equal(zarr.open_group(store, mode="r")["observable0"][:], values)
    assert_array_equal(read_part(path).observables["x"], values, strict=True)
    assert_array_equal(read_part(path, rows=1).observables["x"], values[:1])
