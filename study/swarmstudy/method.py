"""A method's resolved settings, and the engine's recipe that they stand for."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from swarmbp.base import setting
from swarmbp.recipe import Recipe, Search, Training
from swarmbp.search import ALGORITHMS
from swarmbp.search.base import Algorithm
from swarmbp.training import TRAINERS
from swarmstudy import plugins
from swarmstudy.plugin_search import PluginSearch
from swarmstudy.presets import Settings

Scaling = Literal["minmax", "zscore", "none"]


@dataclass(frozen=True)
class Frame:
    """The settings that lie outside the engine."""

    learner: Literal["network", "svm", "forest", "sklearn-mlp"] = "network"
    scaling: Scaling = "minmax"
    ramps: int = setting(0, ge=0, le=64)


@dataclass(frozen=True)
class Method:
    """`settings` holds every setting that has an effect, and no other."""

    settings: Settings
    plugin: plugins.Plugin | None = None

    @property
    def searches(self) -> bool:
        return bool(self.settings.get("search.algorithm", "none") != "none")

    @property
    def validates(self) -> bool:
        return self.settings.get("search.rows") == "validation" or bool(
            self.settings.get("train.patience")
        )

    def frame(self) -> Frame:
        return Frame(**self._values(Frame))

    def recipe(self) -> Recipe:
        search = None
        if self.searches:
            kind = algorithm_type(self.settings["search.algorithm"], self.plugin)
            parameters = self._values(kind, "search.")
            algorithm = PluginSearch(self.plugin, parameters) if self.plugin else kind(**parameters)
            search = replace(Search(**self._values(Search, "search.")), algorithm=algorithm)
        trainer_kind = TRAINERS[self.settings.get("train.trainer", "scg")]
        trainer = trainer_kind(**self._values(trainer_kind, "train."))
        training = replace(Training(**self._values(Training, "train.")), trainer=trainer)
        return Recipe(**self._values(Recipe), search=search, train=training)

    def _values(self, kind: Any, prefix: str = "") -> Settings:
        names = (field.name for field in fields(kind))
        return {n: self.settings[prefix + n] for n in names if prefix + n in self.settings}


def algorithm_type(name: str, plugin: plugins.Plugin | None) -> type[Algorithm]:
    return plugins.load(plugin) if plugin else ALGORITHMS[name]
