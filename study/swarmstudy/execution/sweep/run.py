"""One split's sweep at work: its race's rounds as batches, and at the end its winner's trials."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from swarmbp.base import Floats, Integers
from swarmbp.search.base import Algorithm
from swarmstudy.data.dataset import Dataset
from swarmstudy.errors import UserError
from swarmstudy.execution.batch import Batch
from swarmstudy.execution.identity import configuration_id, fit_key
from swarmstudy.execution.result import ALL_ROWS, Role, Status, SweepEntry, TrialResult, entries_id
from swarmstudy.execution.sweep.fits import Fit, FitBatch, Outcome
from swarmstudy.execution.sweep.race import Race
from swarmstudy.execution.sweep.samplers import Population, RandomDraws, Sampler, TreeParzen
from swarmstudy.execution.trial import Configuration
from swarmstudy.methods.layers import with_widths
from swarmstudy.methods.method import Method
from swarmstudy.methods.plugins import Plugin
from swarmstudy.methods.presets import Settings
from swarmstudy.methods.resolve import resolve
from swarmstudy.methods.sweep import Sweep

# By a fit's key, split and fold.
StoredFits = dict[tuple[str, int, int], Outcome]

_SAMPLER_STREAM = 4


@dataclass(frozen=True)
class SweptMethod:
    """A swept method on one dataset. The `configuration` has the first of the `probes`.

    Those are candidates that between them have every choice and both ends of every range.
    `algorithm` is the sampler, if that is a search of the engine's kind.
    """

    configuration: Configuration
    probes: list[Method]
    preset: str | None
    overrides: Settings
    plugins: dict[str, Plugin]
    sweep: Sweep
    algorithm: Algorithm | None
    metric: str

    def at(self, point: Settings, data: Dataset) -> Configuration:
        method, _ = resolve(self.preset, self.overrides | point, Path(), self.plugins)
        return replace(self.configuration, method=method.on(data.schema))


@dataclass(frozen=True)
class SweepJob:
    """`trials` wait for the winner."""

    swept: SweptMethod
    split: int
    trials: Integers


@dataclass(frozen=True)
class _Entrant:
    """Settings that do not go together have an `error`, and a stand-in for their method."""

    point: str
    key: str
    method: Method
    error: str | None = None


class SweepRun:
    """A sweep follows from its fits' losses alone, so it resumes by running on the stored ones."""

    def __init__(self, job: SweepJob, data: Dataset, stored: StoredFits) -> None:
        self.job, self.is_over, self.awaited = job, False, 0
        self._swept, self._data, self._stored = job.swept, data, stored
        self._entrants: dict[bytes, _Entrant] = {}
        self._scores: dict[int, dict[int, float]] = {}
        self._last_error = ""
        seed = [job.swept.configuration.root_seed, _SAMPLER_STREAM, job.split - ALL_ROWS]
        main, spare = np.random.default_rng(seed).spawn(2)
        self._race = Race(
            job.swept.sweep,
            _sampler(job.swept, main),
            RandomDraws(job.swept.sweep, spare),
            lambda shares: self._entrant(shares).key,
        )

    def advance(self) -> tuple[list[TrialResult], Batch | FitBatch | None]:
        """Once no fit is awaited: what is known without computing, and what is to be computed."""
        leader, spent = self._race.leader(), self._race.spent
        pairs = self._race.next_round()
        self.is_over = not pairs
        known = [] if leader is None else [self._lead(leader, spent)]
        if pairs:
            reused, batch = self._fits(pairs, spent)
            return known + reused, batch
        if leader is None:
            lost = Batch(self._swept.configuration, self.job.trials)
            reason = f"every candidate of its sweep failed: {self._last_error}"
            return [lost.failure(number, reason) for number in range(len(lost.trials))], None
        winner = replace(self._swept.configuration, method=self._numbered(leader).method)
        return known, Batch(winner, self.job.trials)

    def record(self, result: TrialResult) -> None:
        entry: Any = result.entry
        self.awaited -= 1
        if result.status == Status.OK:
            self._race.record(entry.candidate, entry.fold, entry.race_loss)
            self._scores.setdefault(entry.candidate, {})[entry.fold] = entry.score
        else:
            self._race.record(entry.candidate, entry.fold, np.inf)
            self._last_error = max(self._last_error, result.error or "")  # in any order the same

    def _fits(self, pairs: list[tuple[int, int]], spent: int) -> tuple[list[TrialResult], FitBatch]:
        fits = []
        for step, (number, fold) in enumerate(pairs, spent):
            entrant = self._numbered(number)
            fits.append(Fit(step, number, fold, entrant.point, entrant.key, entrant.method))
        batch = FitBatch(self._swept.configuration, self.job.split, self._swept.metric, fits)
        known, missing = [], []
        for at, fit in enumerate(fits):
            if error := self._numbered(fit.candidate).error:
                known.append(batch.failure(at, error))
            elif outcome := self._stored.get((fit.key, self.job.split, fit.fold)):
                known.append(batch.success(at, outcome))
            else:
                missing.append(fit)
        self.awaited = len(fits)
        for result in known:
            self.record(result)
        return known, replace(batch, trials=missing)

    def _lead(self, number: int, spent: int) -> TrialResult:
        losses = [loss for _, loss in sorted(self._race.candidates[number].losses.items())]
        scores = [score for _, score in sorted(self._scores[number].items())]
        entry = SweepEntry(
            Role.WINNER if self.is_over else Role.LEADER,
            number,
            self._numbered(number).point,
            fits=len(losses),
            race_loss=float(np.mean(losses)),
            score=float(np.mean([each for each in scores if not np.isnan(each)] or np.nan)),
        )
        id_ = entries_id(self._swept.configuration.id)
        settings = json.dumps(self._numbered(number).method.settings)
        return TrialResult(id_, self.job.split, spent, Status.OK, settings=settings, entry=entry)

    def _numbered(self, number: int) -> _Entrant:
        return self._entrant(self._race.candidates[number].shares)

    def _entrant(self, shares: Floats) -> _Entrant:
        if (drawn := shares.tobytes()) not in self._entrants:
            self._entrants[drawn] = self._resolved(self._swept.sweep.point(shares))
        return self._entrants[drawn]

    def _resolved(self, point: Settings) -> _Entrant:
        base = self._swept.configuration
        try:
            method = self._swept.at(point, self._data).method
        except UserError as error:
            return _Entrant(json.dumps(point), json.dumps(point), base.method, str(error))
        in_effect = with_widths(method.settings)
        used = {key: value for key, value in point.items() if key in in_effect}
        id_ = configuration_id(method, self._data, base.split_spec, base.root_seed)
        return _Entrant(json.dumps(used), fit_key(id_, self._swept.metric), method)


def _sampler(swept: SweptMethod, rng: np.random.Generator) -> Sampler:
    if swept.algorithm:
        return Population(swept.algorithm, swept.sweep, rng)
    return (TreeParzen if swept.sweep.sampler == "tpe" else RandomDraws)(swept.sweep, rng)
