"""What a study is asked for, and what it keeps of a run."""

from dataclasses import dataclass
from typing import Any

from benchmarks.training.dataset import Sample

Anchors = Any
"""For YOLOv5, nine widths and heights in input pixels. For the others, see `by_iou.arms`."""


@dataclass(frozen=True)
class Settings:
    detector: str
    input_px: int
    window_px: tuple[int, int]
    """The width and height of the piece of an image that one sample shows."""
    steps: int


@dataclass(frozen=True)
class Fold:
    number: int
    names: list[str]
    """Of the classes."""
    training: list[Sample]
    held_out: list[Sample]


@dataclass(frozen=True)
class Run:
    anchors_px: Anchors
    map50: float
    map50_95: float
