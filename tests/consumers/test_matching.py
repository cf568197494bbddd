"""`matched` against the trainers' own loaders and matchers, with boxes in their real places."""

import os
import random
from importlib.resources import files
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from benchmarks.training import dataset

import anchorsmith
from support import datasets

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")


@pytest.fixture(scope="module", params=["generated", "neu-det", "receipts", "pcb-128", "bccd"])
def samples(request, tmp_path_factory):
    if request.param != "generated":
        return dataset.read(request.getfixturevalue("public")(request.param))
    made = datasets.pictures(300, boxes=8)
    return dataset.read(datasets.write_yolo(tmp_path_factory.mktemp("yolo"), made))


def both(result):
    return (result.baseline.anchors, result.baseline.metrics), (
        [a for level in result.levels for a in level.anchors],
        result.metrics,
    )


@pytest.mark.parametrize(
    ("size", "changes"),
    [(640, {}), (128, {}), (320, {"mosaic": 0.5, "scale": 0.9, "degrees": 10, "shear": 2})],
)
def test_yolov5s_loader_and_targets(samples, tmp_path, size, changes):
    import torch
    from yolov5.utils.dataloaders import LoadImagesAndLabels
    from yolov5.utils.loss import ComputeLoss

    hyp = yaml.safe_load((files("yolov5") / "data/hyps/hyp.scratch-low.yaml").read_text()) | changes
    images = dataset.lay_out(samples, dataset.class_names(samples), tmp_path / "set")
    own = datasets.write(tmp_path / "hyp.yaml", yaml.safe_dump(hyp)) if changes else None
    result = anchorsmith.fit(images.parent, detector="yolov5", size=size, hyp=own).message

    random.seed(0)
    loader = LoadImagesAndLabels(
        images, size, augment=True, hyp=hyp | dict.fromkeys(("hsv_h", "hsv_s", "hsv_v"), 0)
    )
    targets = torch.cat([loader[i % len(loader)][1] for i in range(1500)])
    # The column for the image numbers the boxes, to tell which of them get a positive.
    targets[:, 0] = torch.arange(len(targets))
    strides = torch.tensor([8, 16, 32])
    outputs = [torch.empty(1, 3, size // stride, size // stride, 0) for stride in strides]
    for anchors, metrics in both(result):
        cells = torch.tensor([(a.width, a.height) for a in anchors]).view(3, 3, 2) / strides.view(
            3, 1, 1
        )
        loss = SimpleNamespace(na=3, nl=3, anchors=cells, hyp=hyp, device="cpu")
        positives = torch.cat(
            [level[0] for level in ComputeLoss.build_targets(loss, outputs, targets)[2]]
        )
        real = len(positives.unique()) / len(targets)
        print(f"{metrics.matched:.4f} against {real:.4f}")
        assert metrics.matched == pytest.approx(real, abs=0.01)


@pytest.mark.parametrize(
    ("detector", "threshold"), [("torchvision", 0.7), ("torchvision-retinanet", 0.5)]
)
def test_torchvisions_generator_and_matcher(samples, tmp_path, detector, threshold):
    import torch
    from torchvision.models.detection import _utils, anchor_utils, faster_rcnn, retinanet, transform
    from torchvision.ops import box_iou

    # Few images, as the real thing is slow; for ours they are the whole dataset too.
    samples = random.Random(0).sample(
        samples, min(len(samples), 1500 * len(samples) // sum(len(s.boxes) for s in samples))
    )
    dataset.lay_out(samples, dataset.class_names(samples), tmp_path)
    result = anchorsmith.fit(tmp_path, detector=detector).message
    generators = (
        (faster_rcnn if detector == "torchvision" else retinanet)._default_anchorgen(),
        anchor_utils.AnchorGenerator(
            tuple(tuple(level.sizes) for level in result.levels), (tuple(result.aspect_ratios),) * 5
        ),
    )
    resize, matcher = (
        transform.GeneralizedRCNNTransform(800, 1333, [0], [1]),
        _utils.Matcher(threshold, 0),
    )
    found = [[], []]
    for sample in samples:
        rows = torch.tensor([box[1:] for box in sample.boxes]) * torch.tensor(sample.image_px * 2)
        corners = torch.hstack((rows[:, :2] - rows[:, 2:] / 2, rows[:, :2] + rows[:, 2:] / 2))
        batch, (target,) = resize([torch.zeros(1, *sample.image_px[::-1])], [{"boxes": corners}])
        height, width = batch.tensors.shape[2:]
        maps = [
            torch.empty(1, 0, -(-height // level.stride), -(-width // level.stride))
            for level in result.levels
        ]
        for generator, matched in zip(generators, found, strict=True):
            (anchors,) = generator(batch, maps)
            for box in target["boxes"]:
                ious = box_iou(
                    box[None], anchors[(anchors[:, 1] < box[3]) & (anchors[:, 3] > box[1])]
                )
                matched.append(bool((matcher(ious) >= 0).any()))
    for (_, metrics), matched in zip(both(result), found, strict=True):
        print(f"{metrics.matched:.4f} against {np.mean(matched):.4f}")
        assert metrics.matched == pytest.approx(np.mean(matched), abs=0.03)
