"""A plug-in's fields as settings, checked without making an instance of it."""

import sys
import typing
from dataclasses import MISSING, fields, make_dataclass
from functools import cache
from typing import Any

from swarmbp.recipe import Search
from swarmstudy.errors import UserError
from swarmstudy.methods.plugin_search import PluginSearch
from swarmstudy.methods.plugins import Plugin, check_search, load
from swarmstudy.methods.presets import Settings
from swarmstudy.methods.validation import check_storable, validated


def plugin_search(plugin: Plugin, overrides: Settings) -> PluginSearch:
    parameters = vars(validated(_stand_in(plugin), "search.", overrides))
    for name, value in parameters.items():
        check_storable(f"search.{name}", value)
    return PluginSearch(plugin, parameters)


@cache
def _stand_in(plugin: Plugin) -> type:
    """A bare dataclass of the fields that have a plain default."""
    check_search(plugin)
    kind: Any = load(plugin)
    for field in fields(kind):
        if field.name in Search.__annotations__:
            raise UserError(
                f"The field '{field.name}' of '{plugin.path}' has the name of the pipeline's own"
                f" 'search.{field.name}'. Rename the field."
            )
        if field.init and field.default is field.default_factory is MISSING:
            raise UserError(f"The field '{field.name}' of '{plugin.path}' needs a default.")
    # A plug-in's module is not left in sys.modules, so postponed annotations resolve on their own.
    try:
        hints = typing.get_type_hints(kind, dict(vars(sys.modules.get(kind.__module__, typing))))
    except (NameError, AttributeError, TypeError) as error:
        raise UserError(f"The fields of '{plugin.path}' need plain types: {error}.") from None
    own = [field for field in fields(kind) if field.init and field.default is not MISSING]
    return make_dataclass(kind.__name__, [(f.name, hints[f.name], f.default) for f in own])
