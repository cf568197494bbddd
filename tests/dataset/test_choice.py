import csv
import json

import numpy as np
import pytest

import anchorsmith
from support import datasets, plain
from support.datasets import Picture, read, refusal, voc_object, voc_text, write, write_voc
from support.stack import cli

BOXES = [("cat", 0, 0, 4, 50), ("dog", 0, 0, 20, 30), ("bird", 0, 0, 150, 40)]


@pytest.mark.parametrize(
    ("options", "sizes", "skipped"),
    [
        ({"classes": ["dog"]}, [[20, 30]], {"other_class": 2}),
        ({"exclude_classes": ["dog", "cat"]}, [[150, 40]], {"other_class": 2}),
        ({"min_size": 20, "max_size": 100}, [[20, 30]], {"too_small": 1, "too_large": 1}),
        ({"min_size": 20, "resize": "letterbox", "size": 100}, [[75, 20]], {"too_small": 2}),
    ],
)
def test_filters_leave_the_digest_alone(tmp_path, options, sizes, skipped):
    found, dataset = read(write_voc(tmp_path, [Picture("a", BOXES)]), **options)
    assert (found, dict(dataset.skipped)) == (sizes, skipped)
    assert dataset.digest == read(tmp_path)[1].digest


def test_yolo_classes_go_by_name_or_number_and_a_misspelt_one_is_refused(tmp_path):
    datasets.write_yolo(tmp_path, [Picture("a", BOXES)])
    write(tmp_path / "data.yaml", "train: images\nnames: [cat, no, bird]")
    assert read(tmp_path, classes=["no"])[0] == read(tmp_path, classes=["1"])[0] == [[20, 30]]
    assert "the classes are bird, cat, no" in str(refusal(tmp_path, exclude_classes=["cats"]))


def test_difficult_boxes_go_only_when_asked(tmp_path):
    hard = voc_object("cat", 0, 0, 9, 9, "<difficult>1</difficult>")
    write(tmp_path / "a.xml", voc_text(Picture("a", BOXES), hard))
    assert read(tmp_path)[1].boxes == 4
    assert dict(read(tmp_path, skip_difficult=True)[1].skipped) == {"difficult": 1}


def test_trimming_names_the_outliers(tmp_path):
    write_voc(tmp_path, [Picture(f"{i:03}", [("cat", 0, 0, i + 1, 10)]) for i in range(101)])
    sizes, dataset = read(tmp_path, trim=1)
    assert (sizes[0], sizes[-1], dict(dataset.skipped)) == ([2, 10], [100, 10], {"outlier": 2})
    assert [(p.file, p.line) for p in dataset.problems] == [("000.xml", 2), ("100.xml", 2)]


@pytest.mark.parametrize("weight", ["class", "scale"])
def test_weighting_wins_rare_small_objects_an_anchor(tmp_path, weight):
    random = np.random.default_rng(0)
    common, rare = random.integers(33, 100, (1000, 2)), random.integers(5, 8, (15, 2))
    boxes = [("cat", i / 100, 0, i / 100 + w, h) for i, (w, h) in enumerate(common)]
    boxes += [("bird", i, 0, i + w, h) for i, (w, h) in enumerate(rare)]
    write_voc(tmp_path, [Picture("a", boxes)])
    even, weighted = (
        anchorsmith.fit(tmp_path, anchors=4, resize="none", weight=w) for w in (None, weight)
    )
    assert plain.objective(rare, even.anchors) < 0.1 < 0.7 < plain.objective(rare, weighted.anchors)


def test_inspect_here_and_on_the_service(service, tmp_path):
    write_voc(tmp_path / "train", [Picture("a", BOXES), Picture("b", BOXES[:1])])
    write_voc(tmp_path / "val", [Picture("c", BOXES[1:] * 2)])
    found = anchorsmith.inspect(tmp_path, size=400)
    assert found == service.client.inspect(tmp_path, size=400)
    assert found.dataset == read(tmp_path)[1]
    assert [(s.splits[0], s.boxes, s.digest) for s in found.splits] == [
        (name, boxes, read(tmp_path / name)[1].digest) for name, boxes in (("train", 4), ("val", 2))
    ]
    assert [(entry.name, entry.boxes) for entry in found.classes] == [
        ("cat", 2),
        ("bird", 1),
        ("dog", 1),
    ]
    assert [(row.width, row.height) for row in found.spread][::8] == [(8, 60), (300, 100)]
    assert found.splits[1].digest in cli("inspect", tmp_path, "--server", service.address).stdout


def test_every_problem_can_be_written_to_a_file(tmp_path):
    write_voc(tmp_path / "set", [Picture(f"=图{i}", BOXES) for i in range(20)])
    run = cli(
        "inspect", tmp_path / "set", "--min-size", 20, "--problems", tmp_path / "p.csv", "--json"
    )
    assert json.loads(run.stdout)["dataset"]["skipped"] == {"too_small": 20}
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 20
    assert (rows[0]["reason"], rows[0]["file"], rows[0]["line"]) == ("too_small", "'=图0.xml", "2")


def test_inspect_describes_a_bad_dataset_and_then_fails(tmp_path):
    write(tmp_path / "a.txt", "0 120 80 40 30")
    run = cli("inspect", tmp_path)
    assert (run.returncode, "a.txt:1" in run.stdout, "pixel values" in run.stderr) == (
        2,
        True,
        True,
    )
