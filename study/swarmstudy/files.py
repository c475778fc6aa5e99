"""Writing files so that a reader sees the old one or the new one, never a part."""

import os
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from swarmstudy.errors import UserError

TEMPORARY_PREFIX = ".writing-"
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)


@contextmanager
def replacing(path: Path, patience: float = 2.0) -> Iterator[BinaryIO]:
    """On Windows a reader blocks the replacement; it is waited for for `patience` seconds."""
    temporary = path.with_name(TEMPORARY_PREFIX + uuid.uuid4().hex)
    try:
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        deadline = time.monotonic() + patience
        while True:
            try:
                temporary.replace(path)
                return
            except PermissionError as error:
                if time.monotonic() >= deadline:
                    raise PermissionError(
                        error.errno, "another program holds it", str(path)
                    ) from error
                time.sleep(0.1)
    finally:
        temporary.unlink(missing_ok=True)


def write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def check_output(out: Path, inputs: Iterable[Path]) -> None:
    if out.is_dir():
        raise UserError(f"--out {out} is a folder; name a file.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise UserError(f"--out {out} would overwrite an input. Choose another name.")
    out.parent.mkdir(parents=True, exist_ok=True)


def safe_name(text: str) -> str:
    """`text` as one short file name that every system accepts."""
    name = re.sub(r"[^\w.+-]+", "_", text)[:60].strip("._-") or "study"
    return f"_{name}" if _WINDOWS_DEVICES.fullmatch(name) else name
