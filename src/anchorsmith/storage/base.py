"""The interface of a storage. A path is a URL, or absolute with forward slashes."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from anchorsmith import v1
from anchorsmith.errors import InputError, Reason
from anchorsmith.storage.image_header import image_size
from anchorsmith.storage.limits import Limits

Kind = Literal["file", "folder"]

IMAGE_HEAD_BYTES = 4096
LFS_POINTER = b"version https://git-lfs"
NOT_FETCHED = -1, -1
"""The size of an image that is only a Git LFS pointer."""


class Stamp(NamedTuple):
    """What a store's listing says of an object."""

    tag: str
    size: int
    modified_seconds: int


@dataclass
class Tally:
    """The objects that a job has read, and those of them of which it had to fetch something."""

    read: set[str] = field(default_factory=set)
    fetched: set[str] = field(default_factory=set)

    def reuse(self) -> v1.Reuse | None:
        count = len(self.read)
        return v1.Reuse(objects=count, reused=max(count - len(self.fetched), 0)) if count else None


class Cache(Protocol):
    """Keeps what was read from objects. It may forget anything at any time."""

    budget_bytes: int

    def get(self, keys: list[bytes]) -> list[bytes | None]: ...

    def keep(self, entries: dict[bytes, bytes]) -> None: ...


class Storage(ABC):
    cheap_to_open = True
    """Whether each of many shards can afford to open it anew."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits

    @abstractmethod
    def kind(self, path: str) -> Kind | None:
        """What is at `path`, if anything."""

    @abstractmethod
    def walk(self, folder: str) -> list[str]:
        """Every file below `folder`, sorted, without litter."""

    @abstractmethod
    def read(self, paths: Sequence[str], head: int | None = None) -> Iterator[bytes]:
        """Each file in turn: whole, or its first `head` bytes."""

    @abstractmethod
    def open(self, path: str) -> io.BufferedIOBase:
        """A seekable file, of which only the parts asked for are fetched."""

    @abstractmethod
    def stream(self, path: str) -> AbstractContextManager[tuple[Any, int]]:
        """A seekable file that is never in memory whole, and its size."""

    def image_sizes(self, paths: Sequence[str]) -> list[tuple[int, int]]:
        """Each image's width and height as it is shown, from its header; (0, 0) if it has none."""
        heads = [(size_in(h), len(h)) for h in self.read(paths, IMAGE_HEAD_BYTES)]
        sizes = [size for size, _ in heads]
        for place, found in enumerate(heads):
            if found == ((0, 0), IMAGE_HEAD_BYTES):
                with self.open(paths[place]) as file:
                    sizes[place] = image_size(file)
        return sizes


def size_in(image: bytes) -> tuple[int, int]:
    return NOT_FETCHED if image.startswith(LFS_POINTER) else image_size(io.BytesIO(image))


def refuse_pointer(data: bytes, path: str) -> None:
    if data.startswith(LFS_POINTER):
        raise InputError(Reason.BAD_DATASET, f"{path} is a Git LFS pointer; run `git lfs pull`")


def is_litter(name: str) -> bool:
    """Hidden files and folders, and what macOS adds to an archive."""
    return name[:1] == "." or name == "__MACOSX"
