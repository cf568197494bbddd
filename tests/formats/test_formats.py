"""The formats beyond VOC, YOLO, COCO and tables. Images are 200 x 100."""

import json

import pytest

import anchorsmith
from support.datasets import image, read, refusal, write

BOX = [[40, 20]]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def labelme(*shapes):
    listed = [{"label": "cat", "shape_type": kind, "points": points} for kind, points in shapes]
    return {"shapes": listed, "imageWidth": 200, "imageHeight": 100}


def cvat(body, meta=""):
    return f"<annotations><version>1.1</version><meta>{meta}</meta>{body}</annotations>"


def cvat_image(shape, subset=""):
    return f'<image name="a.jpg" width="200" height="100" {subset}>{shape}</image>'


def region(kind="rectanglelabels", **value):
    value = {"x": 25, "y": 30, "width": 20, "height": 20, kind: ["cat"]} | value
    return {"id": "r", "original_width": 200, "original_height": 100, "type": kind, "value": value}


def task(*results, **more):
    return [{"data": {"image": "a.jpg"}, "annotations": [{"result": list(results)}], **more}]


CVAT_BOX = '<box label="cat" xtl="50" ytl="30" xbr="90" ybr="50" {}/>'
SAGEMAKER_JOB = {
    "annotations": [{"class_id": 0, "left": 50, "top": 30, "width": 40, "height": 20}],
    "image_size": [{"width": 200, "height": 100}],
}
ONE_BOX = {
    "labelme": ("a.json", labelme(("rectangle", [[90, 30], [50, 50]]))),
    "cvat": ("b.xml", cvat(cvat_image(CVAT_BOX.format("")))),
    "label-studio": ("b.json", task(region())),
    "createml": (
        "b.json",
        [
            {
                "image": "a.jpg",
                "annotations": [
                    {"label": "cat", "coordinates": {"x": 180, "y": 90, "width": 40, "height": 20}}
                ],
            }
        ],
    ),
    "sagemaker": (
        "output.manifest",
        lines(
            {
                "source-ref": "s3://b/a.jpg",
                "job": SAGEMAKER_JOB,
                "job-metadata": {"class-map": {"0": "cat"}},
            }
        ),
    ),
    "huggingface": (
        "metadata.jsonl",
        lines({"file_name": "a.jpg", "objects": {"bbox": [[50, 30, 40, 20]], "category": ["cat"]}}),
    ),
    "kitti": ("a.txt", "cat 0.00 0 -1.57 50 30 90 50 2.85 2.63 12.34 0.47 1.49 69.44 -1.56\n"),
    "dota": ("a.txt", "imagesource:GoogleEarth\ngsd:0.2\n70 30 90 40 70 50 50 40 cat 0\n"),
    "visdrone": ("a.txt", "50,30,40,20,1,4,0,0,\n"),
    "keras": ("b.txt", "/my data/empty.jpg\n/my data/a.jpg 50,30,90,50,cat\n"),
}


@pytest.mark.parametrize("name", ONE_BOX)
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_each_is_recognised_and_gives_the_box(tmp_path, name, encoding, end):
    path = write(tmp_path / ONE_BOX[name][0], ONE_BOX[name][1])
    path.write_bytes(path.read_text().replace("\n", end).encode(encoding))
    image(tmp_path / "a.jpg")
    found = anchorsmith.inspect(tmp_path, size=400)
    assert (found.dataset.format, dict(found.dataset.skipped), found.dataset.clipped) == (
        name,
        {},
        0,
    )
    (only,) = found.classes
    assert (only.name, only.boxes) == ("car" if name == "visdrone" else "cat", 1)
    assert (only.median.width, only.median.height) == (80, 40)


@pytest.mark.parametrize("name", ONE_BOX)
def test_a_cut_file_is_never_a_crash(tmp_path, name):
    path = write(tmp_path / ONE_BOX[name][0], ONE_BOX[name][1])
    whole = path.read_bytes()
    image(tmp_path / "a.jpg")
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        assert anchorsmith.inspect(tmp_path, format=name).dataset.boxes <= 1


@pytest.mark.parametrize(
    ("content", "sizes", "skipped"),
    [
        (
            labelme(("polygon", [[50, 30], [90, 35], [60, 50]]), ("point", [[1, 1]])),
            BOX,
            "not_a_box",
        ),
        (labelme(("circle", [[50, 50], [53, 54]]), ("polygon", [])), [[10, 10]], "malformed"),
        (cvat(cvat_image(CVAT_BOX.format('rotation="90"'))), [[20, 40]], ""),
        (cvat(cvat_image('<polygon points="50,30;90,35;60,50"/><tag/>')), BOX, ""),
        (
            cvat(cvat_image('<ellipse cx="70" cy="40" rx="20" ry="10"/><polyline/>')),
            BOX,
            "not_a_box",
        ),
        (task(region(rotation=90)), [[20, 40]], ""),
        (task(region("polygonlabels", points=[[25, 30], [45, 35], [30, 50]])), BOX, ""),
        (task(region("rectangle"), region("labels"), region("textarea")), BOX, ""),
        (task(region(), predictions=[{"result": [region(x=0)]}]), BOX, "ignored"),
        (
            task(region(), completions=[{"was_cancelled": True, "result": [region(x=0)]}]),
            BOX,
            "ignored",
        ),
        ([{"image": "a.jpg", "label": [region() | region()["value"]]}], BOX, ""),
    ],
)
def test_shapes(tmp_path, content, sizes, skipped):
    found, dataset = read(
        write(tmp_path / ("a.xml" if type(content) is str else "a.json"), content)
    )
    assert (found, dict(dataset.skipped)) == (sizes, {skipped: 1} if skipped else {})


def test_label_studio_turns_about_the_top_left_corner(tmp_path):
    # Turned clockwise, a box 20 px high at x = 10 px swings 10 px out of the image.
    assert read(write(tmp_path / "a.json", task(region(x=5, rotation=90))))[0] == [[10, 40]]


def test_cvat_tracks(tmp_path):
    boxes = [CVAT_BOX.format(f'frame="{frame}" outside="{frame // 2}"') for frame in range(3)]
    size = "<task><original_size><width>200</width><height>100</height></original_size></task>"
    write(tmp_path / "a.xml", cvat(f'<track label="cat">{"".join(boxes)}</track>', size))
    sizes, dataset = read(tmp_path, resize="letterbox", size=400)
    assert (sizes, dict(dataset.skipped)) == ([[80, 40]] * 2, {"ignored": 1})


def test_cvat_subsets_are_splits(tmp_path):
    train = cvat_image(CVAT_BOX.format(""), 'subset="Train"')
    val = cvat_image(CVAT_BOX.format('rotation="90"'), 'subset="Validation"')
    write(tmp_path / "a.xml", cvat(train + val))
    assert (read(tmp_path)[0], read(tmp_path, split="val")[0]) == (BOX, [[20, 40]])


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("kitti", "DontCare -1 -1 -10 5 5 9 9 -1 -1 -1 -1000 -1000 -1000 -10"),
        ("visdrone", "5,5,9,9,0,0,0,0"),
    ],
)
def test_rows_that_are_not_objects(tmp_path, name, row):
    sizes, dataset = read(write(tmp_path / "a.txt", ONE_BOX[name][1] + row))
    assert (sizes, dict(dataset.skipped)) == (BOX, {"ignored": 1})


def test_two_sagemaker_jobs_ask_which(tmp_path):
    record = {"source-ref": "a.jpg", "first": SAGEMAKER_JOB, "adjusted": SAGEMAKER_JOB}
    write(tmp_path / "output.manifest", lines(record))
    assert "--columns bbox=NAME" in str(refusal(tmp_path))
    assert read(tmp_path, columns={"bbox": "adjusted"})[0] == BOX


def test_corners_or_size_is_settled_by_the_data_or_asked(tmp_path):
    write(
        tmp_path / "metadata.jsonl",
        lines({"file_name": "a.jpg", "objects": [{"bbox": [150, 30, 190, 50]}]}),
    )
    assert "--box-layout" in str(refusal(tmp_path, resize="none"))
    assert read(tmp_path, box_layout="xywh")[0] == [[190, 50]]
    image(tmp_path / "a.jpg")
    assert read(tmp_path)[0] == BOX


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gt.txt", "1,1,912,484,97,109,0,7,1\n2,1,912,484,97,109,0,7,1\n"),
        ("wider.txt", "parade/a.jpg\n1\n1 2 2 2 0 0 0 0 0 0\n"),
        ("signs.txt", "1.ppm;9;8;24;32;40;6;4;42;52;38;3;5;31;39;13\n"),
        ("oid.txt", "Apple 10.5 20 100 200\n"),
        ("calib.txt", "P0: " + "1.0 " * 12),
        ("results.json", [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 1}]),
        (
            "bdd.json",
            [{"name": "a.jpg", "labels": [{"box2d": {"x1": 1, "y1": 1, "x2": 5, "y2": 5}}]}],
        ),
        ("quads.csv", "image,x1,y1,x2,y2,x3,y3,x4,y4\na.jpg,1,1,9,2,8,9,0,8\n"),
    ],
)
def test_other_formats_are_refused_as_such(tmp_path, name, content):
    write(tmp_path / name, content)
    assert "in a format that anchorsmith reads" in str(refusal(tmp_path))
