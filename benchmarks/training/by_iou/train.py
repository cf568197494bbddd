"""One training run of a torchvision detector, and its mAP by pycocotools."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout

import numpy as np
import torch
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torch import nn

from benchmarks.training.by_iou.models import build_model, input_size
from benchmarks.training.dataset import Sample
from benchmarks.training.records import Anchors, Fold, Settings

BATCH = 4
LEAST_AREA_LEFT = 0.3
BACKBONE_RATE, HEAD_RATE = 3e-4, 1e-3
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# A CPU that has to emulate bfloat16 takes some fifteen times as long as in float32.
HAS_BFLOAT16 = DEVICE == "cuda" or torch.ops.mkldnn._is_mkldnn_bf16_supported()

Labelled = tuple[np.ndarray, np.ndarray, np.ndarray]
"""An image's pixels, the corners of its boxes, and their classes, counted from 1."""


def train_and_validate(fold: Fold, anchors: Anchors, settings: Settings) -> tuple[float, float]:
    model = build_model(anchors, len(fold.names), settings)
    model.to(DEVICE, memory_format=torch.channels_last)
    for part in (model.backbone, getattr(model, "head", None)):
        if part and HAS_BFLOAT16:
            _run_in_bfloat16(part)
    training = [_load(sample, fold.names, settings) for sample in fold.training]
    _train(model, _batches(training, settings, fold.number), settings.steps)
    return _validate(model, [_load(sample, fold.names, settings) for sample in fold.held_out])


def _run_in_bfloat16(part: nn.Module) -> None:
    """Its outputs are float32 again, since anchors and losses take their type from them."""
    forward = part.forward

    def in_bfloat16(features):
        if isinstance(features, torch.Tensor):
            features = features.contiguous(memory_format=torch.channels_last)
        with torch.autocast(DEVICE, torch.bfloat16):
            return {name: output.float() for name, output in forward(features).items()}

    part.forward = in_bfloat16


def _load(sample: Sample, names: list[str], settings: Settings) -> Labelled:
    size = input_size(sample.image_px, settings)
    with Image.open(sample.image) as image:
        pixels = np.array(image.convert("RGB").resize(size, Image.BILINEAR))
    rows = np.reshape([box[1:] for box in sample.boxes], (-1, 4)) * (*size, *size)
    corners = np.hstack((rows[:, :2] - rows[:, 2:] / 2, rows[:, :2] + rows[:, 2:] / 2))
    return pixels, corners, np.array([names.index(box[0]) + 1 for box in sample.boxes], int)


def _batches(images: list[Labelled], settings: Settings, seed: int) -> Iterator[list[Labelled]]:
    """They depend on the seed alone, so every anchor set sees the same ones."""
    random = np.random.default_rng(seed)
    while True:
        chosen = random.choice(len(images), BATCH)
        yield [_window(images[place], np.array(settings.window_px), random) for place in chosen]


def _window(image: Labelled, window: np.ndarray, random: np.random.Generator) -> Labelled:
    """A piece of the image, cut at random and perhaps mirrored."""
    pixels, corners, classes = image
    left, top = random.integers(np.maximum(pixels.shape[1::-1] - window, 0) + 1)
    piece = np.zeros((window[1], window[0], 3), np.uint8)
    shown = pixels[top : top + window[1], left : left + window[0]]
    piece[: shown.shape[0], : shown.shape[1]] = shown
    cut = (corners - (left, top, left, top)).clip(0, np.tile(window, 2))
    kept = _areas(cut) > LEAST_AREA_LEFT * _areas(corners)
    if random.random() < 0.5:
        piece = piece[:, ::-1].copy()
        cut[:, [0, 2]] = window[0] - cut[:, [2, 0]]
    return piece, cut[kept], classes[kept]


def _areas(corners: np.ndarray) -> np.ndarray:
    return (corners[:, 2:] - corners[:, :2]).prod(axis=1)


def _tensor(pixels: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(pixels).to(DEVICE).permute(2, 0, 1) / 255


def _train(model: nn.Module, batches: Iterator[list[Labelled]], steps: int) -> None:
    trained = {name: each for name, each in model.named_parameters() if each.requires_grad}
    groups = [
        {"params": [each for name, each in trained.items() if (".body." in name) == is_backbone]}
        for is_backbone in (True, False)
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, [BACKBONE_RATE, HEAD_RATE], steps)
    model.train()
    for _, batch in zip(range(steps), batches, strict=False):
        targets = [
            {
                "boxes": torch.tensor(corners, dtype=torch.float32, device=DEVICE),
                "labels": torch.tensor(classes, device=DEVICE),
            }
            for _, corners, classes in batch
        ]
        losses = model([_tensor(pixels) for pixels, _, _ in batch], targets)
        optimizer.zero_grad()
        sum(losses.values()).backward()
        nn.utils.clip_grad_norm_(trained.values(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()


@torch.no_grad()
def _validate(model: nn.Module, images: list[Labelled]) -> tuple[float, float]:
    """mAP50 and mAP50-95 on whole images."""
    model.eval()
    truths, detections = [], []
    for number, (pixels, corners, classes) in enumerate(images):
        truths += _as_coco(number, corners, classes, np.ones(len(classes)))
        (found,) = model([_tensor(pixels)])
        columns = (found[name].cpu().numpy() for name in ("boxes", "labels", "scores"))
        detections += _as_coco(number, *columns)
    if not detections:
        return 0.0, 0.0
    with redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = {
            "info": {},
            "images": [{"id": number} for number in range(len(images))],
            "categories": [{"id": id_} for id_ in {each["category_id"] for each in truths}],
            "annotations": [each | {"id": id_} for id_, each in enumerate(truths, 1)],
        }
        truth.createIndex()
        scores = COCOeval(truth, truth.loadRes(detections), "bbox")
        scores.params.areaRng = scores.params.areaRng[:1]
        scores.evaluate()
        scores.accumulate()
    precision = scores.eval["precision"][..., 0, -1]
    return float(precision[0].mean()), float(precision.mean())


def _as_coco(
    image: int, corners: np.ndarray, classes: np.ndarray, scores: np.ndarray
) -> list[dict]:
    rows = np.hstack((corners[:, :2], corners[:, 2:] - corners[:, :2])).tolist()
    return [
        {"image_id": image, "category_id": class_, "bbox": box, "score": score}
        | {"area": box[2] * box[3], "iscrowd": 0}
        for box, class_, score in zip(rows, classes.tolist(), scores.tolist(), strict=True)
    ]
