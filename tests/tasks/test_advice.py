"""What is handed out for a detector, and the verdict on it."""

import numpy as np
import pytest

import anchorsmith
from anchorsmith import InputError, v1
from anchorsmith.detectors.profiles import PROFILES, YOLOV5
from anchorsmith.results.phrases import missed
from support import datasets, plain
from support.configs import DARKNET_CFG
from support.datasets import Picture, write, write_coco
from support.stack import unnamed

TRAINERS = [name for name, profile in PROFILES.items() if not profile.only_decodes]
PUBLIC = [
    "bccd",
    "coco-val2017",
    "neu-det",
    "pcb-128",
    "receipts",
    "voc2012-partial",
    "wider-face-val",
]
LINES = np.random.default_rng(0).uniform((150, 8), (400, 14), (1000, 2))
KEEP, REPLACE = v1.Verdict.KEEP, v1.Verdict.REPLACE


def new_anchors(result):
    return [pair for pair in map(tuple, result.anchors.tolist()) if pair not in YOLOV5.stock]


def mixed(folder, seed):
    """A class of specks or of thin lines, among ordinary ones."""
    random = np.random.default_rng(seed)
    kinds = [(3.5, 3.5) if seed % 2 else (250, 9), *np.exp(random.uniform(3, 5.5, (4, 2)))]
    sides = np.array(kinds) * random.lognormal(0, 0.3, (300, 5, 2))
    rows = [
        [(f"c{n}", 0, 0, *box) for n, box in enumerate(row)]
        for row in sides.clip(1, 470).round(2).tolist()
    ]
    return datasets.write_csv(
        folder, [Picture(f"{n}", boxes, 640, 480) for n, boxes in enumerate(rows)]
    )


def assert_serves_no_fewer(result):
    assert result.metrics.matched >= result.baseline.metrics.matched
    for group in result.breakdown.classes:
        assert group.boxes < 30 or group.fitted.matched >= group.current.matched
    for group in result.breakdown.sizes:
        assert group.boxes < 30 or missed(group.fitted) <= missed(group.current) + 0.005


def test_anchors_that_serve_the_boxes_are_handed_back():
    alike = np.random.default_rng(0).normal(45, 4, (1000, 2))
    kept, anew = (anchorsmith.fit(alike, detector="yolov5", refit=on) for on in (False, True))
    assert (new_anchors(kept), kept.message.verdict.decision) == ([], KEEP)
    assert anew.metrics.mean_iou > kept.metrics.mean_iou + 0.1
    assert anew.message.verdict.decision == KEEP


def test_lines_of_text_change_one_anchor_on_the_finest_level():
    result = anchorsmith.fit(LINES, detector="yolov5")
    ((width, height),) = new_anchors(result)
    assert (width > 80, height < 16, result.message.verdict.decision) == (True, True, REPLACE)
    assert np.array_equal(result.anchors[3:], YOLOV5.stock[3:])
    assert result.metrics.matched > 0.99 > 0.5 > result.message.baseline.metrics.matched


def test_a_new_anchor_is_on_the_level_of_its_shorter_side():
    result = anchorsmith.fit(plain.random_sizes(3000), detector="yolov5", anchor_t=2)
    assert new_anchors(result)
    for level, (least, most) in zip(result.levels, [(3, 32), (32, 64), (64, 9999)], strict=True):
        new = [
            (a.width, a.height) for a in level.anchors if (a.width, a.height) not in YOLOV5.stock
        ]
        assert all(least <= min(pair) < most for pair in new)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("detector", ["yolov5", "darknet-v4-tiny", "detectron2-retinanet"])
def test_one_class_is_rescued_and_none_pays_for_it(tmp_path, detector, seed):
    result = anchorsmith.fit(mixed(tmp_path, seed), detector=detector).message
    assert_serves_no_fewer(result)
    assert result.verdict.decision == REPLACE
    # No anchor on a grid of 8 px can reach many of the specks.
    can_be_reached = not (seed % 2 and "retinanet" in detector)
    assert any('In the class "c0"' in reason for reason in result.verdict.reasons) == can_be_reached


@pytest.mark.parametrize("detector", ["yolov5", "keras-yolo3", "mmdet-yolov3", "tensorflow"])
def test_neither_order_nor_workers_matter(service, tmp_path, detector):
    for sizes in (LINES, plain.random_sizes(70_000) / 8):
        forwards, backwards = (
            anchorsmith.fit(each, detector=detector) for each in (sizes, sizes[::-1])
        )
        assert forwards == backwards
    there = service.client.fit(mixed(tmp_path, 1), detector=detector)
    assert unnamed(there) == anchorsmith.fit(tmp_path, detector=detector).message


def test_boxes_that_the_trainer_drops_get_a_note_and_no_anchor():
    sizes = np.vstack((np.full((400, 2), 1.25), np.full((600, 2), 40)))
    result = anchorsmith.fit(sizes, detector="yolov5", size=160, refit=True)
    assert result.anchors.min() >= 3
    (note,) = result.message.notes
    assert "40.0%" in note
    assert "--size 288" in note
    assert list(anchorsmith.check(sizes, detector="yolov5", size=160).notes) == [note]
    with pytest.raises(InputError, match=r"none of the boxes.*--size 288"):
        anchorsmith.fit(sizes[:400], detector="yolov5", size=160)


def test_a_box_whose_best_anchor_is_in_no_mask_is_not_trained(tmp_path):
    small = np.random.default_rng(0).uniform(8, 13, (500, 2))
    config = write(tmp_path / "m.cfg", DARKNET_CFG)
    for options in ({"config": config}, {"detector": "yolov4-tiny"}):
        check = anchorsmith.check(small, **options)
        assert (check.passed, check.checked.metrics.bpr) == (False, 1)
        assert check.checked.metrics.matched < 0.1
    assert anchorsmith.check(small, detector="yolov3-tiny").passed
    lenient = write(tmp_path / "l.cfg", DARKNET_CFG.replace("num=6", "num=6\niou_thresh=0.05"))
    assert anchorsmith.check(small, config=lenient).checked.metrics.matched > 0.95

    result = anchorsmith.fit(small, config=config)
    assert result.anchors.tolist() == list(map(list, PROFILES["darknet-tiny"].stock))
    assert result.message.verdict.decision == REPLACE
    result.apply(config)
    assert anchorsmith.check(small, config=config).checked.metrics.matched == 1


def test_a_best_anchor_that_is_far_off_still_fails_a_check():
    check = anchorsmith.check(LINES, detector="darknet-v3")
    assert (check.checked.metrics.matched, check.passed) == (1, False)


def test_an_anchor_far_smaller_than_its_stride_matches_little():
    sizes, options = np.full((100, 2), 27.0), {"detector": "tensorflow", "current": "27,27"}
    fine, coarse = (
        anchorsmith.check(sizes, strides=[s], **options).checked.metrics for s in (8, 128)
    )
    assert (fine.matched, fine.mean_iou, coarse.mean_iou) == (1, 1, 1)
    assert coarse.matched < 0.02


def test_the_users_own_augmentation(tmp_path):
    def matched(**options):
        return anchorsmith.check(LINES, detector="yolov5", **options).checked.metrics.matched

    bpr = anchorsmith.check(LINES, detector="yolov5").checked.metrics.bpr
    still = write(tmp_path / "hyp.yaml", "lr0: 0.01\nmosaic: 0\nscale: 0.0\ntranslate: 0\n")
    assert matched(augment=False) == matched(hyp=still) == pytest.approx(bpr, abs=0.003)
    assert abs(matched() - bpr) > 0.05
    assert matched(hyperparameters={"degrees": 45}) > 0.8
    assert matched(hyp=write(tmp_path / "t.yaml", "anchor_t: 8")) == matched(anchor_t=8) > matched()
    for options, words in [
        ({"hyp": write(tmp_path / "d.yaml", "train: images")}, "has none of"),
        ({"hyp": write(tmp_path / "b.yaml", "scale: [1]")}, "names and numbers"),
        ({"hyperparameters": {"mosaic": 2}}, "mosaic must be"),
        ({"hyperparameters": {"mixup": 1}}, "choose from"),
    ]:
        with pytest.raises(InputError, match=words):
            matched(**options)
    assert "needs a detector" in str(datasets.refusal(LINES, augment=False))


def test_tiles_scale_and_cut_the_boxes(tmp_path):
    boxes = [("cat", 0, 0, 12, 16), ("dog", 0, 0, 3000, 320)]
    write_coco(tmp_path, [Picture(f"{n}", boxes, 5120, 5120) for n in range(50)])
    medians = [entry.median for entry in anchorsmith.inspect(tmp_path, tile=1280).classes]
    assert [(each.width, each.height) for each in medians] == [(6, 8), (640, 160)]
    whole, tiled = (anchorsmith.check(tmp_path, detector="yolov5", tile=t) for t in (None, 640))
    assert (len(whole.notes), len(tiled.notes)) == (1, 0)
    assert tiled.breakdown.classes[0].current.matched > 0.95


def test_sweeps_and_comparisons_go_by_the_trainer(service, tmp_path):
    a, b = mixed(tmp_path / "a", 0), mixed(tmp_path / "b", 1)
    point = anchorsmith.sweep(a, detector="yolov5", values=[6, 9]).points[1]
    assert point.metrics == anchorsmith.fit(a, detector="yolov5", refit=True).metrics
    changed = anchorsmith.compare(a, b, detector="yolov5")
    assert changed == service.client.compare(a, b, detector="yolov5")
    assert changed.gain == pytest.approx(
        changed.refitted.metrics.matched - changed.kept.metrics.matched, abs=1e-5
    )
    assert changed.decision == v1.Comparison.REFIT
    assert anchorsmith.compare(a, a, detector="yolov5").decision == v1.Comparison.KEEP


@pytest.mark.parametrize("name", PUBLIC)
def test_no_profile_loses_boxes_on_public_data(public, name):
    for detector in TRAINERS:
        assert_serves_no_fewer(anchorsmith.fit(public(name), detector=detector).message)


@pytest.mark.parametrize("detector", TRAINERS)
def test_stock_anchors_pass_on_coco(public, detector):
    assert anchorsmith.check(public("coco-val2017"), detector=detector).passed


@pytest.mark.parametrize(("detector", "least"), [("mmdet-retinanet", 0.72), ("tensorflow", 0.44)])
def test_small_faces_reach_the_foreground_threshold(public, detector, least):
    assert anchorsmith.fit(public("wider-face-val"), detector=detector).metrics.matched >= least


@pytest.mark.parametrize(
    ("name", "decision"), [("coco-val2017", KEEP), ("neu-det", KEEP), ("receipts", REPLACE)]
)
def test_verdicts_on_public_data(public, name, decision):
    assert anchorsmith.fit(public(name), detector="yolov5").message.verdict.decision == decision


def test_a_small_class_is_not_given_up_and_a_dropped_one_is_named(tmp_path):
    made = [Picture(f"{n}", [("cat", 0, 0, 12 + n % 3, 12)], 640, 640) for n in range(5000)]
    made += [Picture(f"b{n}", [("dog", 0, 0, 600, 600)], 640, 640) for n in range(29)]
    made += [Picture(f"c{n}", [("bird", 0, 0, 1.5, 1.5)], 640, 640) for n in range(20)]
    dog = anchorsmith.fit(
        write_coco(tmp_path, made), detector="tensorflow"
    ).message.breakdown.classes[-1]
    assert dog.fitted.matched > 0.6 * dog.current.matched > 0
    assert "100.0% of the class bird" in anchorsmith.check(tmp_path, detector="yolov5").notes[0]


def test_an_input_too_small_to_train_on_does_not_look_good(tmp_path):
    made = [Picture(f"{n}", [("cat", 0, 0, 6 + n % 9, 12)], 640, 640) for n in range(90)]
    write_coco(tmp_path, made)
    points = anchorsmith.sweep(
        tmp_path, detector="yolov5", over="size", values=[96, 320, 640]
    ).points
    assert [(round(p.metrics.dropped, 1), p.knee) for p in points] == [
        (1.0, False),
        (0, True),
        (0, False),
    ]
    check = anchorsmith.check(tmp_path, detector="yolov5", size=96, current="3,3 9,9 20,20")
    assert "large enough" in check.failures[-1]


def test_sizes_rise_from_level_to_level_and_few_boxes_can_be_weighted():
    for detector in ("torchvision", "detectron2-retinanet"):
        levels = anchorsmith.fit(plain.random_sizes(3000) / 3, detector=detector).levels
        assert (np.diff([size for level in levels for size in level.sizes]) >= 0).all()
    assert anchorsmith.fit([[300, 4]], detector="yolov5", weight="scale").metrics.matched > 0.9
