"""A Bayesian network classifier with scikit-learn's estimator interface."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from sklearn.utils import check_random_state
lazy from sklearn.utils.multiclass import check_classification_targets
lazy from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from bayesdesk.core.arrays import Floats
from bayesdesk.core.cell_text import format_value
from bayesdesk.core.errors import emit_notices
from bayesdesk.core.tabular import require_package
from bayesdesk.core.translation import gettext
from bayesdesk.data.case_table import CaseTable
from bayesdesk.data.column import BinMethod, Bins, Column
from bayesdesk.data.column_variables import MAX_CATEGORICAL_NUMBERS, infer_column_usage
from bayesdesk.data.readers.files import as_cases
from bayesdesk.data.readers.frames import is_frame, wrap_frame
from bayesdesk.data.readers.layout import build_column_names
from bayesdesk.learning.prediction import predict
from bayesdesk.learning.predictions import find_most_probable_states
from bayesdesk.learning.structure.learner import learn

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
except ModuleNotFoundError:  # help(bayesdesk) and `from bayesdesk import *` load this module too

    class ClassifierMixin:  # type: ignore[no-redef]
        pass

    class BaseEstimator:  # type: ignore[no-redef]
        def __new__(cls, *arguments: object, **options: object) -> Self:
            require_package("sklearn", "scikit-learn")
            return super().__new__(cls)


class BayesianNetworkClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier for texts, categories and numbers with missing values. `network_` is the learned network.

    `algorithm`, `max_parents` and `prior_count` are those of `learn`, and `structure_score` is its `score`.
    A numeric feature is discretized into at most `bins` intervals, by the `bin_method` of `Bins`.
    `target_` is the name of the class variable, whose states are in the order of `classes_`.
    """

    def __init__(
        self,
        algorithm: str = "tan",
        *,
        bins: int = 8,
        bin_method: BinMethod = "class",
        structure_score: str | None = None,
        max_parents: int | None = None,
        prior_count: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.algorithm = algorithm
        self.bins = bins
        self.bin_method = bin_method
        self.structure_score = structure_score
        self.max_parents = max_parents
        self.prior_count = prior_count
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn bins, arcs and CPTs. `sample_weight` is the number of cases that each row represents."""
        cases = self._read_features(X, y, reset=True)
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(cases.line_numbers, labels)
        check_classification_targets(labels)
        self.classes_, class_indices = np.unique(labels, return_inverse=True)
        target_name = getattr(y, "name", None)
        self.target_ = build_column_names([*cases.names, str(target_name or "class")])[-1]
        states = build_column_names([format_value(label) or repr(label) for label in self.classes_.tolist()])
        codes = (class_indices + 1).astype(np.min_scalar_type(len(states)))
        target = Column(self.target_, ("", *states), codes, role="states", is_categorical=True)
        weights = _validate_weights(sample_weight, len(cases))
        rows = np.flatnonzero(weights)
        cases = cases.select_rows(rows).with_bins(Bins(self.bin_method, self.bins))
        columns = (*(_assign_role(column, cases) for column in cases.columns), target.select_rows(rows))
        self.network_ = learn(
            dataclasses.replace(cases, columns=columns).with_weights(weights[rows]),
            self.algorithm,
            target=self.target_,
            score=self.structure_score,
            max_parents=self.max_parents,
            prior_count=self.prior_count,
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
        )
        self._feature_names = cases.names
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return the posterior of each of `classes_`. A row that the network rules out gets a uniform one."""
        check_is_fitted(self)
        cases = self._read_features(X)
        columns = [
            column.replace(name=name)
            for name, column in zip(self._feature_names, cases.columns, strict=True)
            if name in self.network_
        ]
        blank_target = Column(self.target_, ("",), np.zeros(len(cases), np.uint8))
        cases = dataclasses.replace(cases, columns=(*columns, blank_target))
        probabilities = predict(self.network_, cases, self.target_).probabilities
        return np.nan_to_num(probabilities, nan=1 / len(self.classes_))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the most probable of `classes_` for each row."""
        indices = find_most_probable_states(self.predict_proba(X))
        return np.asarray(self.classes_[indices])

    def _read_features(self, X: Any, y: object = "no_validation", reset: bool = False) -> CaseTable:
        if is_frame(X):
            features = [series.to_native() for series in wrap_frame(X).iter_columns()]
        else:
            X = check_array(X, dtype=None, ensure_all_finite="allow-nan", estimator=self, input_name="X")
            features = list(X.T)
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(len(features))])
        return as_cases(dict(zip(build_column_names(list(names)), features, strict=True)))


def _assign_role(column: Column, cases: CaseTable) -> Column:
    """Return `column` with an explicit role, so that no numeric feature is taken for an ID or a weight."""
    is_present = (column.value_counts > 0) & ~np.array(list(map(cases.is_missing, column.values)))
    numbers = column.parsed_numbers[is_present]
    if len(numbers) and not column.is_categorical and not np.isnan(numbers).any():
        are_codes = len(numbers) <= MAX_CATEGORICAL_NUMBERS and (numbers == numbers.round()).all()
        return column.replace(role="states" if are_codes and not column.numeric_value_count else "numbers")
    usage = infer_column_usage(column, cases)
    emit_notices([usage.format_notice(column)] if usage.reason else [])
    return column.replace(role=usage.kind)


def _validate_weights(sample_weight: ArrayLike | None, row_count: int) -> Floats:
    if sample_weight is None:
        return np.ones(row_count)
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (row_count,) or (weights < 0).any() or not weights.any():
        raise ValueError(
            gettext(
                "sample_weight must have a number of 0 or more for each of the {row_count:,} rows, and the "
                "weights cannot all be zero."
            ).format(row_count=row_count)
        )
    return weights
