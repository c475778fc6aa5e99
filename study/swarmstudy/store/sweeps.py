"""What sweeps have stored: their fits, their leaders after each round, and their winners."""

import json
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from swarmstudy.execution.result import ALL_ROWS, Role, Status, entries_id
from swarmstudy.execution.sweep.fits import Outcome
from swarmstudy.methods.presets import Settings
from swarmstudy.store import schema
from swarmstudy.store.index import Index
from swarmstudy.store.location import Location
from swarmstudy.store.manifest import KEYS
from swarmstudy.store.parts import row_groups

# `seed` counts the sweep's fits before the entry.
PLACE = [schema.ID, "split", "role", "seed"]


def stored_entries(
    files: list[Location], columns: pa.Schema = schema.ENTRIES
) -> Iterator[pa.Table]:
    """Of any study, oldest first. The first piece is empty."""
    yield columns.empty_table()
    for path in files:
        for table in row_groups(path, columns):
            yield table.filter(table["role"].is_valid())


def entries(index: Index) -> pd.DataFrame:
    return entries_in(index.files, index.configurations)


def entries_in(files: list[Location], configurations: pd.DataFrame) -> pd.DataFrame:
    """Those of the configurations, in their order. `step` counts the fits before each."""
    swept = configurations.loc[configurations["sweep"].notna(), KEYS]
    swept = swept.assign(**{schema.ID: [entries_id(id_) for id_ in swept["id"]]})
    rows = pa.concat_tables(stored_entries(files)).to_pandas()
    rows = rows.drop_duplicates(PLACE, keep="last").sort_values(["split", "seed"], kind="stable")
    # A sweep that failed may have run further than it did when it was tried again.
    ends = rows["seed"].where(rows["role"] == Role.WINNER)
    ends = ends.groupby([rows[schema.ID], rows["split"]]).transform("max")
    rows = rows[~(rows["seed"] >= ends) | (rows["role"] == Role.WINNER)]
    rows = swept.astype({schema.ID: "str"}).merge(rows).drop(columns=schema.ID)
    return rows.rename(columns={"seed": "step"})


def winners(rows: pd.DataFrame) -> dict[tuple[str, int], Settings]:
    """From `entries`: by configuration id and split, the swept values."""
    won = rows[rows["role"] == Role.WINNER]
    return {(row.id, row.split): json.loads(row.point) for row in won.itertuples()}


def reusable_fits(index: Index) -> dict[tuple[str, int, int], Outcome]:
    """Those that succeeded, whichever sweep asked for them."""
    rows = pa.concat_tables(stored_entries(index.files)).to_pandas()
    rows = rows[(rows["role"] == Role.FIT) & (rows["status"] == Status.OK)]
    return {
        (row.fit_key, row.split, int(row.fold)): Outcome(row.race_loss, row.score, row.seconds)
        for row in rows.itertuples()
    }


def standing(index: Index) -> list[dict[str, object]]:
    """For each swept method on each dataset, its fits and the best so far on all rows."""
    rows, summaries = entries(index), []
    for each in index.configurations.dropna(subset="sweep").itertuples():
        names = {"dataset": each.dataset, "method": each.method, "variant": each.variant}
        own = rows[(rows[list(names)] == pd.Series(names)).all(axis=1)]
        leads = own[(own["role"] != Role.FIT) & (own["split"] == ALL_ROWS)].to_dict("records")
        summary = names | {
            "fits": int((own["role"] == Role.FIT).sum()),
            "failed": int((own["status"] == Status.FAILED).sum()),
            "total": each.sweep.budget * (each.design.splits + 1),
            "metric": each.metric,
            "best": json.loads(leads[-1]["point"]) if leads else None,
            "score": leads[-1]["score"] if leads and pd.notna(leads[-1]["score"]) else None,
            "final": bool(leads) and leads[-1]["role"] == Role.WINNER,
        }
        summaries.append(summary)
    return summaries
