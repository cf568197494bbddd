"""What every format provides. Each format's module ends with a `FORMAT` of this type."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from anchorsmith.errors import AnchorsmithError
from anchorsmith.formats.labels import BoxLayout, Labels
from anchorsmith.storage.base import LFS_POINTER, Storage
from anchorsmith.storage.tree import Tree

DAMAGED = re.compile(
    # Rows of numbers are the commonest files by far, so they are ruled out first.
    rb"(?is)(?!\d+[ ,]\d)(?:"
    rb"[\0\s]*+\Z"
    rb"|\x1f\x8b|PK\x03|\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d"
    rb"|\s*+(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|error)"
    rb"|(?:[45]\d\d:? [a-z ]{1,80}|(?:entry )?not found)\s*\Z"
    rb'|\{\s*"(?:error|message|detail)"\s*:.{0,400}\Z)'
)
"""The start of a file that is empty or all zeros, compressed, or a server's page of errors."""


class Unreadable(Exception):
    """A file is all there, but cannot be parsed. A few such files are named and passed over."""


@dataclass
class Hints:
    """What is known about a dataset's files beyond their bytes.

    Planning fills this in once, and every shard is then read with the same hints.
    """

    class_names: dict[int, str] = field(default_factory=dict)
    keypoint_values: int = 0
    """How many numbers follow the box in a row of YOLO pose labels."""
    columns: dict[str, str] = field(default_factory=dict)
    """The user's `--columns`: each role's column, by name or number."""
    box_layout: BoxLayout | None = None
    many_files: bool = False
    """Whether a split has several files. A table that names no images is then one image."""
    separator: str = ""
    """For rows of text: what stands between their cells."""
    normalized: bool = False
    """For rows of text: whether their numbers are fractions of the image."""


@dataclass
class Layout:
    """Which files a source holds, and in which splits. A `BoxLayout` is another thing."""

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
    """Whether a file such as `data.yaml` describes it. That decides among formats in one folder."""


@dataclass(frozen=True)
class Format:
    """Most formats give only the first four fields."""

    suffixes: tuple[str, ...]
    """In lower case, without the dot."""
    per_image: bool
    """Whether each file describes one image and is named after it."""
    recognise: Callable[[bytes], bool]
    """Judges a file by its first 64 kB, given in UTF-8."""
    read: Callable[[Any, Hints], Labels]
    """Is given a list of files as bytes: many if they are per-image, and otherwise one.

    It raises `Unreadable` if any cannot be parsed. The list is then halved and read again, so only
    that file is lost. Since just a few files of a folder are put to `recognise`, it may be given
    any file with the right suffix, and empty ones too.
    """

    streams: bool = False
    """Whether `read` is given one open, seekable file instead, since it may hold images too."""
    select: Callable[[list[str]], list[str]] = list
    """Drops the paths that look like this format but add no boxes."""
    may_declare_splits: Callable[[Any, Hints], bool] | None = None
    """Whether splits may be named inside a file. It is given the file's start, or the open file."""
    has_columns: Callable[[bytes, Hints], bool] | None = None
    """Takes the place of `recognise` when the user gives `--columns`."""
    settle: Callable[[list[bytes], Hints], None] | None = None
    """Decides what the rows mean, from a sample of files, and writes that into the hints."""
    always_normalized: bool = False
    follows_images: bool = False
    """Whether its trainers list the images, and so never see a label file that has none."""
    applies_box_layout: bool = False
    """Whether `read` itself goes by `Hints.box_layout`."""

    # The format's conventions for folders. Only these may open files.
    lay_out_folder: Callable[[Tree, str, list[str]], Layout | None] = lambda *_: None
    """What other files of the folder declare about the annotation files, such as their splits."""
    lay_out_file: Callable[[Tree, str], Layout | None] = lambda *_: None
    """For a source that is a file, and describes a dataset in place of holding boxes."""
    hints_near: Callable[[Tree, str, list[str]], Hints] = lambda *_: Hints()
    """For the files of a folder that declares nothing."""

    @contextmanager
    def opened(self, storage: Storage, path: str) -> Iterator[tuple[Any, int]]:
        """Yields what `read` is given for one file, and the file's size."""
        data = storage.read_one(path, len(LFS_POINTER) if self.streams else None)
        if self.streams:
            with storage.stream(path) as opened:
                yield opened
        else:
            yield [data], len(data)
