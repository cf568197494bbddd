"""Reads a VOC or YOLO folder, splits it, and lays it out as YOLOv5 reads it."""

import random
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import numpy as np
from PIL import Image

import anchorsmith
from anchorsmith import v1

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".webp"}
PARTS = 5

Box = tuple[str, float, float, float, float]
"""Class name, then normalized centre x, centre y, width and height."""


@dataclass(frozen=True)
class Sample:
    image: Path
    image_px: tuple[int, int]
    boxes: list[Box]


def read(root: Path) -> list[Sample]:
    """Every image that has a VOC file of its name, or a YOLO file in a `labels` folder."""
    files = sorted(root.resolve().rglob("*"))
    voc_files = {file.stem: file for file in files if file.suffix == ".xml"}
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    samples = []
    for image in images:
        with Image.open(image) as opened:
            image_px = opened.size
        yolo_file = Path("/labels/".join(image.as_posix().rsplit("/images/", 1)))
        if image.stem in voc_files:
            samples.append(Sample(image, image_px, _voc_boxes(voc_files[image.stem], image_px)))
        elif yolo_file.with_suffix(".txt").exists():
            samples.append(Sample(image, image_px, _yolo_boxes(yolo_file.with_suffix(".txt"))))
    return samples


def class_names(samples: list[Sample]) -> list[str]:
    return sorted({box[0] for sample in samples for box in sample.boxes})


def split(samples: list[Sample], fold: int) -> tuple[list[Sample], list[Sample]]:
    """The fold's training images and its held-out fifth."""
    shuffled = random.Random(0).sample(samples, len(samples))
    training = [sample for i, sample in enumerate(shuffled) if i % PARTS != fold]
    return training, shuffled[fold::PARTS]


def lay_out(samples: list[Sample], names: list[str], folder: Path) -> Path:
    """Write labels and images under `folder`; returns the images' folder."""
    images, labels = folder / "images", folder / "labels"
    images.mkdir(parents=True)
    labels.mkdir()
    for i, sample in enumerate(samples):
        # Copied, since YOLOv5 rewrites a JPEG that it finds damaged.
        (images / f"{i}{sample.image.suffix}").write_bytes(sample.image.read_bytes())
        rows = [f"{names.index(name)} {x} {y} {w} {h}\n" for name, x, y, w, h in sample.boxes]
        (labels / f"{i}.txt").write_text("".join(rows))
    return images


def fit(samples: list[Sample], **options: object) -> v1.AnchorSet:
    with TemporaryDirectory() as folder:
        lay_out(samples, class_names(samples), Path(folder))
        return anchorsmith.fit(folder, **options).message


def _voc_boxes(file: Path, image_px: tuple[int, int]) -> list[Box]:
    boxes = []
    for item in ElementTree.parse(file).findall("object"):
        corners = [float(item.findtext(f"bndbox/{k}")) for k in ("xmin", "ymin", "xmax", "ymax")]
        left, top, right, bottom = np.clip(np.divide(corners, image_px * 2), 0, 1).tolist()
        if right > left and bottom > top:
            centre = (left + right) / 2, (top + bottom) / 2
            boxes.append((item.findtext("name", ""), *centre, right - left, bottom - top))
    return boxes


def _yolo_boxes(file: Path) -> list[Box]:
    rows = [line.split() for line in file.read_text().splitlines() if line.strip()]
    if any(len(row) != 5 for row in rows):
        raise SystemExit(f"{file}: each row must be a class and four numbers.")
    return [(name, float(x), float(y), float(w), float(h)) for name, x, y, w, h in rows]
