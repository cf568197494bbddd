"""A fold's pool of augmented images, and the batches that every anchor set draws from it."""

import os
from collections.abc import Iterator
from pathlib import Path

import torch
from torch.utils.data import DataLoader
from yolov5.utils.dataloaders import LoadImagesAndLabels, seed_worker

from benchmarks.training.recipe import hyperparameters
from benchmarks.training.records import Settings


def make(images: Path, file: Path, settings: Settings, seed: int) -> None:
    size = settings.input_px
    source = LoadImagesAndLabels(images, size, augment=True, hyp=hyperparameters())
    loader = DataLoader(
        source,
        batch_size=64,
        sampler=[i % len(source) for i in range(settings.pool)],
        num_workers=min(12, os.cpu_count() or 1),
        collate_fn=source.collate_fn,
        worker_init_fn=seed_worker,
        generator=torch.Generator().manual_seed(seed),
    )
    pixels = torch.empty((settings.pool, 3, size, size), dtype=torch.uint8)
    labels = []
    for batch, targets, _, _ in loader:
        pixels[len(labels) : len(labels) + len(batch)] = batch
        labels += [targets[targets[:, 0] == i].numpy() for i in range(len(batch))]
    counts = [len(rows) for rows in labels]
    torch.save((pixels, torch.cat([torch.from_numpy(rows) for rows in labels]), counts), file)


def batches(
    file: Path, settings: Settings, seed: int, device: str
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Endless images in 0..1, with rows of place in the batch, class, x, y, w and h."""
    pixels, rows, counts = torch.load(file, mmap=True)
    pixels, labels, counts = pixels.to(device), rows.split(counts), torch.tensor(counts)
    generator = torch.Generator().manual_seed(seed)
    while True:
        order = torch.randperm(len(pixels), generator=generator)
        for chosen in order.split(settings.batch)[: len(pixels) // settings.batch]:
            targets = torch.cat([labels[i] for i in chosen.tolist()])
            targets[:, 0] = torch.repeat_interleave(counts[chosen])
            images = pixels[chosen.to(device)].contiguous(memory_format=torch.channels_last)
            yield images / 255, targets.to(device)
