"""Models are made of parts, any of which a user can replace."""

import ast
import dataclasses
import re
import sys
import weakref
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import scipy
import xarray as xr
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

import nnsweep as nn
from nnsweep.cli import app
from nnsweep.engine.replica import SharedWork
from nnsweep.engine.sweep import plan_sweep
from nnsweep.experiments import BUILT_IN
from nnsweep.models.dynamics import Parallel
from nnsweep.models.links import Links
from nnsweep.models.rules.table import RULES
from nnsweep.pipeline.config import ConfigError, load_config
from tests.helpers import ROOT, call, write
from tests.kaczmarz import Kaczmarz


def outer(patterns):
    return patterns.T @ patterns


def diluted(patterns, rng, c=0.2):
    return outer(patterns) * (rng.random((patterns.shape[1],) * 2) < c)


def summed(inputs, outputs, rng, jitter=0.0):
    return outputs @ inputs + jitter * rng.normal(size=inputs.shape[1])


def alike(rng, p, N, flips=0.3):
    return rng.choice([-1, 1], N) * np.where(rng.random((p, N)) < flips, -1, 1)


def activity(states, rng, power=1):
    return {"activity": np.mean(states) ** power if len(states) else 0.0, "luck": rng.random()}


def largest(neuron):
    return {"largest": abs(neuron.couplings).max()}


@pytest.fixture
def sweep(client):
    return lambda experiment, replicas=2, **grid: nn.sweep(
        experiment, grid, replicas, client=client
    )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patterns")
    for name, m in (("a", 0.0), ("b", 0.6)):
        np.save(folder / f"{name}.npy", nn.random_patterns(20, 16, m, rng=ord(name)))
        columns = np.random.default_rng(ord(name)).integers(0, 2, (30, 5))
        np.savetxt(folder / f"{name}.csv", columns, "%d", ",", header="u,v,w,y,z", comments="")
    return [str(folder / "a.npy"), str(folder / "b.npy")]


@pytest.fixture
def trainings(monkeypatch):
    """Counts what the built-in rules are asked to learn, by their class and options."""
    counts = Counter()

    def counted(usual):
        def train(rule, *task, **generator):
            counts[usual.__name__, type(rule), *rule.options.values(), len(task[0])] += 1
            return usual(rule, *task, **generator)

        return train

    for name, method in (("hebb", "train_network"), ("minover", "train_neuron")):
        kind = type(RULES[name])
        monkeypatch.setattr(kind, method, counted(getattr(kind, method)))
    return counts


def assert_same_results(found, alone):
    """In a grid, a point may also show the observables of other parts, as NaN."""
    for name, values in found.items():
        assert_array_equal(values, alone.get(name, np.nan), err_msg=name)
    assert set(alone) <= set(found)


def test_each_file_on_an_axis_gives_its_own_patterns(sweep, files):
    both = sweep("retrieval", patterns=files, p=8)
    for file in files:
        xr.testing.assert_equal(both.sel(patterns=file), sweep("retrieval", patterns=file, p=8))
    assert (both.stability[0] != both.stability[1]).all()


def test_a_rules_option_keeps_its_own_default(sweep):
    def kept(network):
        return {"kept": np.mean(network.couplings != 0)}

    found = sweep("retrieval", N=60, p=3, rule=[diluted, "minover"], observe=kept)
    assert_allclose(found.kept.sel(rule="diluted"), 0.2, atol=0.03)


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        (dict(rule="hebb", c=[1, 10]), "grid.c: no chosen part takes it.*minover"),
        (dict(patterns=alike, m=0.2), "grid.m: no chosen part"),
        (dict(patterns=lambda rng, p: 0), r"grid.patterns: .*\(rng, p, N\)"),
        (dict(observe=largest), "grid.neuron: missing; largest .* only network, patterns"),
        (dict(update=outer), "grid.update: outer must be a subclass"),
        (dict(rule=[outer, "outer"]), "stands for two things"),
        (dict(histogram_start=6), "below histogram_stop"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(grid, cause):
    with pytest.raises(ValueError, match=cause):
        nn.sweep("retrieval", dict(N=10, p=2) | grid)


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        (dict(patterns=lambda rng, p, N: np.ones((N, p))), r"shape \(2, 10\), not \(10, 2\)"),
        (dict(patterns=lambda rng, p, N: np.eye(p, N)), "0/1"),
        (dict(observe=lambda states: states.mean()), "must return a dict"),
        (dict(observe=lambda: {"overlap": 1}), "'overlap' is built in"),
    ],
)
def test_faults_in_a_function_are_named(grid, cause):
    with pytest.raises(ValueError, match=cause):
        nn.replay("retrieval", dict(N=10, p=2) | grid)


def test_a_rule_is_computed_once_along_another_rules_option(client, trainings, tmp_path):
    grid = dict(N=50, p=6, cue=0.4, rule=["hebb", diluted], c=[0.3, 0.6, 1])
    found = nn.sweep("retrieval", grid, 3, store=tmp_path, client=client)
    assert trainings.total() == 3
    assert len(np.unique(found.overlap.sel(rule="hebb"), axis=0)) == 1
    xr.testing.assert_equal(found, nn.load(tmp_path))
    nn.sweep("retrieval", grid | {"c": 0.9}, 3, store=tmp_path, client=client)
    assert trainings.total() == 3


def test_cues_share_a_training_when_p_is_given(sweep, trainings):
    sweep("retrieval", 1, N=40, p=[5, 10], cue=np.linspace(0.1, 1, 10))
    assert trainings.total() == 2


def test_a_name_is_no_evidence_for_theory(client, tmp_path):
    def hebb(patterns):
        return -outer(patterns)

    grid = dict(N=[20, 40], alpha=[0.1, 0.2], rule=[hebb, "centered_hebb"])
    for found in (nn.sweep("retrieval", grid, 2, store=tmp_path, client=client), nn.load(tmp_path)):
        for predicted in (nn.summarize(found).overlap_theory, nn.capacity(found).alpha_c_theory):
            assert predicted.sel(rule="hebb").isnull().all()
            assert predicted.sel(rule="centered_hebb").notnull().all()


def test_theory_needs_every_part_that_it_was_derived_for(sweep):
    class Lazy(Parallel):
        pass

    options = dict(patterns=["random", alike], update=["parallel", Lazy], observe=activity)
    found = sweep("retrieval", N=20, alpha=[0.1], **options)
    known = nn.summarize(found).overlap_theory.notnull().squeeze()
    assert known.values.tolist() == [[True, False], [False, False]]
    assert "overlap_theory" not in nn.summarize(found.isel(patterns=0, update=0, drop=True))


@pytest.mark.parametrize(
    "nothing", [lambda patterns: 0 * outer(patterns), lambda inputs, outputs: 0 * inputs[0]]
)
def test_a_network_without_couplings_retrieves_nothing(nothing):
    found = nn.replay("retrieval", dict(N=30, p=3, rule=nothing))
    assert (found["overlap"], found["retrieved"], found["stored"]) == (0, 0, False)


def test_a_neuron_without_inputs_adds_nothing_to_the_overlap():
    def half(patterns):
        return outer(patterns) * (np.arange(40) < 10)[:, None]

    assert nn.replay("retrieval", dict(N=40, p=1, rule=half))["overlap"] == 0.25


@given(st.integers(1, 4), st.integers(2, 20), st.integers(0, 10**6))
def test_hebbs_memory_knows_its_empty_rows(p, N, seed):
    xi = nn.random_patterns(p, N, 0.8, seed)
    network = nn.train_network(xi)
    assert_array_equal(network.memory.has_inputs, network.couplings.any(axis=1))


def test_stabilities_outside_the_histogram_are_reported(sweep):
    usual, wide = (
        sweep("retrieval", N=400, alpha=0.02, cues=0, **limits)
        for limits in ({}, dict(histogram_start=0, histogram_stop=14))
    )
    for found, width in ((usual, 0.1), (wide, 0.2)):
        inside = found.stability_density.sum("stability_density_dim_0") * width
        assert_allclose(inside + found.stability_outside, 1, atol=1e-6)
    assert (usual.stability_outside > 0.9).all() and (wide.stability_outside == 0).all()
    assert re.search(r"9\d % outside", nn.plot(usual).axes[0].texts[0].get_text())


@pytest.mark.parametrize("rule", ["hebb", "optimal", "minover"])
def test_results_cannot_be_changed(rule):
    xi = nn.random_patterns(4, 20, rng=0)
    network, neuron = nn.train_network(xi, rule), nn.train_neuron(xi, xi[:, 0], rule)
    arrays = [network.stabilities, network.couplings, network.fields]
    for values in [*arrays, neuron.couplings, neuron.stabilities, neuron.embedding]:
        if values is not None:
            with pytest.raises(ValueError, match="read-only"):
                values[:] = -1
    for result in (network, neuron):
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.converged = False


def test_partial_functions_and_objects_are_rules(sweep):
    @dataclasses.dataclass
    class Scaled:
        gain: float

        def __call__(self, patterns):
            return self.gain * outer(patterns)

    rules = [partial(diluted, c=1), partial(diluted, c=0), Scaled(2), "hebb"]
    found = sweep("retrieval", N=40, p=5, cue=0.5, rule=rules).overlap
    assert found.rule.values.tolist() == ["diluted(c=1)", "diluted(c=0)", "Scaled", "hebb"]
    assert_array_equal(found, [found[3], 0 * found[3], found[3], found[3]])


@pytest.mark.parametrize("experiment", ["storage", "retrieval"])
def test_options_of_every_type_reach_each_kind_of_function(sweep, experiment):
    seen = set()

    def patterns(rng, p, N, kind, **rest):
        seen.add(("patterns", kind, *rest.items()))
        return nn.random_patterns(p, N, rng=rng)

    def rule(inputs, outputs, *, rounds: int, kind="a", m=None):
        seen.add(("rule", rounds, type(rounds), kind, m is not None))
        return outputs @ inputs

    def observe(patterns, N, flag=False, gain=0.5):
        return {"x": gain * flag * patterns.shape[1] / N}

    parts = dict(patterns=patterns, rule=rule, observe=observe, N=6, p=2)
    found = nn.replay(experiment, parts | dict(kind="b", rounds=3.0, flag=True, other=7))
    assert seen == {("patterns", "b", ("other", 7)), ("rule", 3, int, "b", True)}
    assert found["x"] == 0.5


def test_own_patterns_meet_the_same_generator_as_random_ones(sweep):
    def mine(rng, p, N):
        return nn.random_patterns(p, N, rng=rng)

    found = sweep("retrieval", N=30, p=[2, 9], patterns=["random", mine])
    assert_array_equal(*found.stability.transpose("patterns", ...))


def test_a_neuron_takes_own_outputs_and_shows_itself(sweep):
    def taught(rng, p, N):
        inputs = rng.normal(size=(p, N))
        return inputs, np.sign(inputs[:, 0])

    def look(neuron, patterns, outputs):
        return {"least": (outputs * (patterns @ neuron.couplings)).min() / np.sqrt(8)}

    found = sweep("storage", 5, N=8, alpha=[6, 1], patterns=["random", taught], observe=look)
    assert found.stored.sel(alpha=6).all("replica").values.tolist() == [False, True]
    assert_allclose(found.least, found.stability.fillna(0), atol=1e-10)
    assert "least" in nn.plot_all(found)


def test_links_can_be_replaced(sweep):
    class Ring(Links):
        reach: int = 3

        def inputs(self, N):
            return 2 * self.reach

        def draw(self, rng, N):
            return (np.arange(N)[:, None] - np.arange(N) + self.reach) % N <= 2 * self.reach

    def count(network, patterns):
        return {"inputs": network.couplings.nnz / 50, "learned": len(patterns)}

    found = sweep("retrieval", 1, N=50, alpha=0.5, links=Ring, reach=[3, 5], observe=count)
    assert found[["inputs", "learned"]].to_dataarray()[..., 0].values.tolist() == [[6, 10], [3, 5]]


def test_a_new_rule_is_defined_in_one_place(sweep, monkeypatch):
    monkeypatch.setitem(RULES, Kaczmarz.name, Kaczmarz())
    xi = nn.random_patterns(5, 20, rng=0)

    def trained(**options):
        return nn.train_neuron(xi[:, 1:], xi[:, 0], "kaczmarz", passes=1, **options).stability

    assert trained(rng=1) == trained(rng=1) != trained(rng=2)
    assert trained(order="cyclic", rng=1) == trained(order="cyclic", rng=2)
    with pytest.raises(ValueError, match="order: 'x' should be 'random' or 'cyclic'"):
        trained(order="x")

    options = dict(rule=["kaczmarz", "pseudo_inverse"], passes=[1, 100], order=["random", "cyclic"])
    for experiment in ("storage", "retrieval"):
        mine, exact = sweep(experiment, 1, N=41, p=10, **options).stability
        assert_allclose(mine.sel(passes=100), exact.sel(passes=100))
        assert (mine.sel(passes=1) != exact.sel(passes=1)).all()

    listed = CliRunner().invoke(app, ["list"]).stdout
    assert "kaczmarz: Set each pattern's" in listed and "passes=300, order=random" in listed
    shared = ["-p", "tests.kaczmarz", "tests/test_rules.py", "-k", "kaczmarz"]
    printed = call([sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *shared], ROOT)
    assert int(re.search(r"(\d+) passed", printed)[1]) >= 10


def test_no_rules_name_is_written_outside_its_file():
    """`binary` is also a distribution of patterns."""
    homes = {name: sys.modules[type(rule).__module__].__file__ for name, rule in RULES.items()}
    strays = [
        (path.name, node.value)
        for path in (ROOT / "nnsweep").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and homes.get(node.value, str(path)) != str(path)
    ]
    assert set(strays) == {("spins.py", "binary"), ("patterns.py", "binary")}


AXES = {
    "storage": dict(
        N=[9, 12],
        alpha=[2.5, 0.5, 4],
        patterns=["random", alike],
        m=[0, 0.3],
        distribution=["gaussian", "binary"],
        flips=[0.1, 0.4],
        rule=["optimal", "centered_hebb", "minover", "perceptron", "logistic", summed],
        kappa=[0.2, 0],
        c=[3, 1],
        max_steps=[30, 5],
        jitter=[0, 2],
        penalty=[1, 0.1],
        observe=[largest, lambda rng: {"luck": rng.random()}],
    ),
    "retrieval": dict(
        N=[16, 12],
        alpha=[0.5, 0.2],
        patterns=["random", alike, "prototypes", "features"],
        m=[0, 0.3],
        flips=[0.1, 0.4],
        examples=[2, 1],
        quality=[0.5, 0.9],
        feature_load=[0.5, 0.2],
        links=["symmetric", "directed"],
        connectivity=[0.8, 1],
        rule=[
            *("hebb", "centered_hebb", "perceptron", "minover", "dense", diluted),
            *("covariance", "unlearning", "dreaming", "logistic"),
        ],
        firing_threshold=[0.1, -0.1],
        sleep=[0.1, 0.3],
        rate=[0.5, 0.1],
        kappa=[0.2, 0],
        c=[0.9, 0.5],
        max_steps=[30, 5],
        degree=[4, 3],
        penalty=[0.1],
        interaction=["polynomial", "exponential"],
        update=["sequential", "parallel"],
        temperature=[0.3, 0],
        cue=[0.5, 0.8],
        cues=[3, 0, 2],
        steps=[8, 5],
        stop_below=[0.4, -1],
        skip_stable=[True],
        threshold=[0.9, 0.5],
        stabilities=[True, False],
        histogram_start=[-1, 0],
        histogram_stop=[2, 1],
        trajectory=[3],
        observe=[
            activity,
            lambda network: {"sum": network.overlaps([1] * network.patterns.N).sum()},
        ],
        power=[1, 2],
    ),
    "one_pattern": dict(
        N=[16, 12],
        stability=[1.5, 0.5],
        symmetry=[0.5, 0],
        update=["sequential", "parallel"],
        temperature=[0.3, 0],
        cue=[0.5, 0.8],
        cues=[3, 2],
        steps=[8, 5],
        stop_below=[0.4, -1],
        skip_stable=[True],
        threshold=[0.9, 0.5],
        trajectory=[3],
    ),
    "equilibrium": dict(
        N=[16, 12],
        alpha=[0.25, 0.4],
        patterns=["random", "prototypes"],
        m=[0, 0.3],
        connectivity=[0.8, 1],
        rule=["hebb", "glass", "dreaming"],
        temperature=[0.5, 2],
        ladder=["0.5 1 2", "2 0.5"],
        sweeps=[40, 32],
        threshold=[0.9, 0.5],
    ),
    "solutions": dict(
        N=[7, 5],
        alpha=[1, 0.4],
        patterns=["random", alike],
        m=[0, 0.3],
        distribution=["gaussian", "binary"],
        flips=[0.1, 0.4],
        kappa=[0.2, 0],
    ),
    "annealing": dict(
        N=[9, 6],
        sweeps=[5, 2],
        schedule=["linear", "geometric"],
        hot=[2, 1],
        cold=[0.5, 0.1],
        reads=[3, 2],
    ),
    "encoder": dict(
        visible=[3, 2],
        hidden=[2, 1],
        links=["paper", "layered"],
        update=["sign", "gradient"],
        rate=[1, 2],
        batch=[1, 2],
        initial=["zero", "random"],
        schedule=["2@20 2@10", "3@10"],
        samples=[2, 1],
        statistics=["annealed", "exact"],
        settlings=[1, 2],
        noise_off=[0.1, 0],
        noise_on=[0.1, 0],
        warm_up=[1, 0],
        noisy_cycles=[1, 3],
        min_cycles=[0, 3],
        max_cycles=[4, 3],
        hold=[1, 2],
        code=["weights", "gaps"],
        same_noise=[True, False],
    ),
    "classification": dict(
        dataset=["a.csv", "b.csv"],
        label=["y", "z"],
        ignore=["u", "v"],
        model=["boltzmann", "mlp"],
        hidden=[3, 2],
        folds=[3, 2],
        encoding=["one_hot", "dummy"],
        links=["layered", "full"],
        statistics=["exact", "annealed"],
        update=["gradient", "sign"],
        initial=["random", "zero"],
        rate=[0.1, 0.01],
        cycles=[2, 1],
        batch=[64, 32],
        decay=[0, 0.1],
        noise=[0, 0.1],
        schedule=["2@2 2@1", "1@1"],
        samples=[1, 2],
    ),
}
AXES["teacher_student"] = {
    name: each if name in ("alpha", "rule", "patterns") else each[:1]
    for name, each in AXES["storage"].items()
} | dict(noise=[0.2, 0])


def usable(experiment, grid):
    """Without the options that none of its parts takes."""
    while True:
        try:
            plan_sweep(BUILT_IN[experiment], grid, 1, 1)
            return grid
        except ValueError as error:
            name = re.match(r"grid\.(\w+): (no chosen part|unknown key)", str(error))[1]
            grid = {key: each for key, each in grid.items() if key != name}


def test_every_parameter_has_values_to_try():
    for name, experiment in BUILT_IN.items():
        slots = experiment.model.slots.values() if experiment.model else ()
        parts = [each for slot in slots for each in (slot.base(), *slot.built_in.values())]
        options = {option for part in parts for option in part.parameters}
        if name in ("storage", "teacher_student"):
            of_neurons = (each for each in parts if getattr(each, "trains_neurons", True))
            options = {option for part in of_neurons for option in part.parameters}
        if name == "equilibrium":  # the options of its rules and patterns are tried in retrieval
            options -= AXES["retrieval"].keys()
        assert {*experiment.parameters, *options} - {"p"} <= set(AXES[name]), name


@pytest.mark.parametrize(
    ("experiment", "along"),
    [(name, axis) for name in BUILT_IN for axis, each in AXES[name].items() if len(each) > 1],
)
@settings(max_examples=2, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 10**6))
def test_a_point_in_a_grid_equals_the_point_alone(
    client, files, monkeypatch, experiment, along, seed
):
    monkeypatch.chdir(Path(files[0]).parent)
    axes, rng = AXES[experiment], np.random.default_rng([seed, *along.encode()])
    varied = {along, "rule", "patterns", "observe", rng.choice(list(axes))}
    grid = {
        name: each if name in varied else each[rng.integers(len(each))]
        for name, each in axes.items()
    }
    if "connectivity" in grid and grid["connectivity"] != 1:  # these refuse some diluted links
        refusing = ["dense", "unlearning"] if "directed" in grid.get("links", ()) else ["dense"]
        grid["rule"] = [each for each in grid["rule"] if each not in refusing]
    grid = usable(experiment, grid)
    if "alpha" in grid and seed % 2:
        grid["p"] = np.round(np.multiply(grid.pop("alpha"), 10)).astype(int).tolist()
    whole = nn.sweep(experiment, grid, 2, seed, client=client)
    for _ in range(3):
        place = {name: rng.integers(whole.sizes[name]) for name in grid if name in whole.dims}
        point = usable(experiment, grid | {name: grid[name][k] for name, k in place.items()})
        alone = nn.replay(experiment, point, replica=1, seed=seed)
        alone = {name: each[1] if isinstance(each, tuple) else each for name, each in alone.items()}
        assert_same_results(whole.isel(place | {"replica": 1}), alone)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["storage", "retrieval"]), st.booleans(), st.data())
def test_each_replica_trains_once_for_what_a_rule_sees(client, trainings, experiment, by_p, data):
    axes = {name: AXES[experiment][name] for name in ("kappa", "c", "max_steps", "observe")}
    axes |= {"p": [4, 2, 3]} if by_p else {"alpha": [0.5, 0.25, 0.26]}
    axes["rule"] = ["minover", "pseudo_inverse"] + ["hebb"] * (experiment == "retrieval")
    if experiment == "retrieval":
        axes |= {name: AXES[experiment][name] for name in ("cue", "update", "threshold")}
    grid = {"N": 8} | {
        name: data.draw(st.permutations(axes[name]))[: data.draw(st.integers(1, 3))]
        for name in data.draw(st.permutations(list(axes)))
    }
    grid["rule"] = list({*grid["rule"], "minover"})
    trainings.clear()
    nn.sweep(experiment, grid, 2, client=client)
    loads = set(grid["p"] if by_p else np.round(np.multiply(grid["alpha"], 8)))
    rules = len(grid["c"]) * len(grid["max_steps"]) + (experiment == "retrieval") * (
        "hebb" in grid["rule"]
    )
    assert len(trainings) == len(loads) * rules
    for (method, *_), count in trainings.items():
        assert count == 2 * (8 if (experiment, method) == ("retrieval", "train_neuron") else 1)


def test_shared_work_is_keyed_by_its_arguments():
    work, calls = SharedWork(1, "", 0), []

    def once(*arguments):
        return work.call(counted, *arguments)

    def counted(*arguments):
        calls.append(arguments)
        return len(calls)

    different = [
        1,
        1.5,
        True,
        "1",
        [1],
        (1,),
        {"a": 1},
        {"a": 2},
        np.ones(2),
        np.ones((1, 2)),
        work,
    ]
    assert [once(each) for each in different] == list(range(1, 12))
    assert (once(np.ones(2)), once([1]), once({"a": 2}), len(calls)) == (9, 5, 8, 11)
    with pytest.raises(nn.ExperimentError, match=r"replica\.seed"):
        once(np.random.default_rng())


def test_large_shared_results_do_not_pile_up():
    class Large:
        def __init__(self, _made_from):
            pass

    work = SharedWork(1, "", 0)
    first = work.call(Large, 1, keep_all=False)
    work.call(repr, first)
    first = weakref.ref(first)
    work.call(Large, 2, keep_all=False)
    assert first() is None


def stepwise(J, fields, states, steps):
    for _ in range(steps):
        h = states @ J.T + fields
        states = np.where(h == 0, states, np.sign(h))
    return states


@given(st.integers(2, 25), st.booleans(), st.booleans(), st.integers(0, 10**6))
def test_given_couplings_follow_their_fields(N, sparse, with_fields, seed):
    rng = np.random.default_rng(seed)
    given = rng.integers(-2, 3, (N, N)) * (rng.random((N, N)) < 0.4)
    J, fields = given - np.diag(given.diagonal()), rng.integers(-2, 3, N) * with_fields
    xi, cues = nn.random_patterns(3, N, rng=rng), nn.random_patterns(4, N, rng=rng)
    matrix = scipy.sparse.coo_matrix(given) if sparse else given
    network = nn.Network.from_couplings(matrix, xi, fields if with_fields else None)

    assert scipy.sparse.issparse(network.couplings) == sparse
    assert_array_equal(network.couplings.toarray() if sparse else network.couplings, J)
    found = network.recall(cues, steps=6)
    for cue, state, steps in zip(cues, found.states, found.steps, strict=True):
        assert_array_equal(state, stepwise(J, fields, cue, steps))
    assert_allclose(network.energies(cues), -np.vecdot(cues, cues @ J.T) / 2 - cues @ fields)
    assert_array_equal(np.sign(network.stabilities), np.sign(xi * (xi @ J.T + fields)))
    settled = network.recall(cues, "sequential", rng=seed, steps=30)
    fixed = settled.states[settled.period == 1]
    assert_array_equal(stepwise(J, fields, fixed, 1), fixed)

    dense = nn.Network.from_couplings(J, xi, fields)
    assert (network.radius, network.symmetry) == pytest.approx((dense.radius, dense.symmetry))
    for update in ("parallel", "sequential"):
        one, other = (each.recall(cues, update, 0.7, seed, 5).states for each in (network, dense))
        assert_array_equal(one, other)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_outside_fields_give_the_boltzmann_weights(form):
    J, fields, T = np.array([[0, 0.5], [0.5, 0]]), np.array([0.4, -0.9]), 1.3
    states = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    weights = np.exp((0.5 * states.prod(axis=1) + states @ fields) / T)
    network = nn.Network.from_couplings(form(J), states, fields)
    found = network.recall(np.ones((20_000, 2)), "sequential", T, rng=0, steps=10).states
    assert_allclose(found.mean(axis=0), weights @ states / weights.sum(), atol=4 / 20_000**0.5)


@pytest.mark.parametrize(
    ("J", "fields", "cause"),
    [
        (np.ones((2, 3)), None, r"shape \(2, 2\), not \(2, 3\)"),
        (scipy.sparse.csr_array([[0, np.inf], [1, 0]]), None, "NaN or infinity"),
        (1j * np.ones((2, 2)), None, "real numbers"),
        (np.ones((2, 2)), [1, 2, 3], "one number or 2"),
    ],
)
def test_bad_couplings_are_named(J, fields, cause):
    with pytest.raises(ValueError, match=cause):
        nn.Network.from_couplings(J, [[1, -1]], fields)


def test_a_matrix_from_a_file_is_swept_for_its_basins(sweep, tmp_path):
    xi = nn.random_patterns(5, 100, rng=0)
    J = outer(xi.astype(float))
    np.save(tmp_path / "xi.npy", xi)
    np.save(tmp_path / "J.npy", J)
    scipy.sparse.save_npz(tmp_path / "sparse.npz", scipy.sparse.csr_array(J))
    np.savez(tmp_path / "pinned.npz", couplings=J, fields=np.full(100, 1e4))
    rules = ["hebb", *(tmp_path / name for name in ("J.npy", "sparse.npz", "pinned.npz"))]
    found = sweep("retrieval", 10, patterns=tmp_path / "xi.npy", rule=rules, cue=[0, 0.2, 0.6, 1])
    hebb, dense, sparse, pinned = found.overlap
    assert_array_equal([dense, sparse], [hebb, hebb])
    assert found.p == 5 and (abs(pinned) < 0.3).all()
    assert (nn.capacity(found).cue_c[:3] < 0.6).all()

    np.savez(tmp_path / "two.npz", a=J, b=J)
    np.save(tmp_path / "small.npy", J[:3, :3])
    for name, grid, cause in [
        ("J.npy", dict(N=100, p=5, patterns="random"), "give the patterns that they store"),
        ("two.npz", {}, "it holds a, b"),
        ("small.npy", {}, r"\(3, 3\), but the patterns have 100 spins"),
        (write(tmp_path / "J.csv", "0,1\n1,0"), {}, "numpy.save"),
    ]:
        with pytest.raises(ValueError, match=cause):
            sweep("retrieval", **dict(patterns=tmp_path / "xi.npy", rule=tmp_path / name) | grid)


@given(st.integers(0, 14), st.sampled_from([1, 3, 1000]), st.integers(0, 10**6))
def test_a_trajectory_goes_on_through_fixed_points_and_cycles(k, steps, seed):
    def by_hand(network, states, targets):
        J, series = network.couplings, []
        states = targets
        for _ in range(k + 1):
            series.append(np.mean(targets * states))
            states = stepwise(J, 0, states, 1)
        return {"expected": series}

    def glass(patterns, rng):
        J = rng.normal(size=(12, 12))
        return J + J.T

    point = dict(N=12, p=6, rule=glass, steps=steps, trajectory=k, observe=by_hand)
    found = nn.replay("retrieval", point, seed=seed)
    assert_allclose(found["overlap_by_step"][1], found["expected"], atol=1e-12)


@pytest.mark.parametrize("temperature", [0, 0.4])
def test_what_is_measured_does_not_change_the_run(temperature):
    point = dict(N=60, alpha=0.2, cue=0.5, update="sequential", temperature=temperature, steps=40)
    plain = nn.replay("retrieval", point)
    found = nn.replay("retrieval", point | dict(trajectory=40, observe=activity, threshold=0.1))
    assert (found["overlap"], found["q"]) == (plain["overlap"], plain["q"])
    series = found["overlap_by_step"][1]
    end = series[21:].mean() if temperature else series[-1]
    assert [*series[:2], end] == pytest.approx([0.5, plain["first_step_overlap"], plain["overlap"]])


def test_a_sweep_names_its_study(client, tmp_path):
    grid = dict(N=30, alpha=[0.1, 0.6], cue=[0, 0.5, 1], trajectory=3)
    usual = nn.sweep("retrieval", grid, 3, client=client)
    named = nn.sweep("retrieval", grid, 3, store=tmp_path, client=client, study="capacity")
    xr.testing.assert_equal(usual, named)
    assert "cue_c" in nn.capacity(usual) and "cue_c" in nn.capacity(named, study="basins")
    assert "alpha_c" in nn.capacity(named) and "alpha_c" in nn.capacity(nn.load(tmp_path))
    assert list(nn.plot_all(named)) == ["retrieved", "overlap", "trajectory"]

    mine = nn.Study(theory={"q": lambda cue: cue}, figures=[nn.Curves("mine", "q", "cue", "alpha")])
    own = nn.sweep("retrieval", grid, 3, store=tmp_path, client=client, study=mine)
    assert list(nn.plot_all(own)) == ["mine"]
    summary = nn.summarize(own)
    assert (summary.q_theory == summary.cue_realised).all() and "overlap_theory" in summary
    assert len(nn.generations(tmp_path)) == 1


def test_a_configuration_names_its_study(tmp_path):
    write(tmp_path / "mine.py", "import nnsweep as nn\nIT = nn.Study(medians=['q'])\nOTHER = 1")

    def study(name):
        sweep = f"{{experiment: retrieval, study: '{name}', replicas: 1, grid: {{N: 9, p: 2}}}}"
        return load_config(write(tmp_path / "c.yaml", f"sweeps: {{s: {sweep}}}")).sweeps["s"].study

    assert study("basins").transition.control == "cue"
    assert study("mine.py:IT").medians == ("stability", "q")
    for name, cause in (("basin", "use capacity, phases, basins"), ("mine.py:OTHER", "nn.Study")):
        with pytest.raises(ConfigError, match=f"sweeps.s.study: .*{cause}"):
            study(name)
