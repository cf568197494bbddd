"""What a config file says about its model, and how such a file is edited."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from anchorsmith import v1

Splice = tuple[int, int, str]
"""Start, end, and the text to put there."""

WARM_UP = (
    "When starting from pretrained weights, allow a longer warm-up: the head learnt its offsets "
    "for the old anchors."
)


@dataclass(frozen=True)
class Model:
    detector: str
    levels: int
    strides: list[int]
    """Empty if the layers do not tell. For a YAML, in the order of its rows of anchors."""
    anchors_a_level: int
    anchors: list[tuple[float, float]]
    """In pixels, finest level first. Empty if the file gives only a count."""
    size: tuple[int, int] | None = None
    resize: v1.Spec.Resize = v1.Spec.RESIZE_UNSPECIFIED
    unmasked: list[tuple[float, float]] = field(default_factory=list)
    hyperparameters: dict[str, float] = field(default_factory=dict)


class ConfigSyntax(Protocol):
    """What a module needs for `--config` and `apply` to work on its detector's files."""

    def recognise(self, text: str) -> bool: ...

    def read(self, text: str) -> Model: ...

    def rewrite(self, text: str, result: v1.AnchorSet) -> str: ...

    def advice(self, path: Path, model: Model, result: v1.AnchorSet) -> list[str]:
        """How to train with the edited file."""


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Everything between the splices stays as it is: comments, layout and line ends."""
    for start, end, new in sorted(splices, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
