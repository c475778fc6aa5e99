"""Carrying to one folder the trials that it lacks of another's, in pieces that each stand alone.

What is lacking goes by trial and not by part, since either folder may merge its parts at any time.
"""

import io
import json
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from swarmstudy.errors import RESUMES, RunStoppedError
from swarmstudy.store import parts, sweeps
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.index import TRIAL, Index
from swarmstudy.store.manifest import Manifest
from swarmstudy.store.source import Origin, Source

# A broken transfer loses one piece. They start small and grow, as each costs a file.
_LEAST_BYTES, _MOST_BYTES = 256 << 10, 4 << 20
# It comes before each piece. A length of 0 ends the stream.
_LENGTH = struct.Struct("<Q")

Key = tuple[Any, ...]


@dataclass
class Holdings:
    """What a folder has, in plain types: each trial with its grade, and its sweeps' entries."""

    trials: dict[Key, int]
    entries: set[Key]

    @classmethod
    def of(cls, folder: ResultsFolder, manifest: Manifest) -> "Holdings":
        def read(index: Index) -> "Holdings":
            stored = sweeps.stored_entries(index.files if manifest.total_fits else [])
            return cls(_grades(index.stored), {key for each in stored for key in _keys(each)})

        return folder.read(manifest, read)


def describe(folder: ResultsFolder) -> str:
    """What the other end needs to choose and claim its folder."""
    return json.dumps([folder.manifest().model_dump_json(), folder.source()], default=vars)


def described(text: str) -> tuple[Manifest, Source]:
    manifest, source = json.loads(text)
    return Manifest.model_validate(json.loads(manifest)), list(map(Origin.from_json, source))


def pack(source: ResultsFolder, manifest: Manifest, held: Holdings, file: BinaryIO) -> bool:
    """Write as a stream whatever is not `held`, and tell whether there was any.

    `held` grows meanwhile, so that starting over after a merge repeats nothing.
    """

    def write(index: Index) -> None:
        columns = parts.columns_of(index.files)
        # In the order of a run, where a sweep comes before its winner's trials.
        for table in chain(_new_entries(index, held, columns), _new_trials(index, held, columns)):
            _write_pieces(table, file)

    source.read(manifest, write)
    file.write(_LENGTH.pack(0))
    return file.tell() > _LENGTH.size


def unpack(chunks: Iterable[bytes], folder: ResultsFolder) -> None:
    """Store each piece of a stream in a claimed `folder`, as soon as it has arrived."""
    for number, piece in enumerate(_pieces(chunks)):
        try:
            table = pq.ParquetFile(pa.BufferReader(piece), page_checksum_verification=True).read()
        except (pa.ArrowException, OSError):
            raise RunStoppedError(f"The download arrived damaged.\n{RESUMES}") from None
        if number == 0:
            folder.ledger.discard()
        parts.append(folder.path, table)


def _new_entries(index: Index, held: Holdings, columns: pa.Schema) -> Iterator[pa.Table]:
    for part in index.files if index.manifest.total_fits else []:
        # The narrow columns tell whether the part's models need be read.
        if any(set(_keys(table)) - held.entries for table in sweeps.stored_entries([part])):
            table = pa.concat_tables(sweeps.stored_entries([part], columns))
            keys = _keys(table)
            yield table.filter([key not in held.entries for key in keys])
            held.entries.update(keys)


def _new_trials(index: Index, held: Holdings, columns: pa.Schema) -> Iterator[pa.Table]:
    grades = _grades(index.stored).items()
    new = index.stored.loc[[grade > held.trials.get(key, -1) for key, grade in grades], TRIAL]
    for places, table in index.read(columns, new):
        yield table
        held.trials |= _grades(places)


def _grades(trials: pd.DataFrame) -> dict[Key, int]:
    """A success replaces a failure, and a whole one any other."""
    grades = trials["ok"].astype(int) + (trials["ok"] & trials["whole"])
    keys = zip(*(trials[name].tolist() for name in TRIAL), strict=True)
    return dict(zip(keys, grades.tolist(), strict=True))


def _keys(entries: pa.Table) -> list[Key]:
    names = [*sweeps.PLACE, "status", "point"]
    return list(zip(*(entries[name].to_pylist() for name in names), strict=True))


def _write_pieces(table: pa.Table, file: BinaryIO) -> None:
    while len(table):
        size = min(max(file.tell() // 8, _LEAST_BYTES), _MOST_BYTES)
        count = max(1, size * len(table) // table.nbytes)
        parts.encode(piece := io.BytesIO(), table.schema, [table[:count]])
        file.writelines([_LENGTH.pack(piece.tell()), piece.getvalue()])
        table = table[count:]


def _pieces(chunks: Iterable[bytes]) -> Iterator[bytes]:
    waiting, ended = bytearray(), False
    for chunk in chunks:  # to their end, so that their sender can clean up
        waiting += chunk
        while len(waiting) >= _LENGTH.size and not ended:
            (length,) = _LENGTH.unpack_from(waiting)
            if len(waiting) < (end := _LENGTH.size + length):
                break
            ended = length == 0
            if not ended:
                yield bytes(waiting[_LENGTH.size : end])
            del waiting[:end]
    if not ended:
        raise RunStoppedError(f"The download broke off.\n{RESUMES}")
