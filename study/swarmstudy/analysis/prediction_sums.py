"""Sums over stored predictions, from which any metric follows for any set of rows or trials."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from swarmbp.base import Floats, Integers
from swarmstudy.execution.metrics import ERROR_TERMS, METRICS, ClassCounts, ErrorSums, error_terms

# A piece of the predictions table -> for each of its rows, the line and the block to add it to.
Placement = Callable[[pd.DataFrame], tuple[Integers, Integers | int]]


class PredictionSums:
    """`table` is (lines, blocks × `stride`): each block has the terms of some predictions.

    `predictions` are pieces of one dataset's table, with classes as numbers; `width` counts the
    classes or targets.
    """

    def __init__(
        self,
        predictions: Iterable[pd.DataFrame],
        place: Placement,
        blocks: int,
        metric: str,
        width: int,
    ) -> None:
        self.metric, self.width = METRICS[metric], width
        self.regression = self.metric.task == "regression"
        self.stride = width * (ERROR_TERMS if self.regression else 3)
        self._center: Floats | None = None
        self.table = sparse.csr_array((1, blocks * self.stride))
        for piece in filter(len, predictions):
            self._add(piece, *place(piece))
        self.total: Floats = self.table.sum(0).reshape(blocks, self.stride).sum(0)

    def errors(self, sums: Floats) -> ErrorSums:
        """Of each target, in its own units, from sums (..., stride)."""
        return ErrorSums(sums.reshape(*sums.shape[:-1], self.width, ERROR_TERMS))

    def counts(self, sums: Floats) -> ClassCounts:
        return ClassCounts(*np.split(sums, 3, axis=-1))

    def scores(self, sums: Floats) -> Any:
        """Sums (..., stride) -> scores (...). Several targets count in their own deviations."""
        with np.errstate(all="ignore"):
            if not self.regression:
                return self.metric.formula(self.counts(sums))
            by_target = self.metric.formula(self.errors(sums))
            if self.metric.in_target_units and self.width > 1:
                deviations = self.errors(self.total).deviation
                by_target = by_target / np.where(deviations > 0, deviations, 1)
            return by_target.mean(-1)

    def _add(self, piece: pd.DataFrame, lines: Integers, blocks: Integers | int) -> None:
        truth, predicted = piece["truth"].to_numpy(), piece["prediction"].to_numpy()
        width = self.width
        if self.regression:
            truth, predicted = truth.reshape(-1, width), predicted.reshape(-1, width)
            self._center = truth.mean(0) if self._center is None else self._center
            values = error_terms(truth, predicted, self._center).reshape(len(piece), -1)
            columns = np.resize(np.arange(self.stride), values.shape)
        else:
            values = np.column_stack([truth == predicted, np.ones((len(piece), 2))])
            columns = np.column_stack([truth, width + truth, 2 * width + predicted]).astype(int)
        columns = columns + self.stride * np.reshape(blocks, (-1, 1))
        shape = (max(self.table.shape[0], lines.max() + 1), self.table.shape[1])
        self.table.resize(shape)
        places = lines.repeat(values.shape[1]), columns.ravel()
        self.table = self.table + sparse.csr_array((values.ravel(), places), shape)
