"""Couplings J = ±1: the optimum, the count and belief propagation, against independent answers."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import Bounds, LinearConstraint, milp

import nnsweep as nn
from nnsweep.dynamics.spins import random_associations
from tests.helpers import reference

KINDS = {
    "spins": lambda rng, shape: rng.choice([-1, 1], shape),
    "scaled spins": lambda rng, shape: rng.choice([-0.3, 0.3], shape),
    "ternary": lambda rng, shape: 2 * rng.integers(-1, 2, shape),
    "whole": lambda rng, shape: rng.integers(-3, 4, shape) * 3,
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "biased": lambda rng, shape: rng.normal(2, 0.3, shape) * 1e20,
    "uneven": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-6, 3, shape),
    # The best couplings differ by less than single precision can tell.
    "near ties": lambda rng, shape: rng.choice([-1, 1], shape) + 1e-9 * rng.normal(size=shape),
}
instances = given(
    st.sampled_from(list(KINDS)),
    st.integers(1, 20) | st.integers(60, 140),
    st.integers(1, 13),
    st.integers(0, 10**6),
)


def draw(kind, p, N, seed):
    rng = np.random.default_rng(seed)
    return KINDS[kind](rng, (p, N)), rng.choice([-1, 1], p)


def all_stabilities(inputs, outputs):
    N = inputs.shape[1]
    every = np.array(list(itertools.product([-1.0, 1.0], repeat=N)))
    return (every @ (inputs.T * outputs)).min(axis=1) / np.sqrt(N)


def by_highs(inputs, outputs):
    """With J = 2x − 1, the greatest t ≤ J·η."""
    eta, (p, N) = inputs * outputs[:, None].astype(float), inputs.shape
    solved = milp(
        np.r_[np.zeros(N), -1],
        constraints=LinearConstraint(np.c_[2 * eta, -np.ones(p)], lb=eta.sum(axis=1)),
        integrality=np.r_[np.ones(N), (abs(eta) == 1).all()],
        bounds=Bounds(np.r_[np.zeros(N), -np.inf], np.r_[np.ones(N), np.inf]),
        options={"mip_rel_gap": 0},
    )
    return (eta @ (2 * solved.x[:N].round() - 1)).min() / np.sqrt(N)


@pytest.mark.parametrize("kind", KINDS)
@given(st.integers(1, 20) | st.integers(60, 140), st.integers(1, 13), st.integers(0, 10**6))
def test_the_optimum_is_that_of_brute_force(kind, p, N, seed):
    inputs, outputs = draw(kind, p, N, seed)
    neuron = nn.train_neuron(inputs, outputs, "binary")
    best = all_stabilities(inputs, outputs).max()
    assert neuron.converged
    assert set(neuron.couplings) <= {-1, 1}
    assert neuron.ceiling == neuron.stability
    assert neuron.stability == pytest.approx(best, rel=0, abs=1e-14 * abs(inputs).max())


@instances
def test_the_count_is_that_of_brute_force(kind, p, N, seed):
    inputs, outputs = draw(kind, p, N, seed)
    stabilities, tie = all_stabilities(inputs, outputs), 1e-13 * abs(inputs).max()
    # The last two are met exactly by some couplings, which are then not counted.
    for kappa in (0, -0.7, stabilities.max(), np.sort(stabilities)[len(stabilities) // 2]):
        found = nn.count_solutions(inputs, outputs, kappa)
        assert (
            (stabilities > kappa + 50 * tie).sum()
            <= found
            <= (stabilities > kappa + tie / 50).sum()
        )


@pytest.mark.parametrize(
    ("p", "N", "distribution"),
    [
        (21, 25, "binary"),
        (24, 28, "binary"),
        (15, 51, "binary"),
        (20, 24, "gaussian"),
        (5, 70, "gaussian"),
    ],
)
def test_the_optimum_is_that_of_highs(p, N, distribution):
    inputs, outputs = random_associations(p, N, 0, distribution, np.random.default_rng(0))
    found = nn.train_neuron(inputs, outputs, "binary")
    assert found.stability == pytest.approx(by_highs(inputs, outputs), abs=1e-9)


@pytest.mark.parametrize("distribution", ["binary", "gaussian"])
def test_the_search_and_the_count_agree_beyond_brute_force(distribution):
    inputs, outputs = random_associations(26, 31, 0, distribution, np.random.default_rng(1))
    best = nn.train_neuron(inputs, outputs, "binary").stability
    assert nn.count_solutions(inputs, outputs, best) == 0
    assert nn.count_solutions(inputs, outputs, best - 1e-9) >= 1


def test_one_pattern_is_stored_by_half_of_all_couplings():
    assert nn.count_solutions(np.ones((1, 33)), [1]) == 2**32


@pytest.mark.parametrize("kind", ["spins", "gaussian"])
@pytest.mark.parametrize("max_steps", [1, 30, 1000])
def test_a_search_that_is_cut_short_brackets_the_optimum(kind, max_steps):
    problem = draw(kind, *((45, 53) if kind == "spins" else (26, 31)), 0)
    best = nn.train_neuron(*problem, "binary").stability
    short, again = (nn.train_neuron(*problem, "binary", max_steps=max_steps) for _ in range(2))
    assert not short.converged
    assert short.steps <= max_steps
    assert short.stability <= best <= short.ceiling < np.inf
    assert_array_equal(short.couplings, again.couplings)


def test_a_search_that_cannot_finish_still_stores_an_easy_set():
    assert nn.train_neuron(*draw("gaussian", 100, 200, 0), "binary", max_steps=10**4).stability > 0


def test_more_work_lowers_the_ceiling():
    problem = draw("gaussian", 70, 80, 0)
    ceilings = [nn.train_neuron(*problem, "binary", max_steps=n).ceiling for n in (10, 10**6)]
    assert ceilings[1] < nn.train_neuron(*problem, "optimal").stability < ceilings[0]


def test_sizes_that_cannot_finish_are_refused():
    with pytest.raises(ValueError, match="N may not exceed 40"):
        nn.count_solutions(np.ones((3, 41)), [1, 1, 1])
    with pytest.raises(ValueError, match="N may not exceed 40"):
        nn.sweep("solutions", {"N": [10, 60], "alpha": 0.5})
    with pytest.raises(ValueError, match="try binary_bp"):
        nn.train_neuron(np.ones((3, 5000)), [1, 1, 1], "binary")
    with pytest.raises(ValueError, match="finite"):
        nn.count_solutions(np.ones((3, 4)), [1, 1, 1], np.nan)


@pytest.mark.parametrize(("distribution", "column"), [("gaussian", "gaussian"), ("binary", "pm1")])
def test_mean_optima_agree_with_enumeration(distribution, column):
    rng, deviations = np.random.default_rng(0), []
    for row in reference("sim_binary_enumeration").to_dict("records"):
        sets = (random_associations(row["p"], row["N"], 0, distribution, rng) for _ in range(300))
        found = [nn.train_neuron(*each, "binary").stability for each in sets]
        error = np.hypot(np.std(found) / np.sqrt(300), row[f"{column}_sem"]) + 1e-4
        deviations.append((np.mean(found) - row[f"kappa_{column}"]) / error)
    assert np.abs(deviations).max() < 4
    assert abs(np.mean(deviations)) < 4 / np.sqrt(len(deviations))


@pytest.mark.parametrize(
    ("alpha", "m", "kappa", "distribution"),
    [(0.65, 0, 0, "binary"), (0.65, 0.6, 0, "binary"), (0.35, 0, 0.5, "gaussian")],
)
def test_belief_propagation_solves_easy_loads(alpha, m, kappa, distribution):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        inputs, outputs = random_associations(round(alpha * 401), 401, m, distribution, rng)
        neuron = nn.train_neuron(inputs, outputs, "binary_bp", kappa=kappa)
        assert neuron.converged
        assert set(neuron.couplings) == {-1, 1}
        assert (outputs * (inputs @ neuron.couplings)).min() > kappa * np.sqrt(401)


@instances
def test_belief_propagation_claims_only_true_solutions(kind, p, N, seed):
    inputs, outputs = draw(kind, p, N, seed)
    neuron = nn.train_neuron(inputs, outputs, "binary_bp", max_steps=50)
    assert set(neuron.couplings) <= {-1, 1}
    assert neuron.converged == ((outputs * (inputs @ neuron.couplings)).min() > 1e-11 * N**0.5)


def test_theory_matches_its_tables():
    table, theory = reference("binary_capacity"), nn.theory
    assert_allclose(theory.binary_capacity(table.kappa), table.alpha_c, rtol=1e-5)
    assert_allclose(theory.binary_annealed_capacity(table.kappa), table.alpha_annealed, rtol=1e-5)
    assert_allclose(theory.binary_symmetric_capacity(table.kappa), table.alpha_rs_q1, rtol=1e-5)
    table = reference("binary_by_alpha")
    assert_allclose(theory.binary_stability(table.alpha), table.kappa_max, rtol=1e-5)
    assert_allclose(theory.binary_entropy(table.alpha), table.entropy_at_kappa0.clip(0), rtol=1e-5)
    annealed = theory.binary_annealed_entropy(table.alpha)
    assert_allclose(annealed, table.entropy_annealed, rtol=1e-5, atol=1e-12)


def test_theory_at_the_ends_of_its_range():
    kappas = np.array([-1.99, 5.99])
    assert_allclose(nn.theory.binary_stability(nn.theory.binary_capacity(kappas)), kappas)
    assert np.isnan([nn.theory.binary_capacity(7), nn.theory.binary_stability(1e-3)]).all()
    assert nn.theory.binary_entropy(1e-30) == pytest.approx(np.log(2))


def test_the_two_experiments_see_the_same_patterns(client):
    grid = {"N": 12, "alpha": [0.25, 0.75, 1.25], "kappa": [0, 0.3], "distribution": "gaussian"}
    counted = nn.sweep("solutions", grid, replicas=200, client=client)
    solved = nn.sweep("storage", grid | {"rule": "binary"}, replicas=200, client=client)
    assert_array_equal(counted.stored, solved.stored)
    assert_allclose(counted.entropy, np.log(counted["count"].clip(1)) / 12)
    # Each J stores a set with the chance H(κ)^p, so the mean count is the annealed one.
    summary = nn.summarize(counted).sel(alpha=0.25)
    annealed = np.exp(12 * nn.theory.binary_annealed_entropy(0.25, summary.kappa.values))
    assert (abs(summary["count"] - annealed) <= 4 * summary["count_sem"]).all()
    assert list(nn.plot_all(counted)) == ["entropy", "stored"]


def test_the_capacity_is_the_zero_of_the_extrapolated_stability(client):
    grid = {
        "N": [10, 20],
        "alpha": [0.7, 0.8, 0.9, 1],
        "rule": "binary",
        "distribution": "gaussian",
    }
    replicas = nn.sweep("storage", grid, replicas=300, client=client)
    means = replicas.stability.mean("replica")
    limit = np.polynomial.Polynomial.fit(means.alpha, 2 * means.sel(N=20) - means.sel(N=10), 3)
    found = nn.capacity(replicas).sel(N=np.inf)
    assert limit(found.alpha_c.item()) == pytest.approx(0, abs=1e-5)
    assert abs(found.alpha_c - found.alpha_c_theory) < 4 * found.alpha_c_sem
    assert "stability_limit" in nn.plot_all(replicas)
    assert nn.capacity(replicas, "stored").alpha_c_theory.notnull().all()

    replicas["converged"][0, 0, 0] = False
    is_open = np.isposinf(nn.capacity(replicas).alpha_c_high)
    assert is_open.values.tolist() == [True, False, True], "N = 10 and the limit, but not N = 20"


def test_belief_propagation_has_a_threshold_and_no_capacity(client):
    grid = {"N": 51, "alpha": [0.3, 0.7, 1.2], "rule": "binary_bp", "max_steps": 300}
    replicas = nn.sweep("storage", grid, replicas=12, client=client)
    found = nn.capacity(replicas)
    assert "algorithm" in found.note.item()
    assert np.isfinite(found.alpha_c_high) and np.isnan(found.alpha_c_theory)
    assert list(nn.plot_all(replicas)) == ["solved", "learning_time"]
    assert nn.plot(replicas.isel(alpha=[0, 1])).axes[0].get_xlim()[1] > 0.833
