"""Folders that hold more than the labels, and labels that are easy to mistake."""

import pytest

from support import datasets
from support.datasets import Picture, read, refusal, sizes_of, voc_object, voc_text, write

MADE = datasets.pictures()
TRAIN, VAL = MADE[:8], MADE[8:]
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"


@pytest.mark.parametrize(("content", "cause"), [(POINTER, "git lfs pull"), ("", "train.json")])
def test_a_damaged_training_split_never_gives_a_fit_to_validation(tmp_path, content, cause):
    write(datasets.write_coco(tmp_path / "coco", VAL, "val.json") / "train.json", content)
    assert cause in str(refusal(tmp_path / "coco"))
    datasets.write_voc(tmp_path / "voc/val", VAL)
    write(tmp_path / "voc/train/a.xml", POINTER)
    assert "git lfs pull" in str(refusal(tmp_path / "voc"))


def test_a_file_that_is_passed_over_is_named(tmp_path):
    write(datasets.write_coco(tmp_path, TRAIN, "labels_one.json") / "two.json", {"note": 1})
    datasets.write_coco(tmp_path, VAL, "three.json")
    sizes, dataset = read(tmp_path)
    assert (sizes, dataset.notes[:1]) == (
        sizes_of(MADE),
        ["passed over two.json, not recognised as coco"],
    )


def test_predictions_and_copies_are_not_more_labels(tmp_path):
    datasets.write_yolo(datasets.write_yolo(tmp_path, MADE) / "runs/train/exp", VAL, images=False)
    write(tmp_path / "args.yaml", "val: true\nsplit: val")
    assert read(tmp_path)[0] == sizes_of(MADE)
    for picture in MADE:
        write(tmp_path / f"labels - Copy/{picture.name}.txt", datasets.yolo_text(picture))
    assert "label the same image" in str(refusal(tmp_path))


@pytest.mark.parametrize(("train", "val"), [("train", "eval"), ("train", "dev"), ("all", "test")])
def test_what_is_set_aside_is_not_fitted(tmp_path, train, val):
    datasets.write_voc(tmp_path / train, TRAIN)
    datasets.write_voc(tmp_path / val, VAL)
    assert read(tmp_path)[0] == sizes_of(TRAIN)


def test_a_stale_path_does_not_take_in_other_splits(tmp_path):
    datasets.write_yolo(datasets.write_yolo(tmp_path, TRAIN, "train"), VAL, "val")
    write(tmp_path / "data.yaml", "train: /gone/train/images\nval: /gone/valid/images")
    assert read(tmp_path)[0] == sizes_of(TRAIN)


@pytest.mark.parametrize("rest", ["{x} {y} " * 4 + "-1 -1", "{x} {y} 1 " * 4, "0.9 1", "0.9 {i}"])
def test_landmarks_and_tracks_are_not_polygons(tmp_path, rest):
    row = "0 {x} {y} 0.2 0.1 " + rest + "\n"
    write(tmp_path / "a.txt", "".join(row.format(x=0.4 + i / 50, y=0.6, i=i) for i in range(1, 9)))
    assert read(tmp_path, resize="stretch", size=100)[0] == [[20, 10]] * 8


def test_names_and_kpt_shape_are_found_near_the_labels(tmp_path):
    write(tmp_path / "labels/train/a.txt", "0 0.5 0.5 0.2 0.4 0.45 0.5 0.55 0.6")
    write(tmp_path / "data.yaml", "train: images/train\nkpt_shape: [2, 2]\nnames: [cat]")
    options = {"resize": "stretch", "size": 100}
    assert read(tmp_path / "labels/train", classes=["cat"], **options)[0] == [[20, 40]]
    write(tmp_path / "labels/train/classes.txt", "dog\n")
    assert read(tmp_path / "labels/train", classes=["dog"], **options)[1].boxes == 1


def test_corners_in_a_coco_file_are_noticed(tmp_path):
    document = datasets.coco_document([Picture("a")])
    document["annotations"] = [
        {"image_id": 0, "bbox": [100 + i, 50, 150 + i, 70]} for i in range(20)
    ]
    write(tmp_path / "a.json", document)
    assert "--box-layout" in str(refusal(tmp_path))
    assert read(tmp_path, box_layout="xyxy")[0] == [[50, 20]] * 20


def test_an_open_quote_does_not_swallow_rows(tmp_path):
    write(tmp_path / "a.csv", 'x1,y1,x2,y2,class\n0,0,5,5,cat\n0,0,6,6,"dog\n0,0,7,7,cat\n')
    assert "line 3" in str(refusal(tmp_path, resize="none"))


def test_a_mask_does_not_give_the_image_size(tmp_path):
    write(tmp_path / "a.txt", "0 .5 .5 .5 .5")
    datasets.image(tmp_path / "a.jpg", 200, 100)
    datasets.image(tmp_path / "a.png", 8, 8)
    assert read(tmp_path)[0] == [[100, 50]]


def test_wrapped_objects_and_second_boxes_count(tmp_path):
    second = voc_object("cat", 0, 0, 7, 7).removeprefix("<object><name>cat</name>")
    both = voc_object("cat", 0, 0, 6, 6).replace("</object>", second)
    write(
        tmp_path / "a.xml",
        voc_text(Picture("a"), f"<objects>{voc_object('cat', 0, 0, 5, 5)}</objects>{both}"),
    )
    assert read(tmp_path)[0] == [[5, 5], [6, 6], [7, 7]]
