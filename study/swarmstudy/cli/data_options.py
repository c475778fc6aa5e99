"""The options for reading data, which several commands take."""

from collections.abc import Callable, Collection
from inspect import Parameter, Signature, signature
from typing import Any

from typer import Option

_COLUMNS = ": a name, a position from 1, or a range such as 8-16. Repeatable."
# By key of [[data]]: the type, the value's placeholder, and the help.
OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "target": (list[str], "COLUMN", f"What to predict{_COLUMNS}"),
    "ignore": (list[str], "COLUMN", f"A column to leave out{_COLUMNS}"),
    "categorical": (list[str], "COLUMN", f"Numbers that are categories{_COLUMNS}"),
    "keep": (list[str], "COLUMN", f"A feature that was left out{_COLUMNS}"),
    "group": (str, "COLUMN", "Rows of one group are never split up."),
    "task": (str, None, "classification or regression."),
    "lags": (int, "N", "Forecast from each column's last N values."),
    "horizon": (int, "H", "Forecast H rows ahead.  [default: 1]"),
    "rows": (list[str], "2-33", "The data rows to read, as the file numbers them."),
    "samples": (str, None, "Whether a sample is one of the rows or of the columns."),
    "join": (str, None, "Whether several tables add rows or columns."),
    "sheet": (list[str], None, "A worksheet's name, or its position from 1. Repeatable."),
    "inputs": (list[str], "VARIABLE", "A .mat variable of features. Repeatable."),
    "target_path": (list[str], "FILE", "A file of targets, a row for each sample."),
    "target_sheet": (list[str], "SHEET", "A worksheet of targets."),
    "test_path": (list[str], "FILE", "A file of fixed test rows."),
    "test_sheet": (list[str], "SHEET", "A worksheet of fixed test rows."),
    "test_inputs": (list[str], "VARIABLE", "A .mat variable of fixed test rows."),
    "test_rows": (list[str], "34-40", "Fixed test rows of the same table."),
    "test_target_path": (list[str], "FILE", "The test rows' targets, in a file."),
    "test_target_sheet": (list[str], "SHEET", "The test rows' targets, on a worksheet."),
    "test_target": (list[str], "VARIABLE", "The test rows' targets, in a .mat variable."),
    "encoding": (str, None, "A text file's encoding, such as big5."),
    "header": (bool, None, "Whether a row names the columns."),
    "decimal": (str, None, "The decimal mark: a point or a comma."),
}
TEST_OPTIONS = [key for key in OPTIONS if key.startswith("test_")]
# A model knows what these say. It takes the hidden ones, so that one list of options serves all.
FOR_A_MODEL = {
    "without": ["keep", "group", "target_path", "target_sheet", *TEST_OPTIONS],
    "hidden": ["target", "ignore", "categorical", "task", "lags", "horizon"],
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
