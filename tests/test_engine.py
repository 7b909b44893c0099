"""The promises of a sweep, through `nn.sweep`."""

import json
import logging
import threading
import time
from functools import partial

import numpy as np
import pytest
import xarray as xr

import nnsweep as nn
from nnsweep.engine import dispatch, spot_check
from nnsweep.engine.store import generation
from nnsweep.engine.store.export import write_zarr
from nnsweep.engine.streams import stream


def draw(rng, N, alpha=1.0):
    return {"x": rng.random(), "zero": 0, "flag": alpha > 1, "pair": rng.normal(size=2)}


def logged(log, rng, N, alpha=1.0):
    with log.open("a") as file:
        print(N, alpha, file=file)
    return draw(rng, N, alpha)


@pytest.fixture
def counting(tmp_path, client, monkeypatch):
    """Sweeps into one store, and returns the dataset and the calls that it took for new results."""
    monkeypatch.setattr(spot_check, "choose_samples", lambda *_: [])
    log = tmp_path / "calls"

    def sweep(grid, replicas, **options):
        log.write_text("")
        swept = nn.sweep(
            partial(logged, log), grid, replicas, store=tmp_path, client=client, **options
        )
        return swept, log.read_text().splitlines()

    return sweep


def test_streams_never_change():
    """Stored results would mix with other random numbers if they did."""
    rng = stream("disorder", 1, '{"N": 100}', 0)
    assert (rng.integers(10**9), rng.spawn(2)[1].integers(10**9)) == (509575937, 602430288)


@pytest.mark.parametrize("cores", [2, 4])
def test_workers_change_nothing(client, cores):
    grid = {"N": [10, 120], "alpha": [1, 1.9, 2.4], "distribution": ["binary", "gaussian"]}
    alone = nn.sweep("storage", grid, 64, client=client)
    xr.testing.assert_identical(nn.sweep("storage", grid, 64, cores=cores), alone)


def test_more_replicas_extend_a_sweep(counting):
    first, _ = counting({"N": 5}, 64)
    second, calls = counting({"N": 5}, 128)
    assert len(calls) == 64
    assert len(np.unique(second.x)) == 128
    xr.testing.assert_equal(second.isel(replica=slice(64)), first)
    fewer, calls = counting({"N": 5}, 10)
    assert (calls, fewer.sizes["replica"]) == ([], 10)


def test_only_an_inserted_value_is_computed(counting, client):
    counting({"N": [5, 6], "alpha": [1, 2]}, 3)
    grid = {"alpha": [2, 1.5, 1.0], "N": [5, 6]}
    extended, calls = counting(grid, 3)
    assert sorted(calls) == ["5 1.5"] * 3 + ["6 1.5"] * 3
    xr.testing.assert_equal(extended, nn.sweep(draw, grid, 3, client=client))


def test_paired_points_extend_in_both_directions_at_once(tmp_path, client):
    nn.sweep("storage", {"N": 20, "alpha": [1, 2.5]}, 10, store=tmp_path, client=client)
    grid = {"N": 20, "alpha": [1, 1.8, 2.5], "kappa": [0, 0.5]}
    extended = nn.sweep("storage", grid, 25, store=tmp_path, client=client)
    xr.testing.assert_identical(extended, nn.sweep("storage", grid, 25, client=client))


def test_values_are_canonical_and_zeros_survive(tmp_path, client):
    grid = {"N": np.array([0, 50]), "alpha": [1, 1.0, 0.1 + 0.2, -0.0, 0]}
    write_zarr(tmp_path / "x.zarr", nn.sweep(draw, grid, 2, client=client))
    swept = xr.open_zarr(tmp_path / "x.zarr")
    assert swept.alpha.values.tolist() == [1, 0.3, 0]
    assert (swept.N.dtype.kind, swept.zero.dtype.kind, swept.flag.dtype.kind) == ("i", "i", "b")
    assert (swept.zero.sel(N=0, alpha=0.3) == 0).all()
    assert swept.pair.dims == ("N", "alpha", "replica", "pair_dim_0")


def test_disorder_pairs_points_and_noise_does_not(client):
    @nn.experiment(disorder=["N"])
    def paired(rng, N, T, replica):
        replica.cache["visits"] = replica.cache.get("visits", 0) + 1
        return {"x": rng.random(), "y": replica.noise.random(), "visits": replica.cache["visits"]}

    swept = nn.sweep(paired, {"N": [1, 2], "T": [0.3, 0.1, 0.2]}, 4, client=client)
    assert (len(np.unique(swept.x)), len(np.unique(swept.y))) == (8, 24)
    assert (swept.visits == xr.DataArray([3, 1, 2], dims="T")).all()


def test_another_seed_starts_a_generation_and_keeps_the_last(counting, tmp_path, caplog):
    caplog.set_level(logging.WARNING)
    first, _ = counting({"N": [5, 6]}, 4)
    second, calls = counting({"N": 5}, 4, seed=2)
    assert len(calls) == 4
    assert "starts afresh" in caplog.text
    old, new = nn.generations(tmp_path)
    xr.testing.assert_identical(nn.load(tmp_path, old), first)
    xr.testing.assert_identical(nn.load(tmp_path), second)
    assert second.generation == new
    assert counting({"N": [5, 6]}, 4)[1] == []


def test_a_failure_names_its_place_can_be_replayed_and_keeps_all_the_rest(tmp_path, client):
    @nn.experiment(disorder=[])
    def fragile(rng, alpha, replica):
        if (alpha, replica.number) == (0.5, 7):
            raise ZeroDivisionError(f"oh no {rng.random()} {replica.noise.random()}")
        return {"stored": rng.random() > alpha}

    with pytest.raises(nn.ExperimentError, match=r"(?s)alpha = 0.5, replica 7.*oh no") as failed:
        nn.sweep(fragile, {"alpha": [0.2, 0.5, 0.7]}, 30, seed=4, store=tmp_path, client=client)
    kept = nn.load(tmp_path)
    assert np.argwhere(~kept.computed.values).tolist() == [[1, 7]]
    assert (kept.stored.notnull() == kept.computed).all()
    assert nn.summarize(kept).replicas.values.tolist() == [30, 29, 30]
    with pytest.raises(ZeroDivisionError) as again:
        exec(str(failed.value).splitlines()[-1].strip(), {"fragile": fragile})
    assert str(again.value) in str(failed.value)


def test_a_point_that_always_fails_is_soon_left(tmp_path, client):
    with pytest.raises(nn.ExperimentError, match=r"(?s)k = 0, .*\n\d more failed"):
        nn.sweep(lambda rng, k: {"x": 1 / k}, {"k": [0, 1]}, 500, store=tmp_path, client=client)
    assert nn.load(tmp_path).computed.sum("replica").values.tolist() == [0, 500]


def test_a_replay_equals_the_sweep(client):
    swept = nn.sweep("retrieval", {"N": 60, "alpha": [0.1, 0.2], "cue": 0.6}, 3, 5, client=client)
    again = nn.replay("retrieval", {"N": 60, "alpha": 0.2, "cue": 0.6}, replica=2, seed=5)
    assert set(again) == set(swept.data_vars)
    for name, value in again.items():
        np.testing.assert_array_equal(value, swept[name][1, 2], err_msg=name)


@pytest.mark.parametrize(
    ("measure", "cause"),
    [
        (lambda rng, N: 1.0, "must return a dict"),
        (lambda rng, N: {"x": "text"}, "real numbers"),
        (lambda rng, N: {"x": None}, "real numbers"),
        (lambda rng, N: {"../x": 1}, "cannot name"),
        (lambda rng, N: {"N": 1}, "taken"),
        (lambda rng, N: {"x": np.ones(N)}, "same everywhere"),
    ],
)
def test_results_that_cannot_be_stored_are_explained(client, measure, cause):
    with pytest.raises(nn.ExperimentError, match=cause):
        nn.sweep(measure, {"N": [1, 2]}, 2, client=client)


def test_a_whole_number_among_floats_cuts_nothing_off(tmp_path, client):
    for values in ([0], [0, 1]):
        swept = nn.sweep(
            lambda rng, k: {"x": k and 0.5}, {"k": values}, 1, 1, tmp_path, client=client
        )
    assert swept.x.values.tolist() == [[0], [0.5]]


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-9], lambda b: b[:99] + bytes([b[99] ^ 1]) + b[100:]]
)
def test_a_damaged_part_is_computed_again(counting, tmp_path, damage):
    first, _ = counting({"N": 5}, 9)
    for part in tmp_path.glob("store/*/*.zip"):
        part.write_bytes(damage(part.read_bytes()))
    second, calls = counting({"N": 5}, 9)
    assert len(calls) == 9
    xr.testing.assert_identical(first, second)


def test_parts_are_merged_without_loss(counting, tmp_path, client, monkeypatch):
    monkeypatch.setattr(generation, "MAX_SMALL_PARTS", 3)
    monkeypatch.setattr(dispatch, "SAVE_SECONDS", 0)
    for count in range(1, 7):
        swept, _ = counting({"N": list(range(count))}, count)
    assert len(list(tmp_path.glob("store/*/*.zip"))) <= 3
    xr.testing.assert_equal(swept, nn.sweep(draw, {"N": list(range(6))}, 6, client=client))


def test_the_store_describes_itself_and_a_newer_format_is_refused(counting, tmp_path):
    counting({"N": [5]}, 2)
    (path,) = tmp_path.glob("store/*/sweep.json")
    about = json.loads(path.read_text())
    assert about["grid"] == {"axes": {"N": [5]}, "fixed": {"alpha": 1.0}}
    assert (about["format"], about["versions"][0]["numpy"]) == (2, np.__version__)
    path.write_text(json.dumps(about | {"format": 99}))
    with pytest.raises(ValueError, match="upgrade"):
        nn.load(tmp_path)


def test_a_task_that_overruns_hands_back_its_work(client, monkeypatch):
    def uneven(rng, N, replica):
        time.sleep(0.02 * (replica.number % 10 == 9))
        return draw(rng, N)

    monkeypatch.setattr(dispatch, "TASK_SECONDS", 0.005)
    swept = nn.sweep(uneven, {"N": [1, 2]}, 50, client=client)
    assert "computed" not in swept
    for N in (1, 2):
        expected = [stream("disorder", 1, f'{{"N": {N}}}', k).random() for k in range(50)]
        assert swept.x.sel(N=N).values.tolist() == expected


def test_a_log_gets_plain_lines(client, monkeypatch, capsys, caplog):
    monkeypatch.setattr("nnsweep.engine.progress.LINE_SECONDS", 0)
    monkeypatch.setattr("nnsweep.engine.progress.is_compiling", lambda: False)  # other tests may
    with caplog.at_level(logging.INFO, "nnsweep"):
        nn.sweep(draw, {"N": 1}, 3, client=client)
    printed = capsys.readouterr().err
    assert "draw: 0 of 3 results done, ? left\n" in printed
    assert "\x1b" not in printed
    assert "3 of 3 results to compute" in caplog.text


def test_a_default_is_the_same_point_as_its_value(client):
    def mine(rng, T=1 / 3, beta=float("inf")):
        return {"x": rng.random()}

    implied, spelled = (
        nn.sweep(mine, grid, 2, client=client) for grid in ({}, {"T": np.array(1 / 3)})
    )
    xr.testing.assert_identical(implied, spelled)


def test_an_object_that_cannot_travel_is_named(client):
    lock = threading.Lock()
    with pytest.raises(nn.ExperimentError, match=r"cannot be sent.*lock"):
        nn.sweep(lambda rng: {"x": lock.locked()}, {}, 1, client=client)
