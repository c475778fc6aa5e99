"""Writing files so that a reader sees the old one or the new one, and no stranger's is lost."""

import errno
import itertools
import os
import re
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from swarmstudy.errors import UserError

# On Windows a reader blocks a replacement. It is waited for for this many seconds.
PATIENCE = 2.0
LONGEST_NAME = 60
# `Path` leaves one slash of a URL's two, or a backslash. A Windows drive has a single letter.
URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+]+(?=:[/\\])|s3):[/\\]*", re.I)
# The files in ~/.aws, by the variable that names another.
AWS_FILES = {"AWS_CONFIG_FILE": "config", "AWS_SHARED_CREDENTIALS_FILE": "credentials"}
_TEMPORARY_PREFIX = ".writing-"
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)


class HeldError(PermissionError):
    def __init__(self, path: Path | str) -> None:
        super().__init__(errno.EACCES, "another program holds it", str(path))


@contextmanager
def replacing(
    path: Path, patience: float = PATIENCE, before: Callable[[BinaryIO], None] = lambda _: None
) -> Iterator[BinaryIO]:
    """`before` is shown the finished file, just before it takes its place."""
    temporary = path.with_name(_TEMPORARY_PREFIX + uuid.uuid4().hex)
    try:
        with temporary.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            file.seek(0)
            before(file)
        _replace(temporary, path, patience)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        if temporary.exists():
            temporary.unlink()


def remove_unfinished(folder: Path) -> None:
    for leftover in folder.glob(_TEMPORARY_PREFIX + "[0-9a-f]" * 32):
        leftover.unlink(missing_ok=True)


def check_output(
    out: Path, inputs: Iterable[Path], what: str, is_ours: Callable[[Path], bool]
) -> None:
    """Only an empty file may be replaced, or `what` we would write there, as `is_ours` finds."""
    if as_path(out).is_dir():
        raise UserError(f"{out} is a folder; name a file to write.")
    if is_among(out, inputs):
        raise UserError(f"{out} would overwrite an input. Choose another name.")
    if os.path.lexists(out) and not (out.is_file() and (not out.stat().st_size or is_ours(out))):
        raise UserError(f"{out} exists and is not {what}. Choose another name, or delete it.")
    out.parent.mkdir(parents=True, exist_ok=True)


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Under any name or link."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def as_path(name: str | os.PathLike[str]) -> Path:
    if url := URL.match(os.fspath(name)):  # not repeated, as it may hold a secret
        raise UserError(
            f"A file must be on disk, not at {url['scheme']}://. Only results can lie in a bucket."
        )
    if "\0" in os.fspath(name):
        raise UserError(f"The path {os.fspath(name)!r} holds a NUL character.")
    return Path(name)


def numbered_names(stem: str, suffix: str = "") -> Iterator[str]:
    """a.txt, a-2.txt, a-3.txt …"""
    yield stem + suffix
    for number in itertools.count(2):
        yield f"{stem}-{number}{suffix}"


def safe_name(text: str) -> str:
    """`text` as one short file name that every system accepts."""
    name = re.sub(r"[^\w.+-]+", "_", text)[:LONGEST_NAME].strip("._-") or "study"
    return f"_{name}" if _WINDOWS_DEVICES.fullmatch(name) else name


def _replace(finished: Path, path: Path, patience: float) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            finished.replace(path)
            return
        except PermissionError as error:
            if time.monotonic() >= deadline:
                raise HeldError(path) from error
            time.sleep(0.1)
