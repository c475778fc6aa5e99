"""The pipeline as scikit-learn estimators. They run in the calling process, without Ray."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from swarmbp.base import Floats, Integers
from swarmstudy.data.copies import find_copies
from swarmstudy.data.dataset import Column, Dataset, Schema
from swarmstudy.data.reading.categories import find_categories, match_categories
from swarmstudy.methods.overrides import combine, flatten
from swarmstudy.models.doubts import summary
from swarmstudy.models.fitting import fit_model
from swarmstudy.planning.parsing import check_values

_ARRAY: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """`method` is a preset. The next four parameters override it unless None, and `settings`
    overrides any other key of a study file, such as {"train.decay": 0.5}.

    Missing cells are filled, and a DataFrame's text and category columns are one-hot encoded.
    After `fit`, `model_` is a `swarmstudy.Model` that can be saved.
    """

    def __init__(
        self,
        method: str = "gapso-plus",
        hidden: Sequence[int] | None = None,
        population: int | None = None,
        generations: int | None = None,
        epochs: int | None = None,
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.hidden = hidden
        self.population = population
        self.generations = generations
        self.epochs = epochs
        self.settings = settings
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _validated(self, X: Any, y: Any, **checks: Any) -> tuple[Floats, np.ndarray]:
        # A DataFrame has NaN for a missing cell, so a text such as "NA" is a category.
        self.categories_ = {
            at: tuple(sorted(find_categories(column.astype(str), missing=[""])[1]))
            for at, (_, column) in enumerate(X.items() if isinstance(X, pd.DataFrame) else [])
            if not pd.api.types.is_numeric_dtype(column.infer_objects())
        }
        checks |= _ARRAY
        features, truth = validate_data(self, self._coded(X), y, ensure_min_samples=3, **checks)
        return features, truth

    def _coded(self, X: Any) -> Any:
        if not isinstance(X, pd.DataFrame) or not self.categories_:
            return X
        if X.shape[1] <= max(self.categories_):  # scikit-learn's own check will name the fault
            return X
        coded = X.copy()
        for at, categories in self.categories_.items():
            coded.isetitem(at, match_categories(categories, X.iloc[:, at].astype(str), None))
        return coded

    def _fit(
        self, features: Floats, truth: Floats | Integers, labels: tuple[str, ...] | None
    ) -> Self:
        width = features.shape[1]
        names = getattr(self, "feature_names_in_", [f"column {at + 1}" for at in range(width)])
        columns = tuple(Column(name, at, self.categories_.get(at)) for at, name in enumerate(names))
        targets = tuple(Column(f"y{at + 1}", width + at) for at in range(truth[0].size))
        has_names = hasattr(self, "feature_names_in_")
        schema = Schema(columns, targets, labels, width + len(targets), has_names, spaced=False)
        named = {
            "hidden": self.hidden,
            "search.population": self.population,
            "search.generations": self.generations,
            "train.epochs": self.epochs,
        }
        check_values(self.settings)
        named = {key: value for key, value in named.items() if value is not None}
        given = combine(
            flatten(self.settings or {}), named, "both as a parameter and in `settings`"
        )
        # Parameter grids are often NumPy arrays.
        overrides = {key: np.asarray(value).tolist() for key, value in given.items()}
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        data = Dataset(schema, features, truth, np.arange(1, len(truth) + 1))
        self.model_ = fit_model(data, find_copies(data), self.method, overrides, seed)
        return self

    def _outputs(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        features = validate_data(self, self._coded(X), reset=False, **_ARRAY)
        if (doubts := self.model_.doubts(features)) and (counted := summary(doubts.warnings())):
            warnings.warn(f"{counted} `model_.predict` marks them.", stacklevel=3)
        return self.model_.outputs(features)


class GAPSOClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    __doc__ = _Estimator.__doc__

    def fit(self, X: Any, y: Any) -> Self:
        features, y = self._validated(X, y)
        check_classification_targets(y)
        self.classes_, truth = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only 1 class; two or more are needed.")
        return self._fit(features, truth, tuple(map(str, self.classes_)))

    def predict(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)
        return np.asarray(self.classes_[self.model_.encoder.decode(outputs)])

    def predict_proba(self, X: Any) -> Floats:
        outputs = self._outputs(X)
        return self.model_.probabilities(outputs)


class GAPSORegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    __doc__ = _Estimator.__doc__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        features, y = self._validated(X, y, multi_output=True, y_numeric=True)
        self._flat = y.ndim == 1
        return self._fit(features, np.asarray(y, np.float64).reshape(len(y), -1), None)

    def predict(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)
        predicted = self.model_.encoder.decode(outputs)
        return predicted[:, 0] if self._flat else predicted
