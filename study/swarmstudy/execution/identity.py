"""A configuration's id: a hash of all that its trials depend on."""

import hashlib
import json
from dataclasses import asdict, fields
from typing import Any

import swarmbp
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.splits import SplitSpec
from swarmstudy.methods import plugin_search
from swarmstudy.methods.method import Method
from swarmstudy.methods.plugins import Plugin
from swarmstudy.methods.presets import Settings
from swarmstudy.methods.sweep import Sweep

# Raise it when a change to the race, its folds or its loss alters the winners.
_SWEEP_REVISION = 1
# In place of the engine's, for learners that do not use it.
_OTHER_LEARNERS_REVISION = 1
# The fields of release 0.1.0, which always count. Any other counts only away from its default,
# so that a new setting leaves stored trials as they are. Never add to this table.
_ALWAYS_HASHED = {
    "SplitSpec": "kind test validation folds",
    "Method": "learner",
    "Preprocessing": "scaling ramps",
    "Recipe": "hidden activation output init ramp_scale committee",
    "Search": "algorithm population generations genes bound fitness threshold rows folds max_rows"
    " epochs width keep",
    "Training": "trainer epochs loss decay smoothing class_weights goal patience",
    "GAPSO": "c1 c2 inertia_start inertia_end velocity_share bred_share crossover_rate"
    " mutation_rate mutation_scale",
    "PSO": "c1 c2 inertia_start inertia_end velocity_limit bounded",
    "GA": "tournament elites crossover_rate mutation_rate mutation_scale",
    "DE": "weight crossover_rate",
    "SCG": "sigma damping min_gradient",
    "LM": "mu mu_down mu_up mu_max min_gradient",
    "GDX": "rate momentum rate_up rate_down max_rise",
    "Adam": "rate beta1 beta2 batch cooldown",
}


def configuration_id(method: Method, data: Dataset, spec: SplitSpec, root_seed: int) -> str:
    settings = _without_neutral(method.settings, method.parts())
    splitting = _without_neutral(asdict(spec), [("", spec)])
    sources = [source for plugin in method.plugins for source in _sources(plugin)]
    is_plugin = isinstance(method.recipe.search.algorithm, plugin_search.PluginSearch)
    revisions = [plugin_search.REVISION] if is_plugin else []
    revision = swarmbp.REVISION if method.learner == "network" else _OTHER_LEARNERS_REVISION
    return _hash(revision, data.digest, settings, sources, splitting, root_seed, *revisions)


def sweep_id(sweep: Sweep, sampler: Plugin | None, metric: str, probe_ids: list[str]) -> str:
    """The ids of some of its candidates stand for the data, the splits and the fixed settings."""
    sources = _sources(sampler) if sampler else []
    return _hash(_SWEEP_REVISION, asdict(sweep), sources, metric, sorted(set(probe_ids)))


def fit_key(candidate_id: str, metric: str) -> str:
    """With a split and a fold it identifies a fit, whichever sweep asks for it."""
    return _hash(_SWEEP_REVISION, candidate_id, metric)


def _sources(plugin: Plugin) -> list[tuple[str, str]]:
    # Line endings are no part of a plug-in's meaning, and git changes them on Windows.
    lines = ((name, b"\n".join(code.splitlines())) for name, code in plugin.files)
    return [(name, hashlib.sha256(code).hexdigest()) for name, code in lines]


def _hash(*identity: object) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32]


def _without_neutral(settings: Settings, parts: list[tuple[str, Any]]) -> Settings:
    neutral = set()
    for prefix, part in parts:
        always = _ALWAYS_HASHED.get(type(part).__name__, "").split()
        for field in fields(part):
            if field.name not in always and getattr(part, field.name) == field.default:
                neutral.add(prefix + field.name)
    return {key: value for key, value in settings.items() if key not in neutral}
