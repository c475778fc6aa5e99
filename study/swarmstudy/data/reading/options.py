"""How to read a dataset: the keys of `[[data]]`, which are also the command line's options."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from swarmstudy.data.dataset import Task
from swarmstudy.errors import printable


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


# Names, or positions counted from 1.
Columns = Annotated[list[str | int], BeforeValidator(_as_list)]
Paths = Annotated[list[str], BeforeValidator(_as_list)]


class DataOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: str | None = None
    builtin: Literal["iris", "wine", "breast_cancer", "digits", "diabetes", "moons"] | None = None
    path: Paths = []
    test_path: Paths = []
    target: Columns = []
    ignore: Columns = []
    categorical: Columns = []
    keep: Columns = []
    group: str | int | None = None
    task: Task | None = None
    inputs: str | None = None
    samples: Literal["rows", "columns"] | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    header: bool | None = None
    decimal: Literal[".", ","] | None = None

    @property
    def title(self) -> str:
        return printable(self.name or self.builtin or Path((self.path or ["data"])[0]).stem)

    def files(self, folder: Path) -> list[Path]:
        """The data files, then the test files. Relative ones lie in `folder`."""
        # Path.expanduser would raise on a name such as ~$data.xlsx.
        names = map(os.path.expanduser, self.path + self.test_path)
        return [folder / name for name in names]
