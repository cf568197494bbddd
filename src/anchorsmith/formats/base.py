"""What every format provides."""

from collections.abc import Callable
from dataclasses import dataclass, field

from anchorsmith.errors import AnchorsmithError
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.splits import OTHER
from anchorsmith.storage.tree import Tree


class Unreadable(Exception):
    """A file cannot be parsed. It is named, and reading goes on with the others."""


@dataclass(frozen=True)
class Hints:
    """What the dataset or the user says about the files, beyond their bytes."""

    class_names: dict[int, str] = field(default_factory=dict)
    keypoint_values: int = 0
    """How many numbers follow the box in a row of YOLO pose labels."""
    columns: dict[str, str] = field(default_factory=dict)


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
    read: Callable[[list[bytes], Hints], Labels]
    """Reads a batch of per-image files, or one file of any other kind."""
    select: Callable[[list[str]], list[str]] = list
    """Drops the paths that look like this format but add no boxes."""
    may_declare_splits: Callable[[bytes], bool] = lambda head: False
    """Whether a file with this head is worth parsing early, for splits that are named inside."""
    takes_columns: bool = False
    always_normalized: bool = False

    # The format's conventions for folders. Only these may open files.
    lay_out_folder: Callable[[Tree, str, list[str]], Layout | None] = lambda *_: None
    """What other files of the folder declare about these. Without splits, paths name them."""
    lay_out_file: Callable[[Tree, str], Layout | None] = lambda *_: None
    """For a source that is a file, and describes a dataset in place of holding boxes."""
    hints_near: Callable[[Tree, str, list[str]], Hints] = lambda *_: Hints()
    """For files of a folder that declares nothing."""
    companion_suffixes: tuple[str, ...] = ()
    """Of the other files that those three read."""
