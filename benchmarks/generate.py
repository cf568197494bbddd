"""Generated inputs, written once and kept. Nothing in anchorsmith was tuned on them."""

import io
import json
import os
import shutil
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path

import numpy as np
from PIL import Image

from anchorsmith.arrays import F32

FOLDER = Path("build/benchmark").absolute()
WIDTH, HEIGHT = 640, 480
Box = tuple[int, float, float, float, float]
"""Class, left, top, width and height."""


def sizes(count: int, seed: int = 0) -> F32:
    """Widths and heights at 640 px, from twelve classes that differ in scale and shape."""
    random = np.random.default_rng(seed)
    label = random.choice(12, count, p=random.dirichlet(np.full(12, 2.0)))
    scale = random.normal(random.uniform(2.6, 5.2, 12)[label], 0.55)
    shape = random.normal(random.normal(0, 0.3, 12)[label], 0.2)
    logs = np.column_stack((scale + shape, scale - shape))
    return np.exp(logs).clip(2, 470).astype(np.float32)


def images(count: int, boxes_each: int) -> Iterator[tuple[str, list[Box]]]:
    random = np.random.default_rng(1)
    all_sizes = sizes(count * boxes_each).astype(float).reshape(count, boxes_each, 2)
    for number, sides in enumerate(all_sizes):
        rows = np.hstack((random.random(sides.shape) * ((WIDTH, HEIGHT) - sides), sides))
        yield f"{number:08}", [(i % 12, *row) for i, row in enumerate(rows.round(1).tolist())]


def kept(write: Callable[..., None]) -> Callable[..., Path]:
    """Turns a function that fills a folder into one that returns the folder."""

    @wraps(write)
    def folder(*arguments: object) -> Path:
        path = FOLDER / "-".join(map(str, (write.__name__, *arguments)))
        if not (path / ".complete").exists():
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir(parents=True)
            write(path, *arguments)
            (path / ".complete").touch()
        return path

    return folder


def cached(folder: Path) -> Path:
    """Reads every file once, so that no timing waits for the disk."""
    for inner, _, names in os.walk(folder):
        for name in names:
            Path(inner, name).read_bytes()
    return folder


def photo() -> bytes:
    data = io.BytesIO()
    Image.new("RGB", (WIDTH, HEIGHT)).save(data, "JPEG")
    return data.getvalue()


@kept
def yolo(folder: Path, count: int, boxes_each: int = 7) -> None:
    (folder / "labels").mkdir()
    for name, boxes in images(count, boxes_each):
        rows = (
            f"{c} {(x + w / 2) / WIDTH:.6f} {(y + h / 2) / HEIGHT:.6f} "
            f"{w / WIDTH:.6f} {h / HEIGHT:.6f}\n"
            for c, x, y, w, h in boxes
        )
        (folder / "labels" / f"{name}.txt").write_text("".join(rows))


@kept
def yolo_with_images(folder: Path, count: int) -> None:
    shutil.copytree(yolo(count) / "labels", folder / "labels")
    (folder / "images").mkdir()
    data = photo()
    for label in (folder / "labels").iterdir():
        (folder / "images" / f"{label.stem}.jpg").write_bytes(data)


@kept
def voc(folder: Path, count: int) -> None:
    """Laid out as labelImg writes it."""
    for name, boxes in images(count, 3):
        objects = "".join(
            f"\t<object>\n\t\t<name>class{c}</name>\n\t\t<pose>Unspecified</pose>\n"
            "\t\t<truncated>0</truncated>\n\t\t<difficult>0</difficult>\n\t\t<bndbox>\n"
            f"\t\t\t<xmin>{x:.0f}</xmin>\n\t\t\t<ymin>{y:.0f}</ymin>\n"
            f"\t\t\t<xmax>{x + w:.0f}</xmax>\n\t\t\t<ymax>{y + h:.0f}</ymax>\n"
            "\t\t</bndbox>\n\t</object>\n"
            for c, x, y, w, h in boxes
        )
        (folder / f"{name}.xml").write_text(
            f"<annotation>\n\t<folder>images</folder>\n\t<filename>{name}.jpg</filename>\n"
            "\t<source>\n\t\t<database>Unknown</database>\n\t</source>\n"
            f"\t<size>\n\t\t<width>{WIDTH}</width>\n\t\t<height>{HEIGHT}</height>\n"
            f"\t\t<depth>3</depth>\n\t</size>\n\t<segmented>0</segmented>\n{objects}</annotation>\n"
        )


@kept
def coco(folder: Path, count: int) -> None:
    """Mostly polygons, as the real file is: 107,000 images make 400 MB."""
    polygons = (np.random.default_rng(2).random((1000, 48)) * HEIGHT).round(2).tolist()
    listed, annotations = [], []
    for number, (name, boxes) in enumerate(images(count, 7)):
        listed.append({"file_name": f"{name}.jpg", "height": HEIGHT, "width": WIDTH, "id": number})
        for c, *box in boxes:
            annotations.append(
                {
                    "segmentation": [polygons[len(annotations) % 1000]],
                    "area": box[2] * box[3],
                    "iscrowd": 0,
                    "image_id": number,
                    "bbox": box,
                    "category_id": c,
                    "id": len(annotations),
                }
            )
    categories = [{"id": c, "name": f"class{c}"} for c in range(12)]
    document = {"images": listed, "annotations": annotations, "categories": categories}
    (folder / "instances.json").write_text(json.dumps(document))
