"""Rows as they stand in their files, for the problems that are listed."""

from collections.abc import Sequence

import numpy as np

from anchorsmith.arrays import Indices
from anchorsmith.files import to_text, to_utf8

BLOCK_BYTES = 1 << 20
LONGEST_QUOTE_BYTES = 300


class Quotes:
    def __init__(self, texts: Sequence[bytes], first_file: int) -> None:
        self._texts, self._first_file = texts, first_file
        self._indexed: dict[int, tuple[bytes, Indices]] = {}

    def row(self, file: int, line: int) -> str:
        """Empty if the format has no rows."""
        if not (self._texts and line):
            return ""
        if file not in self._indexed:
            self._indexed[file] = _with_line_starts(to_utf8(self._texts[file - self._first_file]))
        text, starts = self._indexed[file]
        start = int(starts[min(line, len(starts)) - 1])
        return (
            "".join(to_text(text[start : start + LONGEST_QUOTE_BYTES]).splitlines()[:1])
            .strip()
            .replace("\t", " ")
        )


def _with_line_starts(text: bytes) -> tuple[bytes, Indices]:
    end, codes = ord("\n" if b"\n" in text else "\r"), np.frombuffer(text, np.uint8)
    kind, blocks = np.min_scalar_type(len(text)), range(0, len(text), BLOCK_BYTES)
    starts = (
        (np.flatnonzero(codes[at : at + BLOCK_BYTES] == end) + at + 1).astype(kind) for at in blocks
    )
    return text, np.concatenate((np.zeros(1, kind), *starts))
