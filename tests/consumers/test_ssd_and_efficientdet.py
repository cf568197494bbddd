"""SSD and EfficientDet load what is written for them, and match the share of boxes that we say."""

import ast
import random
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import yaml
from benchmarks.training import dataset
from google.protobuf import descriptor_pool, message_factory, text_format

import anchorsmith
from support import plain

SIZES = plain.random_sizes(3000).clip(1, 600) / (3, 6)


@pytest.fixture(scope="module", params=["neu-det", "receipts", "pcb-128", "bccd"])
def folder_and_samples(request, public, tmp_path_factory):
    samples = random.Random(0).sample(dataset.read(public(request.param)), 300)
    folder = tmp_path_factory.mktemp("set")
    dataset.lay_out(samples, dataset.class_names(samples), folder)
    return folder, samples


def corners_of(sample, size):
    import torch

    rows = torch.tensor([box[1:] for box in sample.boxes]) * torch.tensor([*size, *size])
    return torch.hstack((rows[:, :2] - rows[:, 2:] / 2, rows[:, :2] + rows[:, 2:] / 2)).float()


def ssd_models(detector, result):
    """The stock model, and one with the exported generator."""
    from torchvision.models import detection

    is_lite = detector.endswith("lite")
    build = detection.ssdlite320_mobilenet_v3_large if is_lite else detection.ssd300_vgg16
    stock, ours = (build(weights=None, weights_backbone=None).eval() for _ in range(2))
    made = {}
    exec(result.export().text, made)
    ours.anchor_generator = made["anchor_generator"]
    return stock, ours


def default_boxes(model):
    import torch

    images, _ = model.transform([torch.zeros(3, 100, 100)])
    with torch.no_grad():
        return model.anchor_generator(images, list(model.backbone(images.tensors).values()))[0]


@pytest.mark.parametrize("detector", ["torchvision-ssd", "torchvision-ssdlite"])
def test_torchvision_makes_our_anchors_and_its_head_still_fits(detector):
    import torch

    result = anchorsmith.fit(SIZES, detector=detector)
    stock, ours = ssd_models(detector, result)
    ours([torch.zeros(3, 100, 100)])
    theirs = [(a.width, a.height) for a in result.message.baseline.anchors], result.anchors
    for model, anchors in zip((stock, ours), theirs, strict=True):
        corners = default_boxes(model).numpy()
        distances = np.abs((corners[:, 2:] - corners[:, :2])[:, None] - anchors).max(axis=2)
        assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 0.02


@pytest.mark.parametrize("detector", ["torchvision-ssd", "torchvision-ssdlite"])
def test_torchvisions_reference_augmentation_and_matcher(folder_and_samples, detector):
    import torch
    from torchvision import tv_tensors
    from torchvision.models.detection._utils import Matcher
    from torchvision.ops import box_iou
    from torchvision.transforms import v2

    folder, samples = folder_and_samples
    result = anchorsmith.fit(folder, detector=detector)
    models = ssd_models(detector, result)
    steps = [v2.RandomZoomOut()] * (detector == "torchvision-ssd") + [v2.RandomIoUCrop()]
    augment, side = v2.Compose(steps), result.message.spec.size.width
    torch.manual_seed(0)
    seen = []
    for sample in samples * (3 if len(samples[0].boxes) < 20 else 1):
        size = sample.image_px
        boxes = tv_tensors.BoundingBoxes(
            corners_of(sample, size), format="XYXY", canvas_size=size[::-1]
        )
        image, boxes = augment(
            tv_tensors.Image(torch.zeros(1, *size[::-1], dtype=torch.uint8)), boxes
        )
        boxes = boxes * side / torch.tensor(image.shape[:0:-1]).repeat(2)
        seen.append(boxes[(boxes[:, 2:] > boxes[:, :2]).all(dim=1)])
    for model, metrics in zip(
        models, (result.message.baseline.metrics, result.metrics), strict=True
    ):
        # `SSDMatcher` is this, and then gives every other box its best anchor.
        matcher, anchors = Matcher(model.proposal_matcher.high_threshold, 0), default_boxes(model)
        real = np.mean(np.hstack([matcher(box_iou(anchors, boxes)) >= 0 for boxes in seen]))
        print(f"{metrics.matched:.4f} against {real:.4f}")
        assert metrics.matched == pytest.approx(real, abs=0.03)


def test_effdets_scaling_and_anchors(folder_and_samples, request):
    import torch
    from effdet import get_efficientdet_config
    from effdet.anchors import Anchors
    from effdet.data.transforms import RandomResizePad
    from PIL import Image
    from torchvision.ops import box_iou

    folder, samples = folder_and_samples
    result = anchorsmith.fit(folder, detector="efficientdet")
    stock, ours = (get_efficientdet_config("tf_efficientdet_d0") for _ in range(2))
    ours.update(yaml.safe_load(result.export().text))
    augment = RandomResizePad(512, interpolation="bilinear")
    random.seed(0)
    seen = []
    for sample in samples * (4 if len(samples[0].boxes) < 20 else 1):
        # effdet gives each corner's y first.
        boxes = corners_of(sample, sample.image_px).numpy()[:, [1, 0, 3, 2]]
        labels = {"bbox": boxes, "cls": np.ones(len(boxes))}
        seen.append(torch.tensor(augment(Image.new("RGB", sample.image_px), labels)[1]["bbox"]))
    for config, metrics in ((stock, result.message.baseline.metrics), (ours, result.metrics)):
        anchors = Anchors.from_config(config).boxes
        real = np.mean(np.hstack([box_iou(boxes, anchors).amax(1) >= 0.5 for boxes in seen]))
        print(f"{metrics.matched:.4f} against {real:.4f}")
        # PCB's boxes keep clear of the edges, so more of them outlast a zoom than we simulate.
        leeway = 0.05 if "pcb" in request.node.name else 0.03
        assert metrics.matched == pytest.approx(real, abs=leeway)


def tensorflow_message(name):
    """Its generated modules are too old to import, so their descriptors are read from their
    text."""
    folder = Path(find_spec("object_detection").origin).parent / "protos"
    pool = descriptor_pool.DescriptorPool()
    for file in (*folder.glob("*_anchor_generator_pb2.py"), folder / "anchor_generator_pb2.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.keyword) and node.arg == "serialized_pb":
                pool.AddSerializedFile(node.value.args[0].value.encode("latin-1"))
    return message_factory.GetMessageClass(
        pool.FindMessageTypeByName(f"object_detection.protos.{name}")
    )()


@pytest.mark.parametrize("detector", ["ssd", "tensorflow"])
def test_tensorflows_protos_parse_the_block(detector):
    result = anchorsmith.fit(SIZES, detector=detector)
    inner = result.export().text.partition("{")[2].rpartition("}")[0]
    parsed = text_format.Parse(inner, tensorflow_message("AnchorGenerator"))
    generator = getattr(parsed, parsed.WhichOneof("anchor_generator_oneof"))
    ratios = sorted(1 / ratio for ratio in generator.aspect_ratios)
    assert ratios == pytest.approx(list(result.message.aspect_ratios), rel=1e-4)
    if detector == "ssd":
        assert list(generator.scales) == pytest.approx(list(result.message.scales))
