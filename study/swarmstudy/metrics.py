"""Scores of predictions, as scikit-learn defines them, at a small part of its cost a call."""

import numpy as np

from swarmbp.base import Floats, Integers
from swarmstudy.data.dataset import Task

# Each task's first metric is its default.
METRICS: dict[Task, tuple[str, ...]] = {
    "classification": ("accuracy", "f1", "precision", "recall"),
    "regression": ("rmse", "mae", "mape", "r2"),
}
LOWER_IS_BETTER = ("rmse", "mae", "mape")


def score(truth: Floats | Integers, predicted: Floats | Integers) -> dict[str, float]:
    """For class numbers (rows,) or targets (rows, targets). Several targets are averaged."""
    if truth.ndim == 1:
        classes = int(max(truth.max(), predicted.max())) + 1
        counts = (truth[truth == predicted], truth, predicted)
        scores = class_scores(*(np.bincount(c, minlength=classes) for c in counts))  # type: ignore[arg-type]
    else:
        sums = error_terms(truth, predicted, truth.mean(0)).sum(0)
        scores = regression_scores(sums)
    return {name: float(value) for name, value in scores.items()}


def class_scores(hits: Floats, actual: Floats, claimed: Floats) -> dict[str, Floats]:
    """From counts (..., classes). Macro averages cover the classes that are true or predicted."""
    mentions = actual + claimed
    classes = (mentions > 0).sum(-1)
    return {
        "accuracy": hits.sum(-1) / actual.sum(-1),
        "f1": (2 * hits / np.maximum(mentions, 1)).sum(-1) / classes,
        "precision": (hits / np.maximum(claimed, 1)).sum(-1) / classes,
        "recall": (hits / np.maximum(actual, 1)).sum(-1) / classes,
    }


def error_terms(truth: Floats | Integers, predicted: Floats | Integers, center: Floats) -> Floats:
    """(rows, targets, 7): what `regression_scores` needs summed over rows."""
    error, offset, nonzero = np.abs(predicted - truth), truth - center, truth != 0
    relative = np.divide(error, np.abs(truth), out=np.zeros(error.shape), where=nonzero)
    return np.stack(
        [np.ones(error.shape), error**2, error, relative, nonzero, offset, offset**2], -1
    )


def regression_scores(sums: Floats) -> dict[str, Floats]:
    """From sums (..., targets, 7). MAPE is a fraction, over the rows whose truth is not zero."""
    rows, squared, absolute, relative, nonzero, offset, offset2 = np.moveaxis(sums, -1, 0)
    variation = offset2 - offset**2 / rows
    with np.errstate(all="ignore"):
        scores = {
            "rmse": np.sqrt(squared / rows),
            "mae": absolute / rows,
            "mape": relative / nonzero,
            "r2": np.where(variation > 0, 1 - squared / variation, squared == 0),
        }
    return {name: values.mean(-1) for name, values in scores.items()}
