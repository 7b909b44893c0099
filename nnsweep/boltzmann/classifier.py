"""A Boltzmann machine as a scikit-learn classifier."""

import copy
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nnsweep.boltzmann.machine import BoltzmannMachine
from nnsweep.boltzmann.options import (
    CLASSIFIER_DECAY,
    CLASSIFIER_SCHEDULE,
    Initial,
    Links,
    Statistics,
    Update,
)

# These defaults were chosen on the six UCI tables, on parity and on a checkerboard.
EFFORT = 3000  # The default number of cycles is this over the square root of the number of rows.
FEW_ROWS = 150  # On fewer rows, the full prior would wipe out a rule such as XOR.
BATCH, SIGN_STEP = 16, 0.03


class BoltzmannClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that is a Boltzmann machine.

    The features are centred, scaled and clamped on the machine's inputs, and each class has one
    visible unit. By default the hidden units have no links among them, so the equilibrium is summed
    exactly at any size.

    Parameters
    ----------
    hidden : int
        The number of hidden units.
    links, statistics, initial, schedule, samples
        As for `BoltzmannMachine`.
    update, batch
        As for `BoltzmannMachine.learn`.
    rate : float, optional
        The first learning rate, which then falls linearly to zero. The default suits the batch.
    cycles : int, optional
        The number of passes through the table; by default 3000/√rows.
    decay : float
        The inverse variance of a Gaussian prior on the weights. It is multiplied by
        rows/(rows + 150), so that a small table gets a weaker prior.
    noise : float
        The chance that a random class is clamped in place of the true one.
    random_state : int or numpy.random.Generator, optional
        The source of the random numbers.

    Attributes
    ----------
    classes_ : array
        The class labels, sorted.
    machine_ : BoltzmannMachine
        The fitted machine.

    Examples
    --------
    >>> import nnsweep as nn
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> model = nn.BoltzmannClassifier(hidden=8, random_state=0).fit(X, y)
    >>> model.predict([[0, 1], [1, 1]]).tolist()
    ['differ', 'same']
    """

    def __init__(
        self,
        hidden: int = 32,
        *,
        links: Links = "layered",
        statistics: Statistics = "exact",
        update: Update = "gradient",
        initial: Initial = "random",
        rate: float | None = None,
        cycles: int | None = None,
        batch: int | None = BATCH,
        decay: float = CLASSIFIER_DECAY,
        noise: float = 0.0,
        schedule: str = CLASSIFIER_SCHEDULE,
        samples: int = 8,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.links = links
        self.statistics = statistics
        self.update = update
        self.initial = initial
        self.rate = rate
        self.cycles = cycles
        self.batch = batch
        self.decay = decay
        self.noise = noise
        self.schedule = schedule
        self.samples = samples
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> BoltzmannClassifier:
        """Train a new machine on a table.

        Parameters
        ----------
        X : array of shape (rows, features)
        y : array of shape (rows,)
            The class of each row.

        Returns
        -------
        BoltzmannClassifier
            This classifier, fitted.
        """
        rows, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)  # type: ignore[call-overload]
        # A feature with two values is scaled as ±1, since standardising would make a rare one huge.
        low, high = rows.min(axis=0), rows.max(axis=0)
        indicator = ((rows == low) | (rows == high)).all(axis=0)
        self.mean_, self.scale_ = rows.mean(axis=0), np.where(high > low, (high - low) / 2, np.inf)
        self.scale_[~indicator] = rows[:, ~indicator].std(axis=0)

        self.machine_ = BoltzmannMachine(
            visible=len(self.classes_),
            hidden=self.hidden,
            inputs=rows.shape[1],
            classes=True,
            links=self.links,
            initial=self.initial,
            schedule=self.schedule,
            samples=self.samples,
            statistics=self.statistics,
            rng=copy.deepcopy(self.random_state),
        )
        T = self.machine_.temperature
        share = min((self.batch or BATCH) / BATCH, 1)  # A small batch is noisy, so it steps less.
        rate = SIGN_STEP * T if self.update == "sign" else share * T * T
        self.machine_.learn(
            np.eye(len(self.classes_), dtype=np.float32)[labels],
            self._inputs(rows),
            cycles=math.ceil(EFFORT / math.sqrt(len(rows))) if self.cycles is None else self.cycles,
            update=self.update,
            rate=rate if self.rate is None else self.rate,
            slowing=1,
            batch=self.batch,
            noise=(self.noise, 0),
            decay=self.decay / ((len(rows) + FEW_ROWS) * T * T),
        )
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """The chance of each class.

        Parameters
        ----------
        X : array of shape (rows, features)

        Returns
        -------
        array of shape (rows, classes)
            Its columns are in the order of `classes_`.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64)
        unknown = np.full((len(rows), len(self.classes_)), np.nan)
        # A copy is used, so that annealing meets the same noise in every call.
        return copy.deepcopy(self.machine_).complete(unknown, self._inputs(rows))

    def predict(self, X: ArrayLike) -> NDArray:
        """The most probable class.

        Parameters
        ----------
        X : array of shape (rows, features)

        Returns
        -------
        array of shape (rows,)
        """
        chances = self.predict_proba(X)
        return self.classes_[chances.argmax(axis=1)]

    def _inputs(self, rows: NDArray) -> NDArray[np.float64]:
        centred = rows - self.mean_
        return np.divide(centred, self.scale_, out=centred)
