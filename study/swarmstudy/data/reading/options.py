"""How to read a dataset: the keys of `[[data]]`, which are also the command line's options."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from swarmstudy import limits
from swarmstudy.data.dataset import Task
from swarmstudy.errors import printable


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


# Names, or positions counted from 1 and ranges of them.
Places = Annotated[list[str | int], BeforeValidator(_as_list)]
Names = Annotated[list[str], BeforeValidator(_as_list)]
Steps = Annotated[int, Field(ge=1, le=limits.COLUMNS)]


class DataOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: str | None = None
    builtin: Literal["iris", "wine", "breast_cancer", "digits", "diabetes", "moons"] | None = None
    path: Names = []
    frame: Any = None
    target: Places = []
    ignore: Places = []
    categorical: Places = []
    keep: Places = []
    group: str | int | None = None
    task: Task | None = None
    lags: Steps | None = None
    horizon: Steps | None = None
    rows: Places = []
    samples: Literal["rows", "columns"] | None = None
    join: Literal["rows", "columns"] | None = None
    sheet: Places = []
    inputs: Names = []
    target_path: Names = []
    target_sheet: Places = []
    test_path: Names = []
    test_sheet: Places = []
    test_inputs: Names = []
    test_rows: Places = []
    test_target_path: Names = []
    test_target_sheet: Places = []
    test_target: Names = []
    encoding: str | None = None
    header: bool | None = None
    decimal: Literal[".", ","] | None = None

    @property
    def title(self) -> str:
        return printable(self.name or self.builtin or Path((self.path or ["data"])[0]).stem)

    @property
    def has_test(self) -> bool:
        return bool(self.test_path or self.test_sheet or self.test_inputs or self.test_rows)

    def files(self, folder: Path) -> list[Path]:
        return [self.resolved(name, folder) for key in PATH_KEYS for name in getattr(self, key)]

    @staticmethod
    def resolved(name: str, folder: Path) -> Path:
        # Path.expanduser would raise on a name such as ~$data.xlsx.
        return folder / os.path.expanduser(name)  # noqa: PTH111


PATH_KEYS = [key for key in DataOptions.model_fields if key.endswith("path")]
# These say where in some files the table lies.
LAYOUT_KEYS = ["rows", "samples", "join", "sheet", "inputs"]
LAYOUT_KEYS += [key for key in DataOptions.model_fields if key.startswith(("target_", "test_"))]
