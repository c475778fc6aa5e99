"""Where each of a study's trials is stored."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from swarmbp.base import Integers
from swarmstudy.execution.result import Status
from swarmstudy.store import schema
from swarmstudy.store.location import Location, each
from swarmstudy.store.manifest import KEYS, Manifest, split_counts
from swarmstudy.store.parts import part_files, row_groups

TRIAL = ["id", "split", "seed"]
_PIECE_BYTES = 4 << 20


class Index:
    """As of one moment. `stored` has each trial's id, split and seed, `ok`, `part` and `row`.

    A trial is `whole` unless it left out a model or importances that the study wants.
    """

    def __init__(self, folder: Location, manifest: Manifest) -> None:
        self.manifest, self.configurations = manifest, manifest.configurations()
        self.files, self._ids = part_files(folder), self.configurations["id"].cat.categories
        keys = each(lambda path: pa.concat_tables(row_groups(path, schema.PLACE)), self.files)
        rows = self._locate(pa.concat_tables([schema.PLACE.empty_table(), *keys]))
        lengths = np.array(list(map(len, keys)), int)
        rows["part"] = np.arange(len(keys)).repeat(lengths)
        rows["row"] = rows.index - (lengths.cumsum() - lengths).repeat(lengths)
        self._splits = split_counts(self.configurations)
        in_range = rows["split"] < self._splits[rows["id"].cat.codes]
        in_range &= rows["seed"] < manifest.seeds
        # A trial that succeeded wins over its failures, and a later failure over an earlier one.
        # Of two successes, a whole one wins, and then one that kept its model.
        rows = rows[rows["id"].notna() & in_range].sort_values([*TRIAL, "ok", "whole", "has_model"])
        self.stored = rows.drop_duplicates(TRIAL, keep="last")

    def counts(self) -> dict[str, int]:
        ok = self.configurations[["id"]].merge(self.stored[["id", "ok"]])["ok"]
        return {"done": int(ok.sum()), "failed": int((~ok).sum()), "total": self.manifest.total}

    def unfinished(self) -> dict[str, Integers]:
        """By configuration id, rows of (split, seed): those missing, failed or not whole."""
        left = np.ones((len(self._ids), self._splits.max(), self.manifest.seeds), bool)
        left[np.arange(left.shape[1]) >= self._splits[:, None]] = False
        done = self.stored[self.stored["ok"] & self.stored["whole"]]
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
        places, start, waiting = places.sort_values(["part", "row"]), 0, []
        for table in self._taken(places["part"].to_numpy(), places["row"].to_numpy(), columns):
            waiting.append(table)
            stop = start + sum(map(len, waiting))
            # A run leaves many small parts, and each piece costs its reader milliseconds.
            if stop == len(places) or sum(one.nbytes for one in waiting) > _PIECE_BYTES:
                yield places[start:stop], pa.concat_tables(waiting)
                start, waiting = stop, []

    def _taken(self, parts: Integers, rows: Integers, columns: pa.Schema) -> Iterator[pa.Table]:
        """These rows of these parts, which come in order."""
        for part in np.unique(parts):
            in_part, offset = rows[slice(*parts.searchsorted([part, part + 1]))], 0
            for table in row_groups(self.files[part], columns):
                start, stop = in_part.searchsorted([offset, offset + len(table)])
                if stop > start:
                    yield table.take(in_part[start:stop] - offset)
                offset += len(table)

    def _locate(self, keys: pa.Table) -> pd.DataFrame:
        rows = keys.select(schema.KEY.names).to_pandas()
        ids = pd.Categorical.from_codes(self._ids.get_indexer(rows[schema.ID]), self._ids)
        ok = rows["status"] == Status.OK
        dropped, skipped = (
            keys[name].fill_null(False).to_numpy()
            for name in ("model_dropped", "importance_skipped")
        )
        lacks = dropped & self.manifest.store_models | skipped & self.manifest.feature_importance
        return rows[["split", "seed"]].assign(id=ids, ok=ok, whole=~lacks, has_model=~dropped)
