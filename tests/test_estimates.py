"""Estimates on untidy data with known answers: each is right, or is absent with its reason."""

from importlib import import_module

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import nnsweep as nn
from nnsweep.analysis.crossing import Crossing
from nnsweep.analysis.extrapolation import extrapolate
from tests.test_analysis import LOADS, dataset, transition
from tests.test_scaling import inside


def with_fractions(fractions, replicas=100, alphas=None):
    """Exactly these shares of the replicas are stored."""
    alphas = np.arange(1, len(fractions) + 1) / 10 if alphas is None else alphas
    stored = np.arange(replicas) < np.round(np.c_[fractions] * replicas)
    return dataset({"alpha": alphas}, stored=stored)


def declaring(**options):
    return nn.Study(transition=nn.Transition(**options))


def test_a_reentrant_curve_gets_no_number_and_a_list_of_its_crossings():
    found = nn.capacity(with_fractions([0.95] * 2 + [0.05] * 3 + [0.95] * 2 + [0.05] * 3, 500))
    assert found[["alpha_c", "alpha_c_low", "alpha_c_high"]].to_dataarray().isnull().all()
    assert "falls through the level at alpha = 0.25, 0.75, and rises at 0.55" in found.note.item()


@pytest.mark.parametrize("replicas", [5, 10, 1000])
def test_a_curve_that_rises_and_falls_has_its_capacity_where_it_falls(replicas):
    data = with_fractions([0, 0, 1, 1, 0.8, 0.4, 0], replicas)
    above, below = stats.norm.ppf([0.8, 0.4])
    assert nn.capacity(data).alpha_c == pytest.approx(0.5 + 0.1 * above / (above - below))
    assert nn.capacity(data, study=declaring(rising=True)).alpha_c == pytest.approx(0.25)


def test_the_same_disorder_is_noise_with_few_replicas_and_real_with_many():
    fractions = [1, 0.9, 0.45, 0.55, 0.1, 0]
    few, many = (nn.capacity(with_fractions(fractions, n)) for n in (20, 5000))
    assert few.alpha_c == pytest.approx(0.35) and few.alpha_c_low < 0.3 < 0.4 < few.alpha_c_high
    assert many.alpha_c.isnull() and "several crossings" in many.note.item()


@settings(max_examples=40)
@given(st.lists(st.sampled_from([0, 0.1, 0.3, 0.7, 0.9, 1]), min_size=2, max_size=9))
def test_without_noise_there_is_a_number_exactly_if_the_curve_falls_through_once(fractions):
    falls = np.flatnonzero(np.diff(np.sign(np.array(fractions) - 0.5)) < 0)
    found = nn.capacity(with_fractions(fractions, 1000)).alpha_c.item()
    if len(falls) == 1:
        assert falls[0] + 1 < 10 * found < falls[0] + 2
    else:
        assert np.isnan(found)


def test_joined_sweeps_with_unequal_replicas_give_what_their_pieces_give(client):
    pieces = [
        nn.sweep("storage", {"N": N, "alpha": loads}, count, client=client)
        for N, loads, count in ((20, [1.5, 1.8, 2.1, 2.4], 80), (40, [1.6, 1.8, 2, 2.2, 2.4], 50))
    ]
    both = xr.concat(pieces, "N", join="outer")
    table, summary = nn.capacity(both), nn.summarize(both)
    for piece in pieces:
        N = piece.N.item()
        xr.testing.assert_equal(table.sel(N=N), nn.capacity(piece).sel(N=N))
        xr.testing.assert_equal(nn.capacity(both.sel(N=N)), nn.capacity(piece))
        xr.testing.assert_allclose(summary.sel(N=N, alpha=piece.alpha), nn.summarize(piece))
    assert table.note.values.tolist() == ["", "", ""]
    assert table.alpha_c[2] == pytest.approx(2 * table.alpha_c[1] - table.alpha_c[0])
    assert nn.plot(both).get_supxlabel() == ""
    shuffled = both.isel(alpha=slice(None, None, -1), N=[1, 0])
    xr.testing.assert_equal(nn.capacity(shuffled), table)


def test_joined_sizes_may_differ_in_a_fixed_option():
    data = transition(lambda N: 2, LOADS)
    marked = data.assign_coords(cues=10**4 // data.N)
    xr.testing.assert_equal(nn.capacity(marked).drop_vars("cues"), nn.capacity(data))


def test_a_size_that_two_joined_sweeps_share_does_not_count_twice():
    data = transition(lambda N: 2, LOADS)
    twice = xr.concat([data, data.sel(N=[400])], "N")
    for read in (nn.capacity, nn.scaling, nn.plot):
        with pytest.raises(ValueError, match="N = 400 twice; keep one with drop_duplicates"):
            read(twice)
    xr.testing.assert_equal(nn.capacity(twice.drop_duplicates("N")), nn.capacity(data))


@settings(max_examples=10)
@given(st.lists(st.integers(10, 60), min_size=3, max_size=3), st.booleans())
def test_padding_changes_no_estimate(counts, of_mean):
    """The middle piece has gaps of its own, and so says which results are computed."""
    study = declaring(observable="x", level=lambda: 0) if of_mean else declaring()
    pieces = []
    for N, count in zip((100, 200, 400), counts, strict=True):
        piece = transition(lambda N: 2, LOADS[::4], [N], count + 5, seed=N)
        piece["x"] = 2 - piece.alpha + np.sin(piece.replica * N) / 4 + 0 * piece.stored
        done = (piece.replica < count) | (piece.alpha > 2) | (piece.N != 200)
        pieces.append(piece.where(done).assign(computed=done) if N == 200 else piece)
    joined = nn.capacity(xr.concat(pieces, "N", join="outer"), study=study)
    for piece in pieces:
        alone = nn.capacity(piece, study=study).isel(N=0)
        xr.testing.assert_allclose(joined[list(alone.data_vars)].sel(N=alone.N), alone)
    assert joined.alpha_c_sem[-1] < 0.3


def test_a_result_that_is_all_nan_stays_a_failure(client):
    def late_failure(rng, k, replica):
        return {"x": np.nan if replica.number == 3 else 1.0}

    failing, short = (
        nn.sweep(late_failure, {"k": k}, n, client=client) for k, n in ((1, 4), (2, 2))
    )
    summary = nn.summarize(xr.concat([short, failing], "k", join="outer"))
    assert summary.replicas.values.tolist() == [2, 4]
    np.testing.assert_array_equal(summary.x, [1, np.nan])


def test_replicas_may_differ_by_size(tmp_path, client):
    grid, options = {"N": [10, 20], "alpha": [1.5, 2, 2.5]}, {"store": tmp_path, "client": client}
    uneven = nn.sweep("storage", grid, {10: 40, 20: 15, 80: 1000}, **options)
    assert nn.summarize(uneven).replicas.values.tolist() == [[40] * 3, [15] * 3]
    assert nn.plot(uneven).get_supxlabel() == ""
    even = nn.sweep("storage", grid, 15, client=client)
    xr.testing.assert_equal(nn.capacity(uneven).sel(N=20), nn.capacity(even).sel(N=20))
    for replicas, cause in [({10: 5}, "no number for N = 20"), ({10: 5, 20: 0}, "replicas.20")]:
        with pytest.raises(ValueError, match=cause):
            nn.sweep("storage", grid, replicas)
    own = nn.sweep(lambda rng, L, T: {"x": 1}, {"L": [4, 8], "T": [1, 2]}, {4: 3, 8: 1}, **options)
    assert nn.summarize(own).replicas.values.tolist() == [[3, 3], [1, 1]]


@pytest.mark.parametrize("experiment", ["storage", "retrieval"])
def test_a_store_with_alpha_in_one_grid_and_p_in_another(tmp_path, client, experiment):
    loads = {"alpha": [0.1, 0.3, 1.5, 2.5, 4], "p": [2, 10, 30, 60]}
    pieces = {
        name: nn.sweep(experiment, {"N": [10, 20], name: each}, 12, store=tmp_path, client=client)
        for name, each in loads.items()
    }
    both = nn.load(tmp_path)
    summary = nn.summarize(both)
    for (name, piece), other in zip(pieces.items(), ("p", "alpha"), strict=True):
        alone = nn.summarize(piece)
        part = summary.sel({other: np.nan}, drop=True).sel({name: loads[name]})
        xr.testing.assert_allclose(part[list(alone.data_vars)], alone, check_dim_order=False)
        xr.testing.assert_equal(
            nn.capacity(both, control=name).drop_vars(other), nn.capacity(piece)
        )
        drawn, expected = (nn.plot(each, x=name).axes[0].lines for each in (both, piece))
        np.testing.assert_equal(*([line.get_xydata() for line in of] for of in (drawn, expected)))
    assert list(nn.plot_all(both)) == list(nn.plot_all(pieces["alpha"]))


def test_results_at_which_an_option_was_not_set_get_a_panel_of_their_own(tmp_path, client):
    grid = {"N": 10, "alpha": [0.5, 3], "rule": "perceptron"}
    for more in ({}, {"max_steps": 1}):
        nn.sweep("storage", grid | more, 10, store=tmp_path, client=client)
    limited, free = nn.plot(nn.load(tmp_path)).axes
    assert (limited.get_title(), free.get_title()) == ("max steps = 1", "max steps not set")
    assert [each.containers[0].lines[0].get_ydata()[0] for each in (limited, free)] == [0, 1]


def test_a_limit_that_the_control_cannot_be_is_not_given(client):
    """Under bias, Hebb's rule stores a number of patterns that does not grow with N."""
    grid = {"N": [200, 400], "alpha": {"start": 0.01, "stop": 0.1, "count": 10}, "m": 0.3}
    found = nn.capacity(nn.sweep("retrieval", grid | {"stabilities": False}, 20, client=client))
    small, large, limit = found.alpha_c.values
    assert (np.sqrt(2) * large - small) < 0 < large
    assert np.isnan(limit) and "alpha cannot be below 0" in found.note.values[-1]

    shrinking = transition(lambda N: 25 / np.sqrt(N) - 0.2, np.arange(0.5, 3, 0.05))
    free = nn.capacity(shrinking, study=declaring(exponent=0.5, bounds=(-1, 3))).sel(N=np.inf)
    assert abs(free.alpha_c + 0.2) < 4 * free.alpha_c_sem


def test_the_range_for_hebbs_published_sizes_holds_a_slower_approach():
    sizes = np.array([4000, 8000, 16000, 32000.0])
    published = [
        (0.1515, 0.1501, 0.1533),
        (0.1488, 0.1470, 0.1499),
        (0.1468, 0.1463, 0.1473),
        (0.1450, 0.1442, 0.1456),
    ]
    normal, rng = stats.norm.ppf((np.arange(2000) + 0.5) / 2000), np.random.default_rng(0)
    crossings = []
    for value, low, high in published:
        resamples = value + normal / 1.96 * np.where(normal < 0, value - low, high - value)
        crossings.append(Crossing(value, *[rng.permutation(resamples)] * 2, replicas=16))
    found = extrapolate(crossings, sizes, nn.Transition(exponent=0.5, rival_exponent=1))
    assert found.estimate == pytest.approx(0.1414, abs=1e-4)
    assert found.exponent_low < 1 / 3 < found.exponent_high
    assert found.range_low < 0.1379 < 0.1382 < found.range_high
    assert found.estimate - found.systematic < 0.1382


def test_the_stated_range_holds_the_truth_whatever_the_exponent(monkeypatch):
    """Replicas are unequal, and the loads so close that noise puts neighbours out of order."""
    monkeypatch.setattr(import_module("nnsweep.analysis.capacity"), "RESAMPLES", 200)
    seeds, counts, N = 200, np.array([120, 80, 60, 40]), np.array([100, 400, 1600, 6400])
    exponents, rng = np.array([1 / 3, 1 / 2, 1]), np.random.default_rng(0)
    alphas = np.r_[1.9:2.16:0.01, 2.16:2.6:0.03]
    centres = 2 + 0.3 * (100 / N) ** exponents[:, None]
    chances = stats.norm.cdf((centres[..., None] - alphas) * np.sqrt(N)[:, None] / 1.5)
    stored = rng.random((seeds, *chances.shape, counts.max())) < chances[..., None]
    coords = {"seed": range(seeds), "true": exponents, "N": N, "alpha": alphas}
    data = dataset(coords, stored=stored)
    data["computed"] = data.replica < xr.DataArray(counts, dims="N")
    middle = data.stored.sel(N=100, true=1, alpha=slice(2.2, 2.4)).mean("replica")
    assert (middle.diff("alpha") > 0).any("alpha").mean() > 0.05

    found = nn.capacity(data, study=declaring(exponent=0.5)).sel(N=np.inf)
    held = ((found.alpha_c_range_low <= 2) & (found.alpha_c_range_high >= 2)).mean("seed")
    assert (held >= 0.9).all(), held
    assert (found.alpha_c_range_high - found.alpha_c_range_low).median() < 0.15


def test_an_exponent_that_the_sizes_rule_out_is_replaced():
    sizes = (100, 400, 1600, 6400)
    data = transition(lambda N: 2 + 0.6 * (100 / N) ** (1 / 3), LOADS, sizes, 5000, width=3)
    found = nn.capacity(data).sel(N=np.inf)
    assert "rule out N^(−1)" in found.note.item()
    assert abs(found.alpha_c - 2) < 4 * found.alpha_c_sem < 0.05
    assert found.alpha_c_exponent == pytest.approx(1 / 3, abs=0.03)

    zigzag = transition(lambda N: 2 + 0.2 * (N % 3 == 1) * np.cos(np.log2(N) * 1.5), LOADS, sizes)
    found = nn.capacity(zigzag).sel(N=np.inf)
    assert found.alpha_c.isnull() and "no power of N fits" in found.note.item()


def test_the_exponent_of_an_extrapolated_mean_is_fitted_too():
    sizes, alphas = np.array([10, 20, 40, 80]), np.array([0.6, 0.8, 1, 1.2])
    noise = np.random.default_rng(0).normal(size=(4, 1, 2000)) / 50
    x = 0.8 - alphas[:, None] + sizes[:, None, None] ** -0.5 + noise
    study = declaring(observable="x", level=lambda: 0)
    found = nn.capacity(dataset({"N": sizes, "alpha": alphas}, x=x), study=study).sel(N=np.inf)
    assert abs(found.alpha_c - 0.8) < 4 * found.alpha_c_sem < 0.03
    assert found.alpha_c_exponent == pytest.approx(0.5, abs=0.05)


def magnet(seed, sizes=(100, 400, 1600), T=np.arange(40, 61) / 50):  # noqa: B008
    """The Curie-Weiss magnet, sampled exactly: T_c = 1, ν = 2, β/ν = ¼ and γ/ν = ½."""
    rng, moments = np.random.default_rng(seed), np.empty((2, len(sizes), len(T), 20))
    for (i, N), (j, t) in ((a, b) for a in enumerate(sizes) for b in enumerate(T)):
        up = np.arange(N + 1)
        m = 2 * up / N - 1
        chances = special.softmax(stats.binom.logpmf(up, N, 0.5) + N * m**2 / (2 * t))
        drawn = abs(rng.choice(m, (20, 400), p=chances))
        moments[:, i, j] = drawn.mean(axis=1), N * drawn.var(axis=1) / t
    return dataset({"N": list(sizes), "T": T}, m=moments[0], chi=moments[1])


@pytest.mark.parametrize(("observable", "power"), [("m", -1 / 4), ("chi", 1 / 2)])
def test_the_collapse_finds_the_magnets_critical_point_and_exponents(observable, power):
    """Intervals that hold 9 times in 10 miss three of six only once in 60 times."""
    runs = [nn.scaling(magnet(seed), observable=observable, control="T") for seed in range(6)]
    assert all("need not lie at the critical point" in found.note.item() for found in runs)
    for name, truth, tolerance in (
        ("critical", 1, 0.03),
        ("nu", 2, 0.8),
        ("size_power", power, 0.3),
    ):
        assert sum(inside(found, name, truth) for found in runs) >= 4
        assert (
            np.median([found[f"{name}_high"] - found[f"{name}_low"] for found in runs]) < tolerance
        )


def test_a_collapse_that_fails_gives_no_number_and_the_reason():
    options = {"observable": "chi", "control": "T"}
    one = magnet(0).isel(replica=[0] * 12).assign_coords(replica=range(12))
    noise = magnet(0).assign(
        chi=lambda ds: ds.chi * 0 + np.random.default_rng(0).random(ds.chi.shape)
    )
    cases = [
        (magnet(0), {"size_power": -1}, "collapse: "),
        (magnet(0, T=np.arange(55, 70) / 50), {}, "collapse: "),
        (magnet(0).isel(T=[0, 10, 20]), {}, "too few points"),
        (one, {}, "the replicas do not differ"),
        (noise, {}, "collapse: "),
    ]
    for data, more, cause in cases:
        found = nn.scaling(data, **options, **more)
        assert found[["critical", "critical_low", "nu", "nu_high"]].to_dataarray().isnull().all()
        assert cause in found.note.item()
    texts = nn.plot_scaling(one, **options).axes[2].texts
    assert texts[0].get_text().startswith("No collapse")


def test_a_peak_has_a_place_and_a_height_and_its_midpoint_is_on_the_falling_side():
    T, N = np.arange(16, 61) / 40, np.array([20, 40, 80])
    places = 1 + 1 / N
    clean = 1 / (1 + N[:, None] * (T - places[:, None]) ** 2)
    noise = 0.02 * np.random.default_rng(0).normal(size=(3, len(T), 50))
    data = dataset({"N": N, "T": T}, chi=clean[..., None] + noise)
    found = nn.scaling(data, observable="chi", control="T", level=0.5)
    for name, truth in {"peak": places, "peak_height": 1, "midpoint": places + N**-0.5}.items():
        width = found[f"{name}_high"] - found[f"{name}_low"]
        assert (abs(found[name] - truth) < width).all() and width.max() < 0.02

    coarse = nn.scaling(data.isel(T=slice(4, None, 10)), observable="chi", control="T").sel(N=80)
    assert coarse.peak_height_high == np.inf and inside(coarse, "peak", places[-1])
    assert nn.scaling(magnet(0), observable="m", control="T").peak.isnull().all()


@pytest.mark.parametrize("name", ["x_sem", "x_low", "x_count", "replicas", "gave_up"])
def test_a_name_that_the_summary_needs_is_refused_at_the_first_replica(tmp_path, client, name):
    def mine(rng, k):
        return {"x": 1.0, name: 0.1}

    with pytest.raises(nn.ExperimentError, match=f"summary needs the name '{name}'"):
        nn.sweep(mine, {"k": [1, 2]}, 50, store=tmp_path, client=client)
    assert not list(tmp_path.rglob("*.zip"))


def test_a_users_own_median_and_theory_keep_their_names():
    data = dataset(x=[1.0, 2, 9], x_median=[5.0, 5, 5], x_theory=[7.0, 7, 7])
    summary = nn.summarize(data, study=nn.Study(medians=["x"], theory={"x": lambda: 0}))
    assert (summary.x, summary.x_median, summary.x_theory) == (4, 5, 7)


def test_two_declarations_on_one_function_each_keep_their_theory(client):
    def measure(rng, k):
        return {"x": k}

    first, second = (
        nn.sweep(nn.experiment(theory={"x": f})(measure), {"k": [1, 2]}, 1, client=client)
        for f in (lambda k: k, lambda k: -k)
    )
    assert nn.summarize(first).x_theory.values.tolist() == [1, 2]
    assert nn.summarize(second).x_theory.values.tolist() == [-1, -2]


def test_resamples_are_the_same_whether_they_are_computed_together_or_in_turn(monkeypatch):
    data = transition(lambda N: 2 + 5 / N, LOADS)
    together = nn.capacity(data)
    monkeypatch.setattr("nnsweep.analysis.resampling.POINTS_AT_ONCE", 1)
    xr.testing.assert_allclose(nn.capacity(data).drop_vars("note"), together.drop_vars("note"))
