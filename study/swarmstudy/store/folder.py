"""A results folder: the manifest and the parts, from which all else is derived."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from swarmstudy import files
from swarmstudy.errors import UserError, from_system, newer_format
from swarmstudy.store import layout, location
from swarmstudy.store.bucket_lock import BusyError
from swarmstudy.store.index import Index
from swarmstudy.store.ledger import Ledger
from swarmstudy.store.location import Location, is_taken, on_disk, real_path
from swarmstudy.store.manifest import FORMAT_VERSION, Manifest, migrated
from swarmstudy.store.parts import part_files
from swarmstudy.store.source import Source, describe

_DERIVED = (*layout.TABLES.values(), layout.PAGE)
_RESERVED = (layout.MANIFEST, layout.PARTS, layout.FIGURES, layout.TEXT_TABLES, layout.LOCK)

Result = TypeVar("Result")


class ResultsFolder:
    """`say` tells the user of files that were moved or could not be written."""

    def __init__(self, path: Location, say: Callable[[str], None] = print) -> None:
        self.path, self.say, self.ledger = path, say, Ledger(path, say)
        self._index: Index | None = None
        self._claimed: tuple[Manifest, Source] | None = None

    def holds_study(self) -> bool:
        return (self.path / layout.MANIFEST).exists()

    def manifest(self) -> Manifest:
        path = self.path / layout.MANIFEST
        try:
            text = path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            raise UserError(f"{self.path} holds no study: it has no {path.name}.") from None
        try:
            content = json.loads(text)
            if content["format_version"] <= FORMAT_VERSION:
                return Manifest.model_validate(migrated(content))
        except (ValueError, KeyError, TypeError):
            advice = "Delete it and run the study again; no trial is lost."
            raise UserError(f"{path} is damaged. {advice}") from None
        raise newer_format(self.path)

    def source(self) -> Source:
        return self.ledger.read().source

    def language(self, chosen: str | None = None) -> str:
        """The report's. One that is `chosen` is remembered."""
        if chosen is None:
            return self.ledger.read().language
        with self.ledger.editing() as entries:
            entries.language = str(chosen)
        return entries.language

    def read(self, manifest: Manifest, reader: Callable[[Index], Result]) -> Result:
        """A run may be merging parts meanwhile, so `reader` starts over if one disappears."""
        for _ in range(10):
            with suppress(FileNotFoundError):
                return reader(self._current_index(manifest))
        return reader(self._current_index(manifest))

    def counts(self) -> dict[str, int]:
        return self.read(self.manifest(), Index.counts)

    def to_look_at(self) -> Location:
        """The report, or else the folder."""
        return page if (page := self.path / layout.PAGE).exists() else self.path

    def word_file(self) -> Location | None:
        """Its name is longer if the user has a file of that name."""
        ours = (name for name in self.ledger.read().written if name.startswith(layout.WORD_STEM))
        return next((self.path / name for name in ours if name.endswith(".docx")), None)

    def check(self, inputs: Iterable[Path] = ()) -> None:
        """Refuse a folder in which a run would write over an input, or over someone else's file."""
        with location.remembering(self.path):
            if not self.ledger.marks_folder():
                self.ledger.refuse_foreign(*_RESERVED)
            elif self.holds_study():
                self.manifest()
            names = [layout.MANIFEST, *_DERIVED, *self.ledger.read().written]
            replaceable = on_disk([*(self.path / name for name in names), *part_files(self.path)])
            for path in inputs:
                if files.is_among(path, replaceable):
                    raise UserError(
                        f"The study reads {path}, which a run into {self.path} would replace."
                        " Choose another --out."
                    )
            self.ledger.refuse_foreign(*_DERIVED)

    def check_writable(self) -> None:
        """Without changing what it holds. It finds out only for a bucket."""
        self.check()
        with suppress(BusyError), self.ledger.turn(patience=0):
            pass

    @contextmanager
    def claim(self, manifest: Manifest, source: Source, inputs: Iterable[Path]) -> Iterator[None]:
        """Hold the folder for this study. A bucket stays open to other runs.

        An empty `source` leaves the folder with the one that it has.
        """
        # Another writer's files are in flux, and a stranger's prefix must not get our ticket.
        with self.ledger.turn() if self.ledger.marks_folder() else nullcontext():
            self.check(inputs)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise from_system(error, f"The folder {self.path} cannot be made") from error
        with self.ledger.editing():  # the mark comes first, lest a crash leave a folder without it
            pass
        with _alone_in(self.path) if isinstance(self.path, Path) else nullcontext():
            self._claimed = manifest, source
            try:
                with self.ledger.turn():
                    self._assert_claim()
                yield
            finally:
                self._claimed = None

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """For deriving files, which must agree with the manifest."""
        with self.ledger.turn():
            self._assert_claim()  # in a bucket, another study may have begun meanwhile
            yield

    def leave_study_file(self, content: bytes) -> Location:
        """A file that the user may have edited is never replaced."""
        with self.ledger.turn():
            for name in files.numbered_names("study", ".toml"):
                path = self.path / name
                if not is_taken(path) or (path.is_file() and path.read_bytes() == content):
                    break
            with self.ledger.editing() as entries:
                entries.study_files = sorted({*entries.study_files, path.name})
            if not path.exists():
                location.write(path, content)
        return path

    def left(self, study_file: Path) -> bool:
        ours = self.ledger.read().study_files
        return files.is_among(study_file, on_disk(self.path / name for name in ours))

    def _current_index(self, manifest: Manifest) -> Index:
        """Parts never change, so the last one holds as long as they are the same."""
        last = self._index
        if last is None or last.manifest is not manifest or last.files != part_files(self.path):
            self._index = last = Index(self.path, manifest)
        return last

    def _assert_claim(self) -> None:
        if self._claimed:
            manifest, source = self._claimed
            if source:
                self._note_source(source)
            self._write_manifest(manifest)

    def _write_manifest(self, manifest: Manifest) -> None:
        """What was derived for another version of the study goes first, so none can mislead."""
        path, content = self.path / layout.MANIFEST, manifest.model_dump_json(indent=1).encode()
        if not path.exists() or path.read_bytes() != content:
            self.ledger.discard()
            location.write(path, content)

    def _note_source(self, source: Source) -> None:
        with self.ledger.editing() as entries:
            if self.ledger.came_from(source) is False:
                self.say(
                    f"{self.path} held the results of {describe(entries.source)}. Its trials stay"
                    " stored; run it into this folder again to have its tables back."
                )
            entries.source, entries.location = source, real_path(self.path)


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """The system releases the lock however the process ends."""
    try:
        lock = FileLock(folder / layout.LOCK).acquire(timeout=0)
    except Timeout:
        advice = "Wait, or choose another --out."
        raise UserError(f"{folder} is in use by another run. {advice}") from None
    with lock:
        (folder / layout.PARTS).mkdir(exist_ok=True)
        for place in *layout.PLACES, layout.PARTS:
            files.remove_unfinished(folder / place)
        yield
