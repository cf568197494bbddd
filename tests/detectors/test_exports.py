import json
import re

import numpy as np
import pytest
import yaml

import anchorsmith
from anchorsmith.detectors.profiles import PROFILES
from support import plain

SIZES = plain.random_sizes(2000)
TALL = SIZES * np.float32([0.3, 3])


def fitted(detector, sizes=SIZES):
    result = anchorsmith.fit(sizes, detector=detector, refit=True)
    return result, result.export().text


def python_value(text):
    names = {"AnchorGenerator": dict}
    exec(re.sub(r"^from .*", "", text), names)
    return names.get("anchor_generator") or names["prior_generator"]


def numbers_in(text):
    return [float(word) for word in re.findall(r"[\d.]+", text)]


@pytest.mark.parametrize(
    "detector", [name for name, p in PROFILES.items() if not p.form and not p.only_decodes]
)
def test_pairs_are_whole_distinct_and_scored_as_such(detector):
    tiny = plain.random_sizes(2000) / 40
    result, _ = fitted(detector, tiny)
    anchors = result.anchors
    assert all(w % 1 == h % 1 == 0 or (w, h) in PROFILES[detector].stock for w, h in anchors)
    assert len(np.unique(anchors, axis=0)) == len(PROFILES[detector].stock)
    assert result.metrics.mean_iou == pytest.approx(plain.objective(tiny, anchors), abs=1e-6)


def test_the_order_and_unit_of_each_list():
    result, _ = fitted("yolov5")
    flat, levels = result.anchors.ravel().tolist(), result.anchors.reshape(3, 3, 2)
    text = {
        name: result.export(name, force=True).text
        for name in PROFILES
        if PROFILES[name].strides == (8, 16, 32)
    }
    assert yaml.safe_load(text["yolov7"])["anchors"] == levels.reshape(3, 6).tolist()
    assert np.array_equal(python_value(text["mmyolo"])["base_sizes"], levels)
    assert np.array_equal(python_value(text["mmdet-yolov3"])["base_sizes"], levels[::-1])
    assert python_value(text["mmdet-yolov3"])["strides"] == [32, 16, 8]
    assert numbers_in(text["keras-yolo3"]) == list(map(int, text["rknn"].splitlines())) == flat
    assert [numbers_in(row) for row in re.findall("anchors = (.*)", text["darknet"])] == [flat] * 3
    for part in yaml.safe_load(text["paddle"]).values():
        assert np.array_equal(np.array(part["anchors"])[part["anchor_masks"]], levels[::-1])
    decoders = json.loads(text["hailo"])["bbox_decoders"]
    assert np.array_equal([np.transpose([d["w"], d["h"]]) for d in decoders], levels)
    assert "stretch" in result.export("darknet").notes[-1]


def test_darknet_v2_is_in_grid_cells():
    result, text = fitted("darknet-v2")
    assert (
        numbers_in(re.search("anchors = (.*)", text)[1]) == (result.anchors.ravel() / 32).tolist()
    )


def crossed(sizes, heights_to_widths):
    root = np.sqrt(heights_to_widths)
    return np.array([(size / r, size * r) for size in np.ravel(sizes) for r in root])


def rebuilt(detector, text):
    """The anchors that the detector would generate from the text."""
    if detector.startswith("torchvision"):
        made = python_value(text)
        return np.rint(crossed(made["sizes"], made["aspect_ratios"][0]) / 2) * 2
    if detector.startswith("detectron2"):
        made = yaml.safe_load(text)["MODEL"]["ANCHOR_GENERATOR"]
        return crossed(made["SIZES"], made["ASPECT_RATIOS"][0])
    if detector.startswith("mmdet"):
        made = python_value(text)
        return crossed(np.outer(made["strides"], made["scales"]), made["ratios"])
    if detector == "efficientdet":
        made = yaml.safe_load(text)
        levels = np.arange(made["min_level"], made["max_level"] + 1, 1 / made["num_scales"])
        return crossed(
            made["anchor_scale"] * 2**levels, np.sort(1 / np.array(made["aspect_ratios"]))
        )
    low, high, scale, *widths_to_heights, steps = numbers_in(text)
    sizes = scale * 2 ** np.arange(low, high + 1, 1 / steps)
    return crossed(sizes, 1 / np.array(widths_to_heights[::-1]))


@pytest.mark.parametrize(
    "detector", [name for name, p in PROFILES.items() if p.form and not p.per_level]
)
def test_tall_boxes_get_tall_anchors_from_sizes_and_ratios(detector):
    result, text = fitted(detector, TALL)
    anchors = rebuilt(detector, text)
    np.testing.assert_allclose(anchors, result.anchors, rtol=1e-4, atol=0.006)
    assert (anchors[:, 1] > 2 * anchors[:, 0]).all()
    assert result.metrics.mean_iou == pytest.approx(plain.objective(TALL, anchors), abs=1e-4)
    assert result.metrics.mean_iou > result.message.baseline.metrics.mean_iou + 0.1


@pytest.mark.parametrize(
    ("fitted_for", "wanted", "words"),
    [
        ("yolov5", "torchvision", "--for torchvision"),
        ("torchvision", "mmdet-rpn", "--for mmdet-rpn"),
        ("torchvision", "yolov5", "--for yolov5"),
        ("yolov5", "k210", "one head"),
        ("yolov5", "yolov8", "anchor-free"),
        (None, "", "--for"),
    ],
)
def test_a_result_in_the_wrong_form_is_refused(fitted_for, wanted, words):
    with pytest.raises(anchorsmith.InputError, match=words):
        anchorsmith.fit(SIZES, detector=fitted_for).export(wanted)


def test_notes_name_what_else_must_change():
    assert (
        "num_base_priors=4"
        in anchorsmith.fit(SIZES, detector="mmyolo", anchors=12).export().notes[0]
    )
    assert "[0,1,2]" in anchorsmith.fit(SIZES, detector="keras-yolo3", anchors=6).export().notes[0]
    for refused in (
        lambda: anchorsmith.fit(SIZES, detector="keras-yolo3", anchors=12),
        lambda: anchorsmith.fit(SIZES, anchors=6).export("keras-yolo3"),
    ):
        with pytest.raises(anchorsmith.InputError, match="keras-yolo3 takes"):
            refused()
