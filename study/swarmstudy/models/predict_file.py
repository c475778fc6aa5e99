"""Score a user's file with a model."""

from pathlib import Path

import pandas as pd

from swarmstudy.data.reading.formats import read_tables
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.table import Table
from swarmstudy.data.spreadsheet import write_table, written_titles
from swarmstudy.models.model import Model, as_written


def predict_file(model: Model, path: Path, options: DataOptions, out: Path) -> Table:
    """Write the file's rows with the predictions beside them, and return the table as read."""
    (table,) = read_tables([path], options, model.schema)
    answer = model.predict(table, options.decimal)
    columns, taken = {}, set(answer.columns)
    for index, cells in enumerate(table.columns):
        title = table.name(index)
        while title in taken:
            title += "_input"
        taken.add(title)
        # CSV keeps every cell's own spelling; the typed formats get numbers.
        columns[title] = cells if out.suffix.lower() == ".csv" else as_written(cells)
    write_table(out, pd.concat([pd.DataFrame(columns), answer], axis=1))
    return table


def is_predictions(path: Path) -> bool:
    """Whether the file ends in the columns that `predict_file` adds, and has none after them."""
    titles = written_titles(path)
    if "prediction" not in titles[1:]:
        return False
    later = titles[titles.index("prediction") + 1 :]
    return all(title.startswith(("probability_", "prediction_")) for title in later)
