"""The classifier, its cross-validation, and the ways in which a table reaches it."""

import itertools
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks
from typer.testing import CliRunner

import nnsweep as nn
from nnsweep.cli import app
from nnsweep.tables.folds import partition, split
from tests.helpers import NNSWEEP, call, write


@parametrize_with_checks(
    [nn.BoltzmannClassifier(), nn.BoltzmannClassifier(3, statistics="annealed", cycles=10)]
)
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_hidden_units_bend_the_boundary_whatever_the_units_of_the_features():
    (X, y), (test, truth) = (make_moons(300, noise=0.1, random_state=k) for k in (0, 1))
    bent, straight = (nn.BoltzmannClassifier(h, random_state=0).fit(X, y) for h in (32, 0))
    assert straight.score(test, truth) < 0.92 < 0.97 < bent.score(test, truth)
    units = np.array([1e-6, 1e9])
    rescaled = nn.BoltzmannClassifier(random_state=0).fit((X + 50) * units, y)
    assert_allclose(
        rescaled.predict_proba((test + 50) * units), bent.predict_proba(test), atol=1e-3
    )


@pytest.mark.parametrize("n", [2, 3])
def test_the_defaults_learn_parity_but_not_without_hidden_units(n):
    X = np.array(list(itertools.product([0, 1], repeat=n)))
    for hidden, seed in itertools.product((0, 32), range(5)):
        model = nn.BoltzmannClassifier(hidden, random_state=seed).fit(X, X.sum(axis=1) % 2)
        assert (model.score(X, X.sum(axis=1) % 2) == 1) == (hidden > 0)


def test_identifiers_with_gaps_or_repeats_are_no_features(tmp_path):
    rng = np.random.default_rng(0)
    columns = (
        rng.integers(1, 5000, 60).cumsum(),
        np.arange(60) // 3,
        rng.random(60),
        np.arange(60) // 30,
    )
    lines = ["ticket,Subject,size,y", *map("{},S{},{},{}".format, *columns, strict=True)]
    assert list(nn.read_table(write(tmp_path / "t.csv", "\n".join(lines))).features) == ["size"]


def test_annealed_predictions_estimate_the_exact_ones():
    X, y = make_moons(100, noise=0.3, random_state=0)
    annealed = nn.BoltzmannClassifier(
        4, statistics="annealed", samples=400, cycles=5, random_state=0
    ).fit(X, y)
    exact = nn.BoltzmannClassifier(4, random_state=0).fit(X, y)
    exact.machine_.weights[:] = annealed.machine_.weights
    assert_allclose(annealed.predict_proba(X), exact.predict_proba(X), atol=0.06)


def lenses(folder):
    """Cendrowska's table follows from a few rules."""
    lines = ["age,sight,astigmatic,tears,lenses"]
    for age, sight, astigmatic, tears in itertools.product("abc", ["myope", "far"], "ny", "rn"):
        hard = astigmatic == "y" and (sight == "myope" or age == "a")
        soft = astigmatic == "n" and (sight, age) != ("myope", "c")
        kind = "none" if tears == "r" or not (hard or soft) else "hard" if hard else "soft"
        lines.append(f"{age},{sight},{astigmatic},{tears},{kind}")
    return write(folder / "lenses.csv", "\n".join(lines))


def test_a_5_3_3_net_learns_the_lenses(tmp_path, client):
    path = lenses(tmp_path)
    table = nn.read_table(path)
    assert np.unique_counts(table.labels).counts.tolist() == [4, 15, 5]
    assert next(split(table, 5, "dummy", np.random.default_rng(0))).train.shape[1] == 5
    grid = {
        "dataset": str(path),
        "hidden": 3,
        "encoding": "dummy",
        "statistics": ["exact", "annealed"],
    }
    found = nn.sweep("classification", grid, replicas=3, client=client).mean("replica")
    assert (found.train_error < 0.13).all()
    assert (found.test_error > found.train_error).all()


def fold_of_each_row(labels, count, seed):
    tested = np.zeros((count, len(labels)), int)
    for k, (train, test) in enumerate(partition(labels, count, np.random.default_rng(seed))):
        assert sorted([*train, *test]) == list(range(len(labels)))
        tested[k, test] = 1
    assert (tested.sum(axis=0) == 1).all()
    return tested.argmax(axis=0)


def test_folds_are_stratified_and_even():
    labels = np.repeat([2, 0, 1, 3], [53, 21, 2, 1])
    fold = fold_of_each_row(labels, 5, seed=0)
    for rows in (labels == 0, labels == 1, labels == 2, labels >= 0):
        assert np.ptp(np.bincount(fold[rows], minlength=5)) <= 1
    assert (fold != fold_of_each_row(labels, 5, seed=1)).any()


@pytest.mark.parametrize(("count", "sizes"), [(4, [2, 2, 1, 1]), (6, 6 * [1]), (1000, 6 * [1])])
def test_there_may_be_more_folds_than_rows_of_a_class(count, sizes):
    assert np.bincount(fold_of_each_row(np.arange(6) % 2, count, seed=0)).tolist() == sizes


def test_a_test_row_cannot_change_the_encoding(tmp_path):
    def first_fold(changed=None):
        rows = [f"{k * 0.37 % 1:.2f},{'uvw'[k % 3]},{'ab'[k % 2]}" for k in range(20)]
        if changed is not None:
            rows[changed] = f"1e6,new,{'ab'[changed % 2]}"
        table = nn.read_table(write(tmp_path / "t.csv", "\n".join(["x,kind,y", *rows])))
        return next(split(table, 5, "one_hot", np.random.default_rng(0)))

    held_out = partition(np.arange(20) % 2, 5, np.random.default_rng(0))[0][1]
    plain, other = first_fold(), first_fold(held_out[0])
    assert_array_equal(plain.train, other.train)
    assert other.test[0, 0] > 1e5
    assert not other.test[0, 1:].any()


def test_the_defaults_keep_up_with_back_propagation(client):
    grid = {"dataset": "wine", "model": ["boltzmann", "mlp"], "noise": [0, 0.1]}
    replicas = nn.sweep("classification", grid, replicas=2, client=client)
    ours, theirs = replicas.test_error.sel(noise=0).mean("replica").values
    assert ours < theirs + 0.02 < 0.07
    assert_array_equal(*replicas.test_error.sel(model="mlp"))
    assert list(nn.plot_all(replicas)) == ["test_error", "train_error"]


def test_an_edited_table_is_computed_again(tmp_path, client):
    path, store = lenses(tmp_path), tmp_path / "store"
    for text in (path.read_text(), path.read_text(), path.read_text().replace("soft", "none")):
        path.write_text(text)
        nn.sweep("classification", {"dataset": str(path)}, replicas=1, store=store, client=client)
    assert len(nn.generations(store)) == 2


def test_faults_in_a_table_stop_a_sweep_before_it_starts(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"no file Iris .* one of lenses, iris"):
        nn.sweep("classification", {"dataset": "Iris"})
    with pytest.raises(nn.ExperimentError, match="no column 'colour'"):
        nn.sweep("classification", {"dataset": str(lenses(tmp_path)), "label": "colour"})
    monkeypatch.setenv("NNSWEEP_DATA", str(tmp_path))
    with pytest.raises(nn.ExperimentError, match=r"Save .*iris\.data as"):
        nn.sweep("classification", {"dataset": "iris"})


def test_the_command_survives_tiny_classes_and_leaves_out_row_numbers(tmp_path):
    rows = [f"{k + 1};{k % 7},5;{'low' if k % 7 < 3 else 'high'};{k % 2}" for k in range(40)]
    path = write(tmp_path / "t.csv", "\n".join(["n;size;kind;spare", *rows, "41;NA;odd;1"]))
    done = CliRunner().invoke(
        app, ["classify", str(path), "--label", "3", "--ignore", "spare", "--json"]
    )
    found = json.loads(done.stdout)
    assert (found["rows"], found["features"], found["classes"]) == (41, 1, 3)
    assert 1 / 41 <= found["test_error"] < 0.1 < found["majority_error"]
    assert "n: left out" in done.stderr
    assert "held out" in CliRunner().invoke(app, ["classify", str(path), "--label", "kind"]).stdout
    refused = CliRunner().invoke(app, ["classify", str(path), "--label", "colour"])
    assert (refused.exit_code, "no column 'colour'" in refused.output) == (1, True)


def test_the_workflow_finds_a_table_beside_its_configuration(tmp_path):
    lenses(tmp_path / "study")
    grid = "{dataset: lenses.csv, label: 5}"
    config = f"sweeps: {{own: {{experiment: classification, replicas: 2, grid: {grid}}}}}"
    write(tmp_path / "study" / "c.yaml", config)
    printed = call([*NNSWEEP, "run", "study/c.yaml", "--cores", "1"], tmp_path)
    assert "age: 3 categories" in printed
    assert (tmp_path / "results" / "own" / "figures" / "test_error.png").exists()
