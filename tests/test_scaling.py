"""Finite-size scaling, precision runs, and the check for equilibrium."""

import numpy as np
import pytest
import xarray as xr
from scipy import signal

import nnsweep as nn
from nnsweep.dynamics.equilibrium import autocorrelation_time, is_stationary
from nnsweep.engine.store import generation, parts
from nnsweep.pipeline.config import ConfigError, load_config
from nnsweep.pipeline.status import status_lines
from tests.helpers import write
from tests.test_analysis import dataset


def inside(found, name, truth):
    return bool(((found[f"{name}_low"] <= truth) & (truth <= found[f"{name}_high"])).all())


def covers_problem(seed, sizes=(20, 40, 80, 160), replicas=1000):
    """Each replica is separable up to a load of its own, which has Cover's distribution."""
    alphas, N = np.arange(28, 53) / 20, np.array(sizes)[:, None]
    chances = nn.theory.cover(np.round(alphas * N), N)[..., None]
    luck = np.random.default_rng(seed).random((len(sizes), 1, replicas))
    return dataset({"N": list(sizes), "alpha": alphas}, stored=luck < chances)


def test_all_three_routes_find_covers_capacity_and_the_collapse_his_exponent():
    """Each interval should miss once in 20 times, so three misses in 8 would be a fault."""
    runs = [nn.scaling(covers_problem(seed)) for seed in range(8)]
    for name in ("limit", "critical", "nu"):
        assert sum(inside(found, name, 2) for found in runs) >= 6
    assert sum(inside(found.sel(N=40), "crossing", 2) for found in runs) >= 6
    assert max(found.nu_high - found.nu_low for found in runs) < 0.5
    assert max(found.critical_high - found.critical_low for found in runs) < 0.05


def test_a_rising_order_parameter_of_ones_own_along_another_control():
    T, L = np.linspace(0.6, 1.4, 17), np.array([8, 16, 32, 64])
    clean = 3 + 2 * np.tanh((T - 1.1) * L[:, None] ** 0.8 / 3)
    noise = np.random.default_rng(0).normal(size=(2, 4, 17, 50))
    data = dataset({"k": ["a", "b"], "L": L, "T": T}, order=clean[..., None] + 0.1 * noise)
    options = {"observable": "order", "control": "T", "size": "L"}
    found = nn.scaling(data, level=3, **options)
    for name, truth in {"critical": 1.1, "nu": 1.25, "limit": 1.1}.items():
        assert (abs(found[name] - truth) < found[f"{name}_high"] - found[f"{name}_low"]).all()
    assert not found.note.str.contains("scales with size").any()
    assert abs(found.crossing[:, 1:] - 1.1).max() < 0.02
    *_, collapsed = nn.plot_scaling(data, level=3, **options).axes
    last = found.sel(k="b")
    scaled = (T - last.critical.item()) * L[0] ** (1 / last.nu.item())
    np.testing.assert_allclose(collapsed.containers[0].lines[0].get_xdata().astype(float), scaled)

    # At another level the points shift as L^(−0.8), and the fit tells that form from a wrong one.
    right, wrong = (nn.scaling(data, level=3.5, exponent=e, **options) for e in (0.8, 3))
    assert (wrong.limit_p_value < 1e-6).all() and (right.limit_chi2 < wrong.limit_chi2 / 5).all()
    with pytest.raises(ValueError, match="axis N of at least 2"):
        nn.scaling(data, observable="order", control="T")


def threshold(rng, N, alpha, shift=0.0):
    return {"stored": alpha < shift + 1.3 + 2 / N + rng.normal() / np.sqrt(N)}


def half_widths(table):
    return (table.alpha_c_high - table.alpha_c_low) / 2


def test_a_precision_run_meets_its_goal_and_resumes_exactly(tmp_path, client, monkeypatch):
    grid, options = {"N": [20, 80], "shift": [-1, 4]}, {"precision": 0.02, "client": client}
    clean = nn.sweep(threshold, grid, **options)
    limits = nn.capacity(clean).sel(N=np.inf)
    assert (half_widths(limits) <= 0.02).all() and (half_widths(limits) > 0.01).all()
    assert (abs(limits.alpha_c - limits["shift"] - 1.3) < 4 * limits.alpha_c_sem).all()
    assert nn.plot(clean).get_supxlabel() == ""

    # Other results in the store, and a failure half way, change nothing.
    nn.sweep(threshold, grid | {"alpha": [0.25, 1, 1.25]}, 300, store=tmp_path, client=client)
    writes = iter(range(3))

    def soon_full(*arguments):
        if next(writes, None) is None:
            raise OSError("full")
        return parts.write_part(*arguments)

    with monkeypatch.context() as patched, pytest.raises(OSError, match="full"):
        patched.setattr(generation, "write_part", soon_full)
        nn.sweep(threshold, grid, store=tmp_path, **options)
    xr.testing.assert_identical(nn.sweep(threshold, grid, store=tmp_path, **options), clean)
    for which in (None, "last"):
        xr.testing.assert_identical(nn.load(tmp_path, grid=which), clean)
    part = nn.load(tmp_path, grid={"shift": 4, "N": [80]}, replicas=200)
    xr.testing.assert_equal(part, clean.sel(shift=4, N=[80], replica=range(200)))
    assert part.precision == 0.02
    for which in ("all", {"alpha": [0.25, 1, 1.25]}):
        everything = nn.load(tmp_path, grid=which)
        assert everything.computed.sel(alpha=[0.25, 1, 1.25], replica=299).all()
        assert "precision" not in everything.attrs


def test_a_precision_run_says_where_it_stopped_short(client):
    spent = nn.sweep(threshold, {"N": 20}, precision=1e-4, budget=300, client=client)
    assert spent.sizes["replica"] == 300
    assert "0.0001 was not reached" in nn.capacity(spent).note[0].item()
    outside = nn.sweep(threshold, {"N": 20, "alpha": [5, 9]}, precision=0.1, client=client)
    assert "does not bracket" in nn.capacity(outside).note[0].item()


def step(rng, alpha, p=1.2345):
    return {"stored": alpha < p}


def test_a_search_closes_in_on_a_sharp_step_and_gives_up_far_out(client):
    near, far = (nn.sweep(step, {"p": p}, precision=0.01, client=client) for p in (1.2345, 1e9))
    assert inside(found := nn.capacity(near), "alpha_c", 1.2345) and half_widths(found) <= 0.01
    assert far.alpha.max() == 64


def test_the_status_of_a_precision_run_follows_the_configuration(tmp_path, client):
    def status(precision):
        sweep = f"{{experiment: storage, precision: {precision}, grid: {{N: 10}}}}"
        text = f"output: {tmp_path}\nsweeps: {{s: {sweep}}}"
        return "\n".join(status_lines(load_config(write(tmp_path / "c.yaml", text))))

    assert "s: 0 of 64 results done, 64 left in this stage" in status(0.2)
    nn.sweep("storage", {"N": 10}, precision=0.2, store=tmp_path / "s", client=client)
    assert "done, complete" in status(0.2)
    assert "left in this stage" in status(0.02) and "core-hours" in status(0.02)


def test_precision_on_covers_problem_and_on_a_basin(client):
    grid = {"N": 20, "distribution": "gaussian"}
    found = nn.capacity(nn.sweep("storage", grid, precision=0.03, client=client)).sel(N=20)
    assert half_widths(found) <= 0.03 and abs(found.alpha_c - 2) < 4 * found.alpha_c_sem
    grid = {"N": 100, "alpha": 0.08, "cue": [0.05, 1]}
    basin = nn.capacity(nn.sweep("retrieval", grid, precision=0.02, client=client)).sel(N=100)
    assert 0.1 < basin.cue_c_low < basin.cue_c_high <= basin.cue_c_low + 0.04


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("precision: 0.1, replicas: 5, grid: {N: 5}", "replicas: `precision` chooses"),
        ("precision: 0, grid: {N: 5}", "precision: must be a positive"),
        ("precision: 0.1, grid: {N: 5, alpha: 1}", "two bounds"),
        ("budget: 500, replicas: 5, grid: {N: 5, alpha: 1}", "budget: it limits"),
        ("grid: {N: 5, alpha: 1}", "replicas: missing"),
        ("scaling: true, replicas: 5, grid: {N: 5, alpha: [1, 2, 3]}", "scaling: .* axis N"),
        ("scaling: {contrl: m}, replicas: 5", "did you mean control"),
    ],
)
def test_faults_are_named(tmp_path, keys, cause):
    with pytest.raises(ConfigError, match=cause):
        load_config(write(tmp_path / "c.yaml", f"sweeps: {{s: {{experiment: storage, {keys}}}}}"))


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_the_autocorrelation_time_of_a_known_process(memory):
    series = signal.lfilter(
        [1], [1, -memory], np.random.default_rng(0).normal(size=(5000, 20)), axis=0
    )
    tau = autocorrelation_time(series)
    assert tau == pytest.approx((1 + memory) / (1 - memory) / 2, rel=0.1)
    assert is_stationary(series, tau)
    assert not is_stationary(series + np.linspace(0, 1, 5000)[:, None], tau)
    assert is_stationary(series[:30], tau) == (memory < 0.9)


def test_points_that_have_not_equilibrated_are_marked(client):
    grid = {"N": 500, "p": 1, "temperature": [0.5, 1.0, 2.0], "update": "sequential", "cues": 8}
    replicas = nn.sweep("retrieval", grid, 8, client=client)
    assert (replicas.equilibrated.mean("replica") > 0.5).values.tolist() == [True, False, True]
    assert replicas.autocorrelation.mean("replica").argmax("temperature") == 1
    (crosses,) = (line for line in nn.plot(replicas).axes[0].lines if line.get_marker() == "x")
    assert crosses.get_xdata().tolist() == [1.0]
