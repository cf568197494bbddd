"""What a study is asked for, and what it keeps in its output folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    input_px: int
    batch: int
    steps: int
    pool: int
    """Augmented images made for each fold."""


@dataclass(frozen=True)
class AnchorSet:
    name: str
    anchors_px: list[list[float]]
    """Nine widths and heights, finest level first."""
    mean_iou: float
    verdict: str


@dataclass(frozen=True)
class Run:
    fold: int
    name: str
    map50: float
    map50_95: float
    losses: list[list[float]]
    """Rows of step, box, objectness and class loss; each a mean since the row before."""


def save(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, default=asdict))


def load_anchor_sets(path: Path) -> list[AnchorSet]:
    return [AnchorSet(**fields) for fields in json.loads(path.read_text())]


def load_run(path: Path) -> Run:
    return Run(**json.loads(path.read_text()))
