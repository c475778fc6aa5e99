"""Telling our files from others in a results folder without a ledger, as 0.1.0 wrote them."""

import json

import pyarrow as pa
import pyarrow.parquet as pq

from swarmstudy.store import layout, schema
from swarmstudy.store.location import Location
from swarmstudy.store.parts import part_files

_STATE_NOTE, _REPORT_NOTE = ".published", ".report-files"
_STUDY_FILE_START = b"# Edit this file and give it to `swarmstudy run`"
_PAGE_MARK = b"""content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">"""


def is_results(folder: Location) -> bool:
    if part_files(folder):
        return True
    manifest = _content(folder / layout.MANIFEST)
    try:
        keys = json.loads(manifest).keys()
    except (ValueError, AttributeError):
        return False
    return bool({"format_version", "engine_revision", "variants"} <= keys)


def study_files(folder: Location) -> list[str]:
    paths = folder.glob("study*.toml")
    return sorted(path.name for path in paths if _STUDY_FILE_START in _content(path))


def language(folder: Location) -> str:
    return "zh" if b'<html lang="zh">' in _content(folder / layout.PAGE) else "en"


def derived_files(folder: Location) -> dict[str, str]:
    """Each with the state that it shows, or an empty one where that is not known."""
    published = _content(folder / _STATE_NOTE).decode(errors="replace")
    state, _, language = published.partition(" ")
    tables = [name for name in layout.TABLES.values() if _is_stamped(folder / name)]
    report = _content(folder / _REPORT_NOTE).decode(errors="replace").splitlines()
    if _PAGE_MARK in _content(folder / layout.PAGE):
        report.append(layout.PAGE)
    return dict.fromkeys(tables, state) | {
        name: published if language else "" for name in report if (folder / name).is_file()
    }


def remove_notes(folder: Location) -> None:
    if is_results(folder):
        for name in _STATE_NOTE, _REPORT_NOTE:
            (folder / name).unlink(missing_ok=True)


def _content(path: Location) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _is_stamped(path: Location) -> bool:
    try:
        with path.open("rb") as file:
            return schema.STAMP.keys() <= (pq.read_schema(file).metadata or {}).keys()
    except (OSError, pa.ArrowException):
        return False
