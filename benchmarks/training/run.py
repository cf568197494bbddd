"""Trains one anchor set on one fold, unless that run is already saved."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.training import dataset
from benchmarks.training.batches import batches
from benchmarks.training.records import Anchors, Run, Settings
from benchmarks.training.train import build_model, train
from benchmarks.training.validate import held_out_loader, validate


def run(
    samples: list[dataset.Sample], fold: int, anchors_px: Anchors, settings: Settings, out: Path
) -> Run:
    asked = [sample.boxes for sample in samples], anchors_px, settings
    file = out / f"run-{fold}-{hashlib.sha256(repr(asked).encode()).hexdigest()[:12]}.json"
    if not file.exists():
        names, (training, held_out) = dataset.class_names(samples), dataset.split(samples, fold)
        torch.manual_seed(fold)
        model = build_model(anchors_px, len(names))
        model = train(model, batches(training, names, settings, fold), settings.steps)
        with TemporaryDirectory() as folder:
            images = dataset.lay_out(held_out, names, Path(folder))
            done = Run(anchors_px, *validate(model, held_out_loader(images, settings.input_px)))
        file.write_text(json.dumps(asdict(done)))
        print(f"fold {fold}: {done}", flush=True)
    return Run(**json.loads(file.read_text()))
