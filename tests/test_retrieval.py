"""The `retrieval` experiment against theory and against independent simulations."""

import io

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import nnsweep as nn
from nnsweep.models.rules.table import RULES
from tests.helpers import reference
from tests.test_rules import NEURON_RULES


def assert_within_errors(found, found_sem, expected, expected_sem):
    found, found_sem, expected, expected_sem = map(
        np.asarray, (found, found_sem, expected, expected_sem)
    )
    assert (abs(found - expected) <= 4 * np.hypot(found_sem, expected_sem)).all(), (found, expected)


def summary(client, replicas, **grid):
    return nn.summarize(nn.sweep("retrieval", grid, replicas, client=client))


@pytest.mark.parametrize(("N", "replicas"), [(250, 100), (1000, 30), (4000, 8)])
def test_hebb_retrieval(client, N, replicas):
    table = reference("sim_hopfield_retrieval").query("N == @N and alpha < 0.17 + 10 / N")
    found = summary(
        client, replicas, N=N, alpha=table.alpha, update="sequential", cues=20, stabilities=False
    )
    # Where every cue succeeds the scatter is zero, and the binomial error of one cue stands in.
    error = np.maximum(table.retrieved_sem, 1 / (20 * replicas))
    assert_within_errors(found.retrieved, found.retrieved_sem, table.retrieved, error)


@pytest.mark.parametrize(
    "row", list(reference("sim_parallel_steps").itertuples()), ids=lambda row: row.m0
)
def test_two_parallel_steps(client, row):
    found = summary(client, 20, N=row.N, alpha=row.alpha, cue=row.m0, steps=2, stabilities=False)
    assert_within_errors(found.first_step_overlap, found.first_step_overlap_sem, row.m1, row.m1_sem)
    assert_within_errors(found.overlap, found.overlap_sem, row.m2, row.m2_sem)
    assert found.first_step_overlap_theory == pytest.approx(row.m1_theory, rel=1e-5)


@pytest.mark.parametrize("update", ["parallel", "sequential"])
@pytest.mark.parametrize(("T", "alpha"), [(0.2, 0.06), (0.4, 0.01), (0.5, 0.04), (0.7, 0.005)])
def test_the_warm_overlap_and_q(client, update, T, alpha):
    row = reference("hopfield_overlap").query("T == @T and alpha == @alpha")
    found = summary(
        client,
        12,
        N=4000,
        alpha=alpha,
        temperature=T,
        update=update,
        cues=4,
        steps=60,
        stabilities=False,
    )
    assert_within_errors(found.overlap, found.overlap_sem, row.m, 0)
    assert_within_errors(found.q, found.q_sem, row.q, 0)


def test_a_paramagnet_has_no_q(client):
    found = summary(client, 20, N=300, alpha=0.05, temperature=3, update="sequential", steps=80)
    assert_within_errors(found.q, found.q_sem, 0, 0)


def test_the_optimal_network(client):
    table = reference("sim_optimal_network").query("N == 200 and alpha <= 0.75")
    for row in table.itertuples():
        near = np.unique((round(row.m_c, 2) + np.arange(-6, 7) * 0.02).clip(max=1))
        grid = dict(N=200, alpha=row.alpha, rule="optimal", threshold=1, cues=100, steps=100)
        swept = nn.sweep("retrieval", grid | {"cue": [*near, 0.7]}, 12, client=client)
        found, edge = nn.summarize(swept).sel(cue=0.7), nn.capacity(swept).sel(N=200)
        # The table's errors come from three networks, so some are too small by chance.
        # They cannot be below what our networks' scatter gives for three.
        for value, sem, expected, stated in (
            (edge.cue_c, edge.cue_c_sem, row.m_c, row.m_c_sem),
            (found.symmetry, found.symmetry_sem, row.symmetry, row.symmetry_sem),
            (found.first_step_overlap, found.first_step_overlap_sem, row[-2], row.m1_sem),
        ):
            assert_within_errors(value, sem, expected, max(stated, sem * np.sqrt(12 / row.samples)))


def test_max_norm_stability(client):
    for N, table in reference("sim_box").query("alpha <= 1").groupby("N"):
        grid = {"N": N, "alpha": table.alpha, "rule": "max_norm"}
        found = nn.summarize(nn.sweep("storage", grid, table.samples.max(), client=client))
        assert_within_errors(
            found.stability, found.stability_sem, table.kappa_box, table.kappa_box_sem
        )


def test_more_stability_gives_wider_basins(client):
    grid = dict(N=100, alpha=0.2, rule="perceptron", kappa=[0, 0.5, 1.5], threshold=1, steps=50)
    grid["cue"] = {"start": 0.1, "stop": 1, "step": 0.1}
    edge = nn.capacity(nn.sweep("retrieval", grid, 10, client=client)).sel(N=100)
    assert (edge.cue_c_high[1:].values < edge.cue_c_low[:-1].values).all()


def test_an_overloaded_network_does_not_seem_to_recall(client):
    found = summary(client, 5, N=40, alpha=1.5, cue=0.9, rule=["pseudo_inverse", "hebb"])
    assert (found.retrieved < 0.2).all()


def test_theory_is_attached_only_where_it_holds(client):
    grid = dict(N=30, alpha=[0.1, 0.5], threshold=[0.8, 1], steps=[1, 50])
    predicted = nn.capacity(nn.sweep("retrieval", grid, 1, client=client)).alpha_c_theory.sel(N=30)
    assert_allclose(predicted, [[np.nan, 0.1379056], [np.nan, np.nan]], rtol=1e-6)
    grid = dict(N=30, alpha=[0.1, 0.5], temperature=[0.5, 0.9, 0.95])
    cool, hot, hottest = (
        nn.capacity(nn.sweep("retrieval", grid, 1, client=client)).alpha_c_theory[:, 0].values
    )
    assert (cool, nn.theory.hopfield_overlap(hot, 0.9)) == pytest.approx((0.05881552, 0.5))
    assert np.isnan(hottest)


def test_what_is_switched_off_is_not_a_failure(client):
    grid = dict(N=40, alpha=[0.03, 0.5], stabilities=[True, False])
    swept = nn.sweep("retrieval", grid, 10, client=client)
    assert_allclose(nn.summarize(swept).stored_low[0], [0.025**0.1, np.nan])
    found = nn.capacity(swept, "stored")
    assert found.N.values.tolist() == [40]
    assert "have data" in found.note.sel(stabilities=False).item()


def test_the_all_plus_state_is_no_memory(client):
    found = summary(client, 5, N=500, alpha=0.02, m=0.9, rule=["hebb", "optimal"])
    assert found.retrieved.values.tolist() == [0, 1]
    assert abs(found.overlap[0]) < 0.1  # its plain overlap is 0.9


def test_every_rule_runs_and_no_point_depends_on_the_others(client):
    grid = dict(
        N=20, alpha=[0.5, 0.2], rule=list(RULES), kappa=[0.3, 0], temperature=[0.2, 0], cue=0.8
    )
    whole = nn.sweep("retrieval", grid, 2, client=client)
    assert (whole.stored == (whole.stability > whole.kappa)).all()
    assert (whole.stored == (whole.error_fraction == 0)).all()
    for rule in RULES:
        point = dict(alpha=0.5, rule=rule, kappa=0.3, temperature=0.2)
        xr.testing.assert_equal(
            nn.sweep("retrieval", grid | point, 2, client=client), whole.sel(point)
        )

    grid = dict(N=20, alpha=[3.5, 0.5], kappa=[0.3, 0])
    whole = nn.sweep("storage", grid | dict(rule=NEURON_RULES), 2, client=client)
    for rule in NEURON_RULES:
        point = dict(alpha=3.5, rule=rule, kappa=0.3)
        xr.testing.assert_equal(
            nn.sweep("storage", grid | point, 2, client=client), whole.sel(point)
        )


def test_limits_and_switches_show_in_the_data(client):
    swept = nn.sweep("retrieval", dict(N=200, alpha=0.05, cue=0.6, steps=[1, 50]), 3, client=client)
    assert swept.converged.all("replica").values.tolist() == [False, True]
    assert (swept.overlap.sel(steps=1) == swept.first_step_overlap.sel(steps=1)).all()
    assert swept.stability_density.sum("stability_density_dim_0").max() <= 10.001
    off = nn.sweep("retrieval", dict(N=200, alpha=0.05, stabilities=False), 3, client=client)
    assert off[["stored", "stability"]].to_dataarray().isnull().all()
    assert (off.retrieved == 1).all()


def test_the_hebb_capacity_has_a_systematic_error(client):
    grid = dict(N=[200, 800], alpha=[0.1, 0.15, 0.2, 0.25, 0.3], stabilities=False)
    found = nn.capacity(nn.sweep("retrieval", grid, 10, client=client))
    small, large, limit = found.alpha_c.values
    assert limit == pytest.approx(2 * large - small)
    assert found.alpha_c_systematic[-1] == pytest.approx((4 * large - small) / 3 - limit)


@pytest.mark.parametrize(
    ("grid", "names"),
    [
        (dict(N=[40, 80], alpha=[0.05, 0.3, 0.9]), ["retrieved", "overlap", "extrapolation"]),
        (dict(N=40, alpha=[0.05, 0.2], temperature=[0, 1.5]), ["overlap_map", "q_map"]),
        (dict(N=40, alpha=0.05, temperature=[0, 1.5]), ["overlap", "q"]),
        (
            dict(N=40, alpha=[0.1, 0.2], cue=[0, 0.5, 1], rule="optimal"),
            ["recall", "basins", "first_step", "stabilities"],
        ),
        (
            dict(N=[10, 20], alpha=[0.2, 3], rule=["hebb", "optimal"], cues=0),
            ["stored", "capacity", "errors", "symmetry"],
        ),
    ],
)
def test_the_figures_follow_what_is_varied(client, grid, names):
    figures = nn.plot_all(nn.sweep("retrieval", grid, 3, client=client))
    assert list(figures) == names
    for figure in figures.values():
        figure.savefig(io.BytesIO(), dpi=30)
