"""Write the tables and the report that follow from a folder's stored trials."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from swarmstudy import __version__
from swarmstudy.files import HeldError
from swarmstudy.manifest import Manifest
from swarmstudy.results import Results
from swarmstudy.store import tables
from swarmstudy.store.folder import consistently
from swarmstudy.store.ledger import Ledger
from swarmstudy.store.parts import Index, part_files
from swarmstudy.store.schema import TABLES

_LONG_TABLES = {"curves": tables.curves, "predictions": tables.predictions}


def publish(
    ledger: Ledger, manifest: Manifest, language: str | None, force: bool = False
) -> Results:
    """Nothing is rewritten that is up to date, and nothing stays that is not.

    A `language` of None skips the report.
    """
    folder = ledger.folder
    sources = [__version__, manifest.model_dump_json(), *(path.name for path in part_files(folder))]
    state = hashlib.sha256("".join(sources).encode()).hexdigest()
    report_state = f"{state} {language}"
    results = Results(folder, manifest)

    def write_table(name: str, index: Index) -> None:
        content = (
            _LONG_TABLES[name](manifest, index) if name in _LONG_TABLES else getattr(results, name)
        )
        with ledger.writing(f"{name}.parquet", state) as file:
            tables.write(file, content)

    def write_report() -> None:
        from swarmstudy.report.build import build_report  # matplotlib takes a second to import

        build_report(results, str(language), ledger, report_state)

    def is_current(name: str, shown: str) -> bool:
        return shown in (state, report_state) if language else shown.startswith(state)

    jobs: list[Callable[[], None]] = [
        partial(consistently, folder, manifest, partial(write_table, name))
        for name in TABLES
        if force or not ledger.shows(f"{name}.parquet", state)
    ]
    if language and (force or not ledger.shows("report.html", report_state)):
        jobs.append(write_report)
    try:
        for job in jobs:
            try:
                job()
            except HeldError as error:
                ledger.tell_held(Path(error.filename))
    finally:
        ledger.discard(keep=is_current)
    return results
