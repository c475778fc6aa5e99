"""The versions of Ray that we work with, and what to install where versions do not fit."""

import platform
import re
from dataclasses import dataclass
from importlib import metadata

from swarmstudy.errors import UserError

# As in pyproject.toml, which a head that was sent our code lacks. An older Ray has no tokens.
# What keeps a Ray from calling out rests on its internals, so a newer one must be tested first.
OLDEST_RAY, NEWEST_RAY = (2, 52), (2, 61)
OLDEST_PYTHON = (3, 11)

_RAY = "ray[default,client]"


@dataclass(frozen=True)
class Versions:
    ray: str
    python: str


def installed() -> Versions:
    return Versions(metadata.version("ray"), platform.python_version())


def check_installed() -> None:
    """pip sees to this, but not on a head that was sent our code, nor if Ray is changed later."""
    _check_supported("This machine", installed())


def check_match(address: str, theirs: Versions) -> None:
    """Ray joins only its exact version, on the same minor version of Python."""
    _check_supported(address, theirs)
    ours, install = installed(), f'pip install "{_RAY}=={theirs.ray}"'
    if (python := _minor(theirs.python)) != _minor(ours.python):
        raise UserError(
            f"{address} runs Python {theirs.python}, and this machine {ours.python}. Install"
            f" swarmstudy under Python {_dotted(python)}, and then: {install}"
        )
    if theirs.ray != ours.ray:
        raise UserError(
            f"{address} runs Ray {theirs.ray}, and this machine {ours.ray}. To match it: {install}"
        )


def _check_supported(where: str, found: Versions) -> None:
    if _minor(found.python) < OLDEST_PYTHON:
        raise UserError(
            f"{where} runs Python {found.python}; swarmstudy needs {_dotted(OLDEST_PYTHON)}"
            " or later."
        )
    if not OLDEST_RAY <= _minor(found.ray) <= NEWEST_RAY:
        oldest, newest = _dotted(OLDEST_RAY), _dotted(NEWEST_RAY)
        raise UserError(
            f"{where} runs Ray {found.ray}; swarmstudy works with {oldest} to {newest}."
            f' There, and on every node of its cluster: pip install "{_RAY}=={newest}.*"'
        )


def _minor(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
