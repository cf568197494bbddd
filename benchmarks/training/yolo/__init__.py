"""YOLOv5n from scratch, with the model, loss and validation of the `yolov5` package."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.training import dataset
from benchmarks.training.records import Anchors, Fold, Settings
from benchmarks.training.yolo.arms import ARMS, anchors_of
from benchmarks.training.yolo.batches import batches
from benchmarks.training.yolo.train import build_model, train
from benchmarks.training.yolo.validate import held_out_loader, validate

__all__ = ["ARMS", "DEFAULT_ARMS", "DEFAULT_STEPS", "anchors_of", "train_and_validate"]

DEFAULT_ARMS = ["stock", "autoanchor", "advice"]
DEFAULT_STEPS = 1500


def train_and_validate(fold: Fold, anchors: Anchors, settings: Settings) -> tuple[float, float]:
    model = build_model(anchors, len(fold.names))
    model = train(model, batches(fold.training, fold.names, settings, fold.number), settings.steps)
    with TemporaryDirectory() as folder:
        images = dataset.lay_out(fold.held_out, fold.names, Path(folder))
        return validate(model, held_out_loader(images, settings.input_px))
