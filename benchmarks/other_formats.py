"""The same generated boxes in the remaining formats, and in archives."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from benchmarks import generate
from benchmarks.generate import HEIGHT, WIDTH, Box, kept
from support.datasets import Picture
from support.formats import tfrecord

Images = list[tuple[str, list[Box]]]


def _corners(boxes: list[Box]) -> list[tuple[int, int, int, int, int]]:
    return [(c, round(x), round(y), round(x + w), round(y + h)) for c, x, y, w, h in boxes]


def _rows(template: str) -> Callable[[list[Box]], str]:
    return lambda boxes: "".join(
        template.format(c=c, x0=x0, y0=y0, x1=x1, y1=y1, w=x1 - x0, h=y1 - y0)
        for c, x0, y0, x1, y1 in _corners(boxes)
    )


def _labelme(boxes: list[Box]) -> str:
    shapes = [
        {"label": f"{c}", "points": [[x0, y0], [x1, y1]], "shape_type": "rectangle"}
        for c, x0, y0, x1, y1 in _corners(boxes)
    ]
    return json.dumps({"shapes": shapes, "imageWidth": WIDTH, "imageHeight": HEIGHT})


def _cvat(images: Images) -> str:
    box = _rows('<box label="{c}" xtl="{x0}" ytl="{y0}" xbr="{x1}" ybr="{y1}"/>\n')
    size = f'width="{WIDTH}" height="{HEIGHT}"'
    body = "".join(f'<image name="{n}.jpg" {size}>{box(boxes)}</image>' for n, boxes in images)
    return f"<annotations><version>1.1</version>{body}</annotations>"


def _label_studio(name: str, boxes: list[Box]) -> object:
    size, across, down = (
        {"original_width": WIDTH, "original_height": HEIGHT},
        WIDTH / 100,
        HEIGHT / 100,
    )
    values = (
        {
            "x": x / across,
            "y": y / down,
            "width": w / across,
            "height": h / down,
            "rectanglelabels": [c],
        }
        for c, x, y, w, h in boxes
    )
    results = [{**size, "type": "rectanglelabels", "value": value} for value in values]
    return {"data": {"image": f"{name}.jpg"}, "annotations": [{"result": results}]}


def _createml(name: str, boxes: list[Box]) -> object:
    listed = [
        {"label": c, "coordinates": {"x": x + w / 2, "y": y + h / 2, "width": w, "height": h}}
        for c, x, y, w, h in boxes
    ]
    return {"image": f"{name}.jpg", "annotations": listed}


def _sagemaker(name: str, boxes: list[Box]) -> object:
    listed = [
        dict(zip(("class_id", "left", "top", "width", "height"), b, strict=True)) for b in boxes
    ]
    job = {"annotations": listed, "image_size": [{"width": WIDTH, "height": HEIGHT}]}
    return {"source-ref": f"{name}.jpg", "job": job}


def _huggingface(name: str, boxes: list[Box]) -> object:
    objects = {"bbox": [box[1:] for box in boxes], "category": [box[0] for box in boxes]}
    return {"file_name": f"{name}.jpg", "objects": objects}


def _via(images: Images) -> str:
    def region(label: int, *sides: float) -> object:
        shape = dict(zip(("x", "y", "width", "height"), sides, strict=True), name="rect")
        return {"shape_attributes": shape, "region_attributes": {"class": label}}

    return json.dumps(
        {
            n: {"filename": f"{n}.jpg", "regions": [region(*box) for box in boxes]}
            for n, boxes in images
        }
    )


def _csv(images: Images) -> str:
    rows = (_rows(f"{n}.jpg,{WIDTH},{HEIGHT}" + ",{c},{x0},{y0},{x1},{y1}\n")(b) for n, b in images)
    return "filename,width,height,class,xmin,ymin,xmax,ymax\n" + "".join(rows)


def _list(record: Callable[[str, list[Box]], object]) -> Callable[[Images], str]:
    return lambda images: json.dumps([record(*image) for image in images])


def _lines(record: Callable[[str, list[Box]], object]) -> Callable[[Images], str]:
    return lambda images: "".join(json.dumps(record(*image)) + "\n" for image in images)


_KERAS = _rows(" {x0},{y0},{x1},{y1},{c}")
PER_IMAGE = {
    "labelme": ("json", _labelme),
    "kitti": ("txt", _rows("class{c} 0 0 -1.5 {x0} {y0} {x1} {y1} 1 1 1 1 1 1 0\n")),
    "dota": ("txt", _rows("{x0} {y0} {x1} {y0} {x1} {y1} {x0} {y1} class{c} 0\n")),
    "visdrone": ("txt", _rows("{x0},{y0},{w},{h},1,{c},0,0\n")),
    "text-rows": ("txt", _rows("class{c} {x0} {y0} {x1} {y1}\n")),
}
COLUMNS = {
    "text-rows": "class=1,xmin=2,ymin=3,xmax=4,ymax=5",
    "text-table": "image=1,xmin=3,ymin=4,w=5,h=6,class=8",
}
ONE_FILE = {
    "cvat": ("annotations.xml", _cvat),
    "label-studio": ("export.json", _list(_label_studio)),
    "createml": ("annotations.json", _list(_createml)),
    "sagemaker": ("output.manifest", _lines(_sagemaker)),
    "huggingface": ("metadata.jsonl", _lines(_huggingface)),
    "keras": ("list.txt", lambda images: "".join(f"{n}.jpg{_KERAS(b)}\n" for n, b in images)),
    "csv": ("labels.csv", _csv),
    "via": ("via.json", _via),
    "text-table": (
        "gt.txt",
        lambda images: "".join(
            _rows(n + ",-1,{x0},{y0},{w},{h},1,{c},1.0\n")(b) for n, b in images
        ),
    ),
}
NAMES = ("voc", "coco", "yolo", *PER_IMAGE, *ONE_FILE, "tfrecord", "parquet", "zip", "gztar")


@kept
def _written(folder: Path, name: str, count: int) -> None:
    images = list(generate.images(count, 7))
    if name in PER_IMAGE:
        suffix, text = PER_IMAGE[name]
        for image, boxes in images:
            (folder / f"{image}.{suffix}").write_text(text(boxes))
    elif name in ONE_FILE:
        (folder / ONE_FILE[name][0]).write_text(ONE_FILE[name][1](images))
    elif name == "tfrecord":
        made = (
            Picture(n, [(str(c), *sides) for c, *sides in _corners(b)], WIDTH, HEIGHT)
            for n, b in images
        )
        (folder / "a.tfrecord").write_bytes(tfrecord(made, generate.photo()))
    elif name == "parquet":
        from pyarrow import csv, parquet

        parquet.write_table(
            csv.read_csv(_written("csv", count) / "labels.csv"), folder / "a.parquet"
        )
    else:
        shutil.make_archive(str(folder / "yolo"), name, generate.yolo(count))


def dataset(name: str, boxes: int) -> Path:
    if name in ("voc", "coco", "yolo"):
        return getattr(generate, name)(boxes // (3 if name == "voc" else 7))
    folder = _written(name, boxes // 7)
    return next(folder.glob("yolo.*"), folder)
