"""What a search looks for, and what its restarts find."""

from dataclasses import dataclass, field

from anchorsmith.arrays import F64, Floats
from anchorsmith.engine.assignment import Trainer
from anchorsmith.engine.augment import TrainingBoxes
from anchorsmith.engine.climb import IOU, Objective
from anchorsmith.engine.compress import Table
from anchorsmith.engine.gains import Coverage
from anchorsmith.engine.pattern import Terms


@dataclass(frozen=True)
class Goal:
    anchors: int
    objective: Objective = IOU
    seed: int = 0
    restarts: int = 1
    method: str = "climb"
    anchor_t: float = 4.0
    """For the method that goes by fitness whatever the objective."""
    floors: list[float] = field(default_factory=lambda: [0.0])
    """For each level, the least square root of an anchor's area."""
    whole_pixels: bool = False


@dataclass(frozen=True)
class Brief:
    """What a search for a detector needs beside its tables."""

    trainer: Trainer
    boxes: TrainingBoxes
    terms: Terms
    start: F64
    """The unknowns of the anchors in use, or of ordinary ones if those cannot be a start."""
    current: Coverage
    """Of the anchors in use. The search must not fall behind it."""
    sparing: bool
    """Whether to change only what brings boxes within reach, and not to fit every anchor."""


@dataclass(frozen=True)
class Search:
    """All that a restart needs."""

    goal: Goal
    coarse: Table
    fine: Table
    brief: Brief | None = None

    def for_detector(self) -> Brief:
        assert self.brief, "this method is only for a detector"
        return self.brief


@dataclass(frozen=True)
class Candidate:
    """What one restart found."""

    restart: int
    score: int
    """In fixed point."""
    numbers: Floats
    """Anchors, or whatever else its method makes them from."""
