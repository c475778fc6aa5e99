"""Settings' values as short text."""

from typing import Any

from swarmstudy.methods.presets import Settings

# A number of up to so many digits was typed, and is left as it is.
_TYPED_DIGITS, _SHORT_DIGITS, _ALL_DIGITS = 6, 3, 17


def axis_texts(values: list[Any]) -> list[str]:
    """With as few digits as tell them apart."""
    for digits in range(_SHORT_DIGITS, _ALL_DIGITS + 1):
        texts = [value_text(value, digits) for value in values]
        if len(set(texts)) == len(texts):
            return texts
    return [repr(value) for value in values]  # such as 1 and "1"


def value_text(value: Any, digits: int = _SHORT_DIGITS) -> str:
    if isinstance(value, list | tuple):
        return "[" + ", ".join(value_text(item, digits) for item in value) + "]"
    if isinstance(value, float) and float(f"{value:.{_TYPED_DIGITS}g}") != value:
        return str(float(f"{value:.{digits}g}")).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def point_text(point: Settings) -> str:
    return ", ".join(f"{key}={value_text(value)}" for key, value in point.items())
