"""One layer's width as a setting of its own: `hidden.1` is the first of `hidden`."""

import re

from swarmbp.recipe import Recipe
from swarmstudy.errors import UserError
from swarmstudy.methods.presets import Settings
from swarmstudy.methods.validation import validated

_KEY = re.compile(r"hidden\.([1-9][0-9]?)")


def widths_applied(given: Settings) -> tuple[Settings, dict[str, str]]:
    """The settings with single widths put into `hidden`, and why any has no place there."""
    numbers = {key: int(match[1]) for key in given if (match := _KEY.fullmatch(key))}
    if not numbers:
        return given, {}
    hidden, unused = list(validated(Recipe, "", given).hidden), {}
    for key, number in numbers.items():
        if type(width := given[key]) is not int or width < 1:
            raise UserError(f"'{key}' must be a whole number, ≥ 1; it is {width!r}.")
        if number <= len(hidden):
            hidden[number - 1] = width
        else:
            unused[key] = f"'hidden' lists only {len(hidden)}"
    rest = {key: value for key, value in given.items() if key not in numbers}
    return rest | {"hidden": hidden}, unused


def with_widths(settings: Settings) -> Settings:
    widths = enumerate(settings.get("hidden", ()), 1)
    return settings | {f"hidden.{number}": width for number, width in widths}
