"""The settings of the one pipeline, and the problem that it is given."""

from dataclasses import dataclass, field
from typing import Literal

from swarmbp.base import Integers, setting
from swarmbp.fitness import Measure
from swarmbp.initial import Initialisation
from swarmbp.network import Activation, Network, Output
from swarmbp.rows import Rows
from swarmbp.search.base import Algorithm
from swarmbp.training.base import Trainer
from swarmbp.training.lm import LM
from swarmbp.training.objective import Loss
from swarmbp.training.scg import SCG

Gene = Literal["weights", "hidden", "decay", "ramps"]


@dataclass(frozen=True)
class Search:
    algorithm: Algorithm
    population: int = setting(40, ge=4, le=10_000)
    generations: int = setting(80, ge=0, le=100_000)
    genes: tuple[Gene, ...] = ("weights",)
    bound: float | tuple[float, ...] = setting(1.0, gt=0, le=1000)
    fitness: Measure = "error+mse"
    threshold: float | None = setting(None, ge=0)
    rows: Literal["validation", "training", "folds"] = "validation"
    folds: int = setting(5, ge=2, le=100)
    max_rows: int | None = setting(None, ge=20)
    epochs: int = setting(0, ge=0, le=100_000)
    width: float = setting(1.0, gt=0, le=1)
    keep: int = setting(1, ge=1, le=1000)


@dataclass(frozen=True)
class Training:
    trainer: Trainer = field(default_factory=SCG)
    epochs: int = setting(100, ge=0, le=1_000_000)
    loss: Loss = "cross-entropy"
    decay: float = setting(0.0, ge=0, le=1e6)
    smoothing: float = setting(0.0, ge=0, lt=1)
    class_weights: Literal["none", "balanced"] = "none"
    goal: float = setting(0.0, ge=0)
    patience: int = setting(0, ge=0)


@dataclass(frozen=True)
class Problem:
    """The rows that a method may learn from: `training` training rows, then validation rows.

    Neighbours with one value in `groups` (rows,) stay in one fold. The last `ramps` inputs are
    ramp inputs, which share one scale.
    """

    known: Rows
    training: int
    groups: Integers | None = None
    ramps: int = 0


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...] = setting((12, 8), ge=1, le=10_000)
    activation: Activation = "tanh"
    output: Output = "softmax"
    init: Initialisation = "glorot"
    ramp_scale: float = setting(0.5, gt=0, le=100)
    committee: int = setting(1, ge=1, le=1000)
    search: Search | None = None
    train: Training = field(default_factory=Training)

    def network(self, rows: Rows, hidden: tuple[int, ...] | None = None) -> Network:
        sizes = (len(rows.inputs) - 1, *(hidden or self.hidden), len(rows.targets))
        return Network(sizes, self.activation, "linear" if rows.labels is None else self.output)

    def loss(self, network: Network) -> Loss:
        squared = network.output == "linear" or isinstance(self.train.trainer, LM)
        return "mse" if squared else self.train.loss
