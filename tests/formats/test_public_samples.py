"""Exports as their tools saved them. The counts were made without anchorsmith."""

import numpy as np
import pytest

import anchorsmith
from support.datasets import read

HELD = {
    "formats/coco-mini": 1363,
    "formats/createml": 112,
    "formats/cvat-video": 1751,
    "formats/darknet": 8176,
    "formats/dota": 984,
    "formats/hf-imagefolder": 126,
    "formats/hf-jsonl-no-images/train": 13004,
    "formats/keras-yolo-list-coco-val2017": 36781,
    "formats/kitti": 10,
    "formats/label-studio-converter": 32,
    "formats/labelme": 31,  # 35 shapes, some of them pieces of one object
    "formats/labelme-as-voc": 9,
    "formats/sagemaker-cats": 4,
    "formats/visdrone-native": 1317,
    "formats/yolo-obb": 133,
    "formats/yolo-pose": 21,
    "formats/yolo-roboflow": 3422,
    "formats/yolo-seg": 30,
    "formats/yolo-ultralytics-coco8": 30,
    "messy/csv-semicolon-gtsdb": 1199,
    "messy/csv-width-height-are-box-size": 22169,
    "messy/voc-float": 87,
    "messy/voc-no-objects": 9,
    "messy/voc-no-size": 105,
    "messy/voc-outside-image": 33,
    "messy/voc-part-children": 20,
    "messy/voc-swapped-minmax": 1709,
    "messy/voc-us-ascii-decl": 46,
    "messy/voc-zero-size": 15,
    "messy/yolo-confidence-column": 46,
    "messy/yolo-crlf-label-studio": 25,
    "messy/yolo-crlf-over1-empty": 82,
    "messy/yolo-extra-attribute-columns": 18,
    "messy/yolo-mixed-boxes-polygons": 88,
    "messy/yolo-roboflow-labels-without-images": 164,
}


@pytest.mark.parametrize("sample", HELD)
def test_every_box_is_kept_or_counted(public, sample):
    archive, name = sample.split("/", 1)
    _, dataset = read(public(archive) / name, split="all", image_size=5000)
    assert dataset.boxes + sum(dataset.skipped.values()) == HELD[sample]
    assert dataset.boxes > HELD[sample] / 2
    assert not dataset.unreadable_files


def test_eight_formats_give_the_same_boxes_and_score(public):
    folder = public("formats") / "same-boxes-padilla"
    sources = sorted((folder / "gts").iterdir())
    sides = [np.sort(read(source, images=folder / "images")[0], axis=0) for source in sources]
    scores = [anchorsmith.fit(s, images=folder / "images").metrics.mean_iou for s in sources]
    assert np.shape(sides) == (8, 273, 2)
    assert np.ptp(sides, axis=0).max() <= 0.011
    assert np.ptp(scores) < 1e-4
