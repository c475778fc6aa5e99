"""A place in a bucket, with those methods of `Path` that a results folder needs."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import BinaryIO, Literal, NamedTuple

from pyarrow import fs

from swarmstudy.store.blocks import BlockCache, BlockReader
from swarmstudy.store.bucket import Bucket

_REMEMBERED_BYTES = 1 << 20


class Stat(NamedTuple):
    """`st_mtime` goes by the server's clock."""

    is_file: bool
    st_size: int = 0
    st_mtime: float = 0

    @classmethod
    def of(cls, info: fs.FileInfo) -> "Stat":
        return cls(True, info.size, info.mtime_ns / 1e9) if info.is_file else cls(False)


@dataclass
class _Memory:
    """What the paths of one folder share. Listings and contents count only while `in_use`."""

    in_use: bool = False
    listings: dict[str, dict[str, Stat]] = field(default_factory=dict)
    contents: dict[str, bytes] = field(default_factory=dict)
    blocks: BlockCache = field(default_factory=BlockCache)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Memory, ()


@dataclass(frozen=True, order=True, repr=False)
class BucketPath:
    """It has no `__fspath__`, so that nothing can take it for a file on disk."""

    url: str
    _bucket: Bucket = field(compare=False)
    _memory: _Memory = field(compare=False, default_factory=_Memory)
    _listed: Stat | None = field(compare=False, default=None)

    @classmethod
    def at(cls, bucket: str, prefix: str) -> "BucketPath":
        return cls((opened := Bucket(bucket, prefix)).url(prefix), opened)

    def __str__(self) -> str:
        return self.url

    def __repr__(self) -> str:
        return f"BucketPath({self.url!r})"

    def __truediv__(self, name: str) -> "BucketPath":
        return BucketPath(f"{self.url}/{name}".rstrip("/"), self._bucket, self._memory)

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def parent(self) -> "BucketPath":
        return BucketPath(self.url.rpartition("/")[0], self._bucket, self._memory)

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Within, nothing is asked for twice, except by `glob`. A request can take 100 ms."""
        memory, nested = self._memory, self._memory.in_use
        if not nested:
            memory.listings, memory.contents, memory.in_use = {}, {}, True
        try:
            yield
        finally:
            memory.in_use = nested

    def exists(self) -> bool:
        return self._look_up() is not None

    def is_file(self) -> bool:
        return (found := self._look_up()) is not None and found.is_file

    def is_dir(self) -> bool:
        return (found := self._look_up()) is not None and not found.is_file

    def stat(self) -> Stat:
        if (found := self._listed or self._look_up()) is None:
            raise FileNotFoundError(self.url)
        return found

    def glob(self, pattern: str) -> Iterator["BucketPath"]:
        """Only the last name may have wildcards."""
        within, _, pattern = pattern.rpartition("/")
        for name, stat in (folder := self / within)._list().items():
            if fnmatchcase(name, pattern):
                yield BucketPath(f"{folder}/{name}", self._bucket, self._memory, stat)

    def read_bytes(self) -> bytes:
        if self._memory.in_use and self.url in self._memory.contents:
            return self._memory.contents[self.url]
        self._remember(content := self._bucket.read(self._key))
        return content

    def open(self, mode: Literal["rb"]) -> io.BytesIO:
        return io.BytesIO(self.read_bytes())

    def open_unchanging(self) -> BinaryIO:
        """For an object that is never replaced. Only what is read is downloaded, and once."""
        size = self.stat().st_size
        return io.BufferedReader(BlockReader(self._bucket, self._key, size, self._memory.blocks), 1)

    def write_bytes(self, content: bytes) -> None:
        self._bucket.write(self._key, content)
        self._remember(content)
        self._siblings[self.name] = Stat(True, len(content))

    def unlink(self, missing_ok: Literal[True]) -> None:
        self._bucket.delete(self._key)
        self._memory.contents.pop(self.url, None)
        self._siblings.pop(self.name, None)

    def mkdir(self, parents: bool = False, exist_ok: bool = True) -> None:
        """A prefix needs no making."""

    @property
    def _key(self) -> str:
        return self.url.removeprefix(self._bucket.url("")).lstrip("/")

    @property
    def _siblings(self) -> dict[str, Stat]:
        return self._memory.listings.get(self.parent.url, {})

    def _list(self) -> dict[str, Stat]:
        listed = {info.base_name: Stat.of(info) for info in self._bucket.listing(self._key)}
        self._memory.listings[self.url] = dict(listed)
        return listed

    def _look_up(self) -> Stat | None:
        if not self._memory.in_use or self._key == self._bucket.prefix:
            info = self._bucket.info(self._key)
            return None if info.type == fs.FileType.NotFound else Stat.of(info)
        if self.parent.url not in self._memory.listings:
            self.parent._list()
        return self._siblings.get(self.name)

    def _remember(self, content: bytes) -> None:
        self._memory.contents.pop(self.url, None)
        if self._memory.in_use and len(content) <= _REMEMBERED_BYTES:
            self._memory.contents[self.url] = content
