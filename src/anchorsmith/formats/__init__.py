"""One module a format: bytes in, boxes and problems out. A reader opens no file."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anchorsmith.formats.base import Format

NAMES = (
    "voc",
    "coco",
    "yolo",
)
"""In order of preference, where one folder holds the same images in several."""


def load(name: str) -> "Format":
    format_: Format = import_module(f"{__name__}.{name.replace('-', '_')}").FORMAT
    return format_
