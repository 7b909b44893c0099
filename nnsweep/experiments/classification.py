"""One cross-validation of a Boltzmann machine, or of back-propagation, on a table."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le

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
from nnsweep.declarations import Replica

if TYPE_CHECKING:  # how tables are read is part of the identity of the results
    import nnsweep.tables.reading  # noqa: F401

MLP_EPOCHS = 1000  # at scikit-learn's 200 it has not converged on small tables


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

    train_error  the share of the training rows that are misclassified
    test_error   the share of all rows that are misclassified while they are held out
    """
    from sklearn.neural_network import MLPClassifier  # these are slow to import

    from nnsweep.boltzmann.classifier import BoltzmannClassifier
    from nnsweep.tables.folds import cross_validate, split

    if model == "mlp":
        estimator = MLPClassifier([hidden] if hidden else [], max_iter=cycles or MLP_EPOCHS)
    else:
        estimator = BoltzmannClassifier(hidden, decay=decay).set_params(
            **dict(links=links, statistics=statistics, update=update, initial=initial, rate=rate),
            **dict(cycles=cycles, batch=batch, noise=noise, schedule=schedule, samples=samples),
        )
    # The MLP has no use for most options, and is fitted once for all their values.
    key = dataset, label, ignore, encoding, model, str(estimator.get_params())
    if key not in replica.cache:
        parts = split(replica.data, folds, encoding, rng)
        replica.cache[key] = cross_validate(estimator, parts, rng)
    return replica.cache[key]
