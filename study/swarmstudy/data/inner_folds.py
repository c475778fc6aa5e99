"""The folds that a sweep scores its candidates on. They hold none of its split's test rows."""

from dataclasses import replace

import numpy as np

from swarmstudy.data.dataset import Dataset
from swarmstudy.data.splits import Split, SplitSpec, make_split

FOLDS = 5
# Rolling origins share the later half of the rows, so that the earliest still has rows to learn.
ROLLING_SHARE = 0.5
_INNER_STREAM = 2


def inner_fold(
    data: Dataset, spec: SplitSpec, root_seed: int, split: int | None, fold: int, validates: bool
) -> Split:
    """Of the same kind as the study's splits. With no `split`, it is drawn from all the rows.

    Past the last fold, shuffled rows are dealt out afresh, and rows in time order go round again.
    """
    rows = np.arange(data.pool)
    if split is not None:
        outer = make_split(data, spec, root_seed, split)
        rows = np.sort(np.r_[outer.training, outer.validation])
    bare = replace(data, features=data.features[:, :0], fixed_test=0).take(rows)
    groups = len(rows) if bare.groups is None else len(np.unique(bare.groups))
    folds = max(2, min(FOLDS, groups))
    inner = SplitSpec("kfold", 1 / folds, spec.validation if validates else 0, folds, spec.gap)
    if spec.kind == "blocks":
        inner = replace(inner, kind="blocks")
    elif spec.kind == "ordered":
        inner = replace(inner, kind="ordered", test=max(1 / len(rows), ROLLING_SHARE / FOLDS))
        fold %= FOLDS
    seed = np.random.SeedSequence([root_seed, _INNER_STREAM, 0 if split is None else split + 1])
    drawn = make_split(bare, inner, int(seed.generate_state(1)[0]), fold)
    return Split(rows[drawn.training], rows[drawn.validation], rows[drawn.test])
