"""Stratified cross-validation of a table. Nothing is learned from a fold's test rows."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from nnsweep.tables.table import Table

Encoding = Literal["one_hot", "dummy"]


class Fold(NamedTuple):
    train: NDArray[np.float64]
    train_labels: NDArray[np.int64]
    test: NDArray[np.float64]
    test_labels: NDArray[np.int64]


def partition(
    labels: NDArray, count: int, rng: np.random.Generator
) -> list[tuple[NDArray, NDArray]]:
    """Return the training rows and the test rows of each fold. A class may be of any size."""
    # scikit-learn stratifies only if some class has a row for every fold.
    splitter = StratifiedKFold if np.bincount(labels).max() >= count else KFold
    folds = splitter(min(count, len(labels)), shuffle=True, random_state=rng.integers(2**32))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about small classes
        return list(folds.split(labels, labels))


def split(table: Table, count: int, encoding: Encoding, rng: np.random.Generator) -> Iterator[Fold]:
    """Yield each fold, with its features encoded as numbers.

    Numbers are standardised, and a missing one is replaced by the mean. Each category becomes an
    indicator, unless the training rows lack it. The first category is dropped if there are only
    two, and always under the `dummy` encoding.
    """
    is_number = (table.features.dtypes == "float64").to_numpy()
    columns = [
        each if each.dtype == float else each.cat.codes for _, each in table.features.items()
    ]
    cells, labels = np.column_stack(columns).astype(float), np.unique_inverse(table.labels)[1]
    drop = "first" if encoding == "dummy" else "if_binary"
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()), is_number),
        (OneHotEncoder(drop=drop, handle_unknown="ignore", sparse_output=False), ~is_number),
    )
    for train, test in partition(labels, count, rng):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about new categories
            learned, held_out = encoder.fit_transform(cells[train]), encoder.transform(cells[test])
        yield Fold(learned, labels[train], held_out, labels[test])


def cross_validate(
    estimator: Any, folds: Iterable[Fold], rng: np.random.Generator
) -> dict[str, float]:
    """Fit the estimator on each fold, and return its error rates on training and test rows."""
    on_training, on_tests = [], []
    for fold in folds:
        estimator.set_params(random_state=int(rng.integers(2**32)))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            estimator.fit(fold.train, fold.train_labels)
        on_training.append(estimator.predict(fold.train) != fold.train_labels)
        on_tests.append(estimator.predict(fold.test) != fold.test_labels)
    return {
        "train_error": float(np.concatenate(on_training).mean()),
        "test_error": float(np.concatenate(on_tests).mean()),
    }
