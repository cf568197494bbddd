"""Describes a box that was left out or clipped, by quoting its row if it has one."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from anchorsmith.arrays import Indices
from anchorsmith.files import to_text, to_utf8
from anchorsmith.formats.labels import Labels

LONGEST_DETAIL = 300


class Describer:
    def __init__(self, texts: Sequence[bytes], first_file: int) -> None:
        """`texts` are the files from the shard's `first_file` on, if they have rows."""
        self._has_rows = bool(texts)
        self._indexed = cache(lambda file: _with_line_starts(to_utf8(texts[file - first_file])))

    def describe(self, labels: Labels, box: int, has_image: bool) -> str:
        image = labels.image[box]
        line = labels.lines[box]
        if self._has_rows and line:
            text, starts = self._indexed(labels.images.files[image])
            start = starts[min(line, len(starts)) - 1]
            row, *_ = to_text(text[start : start + LONGEST_DETAIL]).splitlines() or [""]
            return row.strip().replace("\t", " ")

        words = []
        numbers = labels.corners[box]
        if not np.isnan(numbers).all():
            words = ["box" if labels.layouts else "corners", *map("{:g}".format, numbers)]
        if has_image and labels.images.names and labels.images.names[image]:
            words += "in", labels.images.names[image]
        return " ".join(words).strip()


def _with_line_starts(text: bytes) -> tuple[bytes, Indices]:
    line_end = ord("\n" if b"\n" in text else "\r")
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == line_end)
    return text, np.append(0, ends + 1)
