"""Whoever asks which anchors fit best gets them all, and the tasks agree with each other."""

import numpy as np
import pytest
import yaml

import anchorsmith
from anchorsmith import v1
from anchorsmith.detectors.profiles import YOLOV5
from anchorsmith.results.phrases import missed
from support import plain
from support.configs import ANCHOR_BLOCK, MODEL_YAML
from support.datasets import Picture, write, write_csv

SIZES = plain.random_sizes(3000).clip(3, 600)
ORDINARY = np.random.default_rng(0).uniform(30, 300, (1500, 2))


def block_of(result):
    """The anchors in the printed YAML."""
    (block,) = (part for part in str(result).split("\n\n") if part.startswith("anchors:"))
    return np.reshape(yaml.safe_load(block)["anchors"], (-1, 2)).tolist()


def table_of(folder, **sizes_by_class):
    made = [
        Picture(f"{name}{n}", [(name, 0, 0, *box)], 640, 640)
        for name, sizes in sizes_by_class.items()
        for n, box in enumerate(sizes.round(1).tolist())
    ]
    return write_csv(folder, made)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"detector": "yolov5", "refit": True},
        {"detector": "yolov5", "method": "kmeans++"},
        {"detector": "yolov5", "anchors": 48},
    ],
)
def test_every_anchor_is_fitted_and_the_block_is_printed(options):
    result = anchorsmith.fit(ORDINARY, **options)
    assert result.verdict != "replace"
    assert block_of(result) == result.anchors.tolist()
    distinct = {tuple(pair) for pair in block_of(result)}
    assert (len(distinct), distinct & set(YOLOV5.stock)) == (options.get("anchors", 9), set())


@pytest.mark.parametrize("strides", [[8, 16, 32], [4, 8, 16, 32]])
def test_a_model_with_only_a_count_gets_anchors_that_all_fit_its_boxes(tmp_path, strides):
    text = MODEL_YAML.replace(ANCHOR_BLOCK, "anchors: 3\n")
    model = write(
        tmp_path / "m.yaml", text.replace("[2, 6, 4]", "[1, 2, 6, 4]") if strides[3:] else text
    )
    result = anchorsmith.fit(ORDINARY / 10, config=model)
    assert ([level.stride for level in result.levels], result.verdict) == (strides, None)
    assert result.anchors.max() < 45
    assert min(level.share for level in result.levels) > 0.1


def test_a_classic_method_goes_by_the_training_boxes():
    alike = np.random.default_rng(0).normal(100, 1, (500, 2))
    anchors = anchorsmith.fit(alike, detector="yolov5", method="kmeans++").anchors
    assert anchors.min() < 60 < 130 < anchors.max()


def test_a_refit_can_keep_to_levels():
    result = anchorsmith.fit(SIZES / 5, detector="yolov5", refit=True, by_level=True)
    assert (np.sqrt(result.anchors.prod(axis=1))[[3, 6]] >= [32, 64]).all()


@pytest.mark.parametrize(
    ("name", "shortfall"),
    [
        *((name, 0) for name in ("coco-val2017", "neu-det", "receipts", "wider-face-val")),
        # Here the closest anchors would miss more boxes than the stock ones, and that comes first.
        *((name, 0.012) for name in ("bccd", "pcb-128", "voc2012-partial")),
    ],
)
def test_a_refit_fits_as_closely_as_k_means_and_misses_no_more_than_stock(public, name, shortfall):
    refitted, k_means = (
        anchorsmith.fit(public(name), detector="yolov5", **options)
        for options in ({"refit": True}, {"method": "kmeans++"})
    )
    assert refitted.metrics.training_iou >= k_means.metrics.training_iou - shortfall
    assert refitted.metrics.matched >= refitted.message.baseline.metrics.matched


def test_a_refit_gives_up_some_fit_to_miss_no_more_than_stock():
    sizes = np.vstack((ORDINARY, np.full((8, 2), 7)))
    refitted, k_means = (
        anchorsmith.fit(sizes, detector="yolov5", augment=False, **options).message
        for options in ({"refit": True}, {"method": "kmeans-area"})
    )
    assert k_means.metrics.matched < refitted.metrics.matched == 1


def test_compare_gives_the_verdict_of_a_fit_with_the_first_anchors_in_use(service, tmp_path):
    lines = np.random.default_rng(1).uniform((150, 8), (400, 14), (300, 2))
    specks = np.random.default_rng(2).uniform(3, 4, (40, 2))
    for number, old in enumerate(({"car": ORDINARY}, {"car": ORDINARY, "line": lines})):
        a = table_of(tmp_path / f"a{number}", **old)
        b = table_of(tmp_path / f"b{number}", **old, speck=specks)
        found = service.client.compare(a, b, detector="yolov5")
        in_use = anchorsmith.fit(a, detector="yolov5").anchors
        second = anchorsmith.fit(b, detector="yolov5", current=in_use)
        assert (found.decision, second.verdict) == (v1.Comparison.REFIT, "replace")
        assert (found.refitted.metrics, found.reasons[1:]) == (second.metrics, second.reasons[1:])


def test_small_boxes_are_not_given_up_for_larger_ones(public):
    small = anchorsmith.fit(public("receipts"), detector="torchvision").message.breakdown.sizes[0]
    assert missed(small.fitted) <= missed(small.current)


def test_the_advised_size_does_not_follow_the_list_of_values(tmp_path):
    source = table_of(tmp_path, face=np.random.default_rng(0).uniform(2.5, 12, (1000, 2)))
    advised = []
    for values in ([160, 320, 416, 640, 1280], [1280, 640, 96], [320, 640, 2560, 5120], [160, 320]):
        sweep = anchorsmith.sweep(source, detector="yolov5", over="size", values=values)
        advised.append([point.value for point in sweep.points if point.knee])
    assert advised == [["640"]] * 3 + [[]]
    assert str(sweep).startswith("There is no input here at which yolov5 keeps and serves")


def test_only_a_trainer_misses_boxes():
    assert "issed" not in str(anchorsmith.fit(SIZES))
    assert "issed" not in str(anchorsmith.check(SIZES, current=YOLOV5.stock))
    fitted = anchorsmith.fit(SIZES, detector="yolov5", refit=True)
    checked = anchorsmith.check(SIZES, detector="yolov5", current=fitted.anchors).checked
    assert checked.metrics == fitted.metrics
    assert "BPR" not in str(anchorsmith.fit(SIZES, detector="torchvision"))
