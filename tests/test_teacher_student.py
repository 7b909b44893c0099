"""The experiment `teacher_student` against tables, independent simulations and plain NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import nnsweep as nn
from nnsweep import theory
from tests.helpers import reference
from tests.test_rules import NEURON_RULES


@pytest.fixture
def sweep(client):
    return lambda replicas, **grid: nn.sweep("teacher_student", grid, replicas, client=client)


def test_theory_matches_its_table():
    table = reference("teacher")
    for rule in ("hebb", "optimal"):
        overlap = getattr(theory, f"{rule}_teacher_overlap")(table.alpha)
        assert_allclose(theory.generalisation_error(overlap), table[f"{rule}_error"], rtol=1e-5)
    assert_allclose(theory.teacher_stability(table.alpha), table.optimal_stability, rtol=1e-5)


def test_the_error_falls_as_a_half_over_the_load():
    error = theory.generalisation_error(theory.optimal_teacher_overlap(5000))
    assert 5000 * error == pytest.approx(0.50, abs=0.005)


@pytest.mark.parametrize("kappa", [0, 0.5, 2])
def test_a_teacher_who_is_wrong_half_the_time_leaves_gardners_problem(kappa):
    assert theory.teacher_capacity(kappa, 0.5) == pytest.approx(theory.gardner_capacity(kappa))


@settings(max_examples=30)
@given(st.floats(-2, 3), st.floats(0, 0.5), st.floats(-12, 12))
def test_logistic_theory_is_found_everywhere_and_tends_to_hebbs(log_load, noise, log_penalty):
    alpha = 10**log_load
    assert 0 <= theory.logistic_teacher_overlap(alpha, 10**log_penalty, noise) < 1
    stiff = theory.logistic_teacher_overlap(alpha, 1e12, noise)
    assert stiff == pytest.approx(theory.hebb_teacher_overlap(alpha, noise), abs=1e-7)


def test_the_error_agrees_with_an_independent_simulation(sweep):
    table = reference("sim_models").query("model == 'teacher'")
    found = nn.summarize(sweep(100, N=150, alpha=[0.5, 2, 4], distribution="gaussian"))
    error = np.hypot(found.error_sem.values, table["sem"])
    assert (abs(found.error.values - table["mean"]) < 4 * error).all()


@pytest.mark.parametrize("rule", ["hebb", "centered_hebb", "pseudo_inverse", "logistic", "optimal"])
def test_the_error_follows_theory_with_and_without_noise(sweep, rule):
    loads = [0.5, 1.5] if rule == "optimal" else [0.5, 4]
    found = nn.summarize(sweep(60, N=200, alpha=loads, noise=[0, 0.2], rule=rule))
    for name in ("error", "teacher_overlap", "stability")[: 2 + (rule == "optimal")]:
        assert (abs(found[name] - found[f"{name}_theory"]) < 4 * found[f"{name}_sem"]).all()


def test_noise_makes_the_capacity_finite(client):
    grid = dict(N=[50, 100], alpha=np.arange(2, 5.1, 0.25), noise=[0.1, 0.25])
    found = nn.sweep("teacher_student", grid, 150, client=client)
    assert (found.error.isnull() == found.stability.isnull()).all() and found.error.isnull().any()
    capacity = nn.capacity(found).sel(N=np.inf)
    width = capacity.alpha_c_high - capacity.alpha_c_low  # four standard errors
    assert (abs(capacity.alpha_c - capacity.alpha_c_theory) < width).all()
    assert list(nn.plot_all(found)) == ["error", "stability", "stored", "capacity"]


def test_the_error_is_that_on_new_inputs_and_the_noise_is_the_share_flipped(sweep):
    def look(neuron, patterns, outputs):
        return {"J": neuron.couplings, "outputs": outputs, "inputs": patterns}

    grid = dict(N=2, p=20_000, distribution="gaussian", observe=look)
    clean, noisy = (
        nn.replay("teacher_student", grid | dict(rule=lambda inputs, outputs: [1, 2], noise=noise))
        for noise in (0, 0.3)
    )
    disagree = np.mean(np.sign(clean["inputs"] @ clean["J"]) != clean["outputs"])
    assert clean["error"] == noisy["error"] == pytest.approx(disagree, abs=4 * 0.5 / 20_000**0.5)
    flipped = np.mean(clean["outputs"] != noisy["outputs"])
    assert flipped == pytest.approx(0.3, abs=4 * 0.5 / 20_000**0.5)


def test_every_rule_of_one_neuron_learns_something(sweep):
    found = sweep(20, N=25, alpha=0.4, rule=NEURON_RULES)
    assert (found.error.mean("replica") < 0.47).all()
    assert list(nn.plot_all(sweep(2, N=9, alpha=[1, 2]))) == ["error", "stability"]


def test_a_student_without_couplings_guesses():
    found = nn.replay("teacher_student", dict(N=5, p=3, rule=lambda inputs, outputs: np.zeros(5)))
    assert (found["error"], found["teacher_overlap"]) == (0.5, 0)


def test_theory_is_drawn_only_where_it_holds(sweep):
    def mine(rng, p, N):
        return rng.normal(size=(p, N))

    grid = dict(
        N=10, alpha=0.5, patterns=["random", mine], m=[0, 0.4], rule=["optimal", "positive"]
    )
    summary = nn.summarize(sweep(2, **grid))
    for predicted in (summary.error_theory, summary.stability_theory):
        assert (
            predicted.count() == predicted.sel(patterns="random", m=0, rule="optimal").count() == 1
        )


@pytest.mark.parametrize(
    ("grid", "cause"),
    [(dict(noise=10), "grid.noise: .*0.5"), (dict(rule="storkey"), "whole networks")],
)
def test_what_cannot_work_is_refused(grid, cause):
    with pytest.raises(ValueError, match=cause):
        nn.sweep("teacher_student", dict(N=10, p=2) | grid)
