"""The study file: TOML -> validated settings."""

import tomllib
import typing
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from swarmstudy import limits
from swarmstudy.data.options import DataOptions
from swarmstudy.data.splits import Design
from swarmstudy.errors import UserError, unknown

Count = Annotated[int, Field(ge=1, le=limits.TRIALS)]
Metric = Literal["accuracy", "f1", "precision", "recall", "rmse", "mae", "mape", "r2"]


class SplitTable(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    kind: Literal["random", "kfold", "group", "ordered"] = "random"
    test: float = Field(default=Design.test, gt=0, lt=1)
    validation: float = Field(default=Design.validation, ge=0, lt=1)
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
        return parse(Study, tomllib.loads(path.read_text(encoding="utf-8-sig")))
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
    settings = {}
    for key, equals, value in (assignment.partition("=") for assignment in assignments):
        if not equals:
            raise UserError(f"--set needs KEY=VALUE; it is '{key}'.")
        try:
            settings[key.strip()] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key.strip()] = value.strip()
    return settings


Model = typing.TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], table: dict[str, Any]) -> Model:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise _explain(model, error) from None


def _explain(model: type[BaseModel], error: ValidationError) -> UserError:
    # A misspelt key also leaves the right one missing, and is the more useful to hear of.
    problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    first, path = problems[0], ""
    for step in first["loc"]:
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
    path = path.lstrip(".")
    if first["type"] == "extra_forbidden":
        return unknown(f"{path} key".strip(), str(first["loc"][-1]), model.model_fields)
    if first["type"] == "missing":
        return UserError(f"The study lacks '{path}'.")
    if path in ("data", "methods"):
        return UserError(f"'{path}' must be one or more [[{path}]] tables, in double brackets.")
    alternatives = [
        p["msg"]
        for p in problems
        if p["loc"][:-1] == first["loc"][:-1] and p["input"] == first["input"]
    ]
    wanted = " or ".join(dict.fromkeys(m.removeprefix("Input should be ") for m in alternatives))
    return UserError(f"'{path}' must be {wanted}; it is {first['input']!r}.")
