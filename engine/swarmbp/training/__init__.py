"""Backpropagation."""

from swarmbp.training.adam import Adam
from swarmbp.training.base import Trainer
from swarmbp.training.gdx import GDX
from swarmbp.training.lm import LM
from swarmbp.training.scg import SCG

TRAINERS: dict[str, type[Trainer]] = {"scg": SCG, "lm": LM, "gdx": GDX, "adam": Adam}
