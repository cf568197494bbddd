"""SSD's levels have unequal numbers of anchors, which scale with the input."""

import re

import numpy as np
import pytest

import anchorsmith
from anchorsmith import InputError, Result
from support import datasets
from support.stack import cli, unnamed

SMALL = np.random.default_rng(0).uniform((14, 8), (40, 16), (2000, 2))
COUNTS = {
    "ssd": [3, 6, 6, 6, 6, 6],
    "torchvision-ssd": [4, 6, 6, 6, 4, 4],
    "torchvision-ssdlite": [6] * 6,
}


def listed(text, name):
    """The numbers on the line of that name."""
    return [float(n) for n in re.findall(r"[\d.]+", re.search(f"{name}[:=](.*)", text)[1])]


@pytest.mark.parametrize("detector", COUNTS)
def test_the_counts_stay_and_the_export_gives_the_same_anchors(detector, tmp_path):
    result = anchorsmith.fit(SMALL, detector=detector)
    assert [len(level.anchors) for level in result.levels] == COUNTS[detector]
    assert (result.verdict, result.metrics.matched > 0.3) == ("replace", True)
    text = result.export().text
    current = {"scales": listed(text, "scales"), "ratios": set(listed(text, "aspect_ratios"))}
    checked = anchorsmith.check(SMALL, detector=detector, current=current).checked
    assert checked.metrics.matched == pytest.approx(result.metrics.matched, abs=1e-3)
    assert anchorsmith.fit(SMALL, detector=detector, current=current).verdict == "keep"

    (tmp_path / "r.json").write_text(result.to_json())
    assert Result.load(tmp_path / "r.json") == result
    result.report(tmp_path / "report.html")


def test_tensorflows_stock_anchors_by_hand():
    check = anchorsmith.check(SMALL, detector="ssd", size=100)
    anchors = np.array([(a.width, a.height) for a in check.checked.anchors])
    assert anchors[:3].tolist() == [[10, 10], [28.28, 14.14], [14.14, 28.28]]
    # The squares of the second level and of the last: 35, the root of 35 x 50, and so on.
    assert anchors[[5, 8, 29, 32], 0].tolist() == [35, 41.83, 95, 97.47]


@pytest.mark.parametrize(
    ("detector", "current"),
    [
        ("ssd", "min_scale=0.2 max_scale=0.95 aspect_ratios=1,2,0.5,3.003,0.3333"),
        ("torchvision-ssd", "scales=0.07,0.15,0.33,0.51,0.69,0.87,1.05 ratios=2,3"),
        ("torchvision-ssdlite", "min_ratio=0.2 max_ratio=0.95 aspect_ratios=2,3"),
        ("efficientdet", "anchor_scale=4 num_scales=3 aspect_ratios=1,2,0.5"),
    ],
)
def test_the_stock_config_as_current_is_the_stock_anchors(detector, current):
    given, stock = (
        [
            (a.width, a.height)
            for a in anchorsmith.check(
                SMALL, detector=detector, size=512, current=c
            ).checked.anchors
        ]
        for c in (current, None)
    )
    np.testing.assert_allclose(given, stock, atol=0.05)


def test_every_task_works_on_the_service(service, tmp_path):
    source = datasets.write_voc(tmp_path / "a", datasets.pictures(100))
    result = service.client.fit(source, detector="torchvision-ssd")
    run = cli(
        "check", source, "--result", result.message.name, "--json", "--server", service.address
    )
    assert f'"matched": {result.metrics.matched}' in run.stdout
    assert unnamed(result) == anchorsmith.fit(source, detector="torchvision-ssd").message
    assert (
        len(service.client.sweep(source, detector="ssd", over="size", values=[300, 512]).points)
        == 2
    )
    assert service.client.compare(source, source, detector="ssd").gain == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"detector": "faster-rcnn"}, "torchvision, detectron2 or mmdet-rpn"),
        ({"detector": "RetinaNet"}, "torchvision-retinanet, detectron2-retinanet"),
        ({"detector": "efficientdet-d3"}, "--size"),
        ({"detector": "ssd", "anchors": 36}, "only 33 anchors on 6 levels"),
        ({"detector": "ssd", "ratios": 3}, "takes 5 ratios"),
        ({"detector": "ssd", "resize": "none"}, "size of its input"),
        ({"detector": "ssd", "current": "scales=0.1,0.2 ratios=1"}, "min_scale=0.2"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(InputError, match=words):
        anchorsmith.fit(SMALL, **options)


@pytest.mark.parametrize(
    ("detector", "words"),
    [
        ("ssd", "helped SSD"),
        ("efficientdet", "helped RetinaNet"),
        ("mmdet-rpn", "less to Faster R-CNN"),
        ("yolov7", "little difference to YOLOv5"),
        ("darknet", "Training alone"),
    ],
)
def test_a_verdict_says_what_is_at_stake_for_its_kind_of_detector(detector, words):
    assert words in anchorsmith.fit(SMALL, detector=detector).reasons[-1]
