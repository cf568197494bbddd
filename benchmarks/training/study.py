"""Runs every anchor set on every fold, several at a time, skipping the runs already saved."""

import gc
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.training import dataset, pool
from benchmarks.training.recipe import build_model
from benchmarks.training.records import AnchorSet, Run, Settings, load_run, save
from benchmarks.training.train import train
from benchmarks.training.validate import held_out_loader, validate


@dataclass(frozen=True)
class Fold:
    number: int
    classes: int
    pool_file: Path
    held_out: torch.utils.data.DataLoader


def run_all(
    samples: list[dataset.Sample],
    sets_by_fold: list[list[AnchorSet]],
    settings: Settings,
    out: Path,
    jobs: int,
) -> list[Run]:
    files, futures = [], []
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(jobs, get_context("spawn")) as runner:
        for number, sets in enumerate(sets_by_fold):
            wanted = {out / f"run-{number}-{i}.json": anchors for i, anchors in enumerate(sets)}
            files += wanted
            if missing := [file for file in wanted if not file.exists()]:
                fold = _prepare(samples, number, settings, Path(scratch, str(number)))
                futures += [runner.submit(_run, fold, wanted[f], settings, f) for f in missing]
        for future in futures:
            future.result()
    return [load_run(file) for file in files]


def _prepare(samples: list[dataset.Sample], number: int, settings: Settings, folder: Path) -> Fold:
    names = dataset.class_names(samples)
    training, held_out = dataset.split(samples, number)
    pool_file = folder / "pool.pt"
    pool.make(dataset.lay_out(training, names, folder / "training"), pool_file, settings, number)
    images = dataset.lay_out(held_out, names, folder / "held-out")
    return Fold(number, len(names), pool_file, held_out_loader(images, settings.input_px))


def _run(fold: Fold, anchors: AnchorSet, settings: Settings, file: Path) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_num_threads(2)
    torch.manual_seed(fold.number)
    model = build_model(anchors.anchors_px, fold.classes, settings.input_px)
    batches = pool.batches(fold.pool_file, settings, fold.number, device)
    model, losses = train(model, batches, settings, device)
    run = Run(fold.number, anchors.name, *validate(model, fold.held_out), losses)
    save(file, run)
    print(f"fold {run.fold}, {run.name}: {run.map50:.3f}, {run.map50_95:.3f}", flush=True)
    gc.collect()  # a graphed model refers to itself, and holds its GPU memory until collected
