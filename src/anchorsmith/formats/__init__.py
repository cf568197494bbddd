"""One module a format: bytes in, boxes and problems out. A reader opens no file."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anchorsmith.formats.base import Format

NAMES = (
    "voc",
    "coco",
    "yolo",
    "cvat",
    "labelme",
    "label-studio",
    "createml",
    "sagemaker",
    "huggingface",
    "kitti",
    "dota",
    "visdrone",
    "keras",
    "csv",
    "parquet",
)
"""In order of preference, where one folder holds the same images in several."""

COLUMN_ROLES = (
    *("image", "class", "xmin", "ymin", "xmax", "ymax", "x", "y", "cx", "cy", "w", "h", "bbox"),
    *("image_width", "image_height", "crowd", "difficult"),
)


def load(name: str) -> "Format":
    format_: Format = import_module(f"{__name__}.{name.replace('-', '_')}").FORMAT
    return format_
