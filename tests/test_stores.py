"""Stores that earlier versions wrote. They must always open, so never write them again."""

import shutil

import numpy as np
from numpy.testing import assert_array_equal

import nnsweep as nn
from nnsweep.engine.grid import point_key
from nnsweep.engine.store.generation import FORMAT
from nnsweep.engine.streams import stream
from tests.helpers import ROOT

STORES = ROOT / "tests" / "stores"


def test_every_format_has_a_store():
    assert {path.name for path in STORES.iterdir()} == {f"format{k + 1}" for k in range(FORMAT)}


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
