"""The annotation formats, one module each. A reader turns bytes into boxes, and opens no file."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anchorsmith.formats.base import Format

MODULES = {
    "voc": "voc",
    "coco": "coco",
    "yolo": "yolo",
    "cvat": "cvat",
    "labelme": "labelme",
    "label-studio": "label_studio",
    "createml": "createml",
    "sagemaker": "sagemaker",
    "huggingface": "huggingface",
    "via": "via",
    "tfrecord": "tfrecord",
    "kitti": "kitti",
    "dota": "dota",
    "visdrone": "visdrone",
    "keras": "keras",
    "csv": "tables.csv",
    "parquet": "tables.parquet",
    "text-rows": "tables.text_rows",
    "text-table": "tables.text_table",
}
"""Each format's module. Where a folder holds the same images in several, the first is read."""

NAMES = tuple(MODULES)

COLUMN_ROLES = (
    *("image", "class", "xmin", "ymin", "xmax", "ymax", "x", "y", "cx", "cy", "w", "h", "bbox"),
    *("image_width", "image_height", "crowd", "difficult", "split", "points"),
)


def load(name: str) -> "Format":
    format_: Format = import_module(f"{__name__}.{MODULES[name]}").FORMAT
    return format_
