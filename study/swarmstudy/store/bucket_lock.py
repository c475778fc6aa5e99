"""Taking turns at a bucket's ledger, manifest and derived files. Trials are stored without it.

pyarrow has no conditional write. So a writer leaves a ticket and then lists the tickets: of two
that do so at once, one at least sees the other, and steps back.
"""

import math
import random
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from swarmstudy.errors import RunStoppedError, UserError
from swarmstudy.store import layout
from swarmstudy.store.bucket_path import BucketPath

# A ticket that has not been renewed for this long is that of a writer that died.
_LEASE_SECONDS = 20.0
_SILENT_SECONDS = 3.0


class BusyError(Exception):
    """Another writer has the turn."""


class BucketLock:
    """A thread that holds it may take it again."""

    def __init__(self, folder: BucketPath, say: Callable[[str], None]) -> None:
        self._folder, self._say = folder, say
        self._holder: int | None = None

    @contextmanager
    def held(self, patience: float = math.inf) -> Iterator[None]:
        if self._holder == threading.get_ident():
            yield
            return
        ticket = self._folder / f"{layout.LEDGER_LOCK}-{uuid.uuid4().hex}"
        try:
            self._wait_for_turn(ticket, patience)
            with _renewing(ticket), self._folder.remembering():
                self._holder = threading.get_ident()
                try:
                    yield
                finally:
                    self._holder = None
        finally:
            with suppress(RunStoppedError, UserError):  # it expires
                ticket.unlink(missing_ok=True)

    def _wait_for_turn(self, ticket: BucketPath, patience: float) -> None:
        started, told = time.monotonic(), False
        while not self._is_alone(ticket):
            if (waited := time.monotonic() - started) >= patience:
                raise BusyError
            ticket.unlink(missing_ok=True)
            if waited > _SILENT_SECONDS and not told:
                self._say(f"Waiting for another writer of {self._folder}.")
                told = True
            time.sleep(random.uniform(0.05, min(0.3 + waited, 2)))

    def _is_alone(self, ticket: BucketPath) -> bool:
        ticket.write_bytes(b"")
        listed = self._folder.glob(f"{layout.LEDGER_LOCK}-{'[0-9a-f]' * 32}")
        # Both times are the server's, so that nobody's clock need be right.
        times = {path: path.stat().st_mtime for path in listed}
        if (now := times.pop(ticket, None)) is None:
            return False
        expired = [path for path, then in times.items() if now - then > _LEASE_SECONDS]
        for path in expired:
            path.unlink(missing_ok=True)
        return len(expired) == len(times)


@contextmanager
def _renewing(ticket: BucketPath) -> Iterator[None]:
    def renew() -> None:
        while not done.wait(_LEASE_SECONDS / 5):
            with suppress(RunStoppedError, UserError):  # the holder's own requests will tell
                ticket.write_bytes(b"")

    done, thread = threading.Event(), threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
