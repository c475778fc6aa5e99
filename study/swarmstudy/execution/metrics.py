"""The metrics: all that is known of each, and scikit-learn's scores at a fraction of its cost."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np

from swarmbp.base import Floats, Integers
from swarmstudy.data.dataset import Task

# By the metric's name.
Scores = dict[str, float]


class ClassCounts:
    """Each is (..., classes)."""

    def __init__(self, hits: Any, actual: Any, claimed: Any) -> None:
        self.hits, self.actual, self.claimed = hits, actual, claimed
        self.mentions = actual + claimed
        self._mentioned = (self.mentions > 0).sum(-1)

    def macro(self, totals: Floats) -> Any:
        """The mean share of hits in `totals`, over the classes that are true or predicted."""
        return (self.hits / np.maximum(totals, 1)).sum(-1) / self._mentioned


class ErrorSums:
    """From `error_terms`, summed over rows (..., targets, 7)."""

    def __init__(self, sums: Floats) -> None:
        rows, squared, absolute, relative, nonzero, offset, offset2 = np.moveaxis(sums, -1, 0)
        variation = offset2 - offset**2 / rows
        with np.errstate(all="ignore"):
            self.squared, self.absolute = squared / rows, absolute / rows
            self.relative = relative / nonzero  # a fraction, over the rows whose truth is not zero
            self.explained = np.where(variation > 0, 1 - squared / variation, squared == 0)


@dataclass(frozen=True)
class Metric:
    """Scores times `sign` are better when higher. `formula` takes the task's counts or sums."""

    task: Task
    sign: Literal[1, -1]
    unit: Literal["%", ""]
    formula: Callable[[Any], Any]


# Each task's first metric is its default.
METRICS = {
    "accuracy": Metric("classification", 1, "%", lambda n: n.hits.sum(-1) / n.actual.sum(-1)),
    "f1": Metric("classification", 1, "%", lambda n: 2 * n.macro(n.mentions)),
    "precision": Metric("classification", 1, "%", lambda n: n.macro(n.claimed)),
    "recall": Metric("classification", 1, "%", lambda n: n.macro(n.actual)),
    "rmse": Metric("regression", -1, "", lambda errors: np.sqrt(errors.squared).mean(-1)),
    "mae": Metric("regression", -1, "", lambda errors: errors.absolute.mean(-1)),
    "mape": Metric("regression", -1, "%", lambda errors: errors.relative.mean(-1)),
    "r2": Metric("regression", 1, "", lambda errors: errors.explained.mean(-1)),
}


@cache
def metrics_for(task: Task) -> tuple[str, ...]:
    return tuple(name for name, metric in METRICS.items() if metric.task == task)


def score(truth: Floats | Integers, predicted: Floats | Integers) -> Scores:
    """For class numbers (rows,) or targets (rows, targets). Several targets are averaged."""
    if truth.ndim == 2:
        sums = ErrorSums(error_terms(truth, predicted, truth.mean(0)).sum(0))
        return {name: float(METRICS[name].formula(sums)) for name in metrics_for("regression")}
    classes = int(max(truth.max(), predicted.max())) + 1
    labels: list[Any] = [truth[truth == predicted], truth, predicted]
    counts = ClassCounts(*(np.bincount(each, minlength=classes) for each in labels))
    return {name: float(METRICS[name].formula(counts)) for name in metrics_for("classification")}


def error_terms(truth: Floats | Integers, predicted: Floats | Integers, center: Floats) -> Floats:
    """(rows, targets, 7): what `ErrorSums` needs summed over rows."""
    error, offset, nonzero = np.abs(predicted - truth), truth - center, truth != 0
    relative = np.divide(error, np.abs(truth), out=np.zeros(error.shape), where=nonzero)
    terms = [np.ones(error.shape), error**2, error, relative, nonzero, offset, offset**2]
    return np.stack(terms, -1)
