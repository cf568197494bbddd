"""Writes the same pictures in every format."""

import csv
import io
import json
import struct

from anchorsmith.formats.tfrecord import checksum
from support import datasets
from support.datasets import CLASSES, write


def _field(number, data):
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def example(features):
    """A `tf.train.Example`, encoded by hand."""
    entries = b""
    for key, values in features.items():
        if values and isinstance(values[0], bytes):
            feature = _field(1, b"".join(_field(1, value) for value in values))
        elif values and isinstance(values[0], int):
            feature = _field(3, _field(1, b"".join(map(_varint, values))))
        else:
            feature = _field(2, _field(1, struct.pack(f"<{len(values)}f", *values)))
        entries += _field(1, _field(1, key.encode()) + _field(2, feature))
    return _field(1, entries)


def record(data):
    """The checksum of the data is left at zero, since it is slow here and is not read."""
    length = struct.pack("<Q", len(data))
    return length + struct.pack("<I", checksum(length)) + data + bytes(4)


def tfrecord(made, pixels=b"\0"):
    def features(p):
        sides = zip(("xmin", "ymin", "xmax", "ymax"), (p.width, p.height) * 2, strict=True)
        return {
            "image/encoded": [pixels],
            "image/filename": [f"{p.name}.png".encode()],
            "image/width": [p.width],
            "image/height": [p.height],
            "image/object/class/text": [box[0].encode() for box in p.boxes],
            **{
                f"image/object/bbox/{key}": [box[n] / side for box in p.boxes]
                for n, (key, side) in enumerate(sides, 1)
            },
        }

    return b"".join(record(example(features(picture))) for picture in made)


def _rows(template, picture):
    return "".join(
        template.format(
            c=c, id=CLASSES.index(c), n=picture.name, x=x, y=y, r=r, b=b, w=r - x, h=b - y
        )
        for c, x, y, r, b in picture.boxes
    )


def _sized(picture):
    return [(c, x, y, r - x, b - y) for c, x, y, r, b in picture.boxes]


def _table(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


def _studio_regions(p):
    size = {"original_width": p.width, "original_height": p.height}
    for c, x, y, w, h in _sized(p):
        percents = 100 * x / p.width, 100 * y / p.height, 100 * w / p.width, 100 * h / p.height
        yield (
            size,
            dict(zip(("x", "y", "width", "height"), percents, strict=True), rectanglelabels=[c]),
        )


def _studio_task(p):
    results = [
        {**size, "type": "rectanglelabels", "value": value} for size, value in _studio_regions(p)
    ]
    return {"data": {"image": f"{p.name}.png"}, "annotations": [{"result": results}]}


def _via_regions(p):
    for c, x, y, w, h in _sized(p):
        yield {"name": "rect", "x": x, "y": y, "width": w, "height": h}, {"kind": c}


def _via(made):
    keys = "shape_attributes", "region_attributes"
    return {
        p.name: {
            "filename": f"{p.name}.png",
            "regions": [dict(zip(keys, r, strict=True)) for r in _via_regions(p)],
        }
        for p in made
    }


def _cvat(made):
    box = '<box label="{c}" xtl="{x}" ytl="{y}" xbr="{r}" ybr="{b}"/>\n'
    images = (
        f'<image name="{p.name}.png" width="{p.width}" height="{p.height}">{_rows(box, p)}</image>'
        for p in made
    )
    return f"<annotations><version>1.1</version>{''.join(images)}</annotations>"


def _createml(p):
    boxes = [
        {"label": c, "coordinates": {"x": x + w / 2, "y": y + h / 2, "width": w, "height": h}}
        for c, x, y, w, h in _sized(p)
    ]
    return {"image": f"{p.name}.png", "annotations": boxes}


def _sagemaker(p):
    keys = "class_id", "left", "top", "width", "height"
    job = {
        "annotations": [dict(zip(keys, box, strict=True)) for box in _sized(p)],
        "image_size": [{"width": p.width, "height": p.height}],
    }
    return {"source-ref": f"{p.name}.png", "job": job}


def _huggingface(p):
    objects = {"bbox": [box[1:] for box in p.boxes], "category": [box[0] for box in p.boxes]}
    return {"file_name": f"{p.name}.png", "objects": objects}


def _labelme(p):
    shapes = [
        {"label": c, "points": [[x, y], [r, b]], "shape_type": "rectangle"}
        for c, x, y, r, b in p.boxes
    ]
    return {"shapes": shapes, "imageWidth": p.width, "imageHeight": p.height}


def _parquet(made):
    import pyarrow as pa
    from pyarrow import parquet

    names, data = ("filename", "class", "xmin", "ymin", "xmax", "ymax"), io.BytesIO()
    rows = [dict(zip(names, (f"{p.name}.png", *box), strict=True)) for p in made for box in p.boxes]
    parquet.write_table(pa.Table.from_pylist(rows), data)
    return data.getvalue()


def _each(suffix, content):
    return lambda made: {f"{p.name}.{suffix}": content(p) for p in made}


def _text(template):
    return _each("txt", lambda picture: _rows(template, picture))


def _joined(name, template, header=""):
    return lambda made: {name: header + "".join(_rows(template, p) for p in made)}


VIA_HEADER = ["filename", "region_id", "region_shape_attributes", "region_attributes"]
WRITERS = {
    "voc": _each("xml", datasets.voc_text),
    "coco": lambda made: {"a.json": datasets.coco_document(made)},
    "yolo": lambda made: (
        _each("txt", datasets.yolo_text)(made) | {"classes.txt": "\n".join(CLASSES)}
    ),
    "cvat": lambda made: {"a.xml": _cvat(made)},
    "labelme": _each("json", _labelme),
    "label-studio": lambda made: {"a.json": list(map(_studio_task, made))},
    "label-studio storage": lambda made: {
        str(n): {**_studio_task(p)["annotations"][0], "task": {"data": _studio_task(p)["data"]}}
        for n, p in enumerate(made)
    },
    "label-studio csv": lambda made: {
        "a.csv": _table(
            [
                ["annotation_id", "image", "label"],
                *(
                    [
                        1,
                        f"{p.name}.png",
                        json.dumps([size | value for size, value in _studio_regions(p)]),
                    ]
                    for p in made
                ),
            ]
        )
    },
    "createml": lambda made: {"a.json": list(map(_createml, made))},
    "sagemaker": lambda made: {"a.manifest": _lines(map(_sagemaker, made))},
    "huggingface": lambda made: {"metadata.jsonl": _lines(map(_huggingface, made))},
    "via": lambda made: {"a.json": _via(made)},
    "via project": lambda made: {"a.json": {"_via_settings": {}, "_via_img_metadata": _via(made)}},
    "via csv": lambda made: {
        "a.csv": _table(
            [
                VIA_HEADER,
                *([f"{p.name}.png", 0, *map(json.dumps, r)] for p in made for r in _via_regions(p)),
            ]
        )
    },
    "tfrecord": lambda made: {f"a.record-0000{n}-of-00002": tfrecord(made[n::2]) for n in range(2)},
    "kitti": _text("{c} 0 0 -1.5 {x} {y} {r} {b} 1 1 1 1 1 1 0\n"),
    "dota": _text("{x} {y} {r} {y} {r} {b} {x} {b} {c} 0\n"),
    "visdrone": _text("{x},{y},{w},{h},1,{id},0,0\n"),
    "keras": lambda made: {
        "a.txt": "".join(p.name + ".png" + _rows(" {x},{y},{r},{b},{c}", p) + "\n" for p in made)
    },
    "csv": _joined("a.csv", "{n}.png,{c},{x},{y},{w},{h}\n", "image,label,xmin,ymin,w,h\n"),
    "csv retinanet": _joined("a.csv", "{n}.png,{x},{y},{r},{b},{c}\n"),
    "parquet": lambda made: {"a.parquet": _parquet(made)},
    "text-rows": _text("{c} {x} {y} {r} {b}\n"),
    "text-rows points": _text("{x},{y},{r},{y},{r},{b},{x},{b},{c}\n"),
    "text-table": _joined("gt.txt", "{n},-1,{x},{y},{w},{h},1,{c}\n"),
}
OPTIONS = {
    "huggingface": {"box_layout": "xyxy"},
    "text-rows": {
        "columns": {"class": "1", "xmin": "-4", "ymin": "-3", "xmax": "-2", "ymax": "-1"}
    },
    "text-rows points": {"columns": {"points": "1-8", "class": "9"}},
    "text-table": {
        "columns": {"image": "1", "xmin": "3", "ymin": "4", "w": "5", "h": "6", "class": "8"}
    },
}


def write_as(kind, folder, made):
    for name, content in WRITERS[kind](made).items():
        write(folder / name, content)
    return folder
