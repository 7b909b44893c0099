"""The primitives that rest on numba's internals, against NumPy.

The file stands alone, because .ci/lowest runs it outside the checkout.
"""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnsweep.kernels import lanes
from nnsweep.kernels.jit import kernel, lowest_bit, popcount
from nnsweep.kernels.lapack import routine
from nnsweep.kernels.vectors import LANES, integer_dots

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=30)
generators = st.integers(0, 2**32).map(np.random.default_rng)
words = st.integers(-(2**63), 2**63 - 1)
dpotrf, dsyrk = routine("lapack", "dpotrf", "U"), routine("blas", "dsyrk", "UT")


def as_word(flags):
    return sum(int(flag) << k for k, flag in enumerate(flags))


@numba.njit
def on_a_word(word, bits):
    lanes.store(bits, (0,), lanes.bits_of(word))
    return popcount(word), lowest_bit(word)


@seeded
@given(words.filter(bool))
def test_words(word):
    bits, expected = np.empty(64, np.int8), [word >> k & 1 for k in range(64)]
    assert on_a_word(word, bits) == (sum(expected), expected.index(1))
    assert bits.tolist() == expected


@numba.njit
def on_floats(rows, out):
    a, b = lanes.load(rows, (0, 1), 16), lanes.load(rows, (1,), 16)
    sums = lanes.zeros(16)
    sums += a * b
    lanes.store(out, (0,), sums - 3)
    lanes.store(out, (1,), 2 * abs(a) / (abs(b) + 1))
    lanes.store(out, (2,), lanes.where(a > b, a, 0))
    return lanes.total(a), lanes.largest(a), a < b, a == b


@seeded
@given(generators)
def test_lanes_of_floats(rng):
    rows, out = rng.integers(-4, 5, (2, 17)).astype(np.float32), np.empty((3, 16), np.float32)
    a, b = rows[0, 1:], rows[1, :16]
    assert on_floats(rows, out) == (a.sum(), a.max(), as_word(a < b), as_word(a == b))
    assert (out == [a * b - 3, 2 * abs(a) / (abs(b) + 1), np.where(a > b, a, 0)]).all()


@numba.njit
def on_integers(rows, out):
    a, b = lanes.load(rows, (0,), 32), lanes.load(rows, (1,), 32)
    lanes.store(out, (0,), a * b + a - 1)
    lanes.store(out, (1,), (a & b) ^ (a | 5))
    return a < b, a > 0


@pytest.mark.parametrize("dtype", [np.int8, np.int32])
@seeded
@given(generators)
def test_lanes_of_integers(dtype, rng):
    rows, out = rng.integers(-9, 10, (2, 32), dtype), np.empty((2, 32), dtype)
    a, b = rows
    assert on_integers(rows, out) == (as_word(a < b), as_word(a > 0))
    assert (out == [a * b + a - 1, (a & b) ^ (a | 5)]).all()


@numba.njit
def three_dots(x, rows, first):
    return integer_dots(x, rows, first, 3)


@pytest.mark.parametrize(("dtype", "largest"), [(np.int16, 2**15), (np.int32, 2**24)])
@seeded
@given(generators, st.integers(1, 4), st.integers(0, 2))
def test_integer_dots(dtype, largest, rng, blocks, first):
    x = rng.choice(np.int8([-1, 1]), blocks * LANES)
    rows = rng.integers(-largest, largest, (5, len(x)), dtype)
    assert three_dots(x, rows, first) == tuple(rows[first : first + 3].astype(np.int64) @ x)


def factor_gram(rows, gram):
    p, n = rows.shape
    dsyrk(p, n, 1.0, rows, n, 0.0, gram, p)
    return dpotrf(p, gram, p, 0)


def test_blas_and_lapack_also_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("nnsweep.kernels.cache.cache_folder", lambda: tmp_path)
    for compilations in (1, 0):
        compiled, gram = kernel(factor_gram), np.zeros((4, 4))
        rows = np.random.default_rng(1).normal(size=(4, 9))
        assert compiled(rows, gram) == 0
        np.testing.assert_allclose(gram, np.linalg.cholesky(rows @ rows.T))
        rows[2] = 0
        assert compiled(rows, gram) == 3  # LAPACK's `info`: the third pivot is not positive
        assert len(compiled.stats.cache_misses) == compilations
