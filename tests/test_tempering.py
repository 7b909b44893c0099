"""Parallel tempering and the `equilibrium` experiment, against enumeration."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special

import nnsweep as nn
from nnsweep.dynamics.equilibrium import disagreements, standard_errors
from nnsweep.models.rules.glass import glass_couplings

LADDER = np.geomspace(0.1, 2, 12)


def hadamard(values):
    """Walsh and Hadamard's transform. Like Fourier's, it turns a convolution into a product."""
    values = values.copy()
    for bit in range(len(values).bit_length() - 1):
        low, high = values.reshape(-1, 2, 2**bit).swapaxes(0, 1)
        low[:], high[:] = low + high, low - high
    return values


def enumerated(J, fields, patterns, temperatures, threshold=0.8):
    """Every quantity by its definition. Spin i of state k is −1 if bit i of k is set."""
    N, bits = len(J), 1 << np.arange(len(J))
    index, terms = np.arange(2**N), np.zeros(2**N)
    terms[bits[:, None] | bits] = J
    terms[bits] = fields
    E, q = -hadamard(terms), np.linspace(-1, 1, N + 1)
    distances = (np.bitwise_count(index ^ (xi < 0) @ bits) for xi in patterns)
    overlap = np.max([abs(N - 2 * each.astype(int)) for each in distances], axis=0) / N
    rows = []
    for T in temperatures:
        log_Z = special.logsumexp(-E / T)
        P = np.exp(-E / T - log_Z)
        of_difference = hadamard(hadamard(P) ** 2) / 2**N
        of_q, energy = np.bincount(np.bitwise_count(index), of_difference)[::-1], P @ E
        rows.append(
            dict(
                energy=energy,
                specific_heat=P @ (E - energy) ** 2 / T**2,
                free_energy=-T * log_Z,
                entropy=special.entr(P).sum(),
                q2=of_q @ q**2,
                q4=of_q @ q**4,
                binder=(3 - of_q @ q**4 / (of_q @ q**2) ** 2) / 2,
                overlap_distribution=of_q,
                retrieval_weight=P @ (overlap >= threshold),
                pattern_overlaps=P @ overlap,
            )
        )
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}, E


def problem(kind):
    """What `temper` is given, and the same as a dense matrix, fields and patterns."""
    rng, N = np.random.default_rng(0), {"dense": 20, "sparse": 17, "hebb": 18}[kind]
    xi, fields = nn.random_patterns(3, N, rng=rng), 0.2 * rng.normal(size=N)
    if kind == "hebb":
        J = (xi.T @ xi.astype(float) - 3 * np.eye(N)) / N
        return dict(J=nn.train_network(xi)), (J, 0 * fields, xi)
    J = glass_couplings(N, rng)
    if kind == "sparse":
        J *= 2 * nn.random_links(N, 0.25, rng=rng).toarray()
        J[0] = J[:, 0] = fields[0] = 0  # a spin that feels nothing must still be sampled at random
    given = sparse.csr_array(J) if kind == "sparse" else J
    return dict(J=given, fields=fields, patterns=xi), (J, fields, xi)


def measured(run, name):
    value = getattr(run, name)
    return (
        value.mean(axis=1) if name == "pattern_overlaps" else value() if callable(value) else value
    )


@pytest.mark.parametrize("kind", ["dense", "sparse", "hebb"])
def test_every_quantity_is_that_of_enumeration(kind):
    """The errors are the scatter of independent runs, which must itself be small."""
    given, plain = problem(kind)
    exact, E = enumerated(*plain, LADDER)
    runs = [nn.temper(**given, temperatures=LADDER, sweeps=20_000, rng=k) for k in range(16)]
    for name, expected in exact.items():
        found = np.array([measured(run, name) for run in runs])
        error, scale = found.std(axis=0, ddof=1) / 4, abs(expected).max()
        assert (error <= 0.02 * scale + 1e-3).all(), name
        # A state that has a chance of 1e-4 may not be sampled at all.
        assert (abs(found.mean(axis=0) - expected) <= 5 * error + 2e-4 * max(scale, 1)).all(), name
    assert sum(run.equilibrated for run in runs) >= 15
    deviations = [(run.energy - exact["energy"])[3:] / run.energy_error[3:] for run in runs]
    assert 0.75 < np.sqrt(np.mean(np.square(deviations))) < 1.4
    for run in runs:
        s = run.lowest_state
        assert run.lowest_energy == pytest.approx(E.min())
        assert run.lowest_energy == pytest.approx(-s @ plain[0] @ s / 2 - s @ plain[1])


def test_exchanges_are_accepted_at_the_exact_rate():
    J, T = glass_couplings(8, np.random.default_rng(0)), np.array([0.2, 0.5, 2])
    E = enumerated(J, np.zeros(8), np.ones((1, 8)), T)[1]
    P = special.softmax(-E / T[:, None], axis=1)
    gains = -np.diff(1 / T)[:, None, None] * (E[:, None] - E)
    exact = np.einsum("ka,kab,kb->k", P[:-1], np.exp(gains.clip(max=0)), P[1:])
    found = nn.temper(J, temperatures=T, sweeps=200_000, rng=0).exchange_rates
    assert_allclose(found, [*exact, np.nan], atol=0.01)


@pytest.mark.parametrize("rungs", [2, 5, 20])
def test_a_round_trip_takes_two_sweeps_for_each_rung_if_nothing_is_refused(rungs):
    run = nn.temper(np.zeros((3, 3)), temperatures=np.arange(1, rungs + 1), sweeps=2560, rng=0)
    assert run.round_trips == pytest.approx(1280 / (2 * rungs))
    assert_allclose(run.entropy, 3 * np.log(2))


@pytest.mark.parametrize("kind", ["dense", "sparse", "hebb"])
def test_large_systems_of_each_kind_have_the_hot_thermodynamics(kind):
    """Twenty temperatures make 40 chains, more than a word holds, and N fills no whole block."""
    N, T, rng = 333, np.linspace(2, 4, 20), np.random.default_rng(0)
    if kind == "dense":
        J, exact = glass_couplings(N, rng), [nn.theory.glass_energy, nn.theory.glass_free_energy]
        energy, free_energy = (formula(T) for formula in exact)
    elif kind == "hebb":
        J = nn.train_network(nn.random_patterns(111, N, rng=rng))
        energy, free_energy = (
            formula(1 / 3, T)
            for formula in (nn.theory.hopfield_energy, nn.theory.hopfield_free_energy)
        )
    else:  # an open chain, whose links are independent
        links = rng.normal(size=N - 1)
        J, x = sparse.diags_array([links, links], offsets=[-1, 1]), links / T[:, None]
        energy = -np.tanh(x) @ links / N
        free_energy = -T * (np.log(2) + np.log(np.cosh(x)).sum(axis=1) / N)
    run = nn.temper(J, temperatures=T, sweeps=4000, rng=rng)
    assert run.equilibrated
    assert_allclose(run.energy / N, energy, atol=0.008)
    assert_allclose(run.free_energy / N, free_energy, atol=0.004)


@given(st.permutations([0.3, 0.6, 1, 2]), st.sampled_from([2.0**-200, 1, 2.0**200]), st.booleans())
def test_the_order_and_the_unit_of_the_temperatures_change_nothing(order, unit, is_sparse):
    form = sparse.csr_array if is_sparse else np.array
    J, xi = form(glass_couplings(9, np.random.default_rng(0))), np.ones((1, 9))
    usual = nn.temper(J, None, sorted(order), 100, 0, xi)
    other = nn.temper(unit * J, None, unit * np.array(order), 100, 0, xi)
    back = np.argsort(order)
    for name in ("temperatures", "energy", "energy_error", "free_energy"):
        assert_allclose(getattr(other, name)[back] / unit, getattr(usual, name), atol=1e-12)
    for name in ("entropy", "q2", "exchange_rates", "pattern_overlaps", "states"):
        assert_allclose(getattr(other, name)[back], getattr(usual, name), atol=1e-12)


def test_a_ladder_with_a_gap_has_not_equilibrated():
    J = glass_couplings(200, np.random.default_rng(0))
    run = nn.temper(J, temperatures=[0.3, 0.32, 1.4, 1.5], sweeps=1000, rng=0)
    assert not run.equilibrated
    assert "between T = 0.32 and 1.4" in run.failed_tests[0]


def test_copies_that_stay_on_either_side_of_a_barrier_have_not_equilibrated():
    """The chains travel, but never leave a pattern. At this load, random states find none.

    The patterns and the run have the same seed, which must not put both copies into the patterns.
    """
    network = nn.train_network(nn.random_patterns(220, 2000, rng=0))
    run = nn.temper(network, temperatures=[0.1, 0.1001], sweeps=1000, rng=0)
    assert run.round_trips > 1
    assert any("patterns differs between the copies" in each for each in run.failed_tests)


def test_drift_and_disagreement_are_told_from_noise():
    series = np.random.default_rng(0).normal(size=(1600, 2, 1000))
    assert not np.any(disagreements(series, 0))
    assert standard_errors(series).mean() == pytest.approx(3200**-0.5, rel=0.03)
    drifting = disagreements(series + np.linspace(0, 1, 1600)[:, None, None], 0)
    apart = disagreements(series + np.array([[0], [0.5]]), 0)
    assert_array_equal(np.mean([drifting, apart], axis=2), np.eye(2))


TWO_SPINS = dict(J=[[0, 1], [1, 0]], temperatures=[1, 2])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"temperatures": ()}, "1 to 500"),
        ({"temperatures": np.ones(501)}, "1 to 500"),
        ({"temperatures": [0, 1]}, "above 0, not 0"),
        ({"temperatures": [np.inf]}, "finite"),
        ({"temperatures": "hot"}, "list of numbers"),
        ({"sweeps": 10}, "from 32"),
        ({"sweeps": 100.5}, "whole number"),
        ({"J": [[0, 1], [0, 0]]}, "symmetric"),
        ({"J": sparse.coo_array((4 * 10**6,) * 2)}, "N may not exceed 3,125,000"),
        ({"patterns": [[1, 1, 1]]}, "2 spins"),
        ({"J": nn.Network.from_couplings(np.ones((2, 2)), [[1, 1]]), "fields": [1, 1]}, "own"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        nn.temper(**TWO_SPINS | options)


def test_there_is_no_retrieval_without_patterns():
    with pytest.raises(ValueError, match="no patterns"):
        nn.temper(**TWO_SPINS, sweeps=32).retrieval_weight()


def exactly(network, patterns, states):
    """An observer that enumerates the very network that was sampled."""
    J = sparse.csr_array(network.couplings).toarray()
    exact = enumerated(J, network.fields, patterns, [0.4], threshold=0.7)[0]
    return {f"exact_{name}": each[0] for name, each in exact.items()} | {"copies": len(states)}


@pytest.mark.parametrize(
    "model",
    [
        dict(p=3),
        dict(p=3, rule="storkey"),
        dict(p=2, connectivity=0.5),
        dict(rule="glass"),
        dict(rule="glass", connectivity=0.5),
    ],
)
def test_the_experiment_reports_the_equilibrium_of_its_network(model):
    N, run = 12, dict(temperature=0.4, ladder="2 0.4 0.7 1.2", sweeps=200_000, threshold=0.7)
    found = nn.replay("equilibrium", model | run | dict(N=N, observe=exactly), 0)
    assert found["equilibrated"] and found["copies"] == 2
    for name in ("energy", "specific_heat", "free_energy", "entropy"):
        assert found[name] == pytest.approx(found[f"exact_{name}"] / N, abs=0.015), name
    for name in ("q2", "q4"):
        assert found[name] == pytest.approx(found[f"exact_{name}"], abs=0.015), name
    assert found["binder"] == pytest.approx((3 - found["q4"] / found["q2"] ** 2) / 2)
    assert found["scaled_q2"] == pytest.approx(N ** (2 / 3) * found["q2"])
    density, chances = found["q_density"][1], found["exact_overlap_distribution"]
    assert density.sum() * 2 / 41 == pytest.approx(1)
    assert_allclose(density[[20, 37]], chances[[6, 11]] * N / 2, atol=0.04)
    exact = found["exact_retrieval_weight"], found["exact_pattern_overlaps"]
    expected = exact if "p" in model else (np.nan, np.nan)
    assert_allclose([found["retrieved"], found["overlap"]], expected, atol=0.015)


def test_the_ladder_is_part_of_a_results_identity(client, tmp_path):
    def run(temperatures, **more):
        grid = dict(N=10, rule="glass", sweeps=64, temperature=temperatures)
        return nn.sweep("equilibrium", grid, 2, client=client, **more)

    short, longer = (run(each, store=tmp_path) for each in ([1, 0.5], [0.5, 1, 2]))
    assert short.ladder == "0.5 1"
    assert_array_equal(longer.energy, run([0.5, 1, 2]).energy)
    assert (short.energy != longer.energy).all()
    assert_array_equal(short.energy, run([0.5, 1]).energy[::-1])


def test_one_run_serves_all_temperatures_and_thresholds(client, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "nnsweep.experiments.equilibrium.temper",
        lambda *given: calls.append(1) or nn.temper(*given),
    )
    grid = dict(temperature=[0.5, 1, 2], threshold=[0.5, 0.9], N=10, p=[1, 2], sweeps=[32, 64])
    nn.sweep("equilibrium", grid, 3, client=client)
    assert len(calls) == 3 * 2 * 2


def test_the_hot_hebb_network_follows_theory(client):
    grid = {"N": 400, "alpha": 0.3, "temperature": [2.3, 2.4, 2.5], "sweeps": 2000}
    found = nn.summarize(nn.sweep("equilibrium", grid, 16, client=client))
    assert_allclose(400 * found.q2, 1 / (1 - 0.3 / (found.temperature - 1) ** 2), atol=0.1)
    for name in ("energy", "specific_heat", "free_energy", "entropy"):
        error = found[f"{name}_sem"]  # and a correction of the order 1/N
        assert (error < 0.002).all(), name
        assert (abs(found[name] - found[f"{name}_theory"]) < 3 * error + 1 / 400).all(), name


@pytest.mark.parametrize(
    ("model", "of_retrieval"),
    [
        (dict(rule="glass"), []),
        (dict(p=1), ["retrieved", "extrapolation"]),
    ],
)
def test_the_figures(client, model, of_retrieval):
    grid = dict(N=[16, 32], temperature=[0.3, 0.6, 0.9, 1.5], sweeps=200)
    assert list(nn.plot_all(nn.sweep("equilibrium", grid | model, 3, client=client))) == [
        *of_retrieval,
        *("energy", "specific_heat", "free_energy", "entropy", "scaled_q2", "binder"),
        *("overlaps", "lowest_energy", "exchange_rate"),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"temperature": None}, "temperature: missing"),
        ({"temperature": [0, 1]}, "greater than 0"),
        ({"temperature": {"start": 1, "stop": 2, "count": 501}}, "at most 500"),
        ({"ladder": "1 3"}, "2 is not on the ladder"),
        ({"ladder": "cold"}, "ladder: temperatures must"),
        ({"alpha": None}, "rule: glass"),
        ({"p": 2}, "twice"),
        ({"rule": "dense"}, "between pairs"),
        ({"rule": "sequence"}, "rules out sequence"),
        ({"links": "directed", "connectivity": 0.5}, "rules out directed links"),
        ({"rule": lambda patterns: np.tri(20)}, "those of your rule are not"),
    ],
)
def test_a_bad_grid_names_its_cause(client, change, cause):
    grid = dict(N=20, alpha=0.2, temperature=[1, 2], sweeps=32) | change
    with pytest.raises((ValueError, nn.ExperimentError), match=cause):
        nn.sweep("equilibrium", {k: v for k, v in grid.items() if v is not None}, 1, client=client)


def test_a_precision_run_cannot_add_temperatures():
    with pytest.raises(ValueError, match="all values of temperature"):
        nn.sweep("equilibrium", dict(N=20, alpha=0.1, temperature=[0.3, 1]), precision=0.01)


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        (dict(temperature=[0.8, 1.2]), True),
        (dict(temperature=[1.2, 1.4]), False),
        (dict(temperature=[1.2, 1.4], m=0.9), True),
    ],
)
def test_a_ladder_around_the_freezing_temperature_does_not_look_for_retrieval(
    client, grid, expected
):
    found = nn.sweep("equilibrium", dict(N=20, alpha=0.1, sweeps=100) | grid, 2, client=client)
    assert ("retrieved" in nn.plot_all(found)) == expected
