"""The interface of a storage. A path is a URL, or absolute with forward slashes."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, Literal

from anchorsmith.environment import load
from anchorsmith.errors import bad_dataset
from anchorsmith.storage.image_header import UNKNOWN_SIZE, ImageSize, image_size
from anchorsmith.storage.limits import Limits

Kind = Literal["file", "folder"]
OpenFile = tuple[Any, int]
"""A seekable file, and its size in bytes."""

IMAGE_HEAD_BYTES = 4096
"""Most images give their size within this much of their start."""
LFS_POINTER = b"version https://git-lfs"
NOT_FETCHED = -1, -1
"""The size of an image that is only a Git LFS pointer."""


class Storage(ABC):
    cheap_to_open = True
    """Whether each of many shards can afford to open it anew."""

    @cached_property
    def limits(self) -> Limits:
        return load(Limits)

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
    def stream(self, path: str) -> AbstractContextManager[OpenFile]:
        """Opens a file without bringing the whole of it into memory."""

    def read_one(self, path: str, head: int | None = None) -> bytes:
        """Like `read`, but it refuses a Git LFS pointer."""
        (data,) = self.read([path], head)
        refuse_pointer(data, path)
        return data

    def image_sizes(self, paths: Sequence[str]) -> list[ImageSize]:
        """Each image's width and height as it is shown, from its header."""
        sizes = []
        for path, head in zip(paths, self.read(paths, IMAGE_HEAD_BYTES), strict=True):
            size = size_in(head)
            if size == UNKNOWN_SIZE and len(head) == IMAGE_HEAD_BYTES:
                with self.stream(path) as (file, _):
                    size = image_size(file)
            sizes.append(size)
        return sizes


def size_in(head: bytes) -> ImageSize:
    """The size that the start of an image gives."""
    if head.startswith(LFS_POINTER):
        return NOT_FETCHED
    return image_size(io.BytesIO(head))


def refuse_pointer(data: bytes, path: str) -> None:
    if data.startswith(LFS_POINTER):
        raise bad_dataset(f"{path} is a Git LFS pointer; run `git lfs pull`")


def is_litter(path: str) -> bool:
    """Whether a step of the path is hidden, or is the folder that macOS adds to an archive."""
    steps = f"/{path}/"
    return "/." in steps or "/__MACOSX/" in steps
