"""One training run of YOLOv5n, with the model, loss and hyperparameters of the `yolov5` package."""

import math
from collections.abc import Iterator
from copy import deepcopy
from importlib.resources import files

import numpy as np
import torch
import yaml
from yolov5.models.yolo import Model
from yolov5.utils.general import LOGGER
from yolov5.utils.loss import ComputeLoss
from yolov5.utils.torch_utils import smart_optimizer

from benchmarks.training.records import Anchors

LOGGER.setLevel("WARNING")
WARMUP_STEPS = 100
NOMINAL_BATCH = 64
GAINS = {"obj": 1.0, "cls": 0.25}
"""YOLOv5 scales these down for a small input and few classes. Short runs then hardly start."""


def build_model(anchors_px: Anchors, classes: int) -> torch.nn.Module:
    config, hyperparameters = (
        yaml.safe_load((files("yolov5") / name).read_text())
        for name in ("models/yolov5n.yaml", "data/hyps/hyp.scratch-low.yaml")
    )
    model = Model(config | {"nc": classes, "anchors": np.reshape(anchors_px, (3, 6)).tolist()})
    model.hyp = hyperparameters | GAINS
    return model


def train(
    model: torch.nn.Module, batches: Iterator[tuple[torch.Tensor, torch.Tensor]], steps: int
) -> torch.nn.Module:
    """Returns the moving average of the weights."""
    device, hyp = "cuda" if torch.cuda.is_available() else "cpu", model.hyp
    model.to(device, memory_format=torch.channels_last).train()
    average, criterion = deepcopy(model), ComputeLoss(model)
    averaged, current = _float_state(average), _float_state(model)
    optimizer = smart_optimizer(model, "SGD", hyp["lr0"], hyp["momentum"], hyp["weight_decay"])
    for step, (images, targets) in zip(range(1, steps + 1), batches, strict=False):
        _schedule(optimizer, hyp, step, steps)
        with torch.autocast(device, torch.bfloat16):
            outputs = model(images.to(device))
        loss, _ = criterion([output.float() for output in outputs], targets.to(device))
        optimizer.zero_grad()
        (loss * NOMINAL_BATCH / len(images)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 10.0, foreach=True)
        optimizer.step()
        torch._foreach_lerp_(averaged, current, 1 - 0.9999 * -math.expm1(-step / 2000))
    return average


def _float_state(model: torch.nn.Module) -> list[torch.Tensor]:
    return [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]


def _schedule(
    optimizer: torch.optim.Optimizer, hyp: dict[str, float], step: int, steps: int
) -> None:
    """Linear decay after a warm-up, in which the biases (the first group) start high."""
    rate = hyp["lr0"] * _between(1, hyp["lrf"], step / steps)
    warm = min(step / WARMUP_STEPS, 1)
    for group, start in zip(optimizer.param_groups, (hyp["warmup_bias_lr"], 0, 0), strict=True):
        group["lr"] = _between(start, rate, warm)
        group["momentum"] = _between(hyp["warmup_momentum"], hyp["momentum"], warm)


def _between(start: float, end: float, share: float) -> float:
    return start + (end - start) * share
