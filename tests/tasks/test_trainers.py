"""Each profile's training boxes, against its loader's steps done plainly with random numbers.

The images are wide, as KITTI's are, since that is where stretching and letterboxing differ most.
"""

import numpy as np
import pytest

import anchorsmith
from anchorsmith.detectors.profiles import PROFILES
from anchorsmith.engine.score import IOU, fitness
from anchorsmith.results.phrases import missed
from support import plain
from support.configs import DARKNET_CFG, MODEL_YAML
from support.datasets import Picture, write, write_csv

IMAGE = np.array([1242, 375])
SIZES = np.exp(np.random.default_rng(0).normal((3.2, 3.2), 0.8, (4000, 2))).clip(3, 370).round()
DRAWS = np.tile(SIZES, (50, 1))


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    made = [Picture(f"{n}", [("car", 0, 0, *box)], *IMAGE) for n, box in enumerate(SIZES.tolist())]
    return write_csv(tmp_path_factory.mktemp("wide"), made)


def placed(random):
    """The corners of the boxes as shares of their images, in random places."""
    start = random.random(DRAWS.shape) * (IMAGE - DRAWS)
    return np.array([start, start + DRAWS]) / IMAGE


def sizes_within(corners, side):
    return np.diff(corners.clip(0, side), axis=0)[0]


def keras_yolo3(random):
    aspect = np.divide(*random.uniform(0.7, 1.3, (2, len(DRAWS))))
    long_side = 416 * random.uniform(0.25, 2, (len(DRAWS), 1))
    shown = long_side * np.column_stack((np.minimum(aspect, 1), np.minimum(1 / aspect, 1)))
    sizes = sizes_within(placed(random) * shown + random.random(DRAWS.shape) * (416 - shown), 416)
    return sizes[(sizes > 1).all(axis=1)]


def darknet(random, side, jitter, resize=1):
    moves = random.uniform(-jitter, jitter, (2, *DRAWS.shape))
    near, far = moves + random.uniform((1 - resize) / 2, (1 - 1 / resize) / 2, (2, len(DRAWS), 1))
    sizes = sizes_within((placed(random) - near) / (1 - near - far) * side, side)
    return sizes[(sizes > 1).all(axis=1)]


def yolov7(random, scale, translate):
    shown = IMAGE * 640 / IMAGE.max()
    corner = random.uniform(320, 960, DRAWS.shape) - random.integers(2, size=DRAWS.shape) * shown
    on_canvas = (placed(random) * shown + corner).clip(0, 1280)
    factor = random.uniform(1 - scale, 1.1 + scale, (len(DRAWS), 1))
    shift = random.uniform(0.5 - translate, 0.5 + translate, DRAWS.shape) * 640
    corners = (on_canvas - 640) * factor + shift
    sizes, whole = sizes_within(corners, 640), corners[1] - corners[0]
    is_whole_enough = sizes.prod(axis=1) > 0.1 * whole.prod(axis=1)
    return sizes[(sizes > 2).all(axis=1) & is_whole_enough & (sizes.max(1) < 20 * sizes.min(1))]


def paddle(random):
    """Boxes this small pass no threshold of IoU but 0, so half of the images are cropped."""
    count = len(DRAWS), 1
    canvas = np.where(random.random(count) < 0.5, random.uniform(1, 4, count), 1)
    corners = (placed(random) + random.random(DRAWS.shape) * (canvas - 1)) / canvas
    scale = random.uniform(0.3, 1, count)
    root = np.sqrt(random.uniform(np.maximum(0.5, scale**2), np.minimum(2, scale**-2)))
    crop = np.where(random.random(count) < 0.5, scale * np.hstack((root, 1 / root)), 1)
    corners = (corners - random.random(DRAWS.shape) * (1 - crop)) / crop
    has_centre_inside = (np.abs(corners.mean(axis=0) - 0.5) < 0.5).all(axis=1)
    return (sizes_within(corners, 1) * random.integers(10, 20, count) * 32)[has_centre_inside]


LOADERS = {
    "keras-yolo3": keras_yolo3,
    "darknet-v3": lambda random: darknet(random, 416, 0.3),
    "yolov7": lambda random: yolov7(random, 0.9, 0.2),
    "yolov7-tiny": lambda random: yolov7(random, 0.5, 0.1),
    "paddle": paddle,
}


def assert_agrees(metrics, sizes, anchors):
    reached = plain.scores(sizes, np.array(anchors), fitness(4)).any(axis=1)
    assert missed(metrics) == pytest.approx(1 - reached.mean(), abs=0.01)
    ious = plain.scores(sizes, np.array(anchors), IOU).max(axis=1)
    assert metrics.training_iou == pytest.approx(ious.mean(), abs=0.01)


@pytest.mark.parametrize("detector", LOADERS)
def test_a_profile_sees_what_its_loader_does(wide, detector):
    sizes = LOADERS[detector](np.random.default_rng(1))
    result = anchorsmith.fit(wide, detector=detector, refit=True)
    assert_agrees(result.message.baseline.metrics, sizes, PROFILES[detector].stock)
    assert_agrees(result.metrics, sizes, result.anchors)


def test_advice_for_keras_yolo3_makes_its_loader_miss_fewer_boxes(wide):
    sizes = keras_yolo3(np.random.default_rng(1))
    result = anchorsmith.fit(wide, detector="keras-yolo3")
    before, after = (
        plain.scores(sizes, np.array(anchors), fitness(4)).any(axis=1).mean()
        for anchors in (PROFILES["keras-yolo3"].stock, result.anchors)
    )
    assert (result.verdict, after > before + 0.01) == ("replace", True)


def test_a_cfg_gives_its_jitter_and_resize(wide, tmp_path):
    text = DARKNET_CFG.replace("num=6", "num=6\njitter=.1\nresize=1.5").replace("1,2,3", "0,1,2")
    checked = anchorsmith.check(wide, config=write(tmp_path / "m.cfg", text), size=416).checked
    sizes = darknet(np.random.default_rng(1), 416, 0.1, 1.5)
    assert_agrees(checked.metrics, sizes, PROFILES["darknet-tiny"].stock)


def test_with_new_coords_a_box_can_be_only_four_times_its_own_anchor():
    # The first anchor has the best IoU and cannot grow to the box. Only the second is within reach.
    options = {"detector": "darknet", "current": "20,10 350,38", "strides": [8], "augment": False}
    for new_coords, served in ((0, 1), (1, 0)):
        given = {"hyperparameters": {"new_coords": new_coords}, **options}
        assert anchorsmith.check([[100, 10]], **given).checked.metrics.served == served


def test_yolov7_tiny_is_told_from_its_layers_and_says_what_it_assumes(wide, tmp_path):
    tiny = write(tmp_path / "m.yaml", MODEL_YAML.replace("nn.MaxPool2d, [2, 2, 0]", "MP, []"))
    assert anchorsmith.check(wide, config=tiny).spec.detector == "yolov7"
    write(tiny, tiny.read_text().replace("1, Concat, [1]]", "1, SP, [5]]"))
    assert "Assumes YOLOv7's hyp.scratch.tiny.yaml" in str(anchorsmith.check(wide, config=tiny))


def test_a_box_under_min_pos_iou_is_missed_and_not_weakly_matched():
    # On the finest grid, a square of 32 px has an IoU of 0.1, 0.56 and over 0.7 with these.
    sizes = [[10, 10]] * 200 + [[24, 24]] * 300 + [[32, 32]] * 500
    check = anchorsmith.check(sizes, detector="mmdet-rpn")
    assert check.checked.metrics.unassigned == pytest.approx(0.2, abs=0.002)
    heading, row = (line for line in str(check).splitlines() if line.startswith(("Anch", "mmdet")))
    assert (heading.split()[1:3], row.split()[2:4]) == (["Missed", "Weakly"], ["20.0%", "30.0%"])
    assert not anchorsmith.check(sizes, detector="torchvision").checked.metrics.HasField(
        "unassigned"
    )


def test_one_ratio_can_be_fitted_to_whole_scales():
    sizes = plain.random_sizes(300) * (1, 2)
    result = anchorsmith.fit(sizes, detector="tensorflow", ratios=1)
    assert result.message.aspect_ratios == pytest.approx([2], rel=0.25)
