"""A user's tables -> pydantic models, or one message in the user's own terms."""

import typing
from typing import Any

from pydantic import BaseModel, ValidationError

from swarmstudy import limits
from swarmstudy.errors import UserError, unknown

Model = typing.TypeVar("Model", bound=BaseModel)

TOO_DEEP = f"Tables and lists may be nested {limits.NESTING} deep at most."


def parse(model: type[Model], table: dict[str, Any]) -> Model:
    check_values(table)
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise _explain(model, error) from None


def check_values(value: Any, key: str = "", depth: int = 0) -> None:
    """Refuse what no setting can hold, before any library trips over it."""
    if depth > limits.NESTING:
        raise UserError(TOO_DEEP)
    if isinstance(value, dict):
        for name, item in value.items():
            check_values(item, f"{key}.{name}".lstrip("."), depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            check_values(item, key, depth + 1)
    elif isinstance(value, int) and abs(value) > limits.WHOLE_NUMBER:
        raise UserError(f"'{key}' has a whole number past the limit of {limits.WHOLE_NUMBER:,}.")
    elif isinstance(value, str) and "\0" in value:
        raise UserError(f"'{key}' holds a NUL character.")


def _explain(model: type[BaseModel], error: ValidationError) -> UserError:
    # A misspelt key also leaves the right one missing, and is the more useful to hear of.
    problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    first = problems[0]
    path, owner = _locate(model, first["loc"])
    if first["type"] == "extra_forbidden":
        return unknown(f"{path} key".strip(), str(first["loc"][-1]), owner.model_fields)
    if first["type"] == "missing":
        return UserError(f"The study lacks '{path}'.")
    if path in ("data", "methods"):
        return UserError(f"'{path}' must be one or more [[{path}]] tables, in double brackets.")
    alternatives = [p["msg"] for p in problems if _locate(model, p["loc"])[0] == path]
    wanted = " or ".join(dict.fromkeys(m.removeprefix("Input should be ") for m in alternatives))
    return UserError(f"'{path}' must be {wanted}; it is {first['input']!r}.")


def _locate(model: type[BaseModel], steps: tuple[int | str, ...]) -> tuple[str, type[BaseModel]]:
    """The key that pydantic's steps lead to, as the user would name it, and its table's model."""
    path = ""
    for step in steps:
        if isinstance(step, int):
            path += f"[{step + 1}]"
        elif step in model.model_fields:
            path += f".{step}"
            kind: Any = model.model_fields[step].annotation
            kinds = (kind, *typing.get_args(kind))
            model = next((k for k in kinds if hasattr(k, "model_fields")), model)
    return path.lstrip("."), model
