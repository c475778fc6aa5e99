"""Positions and ranges of them, such as 3, 8-16 or 2-33,40-, counted from 1."""

import re
from collections.abc import Iterable

import numpy as np

from swarmbp.base import Integers
from swarmstudy import limits
from swarmstudy.errors import UserError

Ranges = list[range]

OPEN_END = limits.WHOLE_NUMBER
_RANGE = re.compile(r"\s*(\d{1,15})\s*(?:([-–:])\s*(\d{0,15}))?\s*")


def as_ranges(text: str | int) -> Ranges | None:
    """None if the text is anything else."""
    ranges = []
    for piece in re.split("[,，]", str(text)):
        if not (match := _RANGE.fullmatch(piece)):
            return None
        first, dash, last = match.groups()
        stop = int(last or first) + 1 if last or not dash else OPEN_END
        ranges.append(range(int(first), stop))
    return ranges if all(each and each.start for each in ranges) else None


def row_ranges(given: Iterable[str | int], option: str) -> Ranges:
    ranges = []
    for text in given:
        if (parsed := as_ranges(text)) is None:
            raise UserError(f"'{option}' must be row numbers such as 2-33; it is '{text}'.")
        ranges += parsed
    return ranges


def within(numbers: Integers, ranges: Ranges) -> np.ndarray:
    mask = np.zeros(len(numbers), bool)
    for each in ranges:
        mask |= (each.start <= numbers) & (numbers < each.stop)
    return mask


def in_words(numbers: Iterable[int]) -> list[str]:
    """Runs of neighbours as ranges: 1, 2, 3, 7 -> 1-3 and 7."""
    ordered = np.unique(list(numbers))
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs if len(run)]
