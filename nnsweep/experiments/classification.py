"""One cross-validation of a Boltzmann machine, or of back-propagation, on a table."""

import logging
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le
lazy from sklearn.neural_network import MLPClassifier

from nnsweep.boltzmann.machine import BoltzmannMachine
from nnsweep.boltzmann.options import (
    CLASSIFIER_DECAY,
    CLASSIFIER_SCHEDULE,
    Chance,
    Initial,
    Links,
    Rate,
    Statistics,
    Times,
    Units,
    Update,
)
from nnsweep.declarations import Experiment, Replica, Seed
from nnsweep.models.papers import ACKLEY
from nnsweep.tables import NAMES
lazy from nnsweep.boltzmann.classifier import BoltzmannClassifier
lazy from nnsweep.tables.folds import cross_validate, split
lazy from nnsweep.tables.reading import read_table
lazy from nnsweep.tables.table import Table

MLP_EPOCHS = 1000  # With scikit-learn's default of 200, small tables have not converged.


def classification(
    rng: np.random.Generator,
    dataset: str,
    label: str | int = "",
    ignore: str | int = "",
    model: Literal["boltzmann", "mlp"] = "boltzmann",
    hidden: Units = 32,
    folds: Annotated[int, Ge(2), Le(1000)] = 5,
    encoding: Literal["one_hot", "dummy"] = "one_hot",
    links: Links = "layered",
    statistics: Statistics = "exact",
    update: Update = "gradient",
    initial: Initial = "random",
    rate: Rate | None = None,
    cycles: Times | None = None,
    batch: Times = 16,
    decay: Annotated[float, Ge(0)] = CLASSIFIER_DECAY,
    noise: Chance = 0.0,
    schedule: str = CLASSIFIER_SCHEDULE,
    samples: Times = 8,
    *,
    replica: Replica,
) -> dict[str, Any]:
    """A stratified cross-validation on a named table or a file. All models get the same folds.

    Parameters:
    dataset     the name of a table, or a file beside the configuration or in the working directory
    label       the column that holds the classes, by name or number; the last one if unset
    ignore      the columns to leave out, as one text such as `id, ward`
    model       a Boltzmann machine, or scikit-learn's back-propagation
    hidden      the number of hidden units
    folds       the number of folds
    encoding    `one_hot` has an indicator for each category, or a single one for two categories;
                `dummy` always leaves the first category out
    links       which units of the machine are linked
    statistics  whether the machine's averages are summed exactly, or sampled after annealing
    update      whether a weight moves by the gradient, or by a fixed step along its sign
    initial     the weights before learning
    rate        the learning rate; chosen to suit the temperature if unset
    cycles      the passes through the table; if unset, 3000/√rows, or up to 1,000 for `mlp`
    batch       the rows for one step of learning
    decay       the strength of the weight decay
    noise       the chance that a random class is clamped in place of the true one
    schedule    the stages of annealing, each as time@temperature
    samples     the time units for which a phase is sampled after annealing

    Observables:
    train_error  the share of the training rows that are misclassified
    test_error   the share of all rows that are misclassified while they are held out
    """
    options: dict[str, Any] = dict(hidden=hidden, cycles=cycles)
    if model != "mlp":  # The MLP ignores these, so it is fitted once for all their values.
        options |= dict(links=links, statistics=statistics, update=update, initial=initial)
        options |= dict(rate=rate, batch=batch, decay=decay, noise=noise)
        options |= dict(schedule=schedule, samples=samples)
    task = replica.data, folds, encoding, replica.seed
    return replica.shared(_errors, model, options, *task)


def _errors(
    model: str, options: dict[str, Any], table: Table, folds: int, encoding: Any, seed: Seed
) -> dict[str, Any]:
    if model == "mlp":
        layers = [options["hidden"]] if options["hidden"] else []
        estimator = MLPClassifier(layers, max_iter=options["cycles"] or MLP_EPOCHS)
    else:
        estimator = BoltzmannClassifier(**options)
    rng = seed.generator()
    return cross_validate(estimator, split(table, folds, encoding, rng), rng)


def check(model: str, hidden: int, links: Links, statistics: Statistics, schedule: str) -> None:
    if model == "boltzmann":
        BoltzmannMachine(
            2, hidden, classes=True, links=links, statistics=statistics, schedule=schedule
        )


def load(dataset: str | Path, label: str | int, ignore: str | int) -> Table:
    ignored = [name.strip() for name in str(ignore).split(",") if name.strip()]
    table = read_table(dataset, None if label == "" else label, ignored)
    if isinstance(dataset, Path):  # Only a warning is also shown to a caller in Python.
        logging.getLogger("nnsweep").warning(table.describe())
    return table


CLASSIFICATION = Experiment(
    classification,
    disorder=("folds",),
    check=check,
    files={"dataset": NAMES},
    load=load,
    papers=[ACKLEY],
)
