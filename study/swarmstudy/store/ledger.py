"""The file that marks a folder as ours, and lists what we wrote there.

Every derived file is written and removed through it, so that nobody else's file is touched.
"""

import hashlib
import json
import math
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from swarmstudy import files
from swarmstudy.errors import UserError, newer_format
from swarmstudy.store import layout, location, unmarked
from swarmstudy.store.bucket_lock import BucketLock
from swarmstudy.store.location import Location, is_taken, on_disk, real_path
from swarmstudy.store.source import Origin, Source, moved

FORMAT_VERSION = 1
# The state of a file that is behind the parts, or may be.
OUTDATED = ""


@dataclass
class Entries:
    """`location` is where the folder lay when `source` was noted. `language` is the report's.

    `written` gives, for a derived file's name and SHA-256, the state of the study that it shows.
    A name has two digests while it is being replaced, so that a crash leaves no stranger.
    """

    format_version: int = FORMAT_VERSION
    source: Source = field(default_factory=list)
    location: str = ""
    language: str = "en"
    study_files: list[str] = field(default_factory=list)
    written: dict[str, dict[str, str]] = field(default_factory=dict)


class Ledger:
    def __init__(self, folder: Location, say: Callable[[str], None] = print) -> None:
        self.folder, self.say = folder, say
        self._told_held: set[Location] = set()
        self._bucket_lock = None if isinstance(folder, Path) else BucketLock(folder, say)

    def turn(self, patience: float = math.inf) -> AbstractContextManager[None]:
        """Keeps out a bucket's other writers. On disk there is one run at a time anyway."""
        return self._bucket_lock.held(patience) if self._bucket_lock else nullcontext()

    def marks_folder(self) -> bool:
        return (self.folder / layout.LEDGER).is_file() or unmarked.is_results(self.folder)

    def read(self) -> Entries:
        path = self.folder / layout.LEDGER
        if not path.is_file():
            return self._infer() if unmarked.is_results(self.folder) else Entries()
        text = path.read_bytes()
        try:
            content = json.loads(text)
            if content["format_version"] <= FORMAT_VERSION:
                source = list(map(Origin.from_json, content["source"]))
                return Entries(**content | {"source": source})
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged. Delete it; no trial is lost.") from None
        raise newer_format(self.folder)

    @contextmanager
    def editing(self) -> Iterator[Entries]:
        """Under a lock of its own, since `report` may work beside a run."""
        path = self.folder / layout.LEDGER
        lock = self.folder / layout.LEDGER_LOCK
        with FileLock(lock) if isinstance(lock, Path) else self.turn():
            entries = self.read()
            before = path.read_bytes() if path.is_file() else None
            yield entries
            # Once for every file of a report, so without `asdict` or indenting, which are slow.
            if (after := json.dumps(entries, default=vars).encode()) != before:
                location.write(path, after)
            if before is None:
                unmarked.remove_notes(self.folder)

    def came_from(self, source: Source) -> bool | None:
        """None if either source is unknown. Files that moved with the folder are still the same."""
        entries, here = self.read(), real_path(self.folder)
        if not (source and entries.source):
            return None
        moved = [origin.moved(entries.location, here) for origin in entries.source]
        return not set(source).isdisjoint(entries.source + moved)

    def locate(self, name: str) -> Path:
        """A path as the study gave it, which may have moved with the folder since."""
        entries, here = self.read(), real_path(self.folder)
        base = entries.source[0].base if entries.source else ""
        then = Path(base, os.path.expanduser(name)).absolute()  # noqa: PTH111
        # A study file that a run left in the folder counts from there.
        places = [Path(moved(str(then), entries.location, here)), then]
        places += on_disk([self.folder / name])
        return next((place for place in places if place.exists()), then)

    def is_foreign(self, name: str) -> bool:
        return is_taken(self.folder / name) and name not in self.read().written

    def refuse_foreign(self, *names: str) -> None:
        if foreign := next(filter(self.is_foreign, names), None):
            raise UserError(
                f"{self.folder} holds a '{foreign}' that is not a study's. Move it away, or put"
                " the results in another folder."
            )

    def shows(self, name: str, state: str) -> bool:
        states = self.read().written.get(name, {})
        return state in states.values() and states.get(_digest(self.folder / name)) == state

    @contextmanager
    def writing(
        self, name: str, state: str, patience: float = files.PATIENCE
    ) -> Iterator[BinaryIO]:
        path = self.folder / name

        def enter(finished: BinaryIO) -> None:
            with self.editing() as entries:
                self.refuse_foreign(name)
                states, present = entries.written.get(name, {}), _digest(path)
                if path.exists() and present not in states:
                    self._set_aside(name)
                kept = {present: states[present]} if present in states else {}
                entries.written[name] = kept | {_content_digest(finished): state}

        path.parent.mkdir(exist_ok=True)
        with self.turn(), location.replacing(path, patience, enter) as file:
            yield file

    def discard(self, keep: Callable[[str, str], bool] = lambda name, state: False) -> None:
        """Remove derived files, unless `keep` holds for their name and state."""
        with self.editing() as entries:
            # Names come from the disk, so that no ledger can point outside its folder.
            present = {p + path.name for p in layout.PLACES for path in self.folder.glob(f"{p}*")}
            entries.written = {n: s for n, s in entries.written.items() if n in present}
            for name, states in list(entries.written.items()):
                if all(keep(name, state) for state in states.values()):
                    continue
                try:
                    state = states.get(digest := _digest(self.folder / name))
                    if state is not None and keep(name, state):
                        entries.written[name] = {digest: state}
                        continue
                    if state is None:
                        self._set_aside(name)
                    (self.folder / name).unlink(missing_ok=True)
                    del entries.written[name]
                except PermissionError:
                    self.tell_held(self.folder / name)

    def tell_held(self, path: Location) -> None:
        if path not in self._told_held:
            self._told_held.add(path)
            self.say(
                f"{path} is out of date, as another program holds it."
                " Nothing is lost: close it and run `swarmstudy report`."
            )

    def _set_aside(self, name: str) -> None:
        """A derived file that someone has changed holds their work."""
        path, shelf = self.folder / name, self.folder / layout.EDITED
        places = (shelf / each for each in files.numbered_names(path.stem, path.suffix))
        free = next(place for place in places if not is_taken(place))
        shelf.mkdir(exist_ok=True)
        try:
            location.move(path, free)
        except PermissionError as error:
            raise files.HeldError(str(path)) from error
        self.say(f"{path} was changed after it was written, so it is kept as {free}.")

    def _infer(self) -> Entries:
        states = unmarked.derived_files(self.folder)
        written = {name: {_digest(self.folder / name): state} for name, state in states.items()}
        language, study_files = unmarked.language(self.folder), unmarked.study_files(self.folder)
        return Entries(language=language, study_files=study_files, written=written)


def _digest(path: Location) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return _content_digest(file)


def _content_digest(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()
