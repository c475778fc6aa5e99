"""Rows that are unlike any that a model learnt from, and so get a warning."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.data.dataset import Schema
from swarmstudy.data.encoder import Encoder
from swarmstudy.data.windows import differenced
from swarmstudy.errors import listing

UNSEEN_CATEGORY = "unseen category"
FAR_OUTSIDE = "far outside the training range"
MOSTLY_EMPTY = "most cells are empty"
EMPTY_COLUMN = "empty column"
NO_WINDOW = "too few earlier rows"

# Past either end of the training range by this share of its width.
_FAR = 0.5
_MOST_NAMES = 3


@dataclass(frozen=True)
class Doubts:
    """Masks (rows, the schema's inputs) of cells. In a window, any of a column's lags counts."""

    names: list[str]
    unseen: np.ndarray
    far: np.ndarray
    empty: np.ndarray

    @classmethod
    def of(cls, schema: Schema, encoder: Encoder, features: Floats) -> "Doubts":
        cells, empty = differenced(features, encoder.anchor), np.isnan(features)
        far, unseen = outside(cells, encoder.low, encoder.high, _FAR), np.zeros_like(empty)
        if len(encoder.anchor):  # a trend may take a series' level anywhere
            far &= ~encoder.is_level
        for at, column in enumerate(schema.features):
            if column.categories is not None:
                seen = encoder.category[encoder.source == at]
                far[:, at], unseen[:, at] = False, ~np.isin(cells[:, at], seen) & ~empty[:, at]
        masks = [unseen, far, empty]
        if schema.window:
            shape = len(features), len(schema.inputs), schema.window.lags
            masks = [np.asarray(mask.reshape(shape).any(2)) for mask in masks]
        return cls([column.name for column in schema.inputs], *masks)

    def __bool__(self) -> bool:
        return bool(self.unseen.any() or self.far.any() or self.empty.any())

    def warnings(self) -> pd.Series:
        """A text for each row; empty if there is nothing to remark."""
        texts, choices = [""], np.zeros(len(self.empty), np.intp)
        if self:
            mostly_empty = 2 * self.empty.sum(1, keepdims=True) > len(self.names)
            flags = np.hstack([mostly_empty, self.empty & self.empty.all(0), self.unseen, self.far])
            rows = np.flatnonzero(flags.any(1))
            codes, patterns = pd.factorize(pd.Series(map(bytes, flags[rows]), dtype=object))
            texts += [self._text(np.frombuffer(pattern, bool)) for pattern in patterns]
            choices[rows] = codes + 1
        return pd.Series(pd.array(texts, "str").take(choices))

    def _text(self, flags: np.ndarray) -> str:
        reasons = [MOSTLY_EMPTY] if flags[0] else []
        kinds = EMPTY_COLUMN, UNSEEN_CATEGORY, FAR_OUTSIDE
        for kind, mask in zip(kinds, flags[1:].reshape(len(kinds), -1), strict=True):
            if mask.any():
                reasons.append(f"{kind}: {listing(compress(self.names, mask), _MOST_NAMES)}")
        return "; ".join(reasons)


def outside(cells: Floats, low: Floats, high: Floats, margin: float) -> np.ndarray:
    reach = margin * (high - low)
    return np.asarray((cells < low - reach) | (cells > high + reach))


def summary(warnings: pd.Series) -> str:
    """Empty if no row has one."""
    counts: Counter[str] = Counter()
    for text, rows in warnings[warnings != ""].value_counts().items():
        kinds = (MOSTLY_EMPTY, EMPTY_COLUMN, UNSEEN_CATEGORY, FAR_OUTSIDE, NO_WINDOW)
        counts.update({kind: rows for kind in kinds if kind in text})
    if not counts:
        return ""
    reasons = "; ".join(f"{kind} ({rows:,})" for kind, rows in counts.items())
    return f"{(warnings != '').sum():,} of {len(warnings):,} rows have a warning: {reasons}."
