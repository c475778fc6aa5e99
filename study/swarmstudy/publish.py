"""Write the tables and the report that follow from a folder's stored trials."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from swarmstudy import __version__, files
from swarmstudy.manifest import Manifest
from swarmstudy.results import Results
from swarmstudy.store import tables
from swarmstudy.store.folder import TABLES, consistently
from swarmstudy.store.parts import Index, part_files

_LONG_TABLES = {"curves": tables.curves, "predictions": tables.predictions}


def publish(
    folder: Path,
    manifest: Manifest,
    say: Callable[[str], None],
    language: str | None,
    force: bool = False,
) -> Results:
    """Nothing is rewritten that is up to date. A `language` of None skips the report."""
    sources = [__version__, manifest.model_dump_json(), *(path.name for path in part_files(folder))]
    state = hashlib.sha256("".join(sources).encode()).hexdigest()
    results, stamp = Results(folder, manifest), folder / ".published"
    published = stamp.read_text().split() if stamp.exists() and not force else []
    fresh = published[:1] == [state]

    def write_table(name: str, index: Index) -> None:
        content = (
            _LONG_TABLES[name](manifest, index) if name in _LONG_TABLES else getattr(results, name)
        )
        tables.write(folder / f"{name}.parquet", content)

    def write_report() -> None:
        from swarmstudy.report.build import build_report  # matplotlib takes a second to import

        build_report(results, str(language), say)

    jobs: list[Callable[[], None]] = [
        partial(consistently, folder, manifest, partial(write_table, name))
        for name in TABLES
        if not (fresh and (folder / f"{name}.parquet").exists())
    ]
    if language and not (published == [state, language] and (folder / "report.html").exists()):
        jobs.append(write_report)
    elif not language and not fresh:
        (folder / "report.html").unlink(missing_ok=True)
    complete = True
    for job in jobs:
        try:
            job()
        except PermissionError as error:
            complete = False
            say(
                f"{error.filename} is out of date, as another program holds it."
                " Nothing is lost: close it and run `swarmstudy report`."
            )
    if jobs and complete:
        files.write(stamp, f"{state} {language or ''}".encode())
    return results
