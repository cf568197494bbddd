"""YOLOv5s and its from-scratch hyperparameters, as the `yolov5` package ships them."""

from importlib.resources import files

import numpy as np
import torch
import yaml
from yolov5.models.yolo import Model
from yolov5.utils.general import LOGGER

LOGGER.setLevel("WARNING")


def hyperparameters() -> dict[str, float]:
    return yaml.safe_load((files("yolov5") / "data/hyps/hyp.scratch-low.yaml").read_text())


def build_model(anchors_px: list[list[float]], classes: int, input_px: int) -> torch.nn.Module:
    config = yaml.safe_load((files("yolov5") / "models/yolov5s.yaml").read_text())
    model = Model(config | {"nc": classes, "anchors": np.reshape(anchors_px, (3, 6)).tolist()})
    model.hyp = hyperparameters()
    # The loss gains are given for 80 classes at 640 px.
    model.hyp["cls"] *= classes / 80
    model.hyp["obj"] *= (input_px / 640) ** 2
    return model
