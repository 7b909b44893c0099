"""What is known before and during a run: costs, memory, and partial figures."""

import time

import numpy as np
import pytest

import nnsweep as nn
from nnsweep.engine.forecast import forecast
from nnsweep.engine.store import reuse
from nnsweep.engine.sweep import plan_sweep
from nnsweep.experiments import BUILT_IN
from tests.helpers import NNSWEEP, ROOT, call, write


@nn.experiment(cost=lambda N: N**2, memory=lambda N: N * 1e9)
def sleeper(rng, N, k=0):
    time.sleep(0.001)
    return {"x": rng.random()}


def test_a_forecast_scales_the_declared_cost_to_what_was_timed(tmp_path, client):
    plan = plan_sweep(sleeper, {"k": [0, 1], "N": [1, 3]}, 10, 1)
    before = forecast(plan, tmp_path)
    assert (before.core_seconds, before.timed_share, before.worker_bytes) == (200, 0, 3.25e9)

    nn.sweep(sleeper, {"N": 1}, 4, store=tmp_path, client=client)
    seconds, results, peak = reuse.current(plan, tmp_path).costs(plan)
    assert results.tolist() == [4, 0, 0, 0]
    assert seconds[0] >= 0.004 and peak > 1e7
    assert forecast(plan, tmp_path).core_seconds == pytest.approx(196 * seconds[0] / 4)


def test_an_undeclared_cost_is_unknown_at_first(tmp_path):
    plan = plan_sweep(nn.experiment()(sleeper.measure), {"N": [1, 3]}, 10, 1)
    assert np.isnan(forecast(plan, tmp_path).core_seconds)


def test_every_built_in_but_one_has_a_forecast(tmp_path):
    printed = call([*NNSWEEP, "status", ROOT / "config/config.yaml"], tmp_path)
    assert printed.count("unknown") == sum(not each.cost for each in BUILT_IN.values()) == 1
    assert "In all: more than" in printed
    assert not list(tmp_path.iterdir())


def test_a_point_that_cannot_fit_is_refused_unless_it_is_done(tmp_path, client):
    small = {"store": tmp_path, "cluster": {"memory": "2GB"}}
    with pytest.raises(
        nn.ExperimentError, match=r"N = 3 needs about 3.2 GB, and a worker has 2 GB"
    ):
        nn.sweep(sleeper, {"N": [1, 3]}, 2, **small)
    assert not list(tmp_path.glob("store/*/*.zip"))
    nn.sweep(sleeper, {"N": [1, 3]}, 2, store=tmp_path, client=client)
    assert nn.sweep(sleeper, {"N": [1, 3]}, 2, **small).x.notnull().all()


def test_the_workflow_refuses_it_before_any_sweep_starts(tmp_path):
    config = """
        cluster: {kind: slurm, cores: 4, memory: 8GB}
        sweeps:
          small: {experiment: storage, replicas: 1, grid: {N: 10, alpha: 1}}
          large: {experiment: storage, replicas: 1, grid: {N: [10, 15000], alpha: 1}}
    """
    printed = call([*NNSWEEP, "run", write(tmp_path / "c.yaml", config)], tmp_path, succeeds=False)
    assert "sweeps.large: " in printed and "N = 15000" in printed
    assert not (tmp_path / "results").exists()


def test_partial_figures_say_so(client):
    whole = nn.sweep("storage", {"N": [10, 20], "alpha": [1, 2, 3]}, 20, client=client)
    computed = (whole.replica < 12) & (whole.N + whole.alpha < 23)
    partial = whole.where(computed).assign(computed=computed.transpose(*whole.stored.dims))
    assert {each.get_supxlabel() for each in nn.plot_all(partial).values()} == {
        "partial: 60 of 120 results"
    }
    assert nn.plot(whole).get_supxlabel() == ""
