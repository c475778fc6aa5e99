"""The tables that users read, derived from the parts. Long ones are streamed."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from swarmstudy.manifest import Manifest
from swarmstudy.store import schema
from swarmstudy.store.parts import Index


def cell_names(manifest: Manifest) -> pa.Table:
    """`dataset`, `method` and `variant` of every cell, in the manifest's order."""
    names = [(d.name, v.method, v.variant) for d in manifest.datasets for v in manifest.variants]
    return pa.table(list(zip(*names, strict=True)), names=["dataset", "method", "variant"])


def trials(manifest: Manifest, index: Index) -> pd.DataFrame:
    columns = pa.unify_schemas([schema.KEY, schema.FIGURES]).remove(0)
    pieces = list(index.read(columns.names)) or [(np.empty(0, int), columns.empty_table())]
    cells, table = np.concatenate([c for c, _ in pieces]), pa.concat_tables(t for _, t in pieces)
    order = np.lexsort((table["seed"].to_numpy(), table["split"].to_numpy(), cells))
    cells, table = cells[order], table.take(order)
    table = _named(cell_names(manifest), cells, table)
    for key in dict.fromkeys(key for variant in manifest.variants for key in variant.axes):
        table = table.append_column(key, _axis(manifest, key).take(cells % len(manifest.variants)))
    return table.to_pandas()


def curves(
    manifest: Manifest, index: Index, wanted: np.ndarray | None = None
) -> Iterator[pa.Table]:
    names = cell_names(manifest)
    for cells, table in _pieces(index, schema.CURVES, wanted):
        for phase, first_step, leader in ("search", 0, "best_fitness"), ("train", 1, "loss"):
            owners, steps = _unrolled(table[leader])
            columns = {
                "split": table["split"].take(owners),
                "seed": table["seed"].take(owners),
                "phase": pa.repeat(phase, len(owners)),
                "step": steps + first_step,
            }
            for name in schema.CURVES.names:
                ours = (name == "loss") == (phase == "train")
                columns[name] = (
                    pc.list_flatten(table[name]) if ours else pa.nulls(len(owners), pa.float64())
                )
            yield _named(names, cells[owners], pa.table(columns))


def predictions(
    manifest: Manifest, index: Index, wanted: np.ndarray | None = None, written: bool = True
) -> Iterator[pa.Table]:
    """With `written`, classes come as their labels; else as numbers."""
    names, schemas = cell_names(manifest), [dataset.columns for dataset in manifest.datasets]
    as_text = written and any(columns.labels for columns in schemas)
    for all_cells, piece in _pieces(index, schema.PREDICTIONS, wanted):
        datasets = all_cells // len(manifest.variants)
        for dataset in np.unique(datasets) if len(piece) else [0]:
            cells, table = all_cells[datasets == dataset], piece.filter(datasets == dataset)
            labels = schemas[dataset].labels
            targets = [column.name for column in schemas[dataset].targets]
            targets = [", ".join(targets)] if labels else targets
            owners, _ = _unrolled(table["truth"])
            columns = {
                "split": table["split"].take(owners),
                "seed": table["seed"].take(owners),
                "row": pc.list_flatten(table["row"]).to_numpy().repeat(len(targets)),
                "target": pa.array(targets).take(np.arange(len(owners)) % len(targets)),
            }
            for name in "truth", "prediction":
                values = pc.list_flatten(table[name])
                if as_text and labels:
                    values = pa.array(labels).take(values.cast(pa.int32()))
                columns[name] = values.cast(pa.string()) if as_text else values
            yield _named(names, cells[owners], pa.table(columns))


def collect(pieces: Iterable[pa.Table]) -> pd.DataFrame:
    return pa.concat_tables(pieces).to_pandas()


def write(file: BinaryIO, content: pd.DataFrame | Iterator[pa.Table]) -> None:
    pieces = (
        iter([pa.Table.from_pandas(content, preserve_index=False)])
        if isinstance(content, pd.DataFrame)
        else content
    )
    first = next(pieces)
    stamped = first.schema.with_metadata((first.schema.metadata or {}) | schema.STAMP)
    with pq.ParquetWriter(file, stamped, write_page_checksum=True) as writer:
        writer.write_table(first)
        for piece in pieces:
            if len(piece):
                writer.write_table(piece)


def _pieces(
    index: Index, lists: pa.Schema, wanted: np.ndarray | None
) -> Iterator[tuple[np.ndarray, pa.Table]]:
    """An empty piece comes first, so that a table without rows still has its columns."""
    columns = pa.unify_schemas([schema.KEY, lists])
    yield np.empty(0, int), columns.empty_table()
    yield from index.read(columns.names, wanted)


def _unrolled(lists: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """For every item of every list, its list's number and its own place in that list."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    owners = np.arange(len(lengths)).repeat(lengths)
    return owners, np.arange(len(owners)) - (lengths.cumsum() - lengths)[owners]


def _named(names: pa.Table, cells: np.ndarray, table: pa.Table) -> pa.Table:
    named = names.take(cells)
    return pa.table(named.columns + table.columns, names=named.column_names + table.column_names)


def _axis(manifest: Manifest, key: str) -> pa.Array:
    """Each variant's value of a grid axis, as text if they are lists or share no type."""
    values = [v.axes.get(key, v.settings.get(key)) for v in manifest.variants]
    kinds = {type(value) for value in values if value is not None}
    if kinds in ({str}, {bool}) or kinds <= {int, float}:
        with contextlib.suppress(pa.ArrowInvalid, OverflowError):  # an integer too long for it
            return pa.array(values)
    return pa.array([None if value is None else json.dumps(value) for value in values])
