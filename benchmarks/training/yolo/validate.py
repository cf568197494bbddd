"""mAP by YOLOv5's own validation."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch.utils.data import DataLoader
from yolov5 import val
from yolov5.utils.dataloaders import LoadImagesAndLabels

if not hasattr(np, "trapz"):  # yolov5 7.0.14 calls it by the name that NumPy 2.4 dropped
    np.trapz = np.trapezoid


def held_out_loader(images: Path, input_px: int) -> DataLoader:
    # One image a batch: YOLOv5's NMS drops the rest of a batch when a busy machine makes it slow.
    source = LoadImagesAndLabels(images, input_px, batch_size=1, rect=True, pad=0.5)
    return DataLoader(source, collate_fn=source.collate_fn)


def validate(model: torch.nn.Module, loader: DataLoader) -> tuple[float, float]:
    """mAP50 and mAP50-95."""
    with TemporaryDirectory() as folder:
        scores = val.run(
            {"nc": len(model.names)},
            model=model.cpu(),
            dataloader=loader,
            save_dir=Path(folder),
            plots=False,
        )[0]
    return float(scores[2]), float(scores[3])
