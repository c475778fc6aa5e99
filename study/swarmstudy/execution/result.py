"""What a trial leaves. Every field is stored, so a new column is one new line here."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from swarmbp.base import Floats, Integers
from swarmstudy.execution.machine import Machine
from swarmstudy.execution.metrics import Scores

# In place of a split, for the sweep on all rows.
ALL_ROWS = -1


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"


@dataclass(frozen=True)
class Curves:
    """`spent` counts a search's evaluations up to each point of its curves."""

    spent: Integers | None
    best_fitness: Floats | None
    mean_fitness: Floats | None
    loss: Floats


@dataclass(frozen=True)
class Predictions:
    """Of the test rows: class numbers, or each row's targets one after another.

    Each row's `probabilities` follow one another too.
    """

    row: Integers
    truth: Floats
    prediction: Floats
    probabilities: Floats | None


@dataclass(frozen=True)
class TrainingFit:
    """The like for training rows, evenly spaced if they are many. Only the first seed has it."""

    training_truth: Floats
    training_prediction: Floats


@dataclass(frozen=True)
class StoredModel:
    """Each member's layer sizes, all their weights one after another, and the encoder as JSON.

    Without `votes`, each member has one.
    """

    sizes: list[tuple[int, ...]]
    weights: NDArray[np.float32]
    encoder: str
    votes: tuple[int, ...] | None = None


class Role(StrEnum):
    FIT = "fit"
    LEADER = "leader"
    WINNER = "winner"


@dataclass(frozen=True)
class SweepEntry:
    """A sweep's fit, the leader after a round, or the winner. `point` is its swept values as JSON.

    A fit has a `fold`; the others have the means of so many `fits`.
    """

    role: Role
    candidate: int
    point: str
    fold: int | None = None
    fit_key: str | None = None
    fits: int | None = None
    race_loss: float | None = None
    score: float | None = None


@dataclass(slots=True)
class TrialResult:
    """`configuration` is an id. What does not apply is None; docs/results.md explains the rest.

    `chosen_features` are positions, since columns may be renamed without making a trial new.
    A swept method's trial has all its `settings` as JSON. What a sweep itself leaves has an
    `entry`, the id of `entries_id`, and in place of a seed the number of fits before it.
    """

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
    chosen_features: Integers | None = None
    workers: int | None = None
    node: str | None = None
    machine: Machine | None = None
    curves: Curves | None = None
    predictions: Predictions | None = None
    training_fit: TrainingFit | None = None
    feature_importance: Floats | None = None
    importance_skipped: bool | None = None
    model: StoredModel | None = None
    model_dropped: bool | None = None
    settings: str | None = None
    entry: SweepEntry | None = None


def entries_id(configuration: str) -> str:
    return f"{configuration}/sweep"
