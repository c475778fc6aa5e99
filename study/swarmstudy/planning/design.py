"""The splits that a dataset gets: those asked for, or else those that its rows call for."""

from dataclasses import replace

import numpy as np

from swarmbp.base import Integers
from swarmstudy.data.copies import count_copies, exact_copies, first_rows
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.inner_folds import ROLLING_SHARE
from swarmstudy.data.reading.loaded import LoadedData
from swarmstudy.data.reading.series import later_half
from swarmstudy.data.serial import drifts, neighbours_depend
from swarmstudy.data.splits import Design, SplitSpec, make_split, spread_classes
from swarmstudy.data.windows import changes
from swarmstudy.errors import UserError
from swarmstudy.planning.study_file import LEAST_BLOCKS, Study

# Up to so many groups, each is held out in turn: random draws would test some twice, some never.
_FEW_GROUPS = 10
_LEAST_BLOCK_ROWS = 3


def design_splits(loaded: LoadedData, study: Study) -> tuple[Dataset, Design]:
    """The rows as the splitters are to see them, and how they are split."""
    data, table = loaded.data, study.split
    _check_kind(data, study)
    if window := data.schema.window:
        return data, _of_series(loaded, study, gap=window.horizon - 1)
    copies = loaded.copies if table.copies == "together" else None
    follows_time = loaded.time_order is not None and data.groups is None and not data.fixed_test
    if table.kind in ("ordered", "blocks") or (table.kind == "auto" and follows_time):
        timeline = loaded.timeline if table.order == "time" else None
        data = _in_order(data, timeline.order if timeline else np.arange(data.pool), copies)
        data, design = _in_time(data, study)
        design = replace(design, dates=timeline.column if timeline else None)
    else:
        data, design = _shuffled(with_copies_together(data, copies), study)
        unguarded = loaded.data.groups is None and not data.fixed_test
        if unguarded and (follows_time or neighbours_depend(loaded.data)):
            design = replace(design, parts_neighbours=True)
    if copies is not None:
        if design.spec.in_time or loaded.data.groups is not None or data.fixed_test:
            copies = exact_copies(loaded.data, copies)  # no others are guarded there
        left_out = len(loaded.data.truth) - len(data.truth)
        design = replace(design, copies=count_copies(copies), left_out=left_out)
    # Each raises if the rows are too few for it.
    unlike = {"random": 1, "kfold": design.spec.folds}.get(design.spec.kind, design.splits)
    for number in range(unlike):
        make_split(data, design.spec, study.root_seed, number)
    return data, design


def tested_rows(study: Study, rows: int) -> int:
    """At most so many of a series' last rows are tested, and never fewer than by default."""
    spec, splits = study.splitting()
    asked = splits * max(1, round(rows * spec.test)) if spec.kind == "ordered" else 0
    return max(asked, later_half(rows))


def with_copies_together(data: Dataset, copies: Integers | None) -> Dataset:
    """Copies become groups. One that the user's own groups or test file part is left out."""
    if copies is None:
        return data
    groups = copies if data.groups is None else data.groups
    exact, pool = exact_copies(data, copies), data.pool
    kept = (groups == groups[first_rows(exact)])[:pool] & ~np.isin(exact[:pool], exact[pool:])
    return _keeping(replace(data, groups=groups), np.flatnonzero(kept))


def _in_order(data: Dataset, order: Integers, copies: Integers | None) -> Dataset:
    """Of exact copies only the earliest stays, since time may part them."""
    if copies is None:
        return data.take(order)
    exact = exact_copies(data, copies)
    earliest = first_rows(exact[order]) == np.arange(data.pool)
    return _keeping(data, order[earliest & ~np.isin(exact[order], exact[data.pool :])])


def _keeping(data: Dataset, rows: Integers) -> Dataset:
    kept = data.take(rows)
    lone_group = kept.groups is not None and len(np.unique(kept.groups[: kept.pool])) == 1
    if kept is not data and (kept.pool < _LEAST_BLOCK_ROWS or lone_group):
        raise UserError(
            f"{data.pool - kept.pool:,} rows are copies of test rows or of other groups' rows,"
            " which leaves too few to learn from. To use them all the same, set"
            ' copies = "ignore" under [split] in a study file.'
        )
    return kept


def _check_kind(data: Dataset, study: Study) -> None:
    kind, (_, splits) = study.split.kind, study.splitting()
    if kind == "group" and data.groups is None:
        raise UserError("splitting by group needs 'group', the column that names the groups.")
    if kind in ("ordered", "blocks") and data.groups is not None:
        raise UserError(f"'group' cannot be combined with {kind} splits.")
    if data.fixed_test and (kind in ("kfold", "blocks") or (kind == "ordered" and splits > 1)):
        raise UserError(f"the test rows are fixed, which {kind} splits vary.")


def _shuffled(data: Dataset, study: Study) -> tuple[Dataset, Design]:
    spec, splits = study.splitting()
    if data.groups is None:
        return data, Design(spec, splits)
    groups = len(np.unique(data.groups[: data.pool]))
    free = study.split.kind == "auto" and "test" not in study.split.model_fields_set
    if free and 2 < groups <= _FEW_GROUPS and not data.fixed_test:
        spec = SplitSpec("kfold", 1 / groups, spec.validation, groups)
        splits = splits if "splits" in study.model_fields_set else groups
    return data, Design(spec, splits, groups=groups)


def _of_series(loaded: LoadedData, study: Study, gap: int) -> Design:
    data, table = loaded.data, study.split
    if table.kind not in ("auto", "ordered") or table.order != "time":
        raise UserError(
            "a forecast is tested on later rows only, so its splits are ordered, and by any dates."
        )
    spec, splits = study.splitting()
    if data.fixed_test:
        splits = 1
    elif table.kind == "auto":
        spec, splits = _rolling(data, study)
    spec = replace(spec, kind="ordered", gap=gap)
    make_split(data, spec, study.root_seed, splits - 1)
    dates = loaded.timeline.column if loaded.timeline else None
    return Design(spec, splits, dates, drifting=drifts(changes(data)))


def _rolling(data: Dataset, study: Study) -> tuple[SplitSpec, int]:
    spec, origins = study.splitting()
    rolling = int(ROLLING_SHARE * data.pool)
    if "splits" not in study.model_fields_set:
        origins = max(1, min(origins, rolling // _LEAST_BLOCK_ROWS))
    block = max(1, min(round(spec.test * data.pool), rolling // origins))
    return replace(spec, kind="ordered", test=block / data.pool), origins


def _in_time(data: Dataset, study: Study) -> tuple[Dataset, Design]:
    spec, splits = study.splitting()
    drifting = drifts(data)
    if study.split.kind == "auto":
        spec, origins = _rolling(data, study)
        if _learns_every_class(data, spec, origins):
            return data, Design(spec, origins, drifting=drifting)
        blocks = min(max(splits, LEAST_BLOCKS), data.pool)
        spec = SplitSpec("blocks", 1 / blocks, spec.validation, blocks)
        splits = splits if "splits" in study.model_fields_set else blocks
    if spec.kind == "blocks":
        data = spread_classes(data)
    return data, Design(spec, splits, drifting=drifting)


def _learns_every_class(data: Dataset, spec: SplitSpec, origins: int) -> bool:
    """Even at the earliest origin. No kind of split can both learn and test a class of one row."""
    if data.schema.labels is None:
        return True
    classes, counts = np.unique(data.truth, return_counts=True)
    learnt = data.truth[make_split(data, spec, 0, origins - 1).training]
    return bool(np.isin(classes[counts > 1], learnt).all())
