"""Real trainers load what anchorsmith writes. `make test-consumers` installs them and runs this."""

import os
import re
import shutil
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest

import anchorsmith
from support import plain
from support.configs import DARKNET_CFG, REGION_CFG
from support.datasets import read, write

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")
SIZES = plain.random_sizes(3000)


def yolov5_config(name, folder):
    import yolov5

    return shutil.copy(Path(yolov5.__file__).parent / "models" / f"{name}.yaml", folder)


@pytest.mark.parametrize("name", ["yolov5n", "hub/yolov5n6", "hub/yolov5-p2", "hub/yolov3-tiny"])
@pytest.mark.parametrize("each", [3, 4])
def test_yolov5_holds_our_numbers(tmp_path, name, each):
    from yolov5.models.yolo import Model

    config = yolov5_config(name, tmp_path)
    levels = len(anchorsmith.fit(SIZES, config=config).levels)
    result = anchorsmith.fit(SIZES, config=config, anchors=levels * each, refit=True)
    result.apply(config)
    head = Model(config).model[-1]
    assert head.stride.tolist() == [level.stride for level in result.levels]
    assert (head.anchors * head.stride.view(-1, 1, 1)).view(
        -1, 2
    ).tolist() == result.anchors.tolist()


def test_bpr_and_fitness_agree_with_yolov5s_on_neu_det(public, monkeypatch):
    """Its `kmean_anchors` scores whatever its k-means gives it, so that is handed our anchors."""
    from yolov5.utils import autoanchor

    sizes = np.array(read(public("neu-det"), resize="letterbox")[0])
    labels = np.column_stack((np.zeros((len(sizes), 3)), sizes / 640))
    dataset = SimpleNamespace(shapes=np.array([[640.0, 640.0]]), labels=[labels])
    result = anchorsmith.fit(public("neu-det"), detector="yolov5", refit=True)
    stock = [(a.width, a.height) for a in result.message.baseline.anchors]
    for anchors, ours in (
        (result.anchors, result.metrics),
        (stock, result.message.baseline.metrics),
    ):
        said = []
        monkeypatch.setattr(
            "scipy.cluster.vq.kmeans", lambda *_, a=anchors, **__: (a / sizes.std(0), 0)
        )
        monkeypatch.setattr(autoanchor.LOGGER, "info", said.append)
        autoanchor.kmean_anchors(dataset, gen=0, verbose=True)
        assert re.search(r"([\d.]+) best possible recall", said[-1])[1] == f"{ours.bpr:.4f}"
        assert fitness_in_yolov5(autoanchor, dataset) == pytest.approx(ours.fitness, abs=5e-5)


def fitness_in_yolov5(autoanchor, dataset):
    """It keeps the fitness in a local variable, which is read here as the function returns."""
    found = []

    def watch(frame, event, _):
        if event == "return" and frame.f_code is autoanchor.kmean_anchors.__code__:
            found.append(float(frame.f_locals["f"]))

    sys.setprofile(watch)
    try:
        autoanchor.kmean_anchors(dataset, gen=0, verbose=False)
    finally:
        sys.setprofile(None)
    return found[0]


@pytest.mark.parametrize("detector", ["torchvision", "torchvision-retinanet"])
def test_torchvision_generates_our_anchors(detector):
    result, names = anchorsmith.fit(SIZES * np.float32([0.5, 2]), detector=detector), {}
    exec(result.export().text, names)
    corners = np.concatenate(names["anchor_generator"].cell_anchors)
    assert sorted((corners[:, 2:] - corners[:, :2]).tolist()) == sorted(result.anchors.tolist())


@pytest.mark.parametrize(
    ("text", "count"), [(DARKNET_CFG, 8), (REGION_CFG, 3)], ids=["yolo", "region"]
)
def test_opencv_decodes_with_our_anchors(tmp_path, text, count):
    """With weights of zero, each predicted box is its anchor."""
    import cv2

    config = write(tmp_path / "model.cfg", text)
    result = anchorsmith.fit(SIZES, config=config, anchors=count)
    result.apply(config)
    network = cv2.dnn.readNetFromDarknet(str(config), str(write(tmp_path / "w", bytes(1 << 16))))
    network.setInput(np.zeros((1, 3, 320, 416), np.float32))
    outputs = network.forward(network.getUnconnectedOutLayersNames())
    for output, level in zip(sorted(outputs, key=len, reverse=True), result.levels, strict=True):
        expected = [(anchor.width, anchor.height) for anchor in level.anchors]
        assert len(output) == 416 * 320 // level.stride**2 * len(expected)
        np.testing.assert_allclose(output[: len(expected), 2:4] * (416, 320), expected, rtol=1e-4)


@pytest.mark.parametrize("name", ["yolov5n", "hub/yolov5n6"])
@pytest.mark.parametrize("half", [True, False])
def test_a_real_checkpoint_is_read(tmp_path, name, half):
    import torch
    from yolov5.models.yolo import Model

    model = Model(yolov5_config(name, tmp_path))
    head = model.model[-1]
    head.anchors *= torch.rand(head.anchors.shape) / 10 + 1
    saved = {
        "model": model.half() if half else model,
        "ema": None,
        "opt": {"imgsz": 512},
        "best_fitness": np.zeros(1),
    }
    torch.save(saved, tmp_path / "best.pt")
    spec = anchorsmith.check(SIZES, config=tmp_path / "best.pt").spec
    pixels = head.anchors.double() * head.stride.view(-1, 1, 1)
    assert [[a.width, a.height] for a in spec.current] == pixels.view(-1, 2).tolist()
    assert (spec.strides, spec.size.width) == (head.stride.tolist(), 512)


@pytest.mark.parametrize("builder", ["fasterrcnn_resnet50_fpn", "retinanet_resnet50_fpn"])
@pytest.mark.parametrize("suffix", ["", "_v2"])
def test_torchvisions_builders_train_as_the_notes_say(builder, suffix):
    import torch
    from torchvision.models import detection

    has_rpn, names = "rcnn" in builder, {}
    exec(
        anchorsmith.fit(SIZES / 3, detector="torchvision" if has_rpn else "torchvision-retinanet")
        .export()
        .text,
        names,
    )
    ours, build = names["anchor_generator"], getattr(detection, builder + suffix)
    keyword = {"rpn_anchor_generator" if has_rpn else "anchor_generator": ours}
    model = build(weights_backbone=None, min_size=128, **({} if suffix else keyword))
    holder = model.rpn if has_rpn else model
    if suffix:
        holder.anchor_generator = ours
    target = {"boxes": torch.tensor([[9.0, 9, 40, 50]]), "labels": torch.tensor([1])}
    assert all(loss.isfinite() for loss in model([torch.rand(3, 128, 128)], [target]).values())
    assert holder.anchor_generator is ours


@pytest.mark.parametrize("detector", ["mmdet-rpn", "mmdet-retinanet", "mmdet-yolov3", "mmyolo"])
def test_mmdetection_generates_our_anchors(detector):
    # Its package imports compiled operators, which the generators do not use.
    sys.modules.update(dict.fromkeys(("mmcv.ops", "mmcv.ops.roi_align"), MagicMock()))
    for name in ("models", "models.task_modules"):
        package = sys.modules[f"mmdet.{name}"] = ModuleType(name)
        package.__path__ = [str(Path(find_spec("mmdet").origin).parent.joinpath(*name.split(".")))]
    generators = import_module("mmdet.models.task_modules.prior_generators.anchor_generator")

    result, names = anchorsmith.fit(SIZES * np.float32([0.5, 2]), detector=detector, refit=True), {}
    exec(result.export().text, names)
    config = names.get("anchor_generator") or names["prior_generator"]
    generator = getattr(generators, config.pop("type").removeprefix("mmdet."))(**config)
    made = dict(
        zip((stride for stride, _ in generator.strides), generator.base_anchors, strict=True)
    )
    for level in result.levels:
        sides = (made[level.stride][:, 2:] - made[level.stride][:, :2]).tolist()
        np.testing.assert_allclose(
            sorted(sides), sorted([a.width, a.height] for a in level.anchors), atol=0.01
        )
