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
