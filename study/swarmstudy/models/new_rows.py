"""A predictor on a user's table."""

import numpy as np

from swarmbp.base import Floats
from swarmstudy.data.reading.categories import UNSEEN
from swarmstudy.data.reading.matching import find_columns, read_columns
from swarmstudy.data.reading.table import Table, as_text
from swarmstudy.errors import UserError, listing
from swarmstudy.models.doubts import outside
from swarmstudy.models.predictor import Predictor

# Of the training range's width. To tell columns apart, a little way outside it is evidence.
_STRANGE = 0.1


def model_cells(
    model: Predictor, table: Table, decimal: str | None, lenient: bool
) -> tuple[Floats, list[int]]:
    """The cells (rows, the schema's inputs), and the table's index of each column.

    Unless `lenient`, a column with nothing that the model knows is refused; one row is no evidence.
    """
    schema, encoder = model.schema, model.encoder
    measured = np.array([column.categories is None for column in schema.inputs])

    def strange(cells: Floats) -> np.ndarray:
        if schema.window:
            return np.zeros(cells.shape, bool)
        return np.asarray(outside(cells, encoder.low, encoder.high, _STRANGE) & measured)

    found = find_columns(schema, table, decimal, strange)
    cells = read_columns(schema, table, found, decimal)
    useless = (np.isnan(cells) | ((cells == UNSEEN) & ~measured)).all(0)
    if useless.any() and len(table) > 1 and not lenient:
        at = int(useless.argmax())
        column, written = schema.inputs[at], as_text(table.columns[found[at]]).unique()
        fault = "is empty in every row"
        if not np.isnan(cells[:, at]).all():
            known = listing(column.categories or (), 8)
            fault = f"holds {listing(written, 8)}, but the model knows only {known}"
        raise UserError(
            f"{table.file}: '{column.name}' {fault}. Mend it, or give --lenient to predict"
            " without it."
        )
    return cells, found
