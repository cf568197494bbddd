"""Augmented batches. They depend on the seed alone, so every anchor set sees the same ones."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from yolov5.utils.augmentations import box_candidates

from benchmarks.training.dataset import Sample
from benchmarks.training.records import Settings

BATCH = 16
GREY = (114, 114, 114)


def batches(
    samples: list[Sample], names: list[str], settings: Settings, seed: int
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Endless images in 0..1, with rows of place in the batch, class, x, y, w and h."""
    random = np.random.default_rng(seed)
    loaded = [_load(sample, names, settings.input_px) for sample in samples]
    while True:
        chosen = random.choice(len(loaded), BATCH)
        windows = [_window(*loaded[i], np.array(settings.window_px), random) for i in chosen]
        images = torch.from_numpy(np.stack([pixels for pixels, _ in windows]))
        rows = [np.insert(labels, 0, place, axis=1) for place, (_, labels) in enumerate(windows)]
        yield images.permute(0, 3, 1, 2) / 255, torch.from_numpy(np.vstack(rows)).float()


def _load(sample: Sample, names: list[str], input_px: int) -> tuple[np.ndarray, np.ndarray]:
    """RGB pixels with a long side of `input_px`, and rows of class, x, y, w and h in them."""
    size = np.rint(np.multiply(sample.image_px, input_px / max(sample.image_px))).astype(int)
    pixels = cv2.imread(str(sample.image), cv2.IMREAD_COLOR_RGB)
    rows = np.reshape([(names.index(name), *box) for name, *box in sample.boxes], (-1, 5))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), rows * (1, *size, *size)


def _window(
    pixels: np.ndarray, labels: np.ndarray, window: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The image scaled by 0.5 to 1.5, cut at random and perhaps mirrored, with its labels."""
    scale = random.uniform(0.5, 1.5)
    shift = random.random(2) * (window - np.multiply(pixels.shape[1::-1], scale))
    # OpenCV maps the centres of pixels, and labels go by their edges.
    matrix = np.column_stack((np.eye(2) * scale, shift + (scale - 1) / 2))
    pixels = cv2.warpAffine(pixels, matrix, window, borderValue=GREY)
    centres, halves = labels[:, 1:3] * scale + shift, labels[:, 3:] * scale / 2
    whole = np.hstack((centres - halves, centres + halves))
    cut = whole.clip(0, np.tile(window, 2))
    low, high = cut[:, :2] / window, cut[:, 2:] / window
    rows = np.column_stack((labels[:, 0], (low + high) / 2, high - low))
    if random.random() < 0.5:
        pixels, rows[:, 1] = pixels[:, ::-1], 1 - rows[:, 1]
    return pixels, rows[box_candidates(whole.T, cut.T)]
