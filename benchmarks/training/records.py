"""What a study is asked for, and what it keeps of a run."""

from dataclasses import dataclass

Anchors = list[list[float]]
"""Nine widths and heights in input pixels, finest level first."""


@dataclass(frozen=True)
class Settings:
    input_px: int
    window_px: tuple[int, int]
    """The width and height of the piece of an image that one sample shows."""
    steps: int


@dataclass(frozen=True)
class Run:
    anchors_px: Anchors
    map50: float
    map50_95: float
