"""The data and figures of `classification`. Editing this file recomputes no replica."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnsweep.boltzmann.machine import BoltzmannMachine
from nnsweep.boltzmann.options import Links, Statistics
from nnsweep.declarations import Experiment
from nnsweep.experiments import papers
from nnsweep.experiments.classification import classification
from nnsweep.figures.kinds import Spread
from nnsweep.tables import NAMES

if TYPE_CHECKING:
    from nnsweep.tables.table import Table


def check(model: str, hidden: int, links: Links, statistics: Statistics, schedule: str) -> None:
    if model == "boltzmann":
        BoltzmannMachine(
            2, hidden, classes=True, links=links, statistics=statistics, schedule=schedule
        )


def load(dataset: str | Path, label: str | int, ignore: str | int) -> "Table":
    from nnsweep.tables.reading import read_table  # slow to import

    ignored = [name.strip() for name in str(ignore).split(",") if name.strip()]
    table = read_table(dataset, None if label == "" else label, ignored)
    if isinstance(dataset, Path):  # as a warning, so that it is also seen from Python
        logging.getLogger("nnsweep").warning(table.describe())
    return table


def focus(values: Mapping[str, list[Any]]) -> dict[str, Any]:
    """A panel for each table. What else is varied goes along x, and then into colours."""
    options = [name for name in CLASSIFICATION.parameters if name not in ("dataset", "model")]
    varied = [name for name in (*options, "model") if len(values.get(name, ())) > 1]
    x, *series = varied or ["model"]
    captions = {
        "test_error": "The error on rows that were held out. Each dot is one cross-validation; "
        "bars give the 95 % interval of their mean, which does not cover the luck of the table.",
        "train_error": "The error on the rows that were learned.",
    }
    return {
        "figures": [Spread(y, y, x, series[::-1], caption=text) for y, text in captions.items()]
    }


CLASSIFICATION = Experiment(
    classification,
    disorder=("folds",),
    check=check,
    papers=[papers.ACKLEY],
    files={"dataset": NAMES},
    load=load,
    labels={"hidden": "hidden units", "test_error": "test error", "train_error": "training error"},
    focus=focus,
)
