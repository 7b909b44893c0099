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

# Chosen on the six UCI tables, parity and a checkerboard.
EFFORT = 3000  # cycles·√rows
FEW_ROWS = 150  # on fewer, the full prior would wipe out a rule such as XOR
BATCH, SIGN_STEP = 16, 0.03


class BoltzmannClassifier(ClassifierMixin, BaseEstimator):
    """A machine with the features clamped on its inputs, and one visible unit on for each class.

    Features are centred and scaled. By default the `hidden` units have no links among them, so
    both phases are summed exactly, at any size. With `statistics="annealed"`, learning and
    prediction clamp the inputs and anneal the rest.

    `rate` and `cycles` suit the table unless they are given; the rate falls linearly to zero.
    `decay` is the inverse variance of a Gaussian prior on the weights, which a small table
    weakens. `noise` is the chance that a random class is clamped. The other options are those of
    `BoltzmannMachine`, and the fitted one is `machine_`.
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

    def fit(self, X: ArrayLike, y: ArrayLike) -> "BoltzmannClassifier":
        rows, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)  # type: ignore[call-overload]
        # An indicator becomes ±1 before centring. Standardised, a rare one would be huge.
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
        share = min((self.batch or BATCH) / BATCH, 1)  # a small batch is noisy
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
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64)
        unknown = np.full((len(rows), len(self.classes_)), np.nan)
        # On a copy, so that annealing meets the same noise in every call.
        return copy.deepcopy(self.machine_).complete(unknown, self._inputs(rows))

    def predict(self, X: ArrayLike) -> NDArray:
        chances = self.predict_proba(X)
        return self.classes_[chances.argmax(axis=1)]

    def _inputs(self, rows: NDArray) -> NDArray[np.float64]:
        centred = rows - self.mean_
        return np.divide(centred, self.scale_, out=centred)
