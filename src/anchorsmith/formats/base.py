"""What every format provides."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from anchorsmith.errors import AnchorsmithError
from anchorsmith.formats.labels import BoxLayout, Labels
from anchorsmith.formats.splits import OTHER
from anchorsmith.storage.base import LFS_POINTER, Storage, refuse_pointer
from anchorsmith.storage.tree import Tree


class Unreadable(Exception):
    """A file is all there, but cannot be parsed. A few such are named and passed over."""


@dataclass(frozen=True)
class Hints:
    """What the dataset or the user says about the files, beyond their bytes."""

    class_names: dict[int, str] = field(default_factory=dict)
    keypoint_values: int = 0
    """How many numbers follow the box in a row of YOLO pose labels."""
    columns: dict[str, str] = field(default_factory=dict)
    box_layout: BoxLayout | None = None
    many_files: bool = False
    """Then a table that names no images is taken for the boxes of one."""
    separator: str = ""
    """For rows of text: what parts their cells."""
    normalized: bool = False
    """For rows of text: whether their numbers are fractions of the image."""


@dataclass
class Layout:
    """What a source holds."""

    format: str
    splits: dict[str, list[str]]
    """Each split's annotation files. A file may be in several."""
    missing: dict[str, AnchorsmithError] = field(default_factory=dict)
    """Splits of which some part cannot be found. That matters only if one is asked for."""
    inner_splits: bool = False
    """Whether the files name each image's split themselves."""
    hints: Hints = field(default_factory=Hints)
    notes: list[str] = field(default_factory=list)
    listed_images: dict[str, str] = field(default_factory=dict)
    """The image of each label file, where a list names it."""
    described: bool = False
    """Whether a file says what the dataset is. That decides among formats in one folder."""

    def add_other(self, files: list[str]) -> None:
        """Put those of `files` that no split claims in a split of their own."""
        if files in self.splits.values():
            return
        if others := set(files).difference(*self.splits.values()):
            self.splits[OTHER] = sorted(others)


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    per_image: bool
    """Whether each file describes one image and is named after it."""
    recognise: Callable[[bytes], bool]
    """Judges a file by its first bytes, given in UTF-8."""
    read: Callable[[Any, Hints], Labels]
    """Given a list of the bytes of some per-image files, or of one file of any other kind."""
    streams: bool = False
    """Whether `read` is given one open, seekable file in place of that, as it may hold images."""
    select: Callable[[list[str]], list[str]] = list
    """Drops the paths that look like this format but add no boxes."""
    may_declare_splits: Callable[[Any, Hints], bool] = lambda *_: False
    """Whether a file is worth parsing early, for splits that are named inside; by its head, or by
    the open file."""
    has_columns: Callable[[bytes, Hints], bool] | None = None
    """In place of `recognise`, when the user names columns."""
    settle: Callable[[list[bytes], Hints], Hints] | None = None
    """Decides what rows mean, from the starts of some files. Every shard then reads them alike."""
    always_normalized: bool = False
    follows_images: bool = False
    """Whether its trainers list the images, and so never see a label file that has none."""
    applies_box_layout: bool = False
    """Whether `read` itself goes by `Hints.box_layout`."""

    # The format's conventions for folders. Only these may open files.
    lay_out_folder: Callable[[Tree, str, list[str]], Layout | None] = lambda *_: None
    """What other files of the folder declare about these. Without splits, paths name them."""
    lay_out_file: Callable[[Tree, str], Layout | None] = lambda *_: None
    """For a source that is a file, and describes a dataset in place of holding boxes."""
    hints_near: Callable[[Tree, str, list[str]], Hints] = lambda *_: Hints()
    """For files of a folder that declares nothing."""

    @contextmanager
    def opened(self, storage: Storage, path: str) -> Iterator[tuple[Any, int]]:
        """What `read` is given for one file, and the file's size."""
        if self.streams:
            refuse_pointer(next(storage.read([path], len(LFS_POINTER))), path)
            with storage.stream(path) as opened:
                yield opened
        else:
            refuse_pointer(data := next(storage.read([path])), path)
            yield [data], len(data)
