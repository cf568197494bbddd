"""Each file holds one box of 40 x 20, written in a way of its tool's."""

import io
import json
import math

import numpy as np
import pytest
from PIL import Image

from anchorsmith.formats.tfrecord import checksum
from support.datasets import image, pictures, read, refusal, sizes_of, write
from support.formats import WRITERS, example, record, tfrecord

OUTLINE = [[50, 30], [90, 35], [70, 50]]
IMAGES = [{"id": 1, "coco_url": "a.jpg", "width": 200, "height": 100}]
REGION = {
    "x": 25,
    "y": 30,
    "width": 20,
    "height": 20,
    "original_width": 200,
    "original_height": 100,
}


def coco(**annotation):
    return {"images": IMAGES, "annotations": [{"image_id": 1, "category_id": 1, **annotation}]}


def voc(shape):
    return tags(annotation=tags(size=tags(width=200, height=100), object=tags(name="cat") + shape))


def tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())


def result(kind, **value):
    return {**REGION, "id": "r", "type": kind, "value": {**REGION, **value}}


def via(**shape):
    return {"a": {"filename": "a.jpg", "regions": {"0": {"shape_attributes": shape}}}}


def piece(label, points):
    return {"label": label, "group_id": 1, "points": points}


CASES = {
    "coco turned.json": coco(bbox=[60, 20, 20, 40], attributes={"occluded": False, "rotation": 90}),
    "coco with a mode.json": coco(bbox=[70, 40, 20, 40, 90], bbox_mode=4),
    "coco object.json": coco(bbox={"x": 50, "y": 30, "w": 40, "h": 20}),
    "coco polygons.json": coco(segmentation=[[50, 30, 60, 30, 55, 40], [80, 40, 90, 40, 85, 50]]),
    "lvis.json": {
        "categories": [{"id": n, "name": "x" * 99} for n in range(999)],
        **coco(bbox=[50, 30, 40, 20]),
    },
    "labelme.json": {
        "shapes": [
            piece("cat", [[50, 30], [60, 50]]),
            piece("cat", [[80, 35], [90, 45]]),
            piece("__ignore__", OUTLINE),
        ]
    },
    "two controls.json": [
        {
            "annotations": [
                {"result": [result("rectanglelabels"), result("rectangle"), result("textarea")]}
            ]
        }
    ],
    "dragged up.json": [
        {"annotations": [{"result": [result("rectanglelabels", y=50, height=-20)]}]}
    ],
    "json-min.json": [{"bbox": [REGION], "label": [REGION | {"labels": ["cat"]}]}],
    "robndbox.xml": voc(tags(robndbox=tags(cx=70, cy=40, w=20, h=40, angle=math.pi / 2))),
    "voc turned.xml": voc(
        tags(
            bndbox=tags(xmin=60, ymin=20, xmax=80, ymax=60),
            attributes=tags(attribute=tags(name="rotation", value=90)),
        )
    ),
    "voc polygon.xml": voc(tags(polygon=tags(x1=50, y1=30, x2=90, y2=35, x3=70, y3=50))),
    "voc points.xml": voc(tags(polygon="".join(tags(pt=tags(x=x, y=y)) for x, y in OUTLINE))),
    "via polygon.json": via(name="polygon", all_points_x=[50, 90, 70], all_points_y=[30, 35, 50]),
    "via ellipse.json": via(name="ellipse", cx=70, cy=40, rx=10, ry=20, theta=math.pi / 2),
    "background.csv": "b.jpg,,,,,\na.jpg,50,30,90,50,cat\n",
}


@pytest.mark.parametrize("name", CASES)
def test_one_box(tmp_path, name):
    assert read(write(tmp_path / name, CASES[name]).parent)[0] == [[40, 20]]


def test_each_region_of_a_task_has_its_own_image(tmp_path):
    wide = {
        "type": "rectangle",
        "original_width": 400,
        "original_height": 100,
        "value": {"x": 0, "y": 0, "width": 10, "height": 20},
    }
    write(tmp_path / "a.json", [{"annotations": [{"result": [result("rectangle"), wide]}]}])
    assert read(tmp_path)[0] == [[40, 20], [40, 20]]


def test_what_cannot_be_read_says_why(tmp_path):
    video = [{"annotations": [{"result": [{"from_name": "b", "value": {"sequence": [REGION]}}]}]}]
    assert "key frames" in str(refusal(write(tmp_path / "v.json", video)))
    assert "not one box of four numbers" in str(
        refusal(write(tmp_path / "c.json", coco(bbox=[70, 40, 20, 40, 90])))
    )
    assert "--columns" not in str(refusal(write(tmp_path / "n.csv", "name,age\nAda,36\n")))


@pytest.mark.parametrize("suffix", ["png", "webp", "jpg"])
@pytest.mark.parametrize(("orientation", "size"), [(3, [100, 50]), (6, [50, 100])])
def test_exif_rotation(tmp_path, suffix, orientation, size):
    image(tmp_path / f"a.{suffix}", 200, 100, orientation, icc_profile=bytes(range(256)) * 40)
    write(tmp_path / "a.txt", "0 .5 .5 .5 .5\n")
    assert read(tmp_path)[0] == [size]


@pytest.mark.parametrize(
    "kind",
    [
        "csv",
        "csv retinanet",
        "keras",
        "dota",
        "kitti",
        "visdrone",
        "yolo",
        "sagemaker",
        "cvat",
        "coco",
    ],
)
@pytest.mark.parametrize("blanks", [50, 70_000])
def test_any_number_of_blank_lines(tmp_path, kind, blanks):
    for name, content in WRITERS[kind](made := pictures(1)).items():
        write(
            tmp_path / name,
            "\r\n" * blanks + (content if isinstance(content, str) else json.dumps(content)),
        )
    assert read(tmp_path, image_size="200x100")[0] == sizes_of(made)


@pytest.mark.parametrize(
    "last", [",,30,30,150,180", "Total:,3,,,,", "TOTAL,,5,5,60,70", ",,,,150,"]
)
def test_a_row_of_totals_is_not_a_box(tmp_path, last):
    rows = "image,class,xmin,ymin,xmax,ymax\n" + "".join(
        f"{n}.jpg,cat,10,10,50,60\n" for n in range(3)
    )
    (sizes, clean), (found, dataset) = (
        read(write(tmp_path / "a.csv", text)) for text in (rows, rows + last)
    )
    assert (found, dataset.digest) == (sizes, clean.digest)


def test_several_boxes_in_one_cell_are_refused_with_their_row(tmp_path):
    write(
        tmp_path / "a.csv",
        'image,bbox\na,5 5 15 25;1 1 4 9\nb,no_box\nc,"[[0,0,7,7], [2,2,8,8]]"\n',
    )
    message = str(refusal(tmp_path, box_layout="xyxy"))
    assert "not one box of four numbers" in message
    assert "a.csv:2: a,5 5 15 25;1 1 4 9" in message


def test_a_row_of_totals_in_rows_of_text_is_not_a_box(tmp_path):
    rows = "a 1 2 11 22\nb 3 4 33 44\nc 5 6 55 66\n"
    columns = {"image": "1", "xmin": "2", "ymin": "3", "xmax": "4", "ymax": "5"}
    options = {"columns": columns, "resize": "none"}
    sizes, dataset = read(write(tmp_path / "a.txt", rows + "Total 9 12 99 132\n"), **options)
    assert sizes == [[10, 20], [30, 40], [50, 60]]
    assert "holds totals" in dataset.notes[0]


def test_tfrecords_checksum_is_crc32c():
    # The check value of CRC-32C is E3069283.
    assert checksum(b"123456789") == ((0xE3069283 >> 15 | 0xE3069283 << 17) + 0xA282EAD8) % 2**32


def test_a_tfrecord_without_sizes_and_one_that_is_cut(tmp_path):
    Image.new("L", (200, 100)).save(pixels := io.BytesIO(), "JPEG")
    sides = dict(zip(("xmin", "ymin", "xmax", "ymax"), (0.25, 0.3, 0.45, 0.5), strict=True))
    features = {f"image/object/bbox/{key}": [side, side] for key, side in sides.items()}
    features |= {"image/encoded": [pixels.getvalue()], "image/object/is_crowd": [0, 1]}
    sizes, dataset = read(write(tmp_path / "a.tfrecord", record(example(features))))
    assert (sizes, dict(dataset.skipped)) == ([[40, 20]], {"crowd": 1})
    assert "cut short" in str(refusal(write(tmp_path / "a.tfrecord", tfrecord(pictures())[:-9])))


@pytest.mark.parametrize("kind", ["via csv", "label-studio csv"])
def test_a_tool_s_table_that_went_through_a_spreadsheet(tmp_path, kind):
    made = pictures(3)
    header, rows = WRITERS[kind](made)["a.csv"].split("\n", 1)
    write(tmp_path / "a.csv", f"Boxes of May,,\n\n{header.title().replace(',', ' , ')}\n{rows}")
    np.testing.assert_allclose(read(tmp_path, image_size=9999)[0], sizes_of(made), atol=0.011)


@pytest.mark.filterwarnings("error")
def test_an_infinite_class_is_no_yolo_row(tmp_path):
    write(tmp_path / "a.txt", "1e999 0.5 0.5 0.2 0.2\n")
    assert "found no annotations" in str(refusal(tmp_path))


def test_rows_of_text_may_be_quoted(tmp_path):
    write(tmp_path / "a.txt", '"50","30","90","30","90","50","50","50","TOTAL"\n')
    assert read(tmp_path, columns={"points": "1-8"}, resize="none")[0] == [[40, 20]]
