"""What the modules that edit a config share.

A file is never written anew from its values. Only the spans that hold anchors are replaced, so its
comments, layout and line ends stay as they are.
"""

from collections.abc import Iterable

Splice = tuple[int, int, str]
"""A span's start and end, and the text to put there."""

WARM_UP = (
    "When starting from pretrained weights, allow a longer warm-up: the head learnt its offsets "
    "for the old anchors."
)


def spliced(text: str, splices: Iterable[Splice]) -> str:
    # From the end, so that the earlier spans stay where they are.
    for start, end, new in sorted(splices, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
