"""Fitting by level, and the verdict."""

import numpy as np
import pytest

import anchorsmith
from anchorsmith import v1
from anchorsmith.detectors.profiles import YOLOV5
from support import datasets, plain

SMALL = plain.random_sizes(3000) / 5


def smallest_by_level(result):
    return np.sqrt(result.anchors.prod(axis=1)).reshape(len(result.levels), -1).min(axis=1)


@pytest.mark.parametrize("objective", ["iou", "ratio"])
def test_each_level_keeps_to_sizes_that_its_stride_can_serve(objective):
    free, bound = (
        anchorsmith.fit(SMALL, detector="yolov5", objective=objective, by_level=on)
        for on in (False, None)
    )
    assert (smallest_by_level(free)[1:] < [32, 64]).all()
    assert (smallest_by_level(bound)[1:] >= [32, 64]).all()
    assert bound.message.without_floors == free.metrics
    assert free.metrics.mean_iou > bound.metrics.mean_iou
    assert smallest_by_level(anchorsmith.fit(SMALL, detector="yolov5", level_floor=3))[2] >= 96


def test_an_idle_level_keeps_the_stock_anchors():
    result = anchorsmith.fit(SMALL.clip(max=20), detector="yolov5")
    assert np.array_equal(result.anchors[3:], YOLOV5.stock[3:])
    assert "keeps the YOLOv5 stock anchors" in result.message.notes[0]
    assert "stride 4" in result.message.notes[-1]


def test_stock_anchors_never_put_the_levels_out_of_order():
    sizes = [[300, 300]] * 5000 + [[301 + i, 300] for i in range(9)]
    assert (np.diff(smallest_by_level(anchorsmith.fit(sizes, detector="yolov5"))) > 0).all()


def test_shared_scales_reach_tiny_boxes_and_a_check_goes_by_the_detectors_rule():
    tiny = np.random.default_rng(0).uniform(4, 8, (500, 2))
    assert anchorsmith.fit(tiny, detector="tensorflow").metrics.matched > 0.99
    assert anchorsmith.check(tiny, current=np.reshape(YOLOV5.stock, (3, 6))).passed
    assert not anchorsmith.check(tiny, detector="mmdet-yolov3").passed


def test_a_plain_fit_has_no_floors_and_no_verdict_until_anchors_are_given():
    result = anchorsmith.fit(SMALL)
    assert (smallest_by_level(result)[2] < 64, result.message.HasField("verdict")) == (True, False)
    mine = anchorsmith.fit(SMALL, current="300,300 400,400", strides=[4, 64])
    assert (smallest_by_level(mine)[1] >= 128, mine.message.verdict.decision) == (
        True,
        v1.Verdict.REPLACE,
    )


def test_scale_jitter_serves_rescaled_boxes_better():
    random = np.random.default_rng(0)
    sizes = random.normal(60, 3, (3000, 2))
    rescaled = sizes * random.uniform(0.5, 1.5, (3000, 1))
    still, jittered = (anchorsmith.fit(sizes, scale_jitter=jitter).anchors for jitter in (0, 0.5))
    assert plain.objective(rescaled, jittered) > plain.objective(rescaled, still) + 0.1


def test_a_higher_iou_alone_keeps_and_lines_of_text_replace():
    random = np.random.default_rng(0)
    alike = anchorsmith.fit(random.normal(45, 4, (1000, 2)), detector="yolov5").message
    assert alike.metrics.mean_iou > alike.baseline.metrics.mean_iou + 0.1
    assert alike.verdict.decision == v1.Verdict.KEEP
    lines = random.uniform((200, 8), (600, 20), (1000, 2))
    assert anchorsmith.fit(lines, detector="yolov5").message.verdict.decision == v1.Verdict.REPLACE


def test_one_badly_served_class_decides(service, tmp_path):
    made = datasets.pictures(900)
    made += [datasets.Picture(f"wire{i}", [("wire", 0, 0, 150 + i, 2)]) for i in range(25)]
    options = {"detector": "yolov5", "weight": "class"}
    result = service.client.fit(datasets.write_voc(tmp_path, made), **options).message
    result.ClearField("name")
    assert result == anchorsmith.fit(tmp_path, **options).message
    wire = result.breakdown.classes[-1]
    assert (wire.name, wire.boxes, wire.current.bpr, wire.fitted.bpr) == ("wire", 25, 0, 1)
    assert result.verdict.decision == v1.Verdict.REPLACE
    assert any("the class wire" in reason for reason in result.verdict.reasons)
    assert "class wire" in anchorsmith.check(tmp_path, detector="yolov5", min_bpr=0).failures[0]


@pytest.mark.parametrize(
    ("name", "decision"), [("coco-val2017", "KEEP"), ("bccd", "KEEP"), ("neu-det", "REPLACE")]
)
def test_verdicts_on_public_data(public, name, decision):
    verdict = anchorsmith.fit(public(name), detector="yolov5").message.verdict
    assert v1.Verdict.Decision.Name(verdict.decision) == decision
    assert any("scratches" in reason for reason in verdict.reasons) == (name == "neu-det")
    assert anchorsmith.check(public(name), detector="yolov5").passed == (decision == "KEEP")
