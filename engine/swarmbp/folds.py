"""Cutting rows into folds: runs of neighbours, which a split has already shuffled or ordered."""

from itertools import pairwise

import numpy as np

from swarmbp.base import Integers
from swarmbp.recipe import Problem, Search


def cut(rows: range, pieces: int, groups: Integers | None) -> list[range]:
    """At most so many near-equal runs, none empty and no group parted."""
    cuts = rows.start + len(rows) * np.arange(pieces + 1) // pieces
    if groups is not None and groups[0] != groups[-1]:
        starts = rows.start + np.flatnonzero(np.diff(groups[rows.start : rows.stop])) + 1
        nearest = np.abs(starts[:, None] - cuts[1:-1]).argmin(0) if len(starts) else None
        cuts[1:-1] = rows.start if nearest is None else starts[nearest]
    return [range(*ends) for ends in pairwise(np.unique(cuts).tolist())]


def known_folds(problem: Problem, count: int) -> list[range]:
    return cut(range(len(problem.known)), count, problem.groups)


def search_folds(search: Search, problem: Problem) -> list[tuple[Integers, Integers]]:
    """Pairs of positions: rows to train a candidate on, and rows to score it on."""
    rng, known = np.random.default_rng(0), len(problem.known)

    def sample(start: int, stop: int) -> Integers:
        if search.max_rows is None or stop - start <= search.max_rows:
            return np.arange(start, stop)
        return start + np.sort(rng.choice(stop - start, search.max_rows, replace=False))

    if search.rows != "folds":
        training = sample(0, problem.training)
        return [
            (training, training if search.rows == "training" else sample(problem.training, known))
        ]
    rows = sample(0, known)
    if not search.epochs:  # nothing is learnt, so the folds together are simply all the rows
        return [(rows, rows)]
    pairs = []
    for fold in known_folds(problem, search.folds):
        inside = (rows >= fold.start) & (rows < fold.stop)
        # A sample may miss a small group, and so all of a fold or all but it.
        training = np.r_[: fold.start, fold.stop : known] if inside.all() else rows[~inside]
        pairs.append((training, rows[inside] if inside.any() else np.array(fold)))
    return pairs


def held_out_runs(problem: Problem, folds: int, members: int) -> list[range]:
    """For member m, a share of fold m mod folds. Together they cover as much as they can."""
    whole = known_folds(problem, folds)
    shares = [cut(fold, -(-members // len(whole)), problem.groups) for fold in whole]
    places = (divmod(member, len(whole)) for member in range(members))
    return [shares[fold][turn % len(shares[fold])] for turn, fold in places]
