"""Plain values -> a dataclass of settings. pydantic does the checking; the wording is ours."""

import json
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from swarmstudy.errors import UserError, listing
from swarmstudy.methods.presets import Settings

_SIGNS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
_WORDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def validated(kind: Any, prefix: str, given: Settings, **parts: object) -> Any:
    """A `kind` made of `parts`, and of those `given` whose key is `prefix` and a field's name."""
    hints: dict[str, Any] = {field.name: field.type for field in fields(kind)}
    for name, hint in hints.items():
        if name in parts or (key := prefix + name) not in given:
            continue
        value = tuple(given[key]) if isinstance(given[key], list) else given[key]
        try:
            parts[name] = _adapter(hint).validate_python(value)
        except ValidationError:
            allowed = ", ".join(filter(None, _describe(hint)))
            raise UserError(f"'{key}' must be {allowed}; it is {given[key]!r}.") from None
        except PydanticUserError:
            raise UserError(f"'{key}' has a type that no study file can give.") from None
    return kind(**parts)


def check_storable(key: str, value: Any) -> None:
    try:
        json.dumps(value, sort_keys=True)
    except TypeError:
        raise UserError(
            f"'{key}' must be a number, text, true or false, or a list of such, since it is"
            f" stored with the results; it is {value!r}."
        ) from None


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint, config=ConfigDict(strict=True, allow_inf_nan=False))


def _describe(hint: Any) -> tuple[str, str]:
    """A type in words, and the limits on its numbers."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is None:
        return _WORDS.get(hint, str(hint)), ""
    if origin is Literal:
        return "one of " + listing(map(repr, parts)), ""
    words, limits = _describe(parts[0])
    if origin is Annotated:
        bounds = getattr(parts[1], "bounds", {}).items()
        return words, " and ".join(f"{_SIGNS[sign]} {bound:,}" for sign, bound in bounds)
    if origin is tuple:
        return f"a list, each item {words}", limits
    return " or ".join(_describe(part)[0] for part in parts if part is not type(None)), limits
