"""Where a results folder lies, on disk or in a bucket, and all that differs between the two."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, TypeAlias, TypeVar

from swarmstudy import files
from swarmstudy.errors import UserError, printable
from swarmstudy.store.bucket_path import BucketPath

Location: TypeAlias = Path | BucketPath
Result = TypeVar("Result")

_REQUESTS_AT_ONCE = 8


def as_location(name: str | os.PathLike[str] | BucketPath) -> Location:
    """No error repeats an address, as it may hold a secret."""
    if isinstance(name, BucketPath):
        return name
    if not (url := files.URL.match(text := os.fspath(name))):
        return files.as_path(name)
    if url["scheme"].lower() != "s3":
        raise UserError(
            f"Results cannot lie at a {url['scheme']}:// address. Give a folder, or s3://BUCKET/PATH;"
            " AWS_ENDPOINT_URL leads to any S3-compatible server."
        )
    rest = text[url.end() :]
    bucket, *names = (rest.replace("\\", "/") if "\\" in url[0] else rest).split("/")
    if "?" in rest or "@" in bucket or (":" in bucket and "@" in rest):
        raise UserError(
            "An s3:// address takes no credentials or options. Give s3://BUCKET/PATH, and set"
            " AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]+", bucket):
        raise UserError("Give s3://BUCKET/PATH. A server's address belongs in AWS_ENDPOINT_URL.")
    if {".", ".."} & set(names) or printable(rest) != rest:
        raise UserError("The PATH of s3://BUCKET/PATH must be plain text, without . or .. in it.")
    return BucketPath.at(bucket, "/".join(filter(None, names)))


def is_taken(path: Location) -> bool:
    """By anything, a broken link included."""
    return os.path.lexists(path) if isinstance(path, Path) else path.exists()


def on_disk(paths: Iterable[Location]) -> list[Path]:
    return [path for path in paths if isinstance(path, Path)]


def real_path(folder: Location) -> str:
    """Empty for a bucket, with which no file on disk can move."""
    return os.path.realpath(folder) if isinstance(folder, Path) else ""


def open_unchanging(path: Location) -> BinaryIO:
    return path.open("rb") if isinstance(path, Path) else path.open_unchanging()


def remembering(folder: Location) -> AbstractContextManager[None]:
    return nullcontext() if isinstance(folder, Path) else folder.remembering()


def each(function: Callable[[Location], Result], paths: list[Location]) -> list[Result]:
    """Side by side in a bucket, where most of the time is spent waiting."""
    if on_disk(paths[:1]):
        return list(map(function, paths))
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        return list(threads.map(function, paths))


@contextmanager
def replacing(
    path: Location,
    patience: float = files.PATIENCE,
    before: Callable[[BinaryIO], None] = lambda _: None,
) -> Iterator[BinaryIO]:
    """As `files.replacing`."""
    if isinstance(path, Path):
        with files.replacing(path, patience, before) as file:
            yield file
    else:
        yield (buffer := io.BytesIO())
        buffer.seek(0)
        before(buffer)
        path.write_bytes(buffer.getvalue())


def write(path: Location, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def move(path: Location, target: Location) -> None:
    if isinstance(path, Path) and isinstance(target, Path):
        path.rename(target)
    else:
        write(target, path.read_bytes())
        path.unlink(missing_ok=True)
