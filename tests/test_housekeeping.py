"""`nnsweep merge`, `clean` and `adopt`, and the hint about a renamed sweep."""

import json
import os
import time
from pathlib import Path

import pytest
import xarray as xr
from typer.testing import CliRunner

import nnsweep as nn
from nnsweep.cli import app
from tests.helpers import write


@pytest.fixture
def sweep(tmp_path, monkeypatch, client):
    monkeypatch.chdir(tmp_path)
    return lambda store, experiment, grid, replicas=2, **options: nn.sweep(
        experiment, grid, replicas, store=store, client=client, **options
    )


def nnsweep(*words, succeeds=True, typed=None):
    done = CliRunner().invoke(app, words, input=typed, catch_exceptions=False)
    assert (done.exit_code == 0) == succeeds, done.output
    return done.output


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def configure(**sweeps):
    write(Path("config/config.yaml"), json.dumps({"sweeps": sweeps}))


def test_a_colleagues_results_join_ones_own(sweep, client):
    grid = {"N": 9, "p": [4, 12], "rule": ["hebb", "optimal"]}
    sweep("results/a", "storage", grid | {"rule": "hebb"}, 3)
    sweep("theirs/a", "storage", grid, 2)
    sweep("theirs/a", "storage", grid, 1, seed=2)
    sweep("theirs/b", "solutions", {"N": 5, "p": 2})
    said = nnsweep("merge", "theirs")
    assert "results/a: 4 new results" in said and "kept apart" in said
    merged = nn.load("results/a")
    assert merged.computed.sum("replica").sel(p=4).values.tolist() == [3, 2]
    alone = nn.sweep("storage", grid, 2, client=client)
    xr.testing.assert_equal(
        nn.load("results/a", grid=grid, replicas=2).transpose(*alone.stored.dims), alone
    )
    xr.testing.assert_identical(nn.load("results/b"), nn.load("theirs/b"))

    before = files("results")
    assert "results/a: 0 new results" in nnsweep("merge", "theirs/a", "results")
    assert files("results") == before


def test_results_that_conflict_are_refused_and_nothing_is_merged(sweep, monkeypatch):
    def mine(rng, k):
        return {"x": k * float(os.environ["gain".upper()]), "seconds": time.perf_counter()}

    for store, gain in (("results", "1"), ("theirs", "2"), ("alike", "1")):
        monkeypatch.setenv("GAIN", gain)
        sweep(f"{store}/z", mine, {"k": [0, 1, len(store)]})
    sweep("theirs/a", "solutions", {"N": 5, "p": 2})
    before = files("results")
    said = nnsweep("merge", "theirs", "--ignore", "seconds", succeeds=False)
    assert "x differs at k = 1, replica" in said and files("results") == before
    assert "seconds differs" in nnsweep("merge", "alike", succeeds=False)
    assert "2 new results" in nnsweep("merge", "alike", "--ignore", "seconds")


def test_of_two_versions_of_a_colleagues_rule_the_later_one_joins(sweep):
    sweep("results/a", "storage", {"N": 5, "p": 2, "rule": "hebb"})
    for sign in "-+":
        write(Path("r.py"), f"def f(inputs, outputs): return {sign}outputs @ inputs")
        theirs = sweep("theirs/a", "storage", {"N": 5, "p": 2, "rule": "r.py:f"})
    assert "kept apart" in nnsweep("merge", "theirs")
    merged = nn.load("results/a").stability.sel(rule="r.py:f")
    assert merged.values.tolist() == theirs.stability.values.tolist()


def test_a_damaged_or_missing_source_is_named(sweep):
    sweep("theirs/a", "solutions", {"N": 5, "p": 2})
    (part,) = Path("theirs").rglob("*.zip")
    part.write_bytes(part.read_bytes()[:-1])
    assert "is damaged" in nnsweep("merge", "theirs", succeeds=False)
    assert part.exists() and not Path("results").exists()
    assert "holds no results" in nnsweep("merge", "nowhere", succeeds=False)


def test_clean_deletes_only_what_is_named_or_confirmed(sweep):
    grid = {"N": 5, "p": 2}
    first, second, now = (sweep("results/a", "storage", grid, seed=k).generation for k in (3, 2, 1))
    sweep("results/gone", "solutions", grid)
    configure(a={"experiment": "storage", "replicas": 2, "grid": grid})
    before = files("results")
    said = nnsweep("clean")
    assert f"a/{first}" in said and "kiB" in said and "seed has changed from 3 to 1" in said
    assert now not in said and "no such sweep" in said
    assert "not one old generation" in nnsweep(
        "clean", "--delete", first, "--delete", now, succeeds=False
    )
    assert files("results") == before

    nnsweep("clean", typed="n\ny\nn\n")
    assert nn.generations("results/a") == [first, now] and second not in str(files("results"))


def test_clean_keeps_a_generation_that_the_next_run_would_copy_from(sweep):
    write(Path("r.py"), "def f(inputs, outputs): return outputs @ inputs")
    grid = {"N": 5, "p": 2, "rule": ["hebb", "r.py:f"]}
    old = sweep("results/a", "storage", grid).generation
    write(Path("r.py"), "def f(inputs, outputs): return -outputs @ inputs")
    configure(a={"experiment": "storage", "replicas": 2, "grid": grid})
    assert "no old generations" in nnsweep("clean")
    assert "2 of 4 results done" in nnsweep("status")
    new = sweep("results/a", "storage", grid)
    nnsweep("clean", "--delete", old)
    assert nn.generations("results/a") == [new.generation]
    xr.testing.assert_identical(nn.load("results/a"), new)


def test_the_user_has_the_last_word(sweep):
    write(Path("e.py"), "def f(rng): return {'x': 1}")
    old = sweep("results/a", "e.py:f", {}).generation
    write(Path("e.py"), "def f(rng): return {'x': 2}")
    configure(a={"experiment": "e.py:f", "replicas": 2})
    assert "has no generation 123" in nnsweep("adopt", "--generation", "123", succeeds=False)
    assert "2 results of generation" in nnsweep("adopt", "--generation", old, "--force")
    assert sweep("results/a", "e.py:f", {}, 3).x.values.tolist() == [1, 1, 2]


def test_a_renamed_sweep_is_noticed(sweep):
    sweep("results/old name", "storage", {"N": 5, "p": [2, 3]})
    configure(
        new={"experiment": "storage", "replicas": 2, "grid": {"N": 5, "p": [2, 3]}},
        other={"experiment": "storage", "replicas": 2, "grid": {"N": 6, "p": [2, 3]}},
    )
    said = nnsweep("status")
    assert said.count("`nnsweep merge 'results/old name' results/new`") == said.count("merge") == 1
    nnsweep("merge", "results/old name", "results/new")
    assert "new: 4 of 4 results done" in nnsweep("status")
