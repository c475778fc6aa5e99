"""Which rows train, validate and test. A split depends on the data, root seed and number alone."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from swarmbp.base import Integers
from swarmstudy.data.dataset import Dataset
from swarmstudy.errors import UserError

_SPLIT_STREAM = 0


@dataclass(frozen=True)
class SplitSpec:
    """`test` and `validation` are shares of all rows. With folds or blocks, one is the test.

    Ordered splits leave `gap` rows out before the test, whose targets a forecast cannot yet know.
    """

    kind: Literal["random", "kfold", "ordered", "blocks"] = "random"
    test: float = 0.15
    validation: float = 0.15
    folds: int = 5
    gap: int = 0

    @property
    def in_time(self) -> bool:
        """Whether test sets are stretches of neighbouring rows, one after another."""
        return self.kind in ("ordered", "blocks")


@dataclass(frozen=True)
class Design:
    """How a dataset is split, and what the statistics and the report must know of that.

    `dates` names the column that ordered the rows. `groups` counts those that are dealt out whole,
    sets of copies included. Where the rows are `drifting`, neighbouring test blocks are not
    independent. `parts_neighbours` marks shuffled splits of rows that depend on their neighbours.
    Of the `copies`, `left_out` are in no split.
    """

    spec: SplitSpec
    splits: int
    dates: str | None = None
    groups: int | None = None
    drifting: bool = False
    parts_neighbours: bool = False
    copies: int = 0
    left_out: int = 0

    @property
    def clustered(self) -> bool:
        """Whether the rows of a test set may be alike, and so no independent evidence."""
        return self.drifting or self.groups is not None


@dataclass(frozen=True)
class Split:
    """Row positions. Unless ordered, any run of neighbours in them is itself stratified."""

    training: Integers
    validation: Integers
    test: Integers


def make_split(data: Dataset, spec: SplitSpec, root_seed: int, number: int) -> Split:
    """A `spec.test` of 0 leaves no test rows, for fitting a final model."""
    splitters = {"random": _random, "kfold": _kfold, "ordered": _ordered, "blocks": _blocks}
    split = splitters[spec.kind](data, spec, root_seed, number)
    lacks_test = spec.test and not len(split.test)
    if len(split.training) < 2 or lacks_test or (spec.validation and not len(split.validation)):
        raise UserError(_too_small(data, spec, number))
    return split


def spread_classes(data: Dataset) -> Dataset:
    """Each class keeps its rows' order, and any run of rows has the same stretch of every class."""
    return data.take(_spread(_strata(data), np.arange(data.pool), None))


def _random(data: Dataset, spec: SplitSpec, root_seed: int, number: int) -> Split:
    return _deal(data, spec, *_shuffle(data, root_seed, number))


def _kfold(data: Dataset, spec: SplitSpec, root_seed: int, number: int) -> Split:
    repeat, fold = divmod(number, spec.folds)
    return _fold(data, spec, *_shuffle(data, root_seed, repeat), fold)


def _blocks(data: Dataset, spec: SplitSpec, root_seed: int, number: int) -> Split:
    rows = np.arange(data.pool)
    return _fold(data, spec, rows, rows + 1, number % spec.folds)


def _fold(data: Dataset, spec: SplitSpec, order: Integers, ends: Integers, fold: int) -> Split:
    """Folds hold equal numbers of rows, or of groups. Validation rows follow the test fold."""
    first, last = len(ends) * np.array([fold, fold + 1]) // spec.folds
    start, stop = np.r_[0, ends][[first, last]]
    rest = np.r_[order[stop:], order[:start]]
    rest_ends = np.r_[ends[last:], ends[:first] + len(order)] - stop
    middle = _nearest_end(rest_ends[:-1], data.pool * spec.validation)
    return Split(rest[middle:], rest[:middle], np.sort(order[start:stop]))


def _ordered(data: Dataset, spec: SplitSpec, root_seed: int, number: int) -> Split:
    """A rolling origin: the latest rows are the test, and each split ends one test earlier."""
    rows = np.arange(data.pool - number * max(1, round(data.pool * spec.test)))
    first_test = len(rows) - (
        0 if data.fixed_test else _nearest_end(rows + 1, data.pool * spec.test)
    )
    rows = rows[(rows < first_test - spec.gap) | (rows >= first_test)]
    backwards = _deal(data, spec, rows[::-1], np.arange(1, len(rows) + 1))
    return Split(backwards.training[::-1], backwards.validation[::-1], backwards.test)


def _deal(data: Dataset, spec: SplitSpec, order: Integers, ends: Integers) -> Split:
    """Test rows come first in `order`, unless a file fixes them; then validation rows."""
    validation_rows, stop = data.pool * spec.validation, 0
    if data.fixed_test:
        validation_rows /= 1 - spec.test
    else:
        stop = _nearest_end(ends, data.pool * spec.test)
    middle = stop + _nearest_end(ends[ends > stop][:-1] - stop, validation_rows)
    test = np.arange(data.pool, len(data.truth)) if data.fixed_test else np.sort(order[:stop])
    return Split(order[middle:], order[stop:middle], test)


def _nearest_end(ends: Integers, rows: float) -> int:
    return int(ends[np.abs(ends - rows).argmin()]) if rows and len(ends) else 0


def _shuffle(data: Dataset, root_seed: int, repeat: int) -> tuple[Integers, Integers]:
    """Rows in random order with every class spread evenly, and where each row or group ends."""
    pool, rng = data.pool, np.random.default_rng([root_seed, _SPLIT_STREAM, repeat])
    strata = _strata(data)
    if data.groups is not None:
        pooled = data.groups[:pool]
        _, first_rows, groups = np.unique(pooled, return_index=True, return_inverse=True)
        strata = strata[first_rows]
    order = _spread(strata, rng.permutation(len(strata)), rng)
    if data.groups is None:
        return order, np.arange(1, pool + 1)
    return order.argsort()[groups].argsort(kind="stable"), np.bincount(groups)[order].cumsum()


def _strata(data: Dataset) -> Integers:
    if data.schema.labels is None:
        return np.zeros(data.pool, np.intp)
    return data.truth[: data.pool].astype(np.intp)


def _spread(strata: Integers, rows: Integers, rng: np.random.Generator | None) -> Integers:
    """`rows`, with each stratum spread evenly over the whole."""
    rows = rows[strata[rows].argsort(kind="stable")]
    # Classes are numbered afresh, so that one seen only in a test file moves nothing.
    _, classes, counts = np.unique(strata[rows], return_inverse=True, return_counts=True)
    ranks = np.arange(len(strata)) - (counts.cumsum() - counts)[classes]
    offsets = rng.random(len(counts))[classes] if rng else 0.5
    places = (ranks + offsets) / counts[classes]
    return np.asarray(rows[places.argsort(kind="stable")])


def _too_small(data: Dataset, spec: SplitSpec, number: int) -> str:
    if spec.kind == "ordered" and number:
        return (
            f"The rows are too few for {number + 1} ordered splits; lower 'splits' or 'split.test'."
        )
    units = "rows" if data.groups is None else "groups"
    count = len(data.truth) if data.groups is None else len(np.unique(data.groups))
    return f"{count} {units} are too few for training, validation and test rows as [split] asks."
