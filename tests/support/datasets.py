"""Writes small generated datasets."""

import io
import json
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

import anchorsmith
from anchorsmith.pipeline import reading
from anchorsmith.spec.keywords import to_spec
from anchorsmith.spec.resolve import resolve
from anchorsmith.tasks.base import Inputs


@dataclass
class Picture:
    name: str
    boxes: list = field(default_factory=list)
    """(class name, left, top, right, bottom) in pixels."""
    width: int = 200
    height: int = 100


CLASSES = ["cat", "dog", "bird"]


def pictures(count=12, seed=0, boxes=4):
    random = np.random.default_rng(seed)
    made = []
    for number in range(count):
        width, height = [(200, 100), (160, 320), (400, 400)][number % 3]
        picture = Picture(f"img{number:05}", [], width, height)
        for place in range(boxes):
            left, top = place, int(random.integers(0, height // 2))
            right, bottom = random.integers((left + 4, top + 4), (width, height)).tolist()
            picture.boxes.append((CLASSES[place % 3], left, top, right, bottom))
        made.append(picture)
    return made


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict | list):
        content = json.dumps(content, indent=1)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def image(path, width=200, height=100, orientation=None, **options):
    exif = Image.Exif()
    if orientation:
        exif[0x0112] = orientation
        options["exif"] = exif
    data = io.BytesIO()
    kind = Image.registered_extensions()[path.suffix.lower()]
    Image.new("L", (width, height)).save(data, kind, **options)
    return write(path, data.getvalue())


def write_images(folder, made):
    for picture in made:
        image(folder / f"{picture.name}.png", picture.width, picture.height)


def voc_object(name, left, top, right, bottom, extra=""):
    corners = f"<xmin>{left}</xmin><ymin>{top}</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax>"
    return f"<object><name>{name}</name>{extra}<bndbox>{corners}</bndbox></object>"


def voc_text(picture, extra=""):
    size = f"<size><width>{picture.width}</width><height>{picture.height}</height></size>"
    objects = "".join(f"{voc_object(*box)}\n" for box in picture.boxes)
    return f"<annotation>{size}\n{objects}{extra}</annotation>\n"


def write_voc(folder, made):
    for picture in made:
        write(folder / f"{picture.name}.xml", voc_text(picture))
    return folder


def yolo_text(picture):
    w, h = picture.width, picture.height
    return "".join(
        f"{CLASSES.index(name)} {(x0 + x1) / 2 / w} {(y0 + y1) / 2 / h} "
        f"{(x1 - x0) / w} {(y1 - y0) / h}\n"
        for name, x0, y0, x1, y1 in picture.boxes
    )


def write_yolo(folder, made, split="", images=True):
    for picture in made:
        write(folder / "labels" / split / f"{picture.name}.txt", yolo_text(picture))
    if images:
        write_images(folder / "images" / split, made)
    return folder


def coco_document(made):
    boxes = [(number, box) for number, picture in enumerate(made) for box in picture.boxes]
    return {
        "images": [
            {"id": number, "file_name": f"{p.name}.png", "width": p.width, "height": p.height}
            for number, p in enumerate(made)
        ],
        "annotations": [
            {"image_id": n, "category_id": CLASSES.index(name), "bbox": [x0, y0, x1 - x0, y1 - y0]}
            for n, (name, x0, y0, x1, y1) in boxes
        ],
        "categories": [{"id": number, "name": name} for number, name in enumerate(CLASSES)],
    }


def write_coco(folder, made, name="instances.json"):
    write(folder / name, coco_document(made))
    return folder


def write_csv(folder, made, name="labels.csv"):
    rows = [(p.name + ".png", p.width, p.height, *box) for p in made for box in p.boxes]
    lines = [
        "filename,width,height,class,xmin,ymin,xmax,ymax",
        *(",".join(map(str, r)) for r in rows),
    ]
    write(folder / name, "\n".join(lines) + "\n")
    return folder


def sizes_of(made):
    """Sorted widths and heights in image pixels."""
    return sorted([x1 - x0, y1 - y0] for p in made for _, x0, y0, x1, y1 in p.boxes)


def read(source, **options):
    """The sorted sizes that a fit would see, in image pixels by default, and its account."""
    spec = resolve(to_spec(source, {"resize": "none", **options}))
    boxes = Inputs(spec, [reading.read(spec.source, spec, lambda _: None)]).boxes()
    return sorted(boxes.sizes.T.astype(float).round(2).tolist()), boxes.dataset


def refusal(source, **options):
    try:
        anchorsmith.fit(source, **options)
    except anchorsmith.InputError as error:
        return error
    raise AssertionError("it was not refused")
