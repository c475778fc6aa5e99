"""What a method's grid and sweep have found on one dataset."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.analysis.influence import Influence, measure
from swarmstudy.analysis.summary import ScoreGrids
from swarmstudy.analysis.views import pair_means
from swarmstudy.execution.metrics import METRICS
from swarmstudy.execution.result import ALL_ROWS, Role
from swarmstudy.methods.labels import axis_texts
from swarmstudy.methods.overrides import unused_in_regression, unused_on
from swarmstudy.methods.presets import Settings
from swarmstudy.store.manifest import NAMES, DatasetEntry, Variant

_MOST_SPLITS = 100
_IMPORTANCE = dict.fromkeys([*NAMES[:2], "setting"], "str")
_IMPORTANCE |= dict.fromkeys(["importance", "ci_low", "ci_high"], "float64")


@dataclass(frozen=True)
class Tuning:
    """`points` are the method's summarised configurations, in the order of its grid.

    `variant` is the one that counts, and `entries` are those of its sweeps.
    """

    dataset: DatasetEntry
    variant: Variant
    points: pd.DataFrame
    scores: ScoreGrids
    entries: pd.DataFrame

    @cached_property
    def axes(self) -> dict[str, list[Any]]:
        """Those of the grid that vary."""
        listed = {
            key: list({repr(axes[key]): axes[key] for axes in self.points["axes"]}.values())
            for key in self.variant.axes
        }
        return {key: values for key, values in listed.items() if len(values) > 1}

    @cached_property
    def winners(self) -> dict[int, Settings]:
        """The swept values that each split chose, and those to ship under `ALL_ROWS`."""
        won = self.entries[self.entries["role"] == Role.WINNER]
        return {row.split: json.loads(row.point) for row in won.itertuples()}

    @property
    def best(self) -> Settings:
        """The values of the grid's axes and of the swept settings."""
        return {key: self.variant.axes[key] for key in self.axes} | self.winners.get(ALL_ROWS, {})

    @cached_property
    def settings(self) -> Settings | None:
        """All that is to be given with the preset. None until the sweep on all rows has ended."""
        in_effect, given = self.variant.settings, self.variant.overrides
        if given is None:  # results format 1
            given = in_effect
        if self.variant.sweep:
            if ALL_ROWS not in self.winners:
                return None
            winner = self.entries.query(f"role == '{Role.WINNER}' and split == {ALL_ROWS}")
            given, in_effect = given | self.winners[ALL_ROWS], json.loads(winner["settings"].item())
        if any(key.startswith("hidden.") for key in given) and "hidden" in in_effect:
            given = given | {"hidden": list(in_effect["hidden"])}  # the single widths are in it
        schema = self.dataset.columns
        unused = [
            *unused_on(given, [schema]),
            *([] if schema.labels else unused_in_regression(given)),
        ]
        return {
            key: value for key, value in given.items() if key in in_effect and key not in unused
        }

    @cached_property
    def choices(self) -> dict[str, list[Any]]:
        """For each setting, what the splits chose: by their sweeps, or as their best grid point."""
        chosen = [point for split, point in self.winners.items() if split != ALL_ROWS]
        if self.axes:
            sign = METRICS[self.dataset.metric].sign
            merits = np.nan_to_num(sign * self._split_means, nan=-np.inf)
            # Ties are drawn, or the splits would seem to agree on the first point.
            draws = np.random.default_rng(0).random(merits.shape)
            best = np.where(merits == merits.max(1, keepdims=True), draws, -1).argmax(1)
            chosen += self.points["axes"].iloc[best].tolist()
        keys = [*self.axes, *(self.variant.sweep.space if self.variant.sweep else ())]
        return {key: [point[key] for point in chosen if key in point] for key in keys}

    @cached_property
    def influences(self) -> list[Influence]:
        """The most important first."""
        found = [*self._of_grid(), *self._of_sweep()]
        return sorted(found, key=lambda influence: -influence.importance.mean)

    def leaders(self) -> pd.DataFrame:
        """By `split` and `step`, the leader's mean `score` over all the fits that it ever had."""
        is_fit, which = self.entries["role"] == Role.FIT, ["split", "candidate"]
        scores = self.entries[is_fit].groupby(which)["score"].mean()
        return self.entries.loc[~is_fit, [*which, "step"]].join(scores, which)

    def strongest_pair(self) -> pd.DataFrame | None:
        """Mean scores over the two most important axes of the grid, if it has two."""
        keys = [each.setting for each in self.influences if each.setting in self.axes][:2]
        if len(keys) < 2:
            return None
        points = pd.DataFrame({"score": self.points["mean"].to_numpy()})
        for key in keys:
            texts = dict(zip(map(repr, self.axes[key]), axis_texts(self.axes[key]), strict=True))
            points[key] = [texts[repr(axes[key])] for axes in self.points["axes"]]
        return pair_means(points, *keys)

    @cached_property
    def _split_means(self) -> Floats:
        """(splits, grid points), of the splits that have any score."""
        scores = np.array([self.scores[id_][:_MOST_SPLITS] for id_ in self.points["id"]])
        with np.errstate(invalid="ignore"):
            means = (np.nansum(scores, 2) / (~np.isnan(scores)).sum(2)).T
        return np.asarray(means[~np.isnan(means).all(1)])

    def _of_grid(self) -> Iterator[Influence]:
        if not self.axes or not len(means := self._split_means):
            return
        grid = means.reshape(len(means), *map(len, self.axes.values()))
        design = None if self.dataset.fixed_test else self.dataset.design
        for at, (key, values) in enumerate(self.axes.items(), 1):
            scores = np.moveaxis(grid, at, -1).reshape(len(means), -1, len(values))
            measured = measure(scores, self.points["overlap"].mean(), design)
            yield Influence(key, values, None, *measured)

    def _of_sweep(self) -> Iterator[Influence]:
        if sweep := self.variant.sweep:
            from swarmstudy.analysis.surrogate import sweep_influences  # imports scikit-learn

            fits, sign = (
                self.entries[self.entries["role"] == Role.FIT],
                METRICS[self.dataset.metric].sign,
            )
            yield from sweep_influences(fits, sweep, sign, self.dataset.design)


def importance_table(tunings: list[Tuning]) -> pd.DataFrame:
    rows = [
        (
            tuning.dataset.name,
            tuning.variant.method,
            each.setting,
            share.mean,
            share.low,
            share.high,
        )
        for tuning in tunings
        for each in tuning.influences
        for share in [each.importance]
    ]
    return pd.DataFrame(rows, columns=list(_IMPORTANCE)).astype(_IMPORTANCE)
