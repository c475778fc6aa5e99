"""Where each of a study's trials is stored."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from swarmbp.base import Integers
from swarmstudy.execution.result import Status
from swarmstudy.store import schema
from swarmstudy.store.manifest import KEYS, Manifest, split_counts
from swarmstudy.store.parts import part_files, row_groups

TRIAL = ["id", "split", "seed"]


class Index:
    """As of one moment. `stored` has each trial's id, split and seed, `ok`, `part` and `row`.

    A trial is `whole` unless its model was dropped.
    """

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.manifest, self.configurations = manifest, manifest.configurations()
        self.files, self._ids = part_files(folder), self.configurations["id"].cat.categories
        found = [self._locate(schema.PLACE.empty_table(), 0)]
        for part, path in enumerate(self.files):
            found.append(self._locate(pa.concat_tables(row_groups(path, schema.PLACE)), part))
        rows = pd.concat(found, ignore_index=True)
        self._splits = split_counts(self.configurations)
        in_range = rows["split"] < self._splits[rows["id"].cat.codes]
        in_range &= rows["seed"] < manifest.seeds
        # A trial that succeeded wins over its failures, and a later failure over an earlier one.
        # Of two successes, one that kept its model wins.
        rows = rows[rows["id"].notna() & in_range].sort_values([*TRIAL, "ok", "whole"])
        self.stored = rows.drop_duplicates(TRIAL, keep="last")

    def counts(self) -> dict[str, int]:
        ok = self.configurations[["id"]].merge(self.stored[["id", "ok"]])["ok"]
        return {"done": int(ok.sum()), "failed": int((~ok).sum()), "total": self.manifest.total}

    def unfinished(self) -> dict[str, Integers]:
        """By configuration id, rows of (split, seed): the trials that are missing or failed.

        If models are stored, so are those that dropped theirs.
        """
        left = np.ones((len(self._ids), self._splits.max(), self.manifest.seeds), bool)
        left[np.arange(left.shape[1]) >= self._splits[:, None]] = False
        done = self.stored[self.stored["ok"]]
        done = done[done["whole"]] if self.manifest.store_models else done
        left[done["id"].cat.codes, done["split"], done["seed"]] = False
        by_id = zip(self._ids, left, strict=True)
        return {id_: np.argwhere(trials) for id_, trials in by_id if trials.any()}

    def read(
        self, columns: pa.Schema, wanted: pd.DataFrame | None = None
    ) -> Iterator[tuple[pd.DataFrame, pa.Table]]:
        """Pieces of `wanted` joined with `stored`, each with the `columns` of its trials.

        `wanted` has an `id`, and may have a `split` and a `seed`. The first piece is empty, so that
        a table without rows still has its columns.
        """
        places = (self.configurations[KEYS] if wanted is None else wanted).merge(self.stored)
        yield places[:0], columns.empty_table()
        for part, in_part in places.sort_values(["part", "row"]).groupby("part"):
            rows, offset = in_part["row"].to_numpy(), 0
            for table in row_groups(self.files[part], columns):
                start, stop = rows.searchsorted([offset, offset + len(table)])
                if stop > start:
                    yield in_part[start:stop], table.take(rows[start:stop] - offset)
                offset += len(table)

    def _locate(self, keys: pa.Table, part: int) -> pd.DataFrame:
        rows = keys.select(schema.KEY.names).to_pandas()
        ids = pd.Categorical.from_codes(self._ids.get_indexer(rows[schema.ID]), self._ids)
        ok = rows["status"] == Status.OK
        whole = ~keys["model_dropped"].fill_null(False).to_numpy()
        return rows[["split", "seed"]].assign(id=ids, ok=ok, whole=whole, part=part, row=rows.index)
