"""Summaries and capacities on made-up data with known answers."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import nnsweep as nn
from nnsweep.declarations import Transition


def dataset(coords=None, **observables):
    dims = (*(coords or {}), "replica")
    count = np.shape(next(iter(observables.values())))[-1]
    variables = {name: (dims, values) for name, values in observables.items()}
    return xr.Dataset(variables, (coords or {}) | {"replica": range(count)})


def transition(centre, alphas, sizes=(100, 400), replicas=400, seed=0, width=2.0):
    """Each replica stores up to a load of its own, normal around centre(N)."""
    rng, N = np.random.default_rng(seed), np.array(sizes)[:, None, None]
    limits = centre(N) + width * rng.normal(size=(len(sizes), 1, replicas)) / np.sqrt(N)
    stored = np.array(alphas)[:, None] < limits
    return dataset({"N": list(sizes), "alpha": alphas}, stored=stored)


LOADS = np.arange(1, 3.01, 0.05)
MEDIANS = nn.experiment(medians=["x"])(dict)


def test_means_and_fractions_match_scipy():
    x = np.random.default_rng(0).normal(size=30)
    summary = nn.summarize(dataset(x=x, hit=x > 0.5, never=x > 9))
    assert (summary.x, summary.x_sem) == pytest.approx((x.mean(), stats.sem(x)))
    assert (summary.x_low, summary.x_high) == pytest.approx(
        stats.ttest_1samp(x, 0).confidence_interval()
    )
    for name, hits in (("hit", (x > 0.5).sum()), ("never", 0)):
        exact = stats.binomtest(hits, 30).proportion_ci()
        assert (summary[f"{name}_low"], summary[f"{name}_high"]) == pytest.approx(exact)


@pytest.mark.parametrize("n", [6, 7, 30, 101, 1000])
def test_medians_match_scipy(n):
    x = np.random.default_rng(n).exponential(size=n)
    summary = nn.summarize(dataset(x=x), MEDIANS)
    assert summary.x_median == np.median(x)
    assert (summary.x_median_low, summary.x_median_high) == stats.quantile_test(
        x
    ).confidence_interval()


def test_failures_rank_lowest_and_are_never_dropped():
    nan = np.nan
    x = [[nan, 1, 2, 3, 4], [nan, nan, 2, 3, 4], [nan, nan, nan, 3, 4]]
    summary = nn.summarize(dataset({"k": [1, 2, 3]}, x=x), MEDIANS)
    np.testing.assert_array_equal(summary.x_median, [2, 2, nan])
    assert summary.x.isnull().all()
    assert summary.x_count.values.tolist() == [4, 3, 2]


def test_what_is_not_computed_is_not_a_failure():
    partial = dataset(x=[1, 2, 6, np.nan], computed=[True, True, True, False])
    summary = nn.summarize(partial, MEDIANS)
    assert (summary.replicas, summary.x, summary.x_median) == (3, 3, 2)


def test_clashing_names_are_refused():
    with pytest.raises(ValueError, match="x_low"):
        nn.summarize(dataset(x=[1.0, 2], x_low=[1.0, 2]))


@pytest.mark.parametrize("exponent", [1, 0.5])
def test_extrapolation_uses_the_declared_power(exponent):
    data = transition(lambda N: 2 + 0.5 * (100 / N) ** exponent, LOADS, (100, 400, 1600), 20_000)
    found = nn.capacity(
        data, experiment=nn.experiment(transition=Transition(exponent=exponent))(dict)
    )
    assert found.N.values.tolist() == [100, 400, 1600, np.inf]
    expected = [*(2 + 0.5 * (100 / found.N.values[:3]) ** exponent), 2]
    assert (abs(found.alpha_c - expected) < 4 * found.alpha_c_sem).all()
    assert found.alpha_c_sem.max() < 0.003


@pytest.mark.parametrize(("loads", "advice"), [([0.5, 1, 1.5], "larger"), ([2.5, 3], "smaller")])
def test_a_grid_that_misses_the_transition_gives_no_number(loads, advice):
    found = nn.capacity(transition(lambda N: 2, loads))
    assert found[["alpha_c", "alpha_c_low", "alpha_c_high"]].to_dataarray().isnull().all()
    assert all("does not bracket" in note and advice in note for note in found.note.values)


def test_a_peak_within_the_noise_asks_for_replicas_and_not_for_smaller_loads():
    def window(rng, replica, alpha):
        return {"stored": replica.number < {2: 4, 3: 7, 4: 1}.get(alpha, 0)}

    found = nn.capacity(nn.sweep(window, {"alpha": list(range(1, 22))}, replicas=10))
    assert found.alpha_c.isnull().all()
    assert "near alpha = 3 and returns" in found.note.item()
    assert "add replicas" in found.note.item()


def test_a_rise_within_the_noise_does_not_lower_the_capacity():
    def window(rng, replica, alpha):
        return {"stored": replica.number < {1: 3, 2: 4, 3: 10, 4: 10, 5: 8, 6: 2}.get(alpha, 0)}

    found = nn.capacity(nn.sweep(window, {"alpha": list(range(1, 11))}, replicas=10))
    assert found.alpha_c.item() == pytest.approx(5.5)
    assert found.alpha_c_low < 5.5 < found.alpha_c_high


def test_a_jump_between_two_loads_is_known_no_better_than_the_grid():
    found = nn.capacity(transition(lambda N: 1.9, [0, 1, 2, 3], width=0.01)).sel(N=100)
    assert (found.alpha_c_low, found.alpha_c_high) == (1, 2)


def test_one_size_is_not_extrapolated_and_few_replicas_give_no_interval():
    found = nn.capacity(transition(lambda N: 2, LOADS, replicas=5).sel(N=100))
    assert found.alpha_c.notnull().values.tolist() == [True, False]
    assert found.alpha_c_low.isnull().all()
    assert "10 replicas" in found.note.values[0]
    assert "two sizes" in found.note.values[1]


def test_replicas_that_gave_up_bracket_the_capacity():
    data = transition(lambda N: 2, LOADS)
    undecided = (data.alpha > 1.5) & (data.alpha < 2.5) & (data.replica >= 0) & (data.N > 0)
    data = data.assign(stored=data.stored & ~undecided, converged=~undecided)
    found = nn.capacity(data).sel(N=400)
    assert found.alpha_c_low < 1.55
    assert found.alpha_c_high > 2.45
    assert "gave up" in found.note.item()
    point = nn.summarize(data).sel(N=400).sel(alpha=2, method="nearest")
    assert (point.gave_up, point.stored_low, point.stored_high) == (400, 0, 1)


def test_a_rising_transition_mirrors_a_falling_one():
    data = transition(lambda N: 2, LOADS)
    rising = nn.experiment(transition=Transition(rising=True))(dict)
    mirrored = nn.capacity(~data, experiment=rising)
    np.testing.assert_allclose(mirrored.alpha_c, nn.capacity(data).alpha_c)


def test_the_real_load_is_used(client):
    grid = {"N": 7, "distribution": "gaussian"}
    nominal, real = (
        nn.capacity(nn.sweep("storage", grid | {"alpha": loads}, 100, client=client))
        for loads in ([1.2, 1.8, 2.2, 2.8], [8 / 7, 13 / 7, 15 / 7, 20 / 7])
    )
    assert nominal.alpha_c[0] == real.alpha_c[0]


def test_any_fraction_along_any_axis_without_a_size():
    data = transition(lambda N: 2, LOADS).sel(N=400, drop=True).rename(alpha="T", stored="ordered")
    found = nn.capacity(data, "ordered", "T")
    assert abs(found.T_c - 2) < 4 * found.T_c_sem
    with pytest.raises(ValueError, match="no observable 'stored'"):
        nn.capacity(data)


def test_lazy_data_and_an_axis_named_count():
    data = (
        transition(lambda N: 2, LOADS)
        .assign(x=lambda ds: 1.0 * ds.stored)
        .expand_dims(count=[1, 2])
    )
    xr.testing.assert_equal(nn.summarize(data.chunk(), MEDIANS), nn.summarize(data, MEDIANS))
    assert nn.capacity(data.chunk()).alpha_c.shape == (2, 3)


def test_intervals_for_the_zero_of_an_extrapolated_mean_cover_it():
    """The curve is bent, the loads are rounded differently at each N, and errors are correlated."""
    sizes, alphas = np.array([9, 14, 23]), np.array([0.6, 0.75, 0.9, 1.05])
    zero = Transition("x", level=lambda: 0.25)
    experiment = nn.experiment(
        realised={"alpha": lambda N, alpha: round(alpha * N) / N}, transition=zero
    )(dict)
    N = sizes[:, None, None]
    loads = np.round(alphas[:, None] * N) / N
    covered = []
    for seed in range(100):
        noise = np.random.default_rng(seed).normal(size=(3, 4, 200)).cumsum(axis=1)
        x = (1.3 - loads) ** 2 + 0.8 / N + 0.05 * noise / np.sqrt(N)
        found = nn.capacity(dataset({"N": sizes, "alpha": alphas}, x=x), experiment=experiment)
        covered.append(found.alpha_c_low[-1] < 0.8 < found.alpha_c_high[-1])
    assert 0.88 <= np.mean(covered) < 1
