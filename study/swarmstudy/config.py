"""The study file: TOML -> validated settings."""

import re
import tomllib
import typing
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from swarmstudy import limits
from swarmstudy.data.options import DataOptions
from swarmstudy.data.splits import Design
from swarmstudy.errors import UserError, unknown
from swarmstudy.resolve import combine, flatten

Count = Annotated[int, Field(ge=1, le=limits.TRIALS)]
Metric = Literal["accuracy", "f1", "precision", "recall", "rmse", "mae", "mape", "r2"]
# Python's TOML parser needs memory by the square of a key's parts, so this is looked for first.
_ENDLESS_KEY = re.compile(r"(?:\.[^.,=\n]++){500}")
_TOO_DEEP = f"Tables and lists may be nested {limits.NESTING} deep at most."


class SplitTable(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    kind: Literal["random", "kfold", "group", "ordered"] = "random"
    test: float = Field(default=Design.test, gt=0, lt=1, allow_inf_nan=False)
    validation: float = Field(default=Design.validation, ge=0, lt=1, allow_inf_nan=False)
    folds: int = Field(default=Design.folds, ge=2, le=1000)
    repeats: Count = 2


class MethodTable(BaseModel):
    """Every further key is a setting of the pipeline, checked by `resolve`."""

    model_config = ConfigDict(extra="allow", strict=True)

    use: str
    name: str | None = None
    grid: dict[str, Any] = {}


class Study(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: str | None = None
    root_seed: int = Field(default=2025, ge=0, lt=2**32)
    splits: Count = 10
    seeds: Count = 3
    fanout: Literal["auto"] | Annotated[int, Field(ge=1, le=1000)] = "auto"
    metric: Metric | None = None
    baseline: str | None = None
    split: SplitTable = SplitTable()
    data: list[DataOptions] = Field(min_length=1)
    methods: list[MethodTable] = Field(min_length=1)


def read_study(path: Path) -> Study:
    try:
        # Windows editors put a byte-order mark in front.
        return parse(Study, _load_toml(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        raise UserError(f"There is no file {path}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path.name} must be saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        escapes = "escape" in str(error).lower() or "hex" in str(error).lower()
        hint = r" Put Windows paths in single quotes: 'C:\data\x.csv'." if escapes else ""
        raise UserError(f"{path.name} is not valid TOML: {error}.{hint}") from None


def parse_settings(assignments: list[str]) -> dict[str, Any]:
    """KEY=VALUE texts, with values as in TOML; a bare word needs no quotes."""
    settings: dict[str, Any] = {}
    for key, equals, value in (assignment.partition("=") for assignment in assignments):
        if not equals:
            raise UserError(f"--set needs KEY=VALUE; it is '{key}'.")
        try:
            setting = {key.strip(): _load_toml(f"value = {value}")["value"]}
        except tomllib.TOMLDecodeError:
            setting = {key.strip(): value.strip()}
        check_values(setting)
        settings = combine(settings, flatten(setting))
    return settings


def check_values(value: Any, key: str = "", depth: int = 0) -> None:
    """Refuse what no setting can hold, before any library trips over it."""
    if depth > limits.NESTING:
        raise UserError(_TOO_DEEP)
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


def _load_toml(text: str) -> dict[str, Any]:
    if _ENDLESS_KEY.search(text):
        raise UserError(_TOO_DEEP)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UserError(_TOO_DEEP) from None
    except tomllib.TOMLDecodeError:
        raise
    except ValueError:  # Python reads no integer of thousands of digits
        raise UserError(f"A whole number is past the limit of {limits.WHOLE_NUMBER:,}.") from None


Model = typing.TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], table: dict[str, Any]) -> Model:
    check_values(table)
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise _explain(model, error) from None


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
            inner = [
                k
                for k in (kind, *typing.get_args(kind))
                if isinstance(k, type) and issubclass(k, BaseModel)
            ]
            model = inner[0] if inner else model
    return path.lstrip("."), model
