"""Keeps the plans and pipelines that were made last, within bounds."""

from collections.abc import Hashable
from typing import Generic, TypeVar

MOST_ENTRIES = 32
MOST_BYTES = 256 << 20

_Value = TypeVar("_Value")


class Cache(Generic[_Value]):
    """Each step is one operation on a dict, so it needs no lock, which a fork could leave held."""

    def __init__(self) -> None:
        self.entries: dict[Hashable, tuple[_Value, int]] = {}

    def put(self, key: Hashable, value: _Value, size: int) -> None:
        """The oldest make room. One that is too large by itself is not kept."""
        if size > MOST_BYTES:
            return
        self.entries[key] = value, size
        entries = self.entries.copy()
        total, left = sum(size for _, size in entries.values()), len(entries)
        for oldest, (_, oldest_size) in entries.items():
            if total <= MOST_BYTES and left <= MOST_ENTRIES:
                break
            self.entries.pop(oldest, None)
            total, left = total - oldest_size, left - 1
