"""`study.json`: all that is needed to make sense of a folder of results."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from swarmstudy.data.dataset import Schema
from swarmstudy.data.splits import Design
from swarmstudy.errors import printable
from swarmstudy.presets import Settings

FORMAT_VERSION = 1

# Every table, figure and page takes its names from here.
Name = Annotated[str, BeforeValidator(printable)]


class DatasetEntry(BaseModel):
    """`points` are some rows (x1, x2, class) of a two-feature set, for its decision regions."""

    name: Name
    digest: str
    metric: str
    options: dict[str, Any]
    facts: dict[str, Any]
    columns: Schema
    points: list[tuple[float, float, int]] = []


class Variant(BaseModel):
    """One grid point of one method. `cells` holds its cell's id on each dataset, in order."""

    method: Name
    variant: Name
    preset: str
    axes: dict[str, Any]
    settings: Settings
    cells: list[str]


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    name: Name
    engine_revision: int
    versions: dict[str, str]
    root_seed: int
    splits: int
    seeds: int
    design: Design
    baseline: Name
    datasets: list[DatasetEntry]
    variants: list[Variant]

    @property
    def trials_a_cell(self) -> int:
        return self.splits * self.seeds

    @property
    def total(self) -> int:
        return len(self.datasets) * len(self.variants) * self.trials_a_cell

    def cell_ids(self) -> list[str]:
        """By dataset, then variant. Equal settings on equal data share an id, and their trials."""
        return [v.cells[number] for number in range(len(self.datasets)) for v in self.variants]


def axis_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(axis_text, value)) + "]"
    return str(value).lower() if isinstance(value, bool) else str(value)
