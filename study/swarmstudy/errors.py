"""The errors that reach the user as one plain message."""

import difflib
import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# What the system answers when a path, and not the disk, is at fault.
_WRONG_PATH = {
    errno.EACCES,
    errno.EEXIST,
    errno.EINVAL,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
    errno.EPERM,
    errno.EROFS,
}
RESUMES = "Finished trials are stored; the same command resumes."


class UserError(ValueError):
    """The study file, the data or an option is wrong. The command exits with 2."""


class RunStoppedError(RuntimeError):
    """A run could not go on. What finished is stored. The command exits with 1."""


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Name the `subject` of any `UserError` within."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{subject}: {error}") from None


def from_system(error: OSError, doing: str) -> UserError | RunStoppedError:
    kind = UserError if error.errno in _WRONG_PATH else RunStoppedError
    return kind(f"{doing}: {error.strerror or error}.")


def newer_format(path: object) -> UserError:
    return UserError(f"{path} was written by a newer swarmstudy. Upgrade to open it.")


def printable(name: object) -> str:
    """A user's name without control characters, which terminals obey and fonts lack.

    Bytes of a file name that the system could not decode become U+FFFD, as no file takes them.
    """
    return re.sub(r"[\ud800-\udfff]", "\ufffd", re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(name)))


def printable_lines(text: object) -> str:
    return "\n".join(map(printable, str(text).split("\n")))


def last_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1].strip()[:400]


def listing(names: Iterable[object], most: int = 30) -> str:
    shown = [printable(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def unknown(
    what: str, given: str, allowed: Iterable[str], most: int = 60, quoted: bool = False
) -> UserError:
    allowed = list(allowed)
    nearest = difflib.get_close_matches(given, allowed, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    listed = listing(map(repr, allowed) if quoted else allowed, most)
    return UserError(f"Unknown {what} '{given}'.{hint} Allowed: {listed}.")
