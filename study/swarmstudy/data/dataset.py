"""A dataset as numbers, with the schema that ties those numbers to the user's columns."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from swarmbp.base import Floats, Integers

Task = Literal["classification", "regression"]

_MOST_POINTS = 1500


@dataclass(frozen=True)
class Column:
    """`position` counts the table's columns from 0. Only a categorical column has `categories`."""

    name: str
    position: int
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Window:
    """A forecast's features: the last `lags` values of each of the `columns`, oldest first.

    The targets come first among the columns, and lie `horizon` rows after their last value.
    """

    lags: int
    horizon: int
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class Schema:
    """`labels` are the classes as written, or None for regression.

    `width` counts all the table's columns, and `named` says whether it had a header. If
    `spaced`, blank columns may have stood among them; if `in_columns`, they were the file's rows.
    """

    features: tuple[Column, ...]
    targets: tuple[Column, ...]
    labels: tuple[str, ...] | None
    width: int
    named: bool
    window: Window | None = None
    spaced: bool = True
    in_columns: bool = False

    @property
    def inputs(self) -> tuple[Column, ...]:
        """The columns that a file must hold for a prediction."""
        return self.window.columns if self.window else self.features

    @property
    def task(self) -> Task:
        return "regression" if self.labels is None else "classification"

    @property
    def measured(self) -> int:
        """How many features are not categorical."""
        return sum(column.categories is None for column in self.features)

    @property
    def outputs(self) -> int:
        return len(self.labels or self.targets)


@dataclass(frozen=True, eq=False)
class Dataset:
    """`features` (rows, columns) is float64, with category numbers, and NaN for missing cells.

    `truth` is class numbers (rows,) or targets (rows, targets). `row_numbers` count the file's
    data rows from 1. The last `fixed_test` rows came from a test file.
    """

    schema: Schema
    features: Floats
    truth: Floats | Integers
    row_numbers: Integers
    groups: Integers | None = None
    fixed_test: int = 0

    @property
    def pool(self) -> int:
        """How many rows a split may deal out."""
        return len(self.truth) - self.fixed_test

    def take(self, rows: Integers) -> "Dataset":
        """These rows of the pool in this order, and then those of the test file."""
        if np.array_equal(rows, np.arange(self.pool)):
            return self
        rows = np.r_[rows, self.pool : len(self.truth)]
        return replace(
            self,
            features=self.features[rows],
            truth=self.truth[rows],
            row_numbers=self.row_numbers[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def sample_points(self) -> list[tuple[float, float, int]]:
        """Some rows (x1, x2, class) if there are classes and just two measured features."""
        if not self.schema.labels or not self.schema.measured == len(self.schema.features) == 2:
            return []
        rows = np.random.default_rng(0).permutation(len(self.truth))[:_MOST_POINTS]
        sample = zip(self.features[rows].tolist(), self.truth[rows].tolist(), strict=True)
        return [(x, y, label) for (x, y), label in sample if not np.isnan(x + y)]

    @cached_property
    def digest(self) -> str:
        """Covers all that a trial's results depend on; file and column names are not in it."""
        categories = [column.categories for column in self.schema.features]
        outline: list[object] = [categories, self.schema.labels]
        outline += [self.fixed_test, self.features.shape]
        if window := self.schema.window:
            outline.append([window.lags, window.horizon])
        digest = hashlib.sha256(json.dumps(outline).encode())
        for array in self.features, self.truth, self.row_numbers, self.groups:
            if array is not None:
                digest.update(np.ascontiguousarray(array, np.float64).data)
        return digest.hexdigest()
