"""What a search looks for, and what its restarts find."""

from dataclasses import dataclass, field
from typing import Literal

from anchorsmith.arrays import F32, F64
from anchorsmith.engine.climb import IOU, Objective
from anchorsmith.engine.compress import Table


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
    """On every level but the finest, the least size of an anchor, as a multiple of the stride."""
    whole_pixels: bool = False
    form: Literal["pairs", "sizes", "scales", "octaves"] = "pairs"
    ratios: int = 0
    """The number of aspect ratios, in the forms that have them."""

    def level_floors(self) -> list[float]:
        """The least square root of area on each level."""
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
    """(k, 2)."""


@dataclass(frozen=True)
class Solution:
    """The numbers to hand out."""

    anchors: F64
    """(k, 2), level by level."""
    sizes: list[list[float]] = field(default_factory=list)
    scales: list[float] = field(default_factory=list)
    aspect_ratios: list[float] = field(default_factory=list)
