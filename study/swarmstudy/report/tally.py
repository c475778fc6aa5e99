"""How far a run has come: its trials, its fits, and the best that a sweep has so far."""

import json
from collections import Counter
from dataclasses import replace

from swarmstudy.execution.backlog import Work
from swarmstudy.execution.result import ALL_ROWS, Role, TrialResult, entries_id
from swarmstudy.report import numbers
from swarmstudy.report.eta import Eta
from swarmstudy.store.manifest import Manifest


class Tally:
    def __init__(self, work: Work, manifest: Manifest) -> None:
        self.trials, self.all_trials = 0, work.trials.total()
        self.fits, self.all_fits = 0, work.fits.total()
        # A swept method's trials come last, and cost about what its fits do.
        self.eta, self.best = Eta(dict(work.trials + work.fits)), ""
        swept = manifest.configurations().dropna(subset="sweep")
        self._swept = {entries_id(row.id): row for row in swept.itertuples()}

    def add(self, results: list[TrialResult]) -> None:
        computed, spared = [], Counter[str]()
        for result in results:
            if (entry := result.entry) is None:
                self.trials += 1
                computed.append(result)
                continue
            row = self._swept[result.configuration]
            if entry.role == Role.FIT:
                self.fits += 1
                if result.node:
                    computed.append(replace(result, configuration=row.id))
                else:  # it was stored already
                    spared[row.id] += 1
                continue
            if entry.role == Role.WINNER:  # with a single candidate, a sweep ends early
                spared[row.id] += row.sweep.budget - result.seed
                self.all_fits -= row.sweep.budget - result.seed
            if result.split == ALL_ROWS and entry.score is not None:
                best = numbers.best_so_far(entry.score, row.metric, json.loads(entry.point))
                self.best = f"{row.method}: {best}"
        self.eta.spare(spared)
        self.eta.add(computed)

    def counts(self) -> str:
        trials = f"{self.trials:,}/{self.all_trials:,} trials"
        return f"{trials} and {self.fits:,}/{self.all_fits:,} fits" if self.all_fits else trials
