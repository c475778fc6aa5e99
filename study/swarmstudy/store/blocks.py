"""Reading an object in a bucket as a file, by blocks, so that unread columns stay there."""

import io
import threading
from typing import Any

from swarmstudy.store.bucket import Bucket

# Parquet's reader starts with a file's last 64 KiB, so smaller blocks would save little.
_BLOCK_BYTES = 32 << 10
_MOST_BLOCKS = (256 << 20) // _BLOCK_BYTES


class BlockCache:
    """By key and number. The oldest go first."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[str, int], bytes] = {}
        self._lock = threading.Lock()

    def get(self, key: str, number: int) -> bytes | None:
        return self._blocks.get((key, number))

    def add(self, key: str, number: int, block: bytes) -> None:
        with self._lock:
            self._blocks[key, number] = block
            if len(self._blocks) > _MOST_BLOCKS:
                del self._blocks[next(iter(self._blocks))]


class BlockReader(io.RawIOBase):
    def __init__(self, bucket: Bucket, key: str, size: int, cache: BlockCache) -> None:
        self._bucket, self._key, self._size, self._cache = bucket, key, size, cache
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = (0, self._position, self._size)[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        start, stop = self._position, min(self._position + len(buffer), self._size)
        if stop <= start:
            return 0
        numbers = range(start // _BLOCK_BYTES, (stop - 1) // _BLOCK_BYTES + 1)
        content = self._blocks(numbers)[start % _BLOCK_BYTES :][: stop - start]
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)

    def _blocks(self, numbers: range) -> memoryview:
        """Those that are not at hand come in one request."""
        blocks = {number: self._cache.get(self._key, number) or b"" for number in numbers}
        if lacking := [number for number in numbers if not blocks[number]]:
            first, count = lacking[0], lacking[-1] + 1 - lacking[0]
            content = self._bucket.read_range(self._key, first * _BLOCK_BYTES, count * _BLOCK_BYTES)
            for at in range(count):
                blocks[first + at] = content[at * _BLOCK_BYTES : (at + 1) * _BLOCK_BYTES]
                self._cache.add(self._key, first + at, blocks[first + at])
        return memoryview(b"".join(blocks.values()))
