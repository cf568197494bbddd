"""What a search is given. It is all plain data, which one worker can hand to another."""

from dataclasses import dataclass

from anchorsmith.arrays import F32, F64
from anchorsmith.engine.gains import Coverage
from anchorsmith.engine.matching import Matcher
from anchorsmith.engine.pattern import Valuation
from anchorsmith.engine.score import IOU, Objective


@dataclass(frozen=True)
class Goal:
    anchors: int
    objective: Objective = IOU
    seed: int = 0
    restarts: int = 1
    method: str = "climb"
    anchor_t: float = 4.0
    """For the method `evolve`, which goes by fitness whatever the objective."""
    floors: tuple[float, ...] = (0.0,)
    """For each level, the least square root of an anchor's area."""
    whole_pixels: bool = False


@dataclass(frozen=True)
class Brief:
    """What a search for a detector needs beside its tables."""

    matcher: Matcher
    valuation: Valuation
    start: F64
    """The unknowns of the anchors in use, or of ordinary ones if those cannot be a start."""
    current: Coverage
    """Of the anchors in use. The search must not fall behind it."""
    is_repair: bool
    """A *repair* changes only what serves more boxes. Any other search fits every anchor."""


@dataclass(frozen=True)
class Search:
    """All that a restart needs."""

    goal: Goal
    coarse: F32
    fine: F32
    brief: Brief | None = None

    @property
    def restarts(self) -> int:
        return self.goal.restarts

    def for_detector(self) -> Brief:
        assert self.brief, "this method is only for a detector"
        return self.brief
