"""What a search looks for, and what its restarts find."""

from dataclasses import dataclass, field
from typing import Literal

from anchorsmith.arrays import F32, F64
from anchorsmith.engine.assignment import Rule
from anchorsmith.engine.climb import IOU, Objective
from anchorsmith.engine.compress import Table


@dataclass(frozen=True)
class Trainer:
    """What a search for a detector goes by."""

    rule: Rule
    start: F64
    """(k, 2), level by level: the anchors in use, or the likes of them in the number asked for."""
    sparing: bool
    """Whether to change only what brings boxes within reach, and not whatever fits them better."""
    match_weight: float
    """As in `box_worth`."""
    smallest_px: float = 0.0
    even_sides: bool = False


@dataclass(frozen=True)
class Goal:
    anchors: int
    objective: Objective = IOU
    seed: int = 0
    restarts: int = 1
    method: str = "climb"
    anchor_t: float = 4.0
    """For the method that goes by fitness whatever the objective."""
    strides: list[int] = field(default_factory=lambda: [32])
    floor: float = 0.0
    """On every level but the finest, the least size of an anchor, as a multiple of the stride.

    Size is the shorter side with a trainer, and the square root of area without.
    """
    whole_pixels: bool = False
    form: Literal["pairs", "sizes", "scales", "octaves"] = "pairs"
    ratios: int = 0
    """The number of aspect ratios, in the forms that have them."""
    trainer: Trainer | None = None

    def for_trainer(self) -> Trainer:
        assert self.trainer, "this search is only for a detector"
        return self.trainer

    def level_floors(self) -> list[float]:
        return [0.0, *(self.floor * stride for stride in self.strides[1:])]


@dataclass(frozen=True)
class Search:
    """All that a restart needs. Only for a classic method does its size depend on the boxes."""

    goal: Goal
    coarse: Table
    fine: Table


@dataclass(frozen=True)
class Candidate:
    restart: int
    score: int
    """On the coarse table, in fixed point."""
    anchors: F32
    """(k, 2), or whatever else the method needs to make them."""


@dataclass(frozen=True)
class Solution:
    """The numbers to hand out."""

    anchors: F64
    """(k, 2), level by level."""
    sizes: list[list[float]] = field(default_factory=list)
    scales: list[float] = field(default_factory=list)
    aspect_ratios: list[float] = field(default_factory=list)
    changes: int = 0
    """With a trainer: how many anchors differ from its start; all sizes and ratios count as 1."""
