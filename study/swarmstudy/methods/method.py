"""A method: typed settings for every step of the one pipeline."""

import fnmatch
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any

from swarmbp.recipe import Recipe
from swarmbp.search import ALGORITHMS
from swarmbp.training import TRAINERS
from swarmstudy.data.dataset import Schema
from swarmstudy.data.encoder import Preprocessing
from swarmstudy.methods.plugin_search import PluginSearch
from swarmstudy.methods.plugins import Plugin
from swarmstudy.methods.presets import Settings

LEARNERS = ("network", "naive", "svm", "forest", "sklearn-mlp")
PARAMS = "params."
# These turn a step off, so they count even where the rest of its settings do not.
_SWITCHES = ("search.algorithm", "train.epochs")
_ENCODING_KEYS = ("differences", "components", "mark_missing")
_NAMES: dict[type, str] = {kind: name for name, kind in (ALGORITHMS | TRAINERS).items()}


@dataclass(frozen=True)
class Method:
    """As `resolve` makes one, a setting that has no effect is at its default.

    A `learner` that is an import path has its class in `estimator`. `params` go to that, or to one
    of scikit-learn's models, and are keyed as settings.
    """

    preprocessing: Preprocessing
    recipe: Recipe
    learner: str = "network"
    estimator: Plugin | None = None
    params: Settings = field(default_factory=dict)

    @property
    def uses_estimator(self) -> bool:
        return self.learner not in ("network", "naive")

    @property
    def plugins(self) -> list[Plugin]:
        algorithm = self.recipe.search.algorithm
        searches = [algorithm.plugin] if isinstance(algorithm, PluginSearch) else []
        return [*searches, self.estimator] if self.estimator else searches

    @property
    def validates(self) -> bool:
        search = self.recipe.search
        in_search = search.algorithm is not None and search.rows == "validation"
        return in_search or self.recipe.train.patience > 0

    def on(self, schema: Schema) -> "Method":
        """As it is on one dataset, where some settings may have no effect."""
        preprocessing = self.preprocessing.on(schema)
        same = preprocessing == self.preprocessing
        return self if same else replace(self, preprocessing=preprocessing)

    @cached_property
    def settings(self) -> Settings:
        """Those that have an effect, as a study file names them and the results store them."""
        unused = self.unused()
        return {key: value for key, value in self.all_settings.items() if key not in unused}

    def parts(self) -> list[tuple[str, Any]]:
        """Each dataclass of settings, with what stands before its keys."""
        search, train = self.recipe.search, self.recipe.train
        parts = [("", self), ("", self.preprocessing), ("", self.recipe), ("search.", search)]
        parts += [("train.", train), ("train.", train.trainer), ("search.", search.algorithm)]
        return [(prefix, part) for prefix, part in parts if part is not None]

    @cached_property
    def all_settings(self) -> Settings:
        return {prefix + name: value for prefix, part in self.parts() for name, value in _own(part)}

    def unused(self) -> dict[str, str]:
        """The keys that have no effect, each with the reason."""
        keys = self.all_settings.keys()
        if self.learner != "network":
            used = {"learner", "scaling", *(["hidden"] if self.learner == "sklearn-mlp" else [])}
            used |= set() if self.learner == "naive" else {*_ENCODING_KEYS, *self.params}
            return dict.fromkeys(keys - used, f"the learner is '{self.learner}'")
        reasons = {} if self.preprocessing.ramps else {"ramp_scale": "ramps is 0"}
        reasons |= dict.fromkeys(self.params, "the learner is 'network'")
        for pattern, reason in self.recipe.unused():
            for key in fnmatch.filter(keys - set(_SWITCHES), pattern):
                reasons.setdefault(key, reason)
        return reasons


def packages_for(methods: list[Method]) -> dict[str, str]:
    """Those that they need beyond NumPy, each with the name that it is imported by."""
    needs = {"scikit-learn": "sklearn"} if any(each.uses_estimator for each in methods) else {}
    for plugin in {plugin for method in methods for plugin in method.plugins}:
        module = plugin.path.partition(":")[0]
        package = module.partition(".")[0]
        if plugin.pickled:
            needs["cloudpickle"] = "cloudpickle"
        elif not plugin.files and package not in needs.values():
            needs[package] = module
    return needs


def _own(part: Any) -> Iterator[tuple[str, Any]]:
    """A part's settings, without the parts within it. An algorithm or trainer goes by its name."""
    if isinstance(part, PluginSearch):
        yield from part.parameters.items()
        return
    if isinstance(part, Method):
        yield from {"learner": part.learner, **part.params}.items()
        return
    for name in (each.name for each in fields(part)):
        value = getattr(part, name)
        if isinstance(value, PluginSearch):
            yield name, value.plugin.path
        elif name in ("algorithm", "trainer"):
            yield name, _NAMES.get(type(value), "none")
        elif not is_dataclass(value):
            yield name, value
