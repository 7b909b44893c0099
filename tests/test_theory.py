from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nnsweep import theory
from tests.helpers import reference


def test_cover_table():
    table = reference("cover")
    assert_allclose(theory.cover(table.p, table.N), table.P_separable, rtol=1e-5)


@given(st.integers(1, 300), st.integers(1, 150))
def test_cover_counts_dichotomies(p, N):
    counted = sum(comb(p - 1, k) for k in range(N)) / 2 ** (p - 1)
    assert theory.cover(p, N) == pytest.approx(counted, rel=1e-10)


def test_gardner_tables():
    table = reference("gardner_capacity")
    assert_allclose(theory.gardner_capacity(table.kappa, table.m), table.alpha_c, rtol=1e-5)
    table = reference("gardner_stability")
    assert_allclose(theory.gardner_stability(table.alpha, table.m), table.kappa, rtol=1e-5)


@given(st.floats(0.001, 20), st.floats(-0.9999, 0.9999))
def test_stability_inverts_capacity(kappa, m):
    alpha = theory.gardner_capacity(kappa, m)
    assert theory.gardner_stability(alpha, -m) == pytest.approx(kappa, rel=1e-8)


def test_there_is_no_stability_beyond_capacity():
    assert np.isnan(theory.gardner_stability(2.01))


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (theory.cover, (5, 0)),
        (theory.gardner_capacity, (-0.1,)),
        (theory.gardner_capacity, (0, 1)),
        (theory.gardner_stability, (0,)),
    ],
)
def test_arguments_outside_the_theory_are_refused(function, arguments):
    with pytest.raises(ValueError, match="not"):
        function(*arguments)


@pytest.mark.parametrize(
    ("name", "column", "function", "arguments"),
    [
        ("box_stability", "kappa_box", theory.box_stability, ["alpha"]),
        ("box_stability", "alpha", theory.box_capacity, ["kappa_box"]),
        ("gardner_derrida", "f_min_rs", theory.gardner_derrida, ["alpha", "kappa"]),
        ("gardner_volume", "entropy", theory.gardner_volume, ["alpha", "kappa"]),
        ("hopfield_biased", "alpha_c_free", theory.centered_hebb_capacity, ["bias"]),
        ("hopfield_lines_by_T", "alpha_M", theory.hopfield_capacity, ["T"]),
        ("hopfield_lines_by_T", "alpha_first_order", theory.hopfield_first_order_load, ["T"]),
        ("hopfield_lines_by_alpha", "T_g", theory.hopfield_glass_temperature, ["alpha"]),
        ("hopfield_lines_by_alpha", "T_M", theory.hopfield_retrieval_temperature, ["alpha"]),
        ("hopfield_lines_by_alpha", "T_c", theory.hopfield_first_order_temperature, ["alpha"]),
        ("hopfield_overlap", "m", theory.hopfield_overlap, ["alpha", "T"]),
        ("hopfield_overlap", "q", theory.hopfield_q, ["alpha", "T"]),
        ("hopfield_parallel_steps", "m2", theory.hebb_second_step_overlap, ["alpha", "m0"]),
        ("optimal_network", "m_c_kepler_abbott", theory.kepler_abbott_overlap, ["alpha"]),
        ("optimal_network", "symmetry_diluted", theory.diluted_symmetry, ["alpha"]),
    ],
)
def test_tables(name, column, function, arguments):
    table = reference(name)
    assert_allclose(function(*(table[each] for each in arguments)), table[column], rtol=1e-5)


@pytest.mark.parametrize("rule", ["hebb", "pseudo_inverse", "optimal"])
def test_first_step_table(rule):
    table = reference("one_step_overlap")
    predicted = theory.first_step_overlap(table.alpha, table.m0, rule)
    assert_allclose(predicted, table[f"m1_{rule}"], rtol=1e-5)


def test_the_mean_stability_is_that_of_peak_and_tail():
    table, Delta = reference("optimal_network").query("alpha == 0.5"), np.arange(0, 8, 0.002)
    tail = theory.stability_density(Delta, 0.5) * 0.002
    mean = tail @ Delta + (1 - tail.sum()) * theory.stability_peak(0.5)
    assert mean == pytest.approx(table.mean_stability.item(), rel=1e-4)


@given(st.floats(0, 0.5), st.floats(0, 2))
def test_the_hopfield_phases_fit_together(alpha, T):
    m, q = theory.hopfield_overlap(alpha, T), theory.hopfield_q(alpha, T)
    assert 0 <= theory.hopfield_first_order_load(T) <= theory.hopfield_capacity(T) < 0.1382
    assert (m > 0) == (alpha <= theory.hopfield_capacity(T) and T < 1)
    assert m * m - 1e-9 <= q <= 1
    if abs(T - theory.hopfield_glass_temperature(alpha)) > 1e-3:
        assert (q > 0) == (theory.hopfield_glass_temperature(alpha) > T)
