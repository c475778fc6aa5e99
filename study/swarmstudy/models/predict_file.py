"""A model's predictions for a user's files, as a table to write."""

from pathlib import Path

import pandas as pd

from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.sources import read_table
from swarmstudy.data.reading.spacing import written
from swarmstudy.data.spreadsheet import (
    as_labels,
    as_numbers,
    check_suffix,
    write_table,
    written_titles,
)
from swarmstudy.files import check_output
from swarmstudy.models.doubts import summary
from swarmstudy.models.model import Model


def predict_file(model: Model, options: DataOptions, lenient: bool, out: Path) -> str:
    """Write the rows with the predictions beside them, and return what there is to say."""
    table, _ = read_table(options, Path(), model.schema)
    answer, notes = model.predict_table(table, options, lenient)
    columns, taken = {}, set(answer.columns)
    targets = {column.name for column in model.schema.targets} if model.schema.labels else set()
    for index, cells in enumerate(table.columns):
        typed = as_labels if (title := table.name(index)) in targets else as_numbers
        while title in taken:
            title += "_input"
        taken.add(title)
        # CSV keeps every cell's own spelling; the typed formats get numbers.
        columns[title] = cells if out.suffix.lower() == ".csv" else typed(cells)
    write_table(out, pd.concat([pd.DataFrame(columns), answer], axis=1))
    return _report(table.notes + notes, answer, out)


def forecast_file(
    model: Model, options: DataOptions, steps: int | None, lenient: bool, out: Path
) -> str:
    table, _ = read_table(options, Path(), model.schema)
    answer, notes = model.forecast_table(table, steps, options, lenient)
    if answer.columns[0] != "step" and out.suffix.lower() != ".parquet":
        answer.isetitem(0, as_numbers(pd.Series(written(answer.iloc[:, 0]), dtype="str")))
    write_table(out, answer)
    return _report(table.notes + notes, answer, out)


def check_table_output(out: Path, inputs: list[Path]) -> None:
    check_suffix(out)
    check_output(out, inputs, "a file of predictions as we wrote it", _is_predictions)


def _is_predictions(path: Path) -> bool:
    """Whether the file ends in the columns that we add, and has none after them."""
    titles = written_titles(path)
    if "prediction" not in titles[1:]:
        return False
    later = titles[titles.index("prediction") + 1 :]
    return all(t == "warning" or t.startswith(("probability_", "prediction_")) for t in later)


def _report(notes: list[str], answer: pd.DataFrame, out: Path) -> str:
    wrote = f"Wrote {answer['prediction'].count():,} predictions to {out}."
    return "\n".join([*notes, wrote, summary(answer["warning"])]).strip()
