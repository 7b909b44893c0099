"""The `storage` experiment against theory and against independent simulations."""

import numpy as np
import pytest
import xarray as xr

import nnsweep as nn
from nnsweep.dynamics.spins import random_associations
from nnsweep.engine.grid import point_key
from nnsweep.engine.streams import stream
from tests.helpers import reference
from tests.test_analysis import dataset


@pytest.mark.parametrize("distribution", ["binary", "gaussian"])
def test_shared_work_changes_no_value(client, distribution):
    disorder = {"N": 12, "m": 0.4, "distribution": distribution}
    grid = {"alpha": [3, 0.5, 1, 2, 2.5], "kappa": [0, 0.3], **disorder}
    swept = nn.sweep("storage", grid, replicas=20, seed=7, client=client)
    assert 0 < swept.stability.isnull().mean() < 1
    for replica in range(20):
        for alpha in grid["alpha"]:
            rng = stream("disorder", 7, point_key(disorder), replica)
            alone = nn.train_neuron(
                *random_associations(round(12 * alpha), 12, 0.4, distribution, rng)
            )
            found = swept.sel(replica=replica, alpha=alpha, kappa=0.3)
            np.testing.assert_allclose(found.stability, alone.stability, atol=1e-11)
            errors = np.mean(alone.stabilities <= 0.3) if alone.stability > 0 else np.nan
            np.testing.assert_equal(found.error_fraction.item(), errors)
    assert swept.converged.all()
    assert (swept.stored == (swept.stability > swept.kappa)).all()


def test_a_point_does_not_depend_on_the_rest_of_the_grid(client):
    grid = {"N": [40, 20], "alpha": [2.2, 0.6, 1.4, 1.9], "kappa": [0.2, 0]}
    whole = nn.sweep("storage", grid, replicas=30, client=client)
    one = nn.sweep("storage", {"N": 40, "alpha": 1.9, "m": -0.0}, replicas=30, client=client)
    xr.testing.assert_equal(one, whole.sel(N=40, alpha=1.9, kappa=0))


def test_a_stability_equal_to_kappa_is_not_stored(client):
    swept = nn.sweep("storage", {"N": 9, "alpha": 1 / 9, "kappa": [2.999, 3]}, 5, client=client)
    assert swept.stored.values.tolist() == [[True] * 5, [False] * 5]


@pytest.mark.parametrize("N", [3, 5, 10, 20])
def test_separability_of_spins(client, N):
    table = reference("sim_cover_pm1").query("N == @N")
    summary = nn.summarize(nn.sweep("storage", {"N": N, "alpha": table.p / N}, 1500, client=client))
    error = np.hypot(np.sqrt(table.P_pm1 * (1 - table.P_pm1) / 1500), table.P_pm1_sem)
    assert (abs(summary.stored.values - table.P_pm1) < 4 * error).all()


def test_stability_under_bias(client):
    table = reference("sim_gardner").query("N == 200")
    grid = {"N": 200, "m": [0, 0.4, 0.8], "alpha": [0.5, 1, 1.5]}
    summary = nn.summarize(nn.sweep("storage", grid, 100, client=client))
    error = np.hypot(summary.stability_sem.values.ravel(), table.sem_no_threshold)
    assert (abs(summary.stability.values.ravel() - table.kappa_no_threshold) < 4 * error).all()


def test_gaussian_patterns_follow_covers_formula(client):
    grid = {"N": [8, 16], "alpha": [1.375, 1.875, 2.125, 2.625], "distribution": "gaussian"}
    summary = nn.summarize(nn.sweep("storage", grid, 2000, client=client))
    assert (abs(summary.stored - summary.stored_theory) < 4 * summary.stored_sem).all()


def test_intervals_cover_the_exact_answer_95_times_in_100():
    """In Cover's problem the capacity is 2 at every N. Each replica has a last load of its own."""
    runs, replicas, N = 300, 80, np.array([8, 16])
    alphas = np.array([1, 1.375, 1.625, 1.875, 2.125, 2.375, 2.625, 3])
    exact = xr.DataArray(nn.theory.cover(np.outer(N, alphas), N[:, None]), dims=["N", "alpha"])
    luck = np.random.default_rng(0).random((runs, len(N), 1, replicas))
    split = dataset(
        {"run": range(runs), "N": N, "alpha": alphas}, stored=luck < exact.values[..., None]
    )

    found = nn.capacity(split)
    covered = ((found.alpha_c_low <= 2) & (found.alpha_c_high >= 2)).mean("run")
    scatter = 3 * np.sqrt(0.95 * 0.05 / runs)
    assert (abs(covered - 0.95) < scatter).all(), covered

    summary = nn.summarize(split)
    # Clopper and Pearson's intervals err on the safe side.
    assert 0.95 < ((summary.stored_low <= exact) & (exact <= summary.stored_high)).mean() < 0.99
