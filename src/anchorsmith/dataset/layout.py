"""What a source holds: its format and the files of each split."""

from dataclasses import dataclass, field

from anchorsmith.errors import AnchorsmithError
from anchorsmith.formats.base import Hints

UNSPLIT = ""
"""The one split of a dataset that declares none."""

OTHER = "other"
"""The files that no split claims, in a dataset that has splits."""


@dataclass
class Layout:
    format: str
    splits: dict[str, list[str]]
    """Each split's annotation files. A file may be in several."""
    missing: dict[str, AnchorsmithError] = field(default_factory=dict)
    """Splits of which some part cannot be found. That matters only if one is asked for."""
    inner_splits: bool = False
    """Whether the files name each image's split themselves."""
    hints: Hints = field(default_factory=Hints)
    notes: list[str] = field(default_factory=list)
