"""Weigh and calibrate networks by what they say of rows that they never learnt from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats, Integers
from swarmbp.learning import Trained
from swarmbp.network import activate
from swarmbp.rows import Rows

_MOST_ROWS = 3000
_BAGS = 32
_PICKS = 10
_SHARPNESSES = np.geomspace(1 / 4, 4, 25).tolist()
_LEAST_PROBABILITY = 1e-30


@dataclass(frozen=True)
class Team:
    """Networks that are judged as one: each answers for the rows that were `held_out` from it."""

    networks: Sequence[Trained]
    held_out: Sequence[range]


class OutOfFold:
    """The teams' answers on those rows that the first team has held out, as must all the others."""

    def __init__(self, teams: Sequence[Team], known: Rows, class_weights: Floats | None) -> None:
        positions = np.unique(np.concatenate([np.array(run) for run in teams[0].held_out]))
        if len(positions) > _MOST_ROWS:
            positions = np.sort(np.random.default_rng(0).choice(positions, _MOST_ROWS, False))
        self.teams, self.rows = teams, known[positions]
        self.row_weights = np.ones(len(positions))
        if class_weights is not None:
            self.row_weights *= class_weights[self.rows.labels]
        self._logits = [list(self._logits_of(team, positions)) for team in teams]

    def shares(self, favoured: int = 0) -> Floats:
        """Each team's share (teams,) of the mean that has the lowest squared error.

        This is Caruana's ensemble selection (2004): teams are picked one by one, with replacement,
        after the first has been `favoured` with so many picks. Repeating that on Bayesian bootstrap
        samples of the rows keeps luck from deciding among teams that are about as good.
        """
        misses = np.array([self._answers(team) for team in range(len(self.teams))])
        misses -= self.rows.targets
        teams, bags = len(misses), np.arange(_BAGS)
        by_row = np.ascontiguousarray(misses.T)
        draws = np.random.default_rng(0).exponential(size=(_BAGS, len(self.rows)))
        products = (draws * self.row_weights) @ (by_row.mT @ by_row).reshape(len(by_row), -1)
        products = products.reshape(_BAGS, teams, teams)
        own = products.diagonal(0, 1, 2)
        picks = np.zeros((_BAGS, teams))
        picks[:, 0] = favoured
        for _ in range(_PICKS - favoured):
            picks[bags, (own + 2 * np.vecdot(products, picks[:, None])).argmin(1)] += 1
        return np.asarray(picks.mean(0) / _PICKS)

    def sharpness(self, shares: dict[int, float]) -> float:
        """The factor on all logits that gives these teams' mean the lowest log-loss.

        As in Platt's scaling the targets are a little short of certain, so that a committee which
        made no mistake on few rows does not become sure of itself.
        """
        doubt = 1 / (len(self.rows) + 1)
        targets = self.rows.targets * (1 - doubt) + doubt / len(self.rows.targets)

        def log_loss(factor: float) -> float:
            mean = sum(share * self._answers(team, factor) for team, share in shares.items())
            logs = np.log(np.maximum(mean, _LEAST_PROBABILITY))
            return float(-(targets * logs).sum(0) @ self.row_weights)

        return float(min(_SHARPNESSES, key=log_loss))

    def _logits_of(self, team: Team, positions: Integers) -> Iterator[tuple[slice, Floats]]:
        for trained, run in zip(team.networks, team.held_out, strict=True):
            part = slice(*positions.searchsorted([run.start, run.stop]))
            yield part, trained.network.logits(trained.weights, self.rows.inputs[:, part])

    def _answers(self, team: int, sharpness: float = 1.0) -> Floats:
        """(outputs, rows)"""
        total, counts = np.zeros(self.rows.targets.shape), np.zeros(len(self.rows))
        for part, logits in self._logits[team]:
            activate(self.teams[team].networks[0].network.output, outputs := sharpness * logits)
            total[:, part] += outputs
            counts[part] += 1
        return total / counts


def apportion(shares: Floats, seats: int, costs: Floats | float = 1.0) -> Integers:
    """Whole numbers, of which each counts `costs`, in about these shares (by Sainte-Laguë)."""
    held = np.zeros(len(shares), int)
    while (held * costs).sum() < seats:
        held[(shares / ((held + 0.5) * costs)).argmax()] += 1
    return held
