"""Requests to an S3 bucket: patient through an outage, and plain about what went wrong."""

import errno
import mimetypes
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from pyarrow import fs

from swarmstudy.errors import RESUMES, RunStoppedError, UserError
from swarmstudy.store.aws import Access

# How long a server may be away: one that has answered before, and one that never has.
_OUTAGE_SECONDS, _FIRST_SECONDS = 60.0, 2.0
_PAUSE_SECONDS = 0.5
# Below pyarrow's own limit for one request. Past that, its quick way could store half an object.
_SMALL_BYTES = 4 << 20
_PASSING = re.compile(
    r"NETWORK_CONNECTION|INTERNAL_FAILURE|SERVICE_UNAVAILABLE|SLOW_DOWN|THROTTLING|REQUEST_TIMEOUT"
    r"|NO_SUCH_UPLOAD|HTTP status (5\d\d|408|429)"
)
_REFUSED = re.compile("ACCESS|SIGNATURE|TOKEN|AUTHENTICATION|HTTP status 40[13]", re.I)

Result = TypeVar("Result")


class Bucket:
    """A missing object raises FileNotFoundError, and all else UserError or RunStoppedError.

    `prefix` is the one under which we work: a key may be good for no other.
    """

    def __init__(self, name: str, prefix: str) -> None:
        self.name, self.prefix = name, prefix
        self._access = Access.of(os.environ)
        self._clients: tuple[Any, Any] | None = None
        self._answered = self._has_written = False
        self._away_since: float | None = None

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Bucket, (self.name, self.prefix)

    def url(self, key: str) -> str:
        return f"s3://{self._path(key)}"

    def info(self, key: str) -> fs.FileInfo:
        return self._request("read", key, lambda s3, path: s3.get_file_info(path))

    def listing(self, key: str) -> list[fs.FileInfo]:
        return self._request("read", key, _listing)

    def read(self, key: str) -> bytes:
        return self._request("read", key, _whole)

    def read_range(self, key: str, start: int, count: int) -> bytes:
        def ranged(s3: Any, path: str) -> bytes:
            with s3.open_input_file(path) as file:
                return bytes(file.read_at(count, start))

        return self._request("read", key, ranged)

    def write(self, key: str, content: bytes) -> None:
        """A reader sees the old object or the new one."""

        def upload(_: Any, path: str) -> None:
            general, quick = self._connected()
            s3 = quick if len(content) < _SMALL_BYTES else general
            kind = {"Content-Type": mimetypes.guess_type(path)[0] or "application/octet-stream"}
            with s3.open_output_stream(path, compression=None, metadata=kind) as file:
                file.write(content)

        # Closing a stream stores what it has, so no Ctrl-C may come between opening and writing.
        with ThreadPoolExecutor(1) as thread:
            self._request("write", key, lambda *where: thread.submit(upload, *where).result())
        self._has_written = True

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError):
            self._request("delete", key, lambda s3, path: s3.delete_file(path))

    def _path(self, key: str) -> str:
        return f"{self.name}/{key}".rstrip("/")

    def _connected(self) -> tuple[Any, Any]:
        if self._clients is None:
            self._clients = self._access.clients(self.name)
        if not self._answered:  # of our requests, only a listing is told why it is refused
            _listing(self._clients[0], self._path(self.prefix))
            self._answered = True
        return self._clients

    def _request(self, verb: str, key: str, send: Callable[[Any, str], Result]) -> Result:
        while True:
            started = time.monotonic()
            try:
                result = send(self._connected()[0], self._path(key))
                self._away_since = None
                return result
            except OSError as error:
                cause = _cause(error)
            if cause in ("NO_SUCH_KEY", "RESOURCE_NOT_FOUND"):
                self._away_since = None
                raise FileNotFoundError(errno.ENOENT, "No such object", self.url(key))
            if not _PASSING.search(cause):
                kind = RunStoppedError if self._has_written else UserError
                raise kind(self._refusal(verb, key, cause))
            # Shared by all requests, so that cleaning up does not wait all over again.
            since = self._away_since = self._away_since or started
            if time.monotonic() - since > (_OUTAGE_SECONDS if self._answered else _FIRST_SECONDS):
                raise self._silence(cause)
            time.sleep(_PAUSE_SECONDS)

    @property
    def _server(self) -> str:
        return self._access.endpoint or "Amazon S3"

    def _silence(self, cause: str) -> UserError | RunStoppedError:
        where = self.url(self.prefix)
        if not self._answered:
            advice = "Check AWS_ENDPOINT_URL and the network."
            return UserError(
                f"Cannot reach {where}: no answer from {self._server} ({cause}). {advice}"
            )
        return RunStoppedError(
            f"Lost {where}: no answer from {self._server} for {_OUTAGE_SECONDS:.0f} s ({cause})."
            f"\n{RESUMES}"
        )

    def _refusal(self, verb: str, key: str, cause: str) -> str:
        where = self.url(key if verb == "read" else self.prefix)
        start = f"Cannot {'read' if verb == 'read' else 'write to'} {where}:"
        if cause == "NO_SUCH_BUCKET":
            return f"{start} {self._server} has no bucket '{self.name}'. Create it first."
        if not _REFUSED.search(cause):
            return (
                f"{start} {self._server} answered {cause}. Check AWS_REGION and AWS_ENDPOINT_URL."
            )
        if not (self._access.has_credentials or self._has_written):
            advice = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
            return f"{start} access is denied, and no credentials are set. {advice}"
        advice = f"Check that they are right and current, and may {verb} there."
        return f"{start} {self._server} refused the credentials ({cause}). {advice}"


def _listing(s3: Any, path: str) -> list[fs.FileInfo]:
    try:  # `allow_not_found` would also hide that the bucket is missing
        return list(s3.get_file_info(fs.FileSelector(path)))
    except FileNotFoundError:
        return []


def _whole(s3: Any, path: str) -> bytes:
    """pyarrow asks for the size first, and would cut short an object that has grown since."""
    while True:
        with s3.open_input_file(path) as file:
            size, content = file.size(), bytes(file.read())
        if len(content) == size == s3.get_file_info(path).size:
            return content


def _cause(error: OSError) -> str:
    """Only the error's code: a server's own words may quote a key or a token."""
    text = str(error)
    if isinstance(error, FileNotFoundError) or text.startswith("Not a regular file"):
        return "NO_SUCH_KEY"
    if re.match("Bucket '.*' not found", text):
        return "NO_SUCH_BUCKET"
    if curl := re.search(r"NETWORK_CONNECTION .*curlCode: \d+, ([\w ']+)", text):
        return f"NETWORK_CONNECTION: {curl[1].strip()}"
    if not (code := re.search(r"AWS Error (\w+)(?: \((HTTP status \d+)\))?", text)):
        return "an unknown error"
    name = re.search(r"ExceptionName: ([A-Za-z]+)", text)
    return ", ".join(filter(None, [code[2] or code[1], name and name[1]]))
