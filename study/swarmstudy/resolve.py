"""A preset and a user's overrides -> checked settings, without those that have no effect."""

import dataclasses
import json
import sys
import typing
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PydanticUserError, TypeAdapter, ValidationError

from swarmbp.recipe import Recipe, Search, Training
from swarmbp.search import ALGORITHMS
from swarmbp.training import TRAINERS
from swarmstudy import limits, plugins
from swarmstudy.errors import UserError, listing, unknown
from swarmstudy.method import Frame, Method
from swarmstudy.presets import PRESETS, Settings

_SIGNS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
_WORDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


@dataclasses.dataclass(frozen=True)
class Key:
    """One setting's type, default and limits. In a list, the limits hold for every item."""

    kind: Any
    default: Any
    limits: tuple[tuple[str, float], ...] = ()

    def check(self, name: str, value: Any) -> Any:
        try:
            checked = _adapter(self.kind, self.limits).validate_python(_frozen(value), strict=True)
        except ValidationError:
            within = " and ".join(f"{_SIGNS[sign]} {limit:,}" for sign, limit in self.limits)
            allowed = _describe(self.kind) + (f", {within}" if within else "")
            raise UserError(f"'{name}' must be {allowed}; it is {value!r}.") from None
        except PydanticUserError:
            raise UserError(f"'{name}' has a type that no study file can give.") from None
        return checked


def resolve(
    preset: str, overrides: Settings, folder: Path, captured: dict[str, plugins.Plugin]
) -> tuple[Method, dict[str, str]]:
    """The method, and for each override that has no effect, the reason."""
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    given = PRESETS[preset] | overrides
    algorithm = Key(str, "").check("search.algorithm", given.get("search.algorithm", "none"))
    trainer = Key(str, "").check("train.trainer", given.get("train.trainer", "scg"))
    if ":" in algorithm and algorithm not in captured:
        captured[algorithm] = plugins.capture(algorithm, folder)
    if algorithm not in ("none", *ALGORITHMS, *captured):
        raise unknown("search.algorithm", algorithm, ["none", *ALGORITHMS, "module:Class"])
    if trainer not in TRAINERS:
        raise unknown("train.trainer", trainer, TRAINERS)
    plugin = captured.get(algorithm)
    keys = _COMMON | _keys(TRAINERS[trainer], "train.")
    if plugin:
        own = _plugin_keys(plugin)
        keys |= own
        # A preset's values are meant for its own algorithm, whatever a plug-in calls its fields.
        given = {name: value for name, value in given.items() if name not in own} | overrides
    elif algorithm != "none":
        keys |= _keys(ALGORITHMS[algorithm], "search.")
    for name in overrides.keys() - keys.keys() - _ANYWHERE:
        raise unknown("setting", name, keys)
    values = {
        name: key.check(name, given[name]) if name in given else key.default
        for name, key in keys.items()
    }
    if "search.genes" in given:
        values["search.genes"] = tuple(sorted(set(values["search.genes"]), reverse=True))
    if plugin:
        _check_storable({name: values[name] for name in own})
    idle = _idle(values)
    for name in overrides.keys() - keys.keys():
        owner = "search.algorithm" if name.startswith("search.") else "train.trainer"
        idle[name] = f"{owner} is '{values[owner]}'"
    settings = {name: value for name, value in values.items() if name not in idle}
    _check_together(settings)
    return Method(settings, plugin), {name: idle[name] for name in overrides if name in idle}


def flatten(table: dict[str, Any], prefix: str = "") -> Settings:
    """Nested tables -> dotted keys."""
    flat: Settings = {}
    for name, value in table.items():
        key = f"{prefix}{name}"
        flat = combine(flat, flatten(value, f"{key}.") if isinstance(value, dict) else {key: value})
    return flat


def combine(first: Settings, second: Settings, how: str = "twice") -> Settings:
    """Both, unless a key is in both: one of its values would be ignored."""
    if repeated := first.keys() & second.keys():
        raise UserError(f"'{min(repeated)}' is given {how}. Remove one.")
    return first | second


def classification_only(overrides: Settings) -> list[str]:
    """The overrides that regression would ignore."""
    harmless = {"output": ["linear"], "train.loss": ["mse"], "search.fitness": ["mse", "sse"]}
    names = [*harmless, "train.smoothing", "train.class_weights"]
    return [n for n in names if n in overrides and overrides[n] not in harmless.get(n, [])]


def _idle(values: Settings) -> dict[str, str]:
    """The settings without effect, each with its reason."""
    idle: dict[str, str] = {}

    def mark(applies: bool, reason: str, which: Callable[[str], bool] | str) -> None:
        if applies:
            names = which.split() if isinstance(which, str) else filter(which, values)
            idle.update({name: reason for name in names if name not in idle})

    learner, genes = values["learner"], values["search.genes"]
    kept = {"learner", "scaling", *(["hidden"] if learner == "sklearn-mlp" else [])}
    searches = values["search.algorithm"] != "none"
    rehearses = searches and values["search.epochs"] > 0
    weights = searches and "weights" in genes
    trains = values["train.epochs"] > 0
    squared = values["output"] == "linear" or values["train.trainer"] == "lm"
    mark(learner != "network", f"the learner is '{learner}'", lambda n: n not in kept)
    mark(
        not searches,
        "it has no search",
        lambda n: n.startswith("search.") and n != "search.algorithm",
    )
    mark(
        not trains and not rehearses,
        "train.epochs is 0",
        lambda n: n.startswith("train.") and n != "train.epochs",
    )
    mark(not trains, "train.epochs is 0", "train.patience")
    mark(weights, "the search sets the starting weights", "init search.width search.keep")
    mark(not weights, "the weights are not among search.genes", "search.bound")
    unbounded = values["search.algorithm"] == "pso" and not values["search.bounded"]
    mark(unbounded, "search.bounded is false", "search.bound")
    mark(values["search.rows"] != "folds", "search.rows is not 'folds'", "search.folds")
    mark(not rehearses, "search.epochs is 0, so all folds are scored as one", "search.folds")
    mark(values["committee"] == 1, "the committee has one member", "search.keep")
    mark(not values["ramps"], "ramps is 0", "ramp_scale")
    mark(squared and values["train.loss"] != "mse", "it trains on squared error", "train.loss")
    mark(values.get("train.rate_down") == 1, "train.rate_down is 1", "train.max_rise")
    return idle


def _check_together(settings: Settings) -> None:
    hidden, genes = settings.get("hidden", (1,)), settings.get("search.genes", ("weights",))
    bound = settings.get("search.bound")
    rehearses = settings.get("search.epochs", 1) > 0
    if not 1 <= len(hidden) <= limits.HIDDEN_LAYERS:
        raise UserError(f"'hidden' must list 1 to {limits.HIDDEN_LAYERS} layer sizes.")
    if isinstance(bound, tuple) and len(bound) != len(hidden) + 1:
        raise UserError(f"'search.bound' must be one number, or {len(hidden) + 1}: one a layer.")
    if not genes:
        raise UserError("'search.genes' must name at least one gene.")
    if not rehearses and ("weights" not in genes or "decay" in genes):
        raise UserError(f"'search.epochs' must be above 0 to score the genes {listing(genes)}.")
    for gene, name in ("decay", "train.decay"), ("ramps", "ramps"):
        if gene in genes and not settings.get(name):
            raise UserError(f"'{name}' must be above 0 while 'search.genes' has '{gene}'.")
    if settings.get("search.fitness") == "cross-entropy" and settings["output"] == "linear":
        raise UserError("'search.fitness' cannot be cross-entropy with linear outputs.")
    if settings.get("train.epochs") == 0 and "weights" not in settings.get("search.genes", ()):
        raise UserError("'train.epochs' must be above 0 unless a search sets the weights.")


@cache
def _plugin_keys(plugin: plugins.Plugin) -> dict[str, Key]:
    kind: Any = plugins.load(plugin)
    for field in dataclasses.fields(kind):
        if f"search.{field.name}" in _COMMON:
            raise UserError(
                f"The field '{field.name}' of '{plugin.path}' has the name of the pipeline's own"
                f" 'search.{field.name}'. Rename the field."
            )
        if field.init and field.default is field.default_factory is dataclasses.MISSING:
            raise UserError(f"The field '{field.name}' of '{plugin.path}' needs a default.")
    try:
        return _keys(kind, "search.")
    except (NameError, AttributeError, TypeError) as error:
        raise UserError(f"The fields of '{plugin.path}' need plain types: {error}.") from None


def _check_storable(settings: Settings) -> None:
    for name, value in settings.items():
        try:
            json.dumps(value, sort_keys=True)
        except TypeError:
            raise UserError(
                f"'{name}' must be a number, text, true or false, or a list of such, since it is"
                f" stored with the results; it is {value!r}."
            ) from None


@cache
def _keys(kind: Any, prefix: str = "") -> dict[str, Key]:
    # A plug-in's module is not left in sys.modules, so postponed annotations resolve on their own.
    names = vars(sys.modules.get(kind.__module__, typing))
    hints = typing.get_type_hints(kind, dict(names))
    return {
        prefix + field.name: Key(hints[field.name], field.default, tuple(field.metadata.items()))
        for field in dataclasses.fields(kind)
        if field.init and field.default is not dataclasses.MISSING and field.name != "search"
    }


@cache
def _adapter(kind: Any, bounds: tuple[tuple[str, Any], ...]) -> TypeAdapter[Any]:
    def bounded(kind: Any) -> Any:
        if kind in (int, float):
            finite: dict[str, Any] = {"allow_inf_nan": False} if kind is float else {}
            return Annotated[kind, Field(**dict(bounds), **finite)]
        origin, parts = typing.get_origin(kind), typing.get_args(kind)
        if origin in (None, Literal):
            return kind
        generic: Any = tuple if origin is tuple else typing.Union
        return generic[tuple(map(bounded, parts))]

    return TypeAdapter(bounded(kind))


def _describe(kind: Any) -> str:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is Literal:
        return "one of " + listing(map(repr, parts))
    if origin is tuple:
        return f"a list, each item {_describe(parts[0])}"
    if origin is None:
        return _WORDS.get(kind, str(kind))
    return " or ".join(_describe(part) for part in parts if part is not type(None))


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


_COMMON = (
    _keys(Frame)
    | _keys(Recipe)
    | {"search.algorithm": Key(str, "none")}
    | _keys(Search, "search.")
    | {"train.trainer": Key(str, "scg")}
    | _keys(Training, "train.")
)
_ANYWHERE = {
    name
    for prefix, kinds in (("search.", ALGORITHMS), ("train.", TRAINERS))
    for kind in kinds.values()
    for name in _keys(kind, prefix)
}
