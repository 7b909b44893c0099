import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnsweep as nn
from nnsweep.dynamics import spins as patterns


@pytest.mark.parametrize("m", [-0.9, 0, 0.1, 0.4, 0.5, 0.8])
def test_spins_are_independent_with_the_asked_mean(m):
    xi = nn.random_patterns(3000, 333, m, rng=0)
    assert (xi.dtype, xi.shape, set(np.unique(xi))) == (np.int8, (3000, 333), {-1, 1})
    z = (xi - m) / np.sqrt(1 - m * m)
    for product in (z, z[1:] * z[:-1], z[:, 1:] * z[:, :-1], z[:, 64:] * z[:, :-64]):
        assert abs(product.mean()) < 4 / np.sqrt(product.size)


def test_full_bias_leaves_no_randomness():
    assert (nn.random_patterns(3, 70, 1) == 1).all()
    assert (nn.random_patterns(3, 70, -1) == -1).all()


@given(
    st.integers(0, 40),
    st.integers(1, 200),
    st.floats(-1, 1),
    st.sampled_from(["binary", "gaussian"]),
)
def test_a_smaller_set_is_a_prefix(p, N, m, distribution):
    few, many = (
        patterns.random_associations(count, N, m, distribution, np.random.default_rng(5))
        for count in (p, 41)
    )
    for part, whole in zip(few, many, strict=True):
        np.testing.assert_array_equal(part, whole[:p])


def test_drawing_in_blocks_changes_nothing(monkeypatch):
    at_once = nn.random_patterns(50, 100, 0.3, rng=1)
    monkeypatch.setattr(patterns, "WORDS_PER_DRAW", 500)
    np.testing.assert_array_equal(nn.random_patterns(50, 100, 0.3, rng=1), at_once)


def test_gaussian_inputs_have_the_moments_of_spins():
    inputs, _ = patterns.random_associations(1000, 1000, 0.6, "gaussian", np.random.default_rng(0))
    assert inputs.mean() == pytest.approx(0.6, abs=0.004)
    assert (inputs**2).mean() == pytest.approx(1, abs=0.006)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((2, 0), "N must"), ((2.5, 3), "p must"), ((2, 3, 1.5), "bias"), ((10**6, 10**6), "limit")],
)
def test_bad_sizes_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        nn.random_patterns(*arguments)
