"""What a trial leaves. Every field is stored, so a new column is one new line here."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from swarmbp.base import Floats, Integers
from swarmstudy.execution.metrics import Scores


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"


@dataclass(frozen=True)
class Curves:
    best_fitness: Floats | None
    mean_fitness: Floats | None
    loss: Floats


@dataclass(frozen=True)
class Predictions:
    """Of the test rows: class numbers, or each row's targets one after another."""

    row: Integers
    truth: Floats
    prediction: Floats


@dataclass(frozen=True)
class StoredModel:
    """Each member's layer sizes, all their weights one after another, and the encoder as JSON."""

    sizes: list[tuple[int, ...]]
    weights: NDArray[np.float32]
    encoder: str


@dataclass(slots=True)
class TrialResult:
    """`configuration` is an id. What does not apply is None; docs/results.md explains the rest."""

    configuration: str
    split: int
    seed: int
    status: Status
    error: str | None = None
    test: Scores | None = None
    validation: Scores | None = None
    train: Scores | None = None
    test_rows: int | None = None
    validation_rows: int | None = None
    train_rows: int | None = None
    seconds: float | None = None
    search_seconds: float | None = None
    evaluations: int | None = None
    epochs: int | None = None
    chosen_hidden: str | None = None
    chosen_decay: float | None = None
    chosen_ramp_scale: float | None = None
    workers: int | None = None
    node: str | None = None
    curves: Curves | None = None
    predictions: Predictions | None = None
    model: StoredModel | None = None
