"""The report's wording, kept in messages.toml."""

import tomllib
from functools import cache
from importlib import resources

from swarmstudy.errors import unknown

LANGUAGES = ("en", "zh")


class Messages:
    """Callable: a phrase's key and its values -> text."""

    def __init__(self, language: str) -> None:
        if language not in LANGUAGES:
            raise unknown("language", language, LANGUAGES)
        self.language = str(language)

    def __call__(self, key: str, /, **values: object) -> str:
        return _phrases()[key][LANGUAGES.index(self.language)].format(**values)


@cache
def _phrases() -> dict[str, list[str]]:
    return tomllib.loads(resources.files(__package__).joinpath("messages.toml").read_text("utf-8"))
