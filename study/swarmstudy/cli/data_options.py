"""The options for reading data, which several commands take."""

from collections.abc import Callable, Collection
from inspect import Parameter, Signature, signature
from typing import Any

from typer import Option

_COLUMNS = ": a name, or a position from 1. Repeatable."
# By key of [[data]]: the type, the value's placeholder, and the help.
OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "target": (list[str], "COLUMN", f"What to predict{_COLUMNS}"),
    "ignore": (list[str], "COLUMN", f"A column to leave out{_COLUMNS}"),
    "categorical": (list[str], "COLUMN", f"Numbers that are categories{_COLUMNS}"),
    "keep": (list[str], "COLUMN", f"A feature that was taken for an ID{_COLUMNS}"),
    "group": (str, "COLUMN", "Rows of one group are never split up."),
    "test_path": (list[str], "FILE", "A file of fixed test rows."),
    "task": (str, None, "classification or regression."),
    "inputs": (str, None, "The .mat variable that holds the features."),
    "samples": (str, None, "Whether a .mat file's samples are rows or columns."),
    "sheet": (str, None, "A worksheet's name, or its position from 1."),
    "encoding": (str, None, "A text file's encoding, such as big5."),
    "header": (bool, None, "Whether a row names the columns."),
    "decimal": (str, None, "The decimal mark: a point or a comma."),
}


def reads_data(without: Collection[str] = (), hidden: Collection[str] = ()) -> Callable[..., Any]:
    """Show typer the options in place of a command's last parameter, `**options`."""

    def decorate(command: Any) -> Any:
        *parameters, _ = signature(command).parameters.values()
        for key, (kind, metavar, meaning) in OPTIONS.items():
            if key not in without:
                option = Option(None, metavar=metavar, help=meaning, hidden=key in hidden)
                keyword = Parameter(key, Parameter.KEYWORD_ONLY, default=option, annotation=kind)
                parameters.append(keyword)
        command.__signature__ = Signature(parameters)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Those that the user gave, as a [[data]] table."""
    from swarmstudy.data.reading.options import DataOptions

    return {k: options[k] for k in DataOptions.model_fields if options.get(k) not in (None, [])}
