"""The names of splits, as datasets spell them."""

import re
from collections.abc import Iterable

UNSPLIT = ""
"""The one split of a dataset that declares none."""

OTHER = "other"
"""The files that no split claims, in a dataset that has splits."""

SPELLINGS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "eval", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    "trainval": "trainval",
}
ORDER = ("train", "trainval", "val", "test", OTHER)
LIST_NAME = re.compile(rf"/({'|'.join(SPELLINGS)})(_list|\d*)\.txt$", re.IGNORECASE)
"""A text file that lists a split's images."""


def split_of(relative_path: str) -> str:
    """The split that a path names. A whole step, such as `train2017`, outranks a word in one."""
    steps = [re.findall("[a-z]+", step) for step in reversed(relative_path.lower().split("/"))]
    for words in sorted(steps, key=lambda words: len(words) > 1):
        named = {SPELLINGS[word] for word in words if word in SPELLINGS}
        if named >= {"train", "val"}:
            return "trainval"
        if named:
            return min(named, key=ORDER.index)
    return OTHER


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (ORDER.index(name) if name in ORDER else 9, name))
