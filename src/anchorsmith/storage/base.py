"""The interface of a storage. Paths are absolute, with forward slashes."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Literal

from anchorsmith.settings import Limits

Kind = Literal["file", "folder"]

IMAGE_SUFFIXES = frozenset(
    {"jpg", "jpeg", "jfif", "mpo", "png", "bmp", "gif", "webp", "avif", "heic", "heif"}
    | {"tif", "tiff", "dng", "jp2", "ppm", "pgm", "pbm", "pnm"}
)
IMAGE_HEAD_BYTES = 4096


class Storage(ABC):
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

    def image_sizes(self, paths: Sequence[str]) -> list[tuple[int, int]]:
        """Each image's width and height as it is shown, from its header; (0, 0) if it has none."""
        sizes = []
        for path, head in zip(paths, self.read(paths, IMAGE_HEAD_BYTES), strict=True):
            size = image_size(io.BytesIO(head))
            if size == (0, 0) and len(head) == IMAGE_HEAD_BYTES:
                with self.open(path) as file:
                    size = image_size(file)
            sizes.append(size)
        return sizes


def image_size(file: io.BufferedIOBase) -> tuple[int, int]:
    import imagesize

    width, height = imagesize.get(file, exif_rotation=True)
    return (width, height) if width > 0 and height > 0 else (0, 0)


def is_litter(name: str) -> bool:
    """Hidden files and folders, and what macOS adds to an archive."""
    return name[:1] == "." or name == "__MACOSX"
