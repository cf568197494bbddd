"""Trains one anchor set on one fold, unless that run is already saved."""

import hashlib
import json
import time
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from benchmarks.training import dataset
from benchmarks.training.records import Anchors, Fold, Run, Settings


def trainer_of(detector: str) -> Any:
    """The package that fits the arms of that detector and trains it."""
    return import_module(f"benchmarks.training.{'yolo' if detector == 'yolov5' else 'by_iou'}")


def run(
    samples: list[dataset.Sample], number: int, anchors: Anchors, settings: Settings, out: Path
) -> Run:
    asked = [sample.boxes for sample in samples], anchors, settings
    file = out / f"run-{number}-{hashlib.sha256(repr(asked).encode()).hexdigest()[:12]}.json"
    if not file.exists():
        start = time.monotonic()
        fold = Fold(number, dataset.class_names(samples), *dataset.split(samples, number))
        torch.manual_seed(number)
        scores = trainer_of(settings.detector).train_and_validate(fold, anchors, settings)
        done = Run(anchors, *scores)
        file.write_text(json.dumps(asdict(done)))
        print(f"fold {number}, {time.monotonic() - start:.0f} s: {done}", flush=True)
    return Run(**json.loads(file.read_text()))
