"""Which candidates get which fits.

Each round promotes the best fifth of every rung to the next, and draws new candidates, which start
on the folds in turn. The end of the budget goes to ever fewer finalists. A round depends only on
earlier rounds, so parallelism changes nothing. Until the final, neither does the budget.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from swarmbp.base import Floats, Integers
from swarmstudy.data.inner_folds import FOLDS
from swarmstudy.execution.sweep import standings
from swarmstudy.execution.sweep.samplers import FIRST_DRAWS, Sampler
from swarmstudy.methods.sweep import Sweep

# How many fits a candidate has on each rung.
_RUNGS = (1, 3, FOLDS, 2 * FOLDS)
_PROMOTED_ONE_IN = 5
_FINAL_SHARE, _MOST_FINAL_FITS = 0.25, 500
# Each round of the final spends this share of what is left, on two fits or more a finalist.
_FINAL_PACE = 1 / 3
# Rounds grow with the sweep, so that a large one keeps many CPUs busy.
_LEAST_DRAWS, _GROWTH, _MOST_DRAWS = 8, 0.25, 300
_TRIES_A_DRAW = 20
# Beside those with new fits, the best candidates are judged anew, up to so many fits in all.
_MOST_JUDGED = 500
# Added before the logarithm, as a share of the first round's median, since a loss can be 0.
_LOSS_FLOOR = 0.1


@dataclass
class Candidate:
    """`losses` are by fold, infinite where the fit failed. A lower `standing` is better."""

    shares: Floats
    place: Floats
    losses: dict[int, float] = field(default_factory=dict)
    standing: float = np.inf


class Race:
    """`identify` gives draws that amount to the same settings the same key."""

    def __init__(
        self, sweep: Sweep, sampler: Sampler, spare: Sampler, identify: Callable[[Floats], Hashable]
    ) -> None:
        self.spent = 0
        self.candidates: list[Candidate] = []
        self._sweep, self._sampler, self._spare, self._identify = sweep, sampler, spare, identify
        self._numbers: dict[Hashable, int] = {}
        self._last_drawn: list[int] = []
        self._unjudged: set[int] = set()
        self._floor = 0.0
        self._end = sweep.budget
        self._final_at = self._end - min(int(_FINAL_SHARE * self._end), _MOST_FINAL_FITS)

    def next_round(self) -> list[tuple[int, int]]:
        """Pairs of a candidate's number and a fold, all to be recorded before the next round."""
        fits = []
        if room := max(0, self._final_at - self.spent):
            fits = self._promotions()[: min(room, 2 * _MOST_DRAWS)]
            if len(fits) < room:
                newcomers = self._draw(room - len(fits))
                fits += [(number, 0) for number in newcomers]
                if not newcomers:  # the space is exhausted
                    self._final_at, self._end = 0, min(self._end, self.spent + 2 * _MOST_FINAL_FITS)
        fits = fits or self._final()
        self.spent += len(fits)
        return [
            (number, (number + turn) % FOLDS if turn < FOLDS else turn) for number, turn in fits
        ]

    def record(self, number: int, fold: int, loss: float) -> None:
        self.candidates[number].losses[fold] = loss
        self._unjudged.add(number)

    def leader(self) -> int | None:
        """The best of those that have met every fold, or else the most. None if all failed."""
        if not len(order := self._best_first()):
            return None
        depths = self._depths()[order]
        return int(order[depths >= min(FOLDS, depths.max())][0])

    def _depths(self) -> Integers:
        return np.array([len(candidate.losses) for candidate in self.candidates], int)

    def _standings(self) -> Floats:
        if self._unjudged:
            fresh, self._unjudged = self._unjudged, set()
            order = self._best_first()
            depths = self._depths()[order]
            best = order[depths.cumsum() - depths < _MOST_JUDGED].tolist()
            self._judge([self.candidates[number] for number in sorted({*fresh, *best})])
        return np.array([candidate.standing for candidate in self.candidates])

    def _best_first(self) -> Integers:
        """Of those that have not failed."""
        values = self._standings()
        return values.argsort(kind="stable")[: np.isfinite(values).sum()]

    def _judge(self, candidates: list[Candidate]) -> None:
        for candidate in candidates:
            candidate.standing = np.inf
        sound = [each for each in candidates if np.isfinite(list(each.losses.values())).all()]
        if not sound:
            return
        fits = [(at, *fit) for at, each in enumerate(sound) for fit in sorted(each.losses.items())]
        owners, folds, losses = map(np.array, zip(*fits, strict=True))
        self._floor = self._floor or _LOSS_FLOOR * float(np.median(losses))
        places = np.array([candidate.place for candidate in sound])
        means = standings.expected(places, owners, folds, np.log(losses + self._floor + 1e-12))
        for candidate, mean in zip(sound, means.tolist(), strict=True):
            candidate.standing = mean

    def _promotions(self) -> list[tuple[int, int]]:
        """Pairs of a candidate's number and how many fits it has had before, as in the final."""
        order, depths = self._best_first(), self._depths()
        fits = []
        for rung, next_rung in pairwise(_RUNGS):
            places = np.count_nonzero(depths >= rung) // _PROMOTED_ONE_IN
            for number in order[depths[order] >= rung][:places].tolist():
                fits += [(number, turn) for turn in range(depths[number], next_rung)]
        return fits

    def _draw(self, most: int) -> list[int]:
        """A draw that repeats an earlier candidate is replaced by a random one."""
        before, values = len(self.candidates), self._standings()
        count = max(_LEAST_DRAWS, int(_GROWTH * before)) if before else FIRST_DRAWS
        tried = [candidate.shares for candidate in self.candidates]
        count = min(count, _MOST_DRAWS, most)
        drawn = self._sampler.ask(count, tried, values, self._last_drawn)[:most]
        self._last_drawn = [self._enter(shares) for shares in drawn]
        for _ in range(_TRIES_A_DRAW * len(drawn)):
            if len(self.candidates) == before + len(drawn):
                break
            self._enter(self._spare.ask(1, tried, values, [])[0])
        return list(range(before, len(self.candidates)))

    def _enter(self, shares: Floats) -> int:
        number = self._numbers.setdefault(self._identify(shares), len(self.candidates))
        if number == len(self.candidates):
            self.candidates.append(Candidate(shares, standings.coordinates(self._sweep, shares)))
        return number

    def _final(self) -> list[tuple[int, int]]:
        left, depths = self._end - self.spent, self._depths()
        allowance = int(_FINAL_PACE * left)
        finalists = self._best_first()[: max(2, allowance // 2)].tolist()
        if len(finalists) < 2:
            return []
        turns = range(max(2, allowance // len(finalists)))
        return [(each, int(depths[each]) + turn) for turn in turns for each in finalists][:left]
