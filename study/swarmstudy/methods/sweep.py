"""What a sweep is asked to search: ranges and choices, a budget and a sampler.

Samplers work in the unit cube. A setting's `at` turns a share from 0 to 1 into its value.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from swarmstudy.methods.presets import Settings

# A range has at least so many steps. Its values are rounded to them, so that they can be retyped.
_STEPS = 1000


@dataclass(frozen=True)
class Range:
    """Both ends belong to it."""

    low: int | float
    high: int | float
    log: bool = False
    whole: bool = False

    @property
    def landmarks(self) -> tuple[Any, ...]:
        return self.low, self.high

    def at(self, share: float) -> float:
        # Whole numbers get half a step more at each end, or the ends would be drawn half as often.
        low, high = (self.low - 0.5, self.high + 0.5) if self.whole else (self.low, self.high)
        if self.log:
            width = math.log(high) - math.log(low)
            value = math.exp(math.log(low) + share * width)
            step = value * min(width, 10) / _STEPS
        else:
            value, step = low + share * (high - low), (high - low) / _STEPS
        value = round(value) if self.whole else round(value, -math.floor(math.log10(step)))
        value = min(max(value, self.low), self.high)
        return value if self.whole else float(value)

    def share(self, value: float) -> float:
        scale = math.log if self.log else float
        return (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]

    @property
    def landmarks(self) -> tuple[Any, ...]:
        return self.values

    def number(self, share: float) -> int:
        return min(int(share * len(self.values)), len(self.values) - 1)

    def at(self, share: float) -> Any:
        return self.values[self.number(share)]

    def share(self, value: Any) -> float:
        return (self.values.index(value) + 0.5) / len(self.values)


@dataclass(frozen=True)
class Sweep:
    """`budget` counts the fits of one sweep."""

    space: dict[str, Range | Choice]
    budget: int = 200
    sampler: str = "tpe"

    def point(self, shares: Iterable[float]) -> Settings:
        pairs = zip(self.space.items(), shares, strict=True)
        return {key: values.at(float(share)) for (key, values), share in pairs}
