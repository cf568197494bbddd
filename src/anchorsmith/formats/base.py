"""What every format provides."""

from collections.abc import Callable
from dataclasses import dataclass, field

from anchorsmith.formats.labels import Labels


class Unreadable(Exception):
    """A file cannot be parsed. It is named, and reading goes on with the others."""


@dataclass(frozen=True)
class Hints:
    """What the dataset or the user says about the files, beyond their bytes."""

    class_names: dict[int, str] = field(default_factory=dict)
    keypoint_values: int = 0
    """How many numbers follow the box in a row of YOLO pose labels."""
    columns: dict[str, str] = field(default_factory=dict)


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
