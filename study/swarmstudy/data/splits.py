"""Which rows train, validate and test. A split depends on the data, root seed and number alone."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from swarmbp.base import Integers
from swarmstudy.data.dataset import Dataset
from swarmstudy.errors import UserError

_SPLIT_STREAM = 0


@dataclass(frozen=True)
class Design:
    """`test` and `validation` are shares of all rows. With k folds, one fold is the test."""

    kind: Literal["random", "kfold", "ordered"] = "random"
    test: float = 0.15
    validation: float = 0.15
    folds: int = 5


@dataclass(frozen=True)
class Split:
    """Row positions. Unless ordered, any run of neighbours in them is itself stratified."""

    training: Integers
    validation: Integers
    test: Integers


def make_split(data: Dataset, design: Design, root_seed: int, number: int) -> Split:
    """A `design.test` of 0 leaves no test rows, for fitting a final model."""
    pool = len(data.truth) - data.fixed_test
    repeat, fold = divmod(number, design.folds) if design.kind == "kfold" else (number, 0)
    order: Integers = np.arange(pool)
    ends = order + 1
    if design.kind != "ordered":
        order, ends = _shuffle(
            data, pool, np.random.default_rng([root_seed, _SPLIT_STREAM, repeat])
        )
    elif design.test:  # a rolling origin: each split ends one test block earlier
        size = max(1, round(pool * design.test))
        ends = ends[: max(0, pool - number * size)]

    def cut(rows: float, after: int = 0) -> int:
        """The end of a row or group that lies nearest to `rows` past `after`."""
        later = ends[np.searchsorted(ends, after, side="right") :]
        if not rows or not len(later):
            return after
        return int(later[np.abs(later - after - rows).argmin()])

    start = stop = 0
    validation_rows = pool * design.validation
    if data.fixed_test or not design.test:
        validation_rows /= 1 - design.test
    elif design.kind == "kfold":
        # Folds hold equal numbers of rows, or of groups.
        start, stop = np.r_[0, ends][len(ends) * np.array([fold, fold + 1]) // design.folds]
    else:
        stop = cut(pool * design.test)
    if design.kind == "ordered":
        order = order[: len(ends)][::-1]
    test = np.arange(pool, len(data.truth)) if data.fixed_test else order[start:stop]
    rest = np.r_[order[stop:], order[:start]]
    ends = np.r_[ends[ends > stop] - stop, ends[ends <= start] + len(order) - stop][:-1]
    middle = cut(validation_rows)
    validation, training = rest[:middle], rest[middle:]
    if len(training) < 2 or (design.test and not len(test)) or (design.validation and not middle):
        raise UserError(_too_small(data, design, number))
    if design.kind == "ordered":
        training, validation = training[::-1], validation[::-1]
    return Split(training, validation, np.sort(test))


def _shuffle(data: Dataset, pool: int, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """Rows in random order with every class spread evenly, and where each row or group ends."""
    strata = (
        np.zeros(pool, np.intp) if data.schema.labels is None else data.truth[:pool].astype(np.intp)
    )
    if data.groups is not None:
        _, first_rows, groups = np.unique(
            data.groups[:pool], return_index=True, return_inverse=True
        )
        strata = strata[first_rows]
    shuffled = rng.permutation(len(strata))
    shuffled = shuffled[strata[shuffled].argsort(kind="stable")]
    # Classes are numbered afresh, so that one seen only in a test file moves nothing.
    _, classes, counts = np.unique(strata[shuffled], return_inverse=True, return_counts=True)
    ranks = np.arange(len(strata)) - (counts.cumsum() - counts)[classes]
    places = (ranks + rng.random(len(counts))[classes]) / counts[classes]
    order = shuffled[places.argsort(kind="stable")]
    if data.groups is None:
        return order, np.arange(1, pool + 1)
    return order.argsort()[groups].argsort(kind="stable"), np.bincount(groups)[order].cumsum()


def _too_small(data: Dataset, design: Design, number: int) -> str:
    if design.kind == "ordered" and number:
        return f"The rows allow only {number} ordered splits; lower 'splits' or 'split.test'."
    units = "rows" if data.groups is None else "groups"
    count = len(data.truth) if data.groups is None else len(np.unique(data.groups))
    return f"{count} {units} are too few for training, validation and test rows as [split] asks."
