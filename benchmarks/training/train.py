"""One training run."""

import math
from collections.abc import Iterator
from copy import deepcopy

import torch
from yolov5.utils.loss import ComputeLoss
from yolov5.utils.torch_utils import smart_optimizer

from benchmarks.training.records import Settings

WARMUP_STEPS = 100
STEPS_A_POINT = 20


def train(
    model: torch.nn.Module,
    batches: Iterator[tuple[torch.Tensor, torch.Tensor]],
    settings: Settings,
    device: str,
) -> tuple[torch.nn.Module, list[list[float]]]:
    """Returns the moving average of the weights, and the loss curve."""
    on_gpu = device == "cuda"
    hyp = model.hyp
    model.to(device, memory_format=torch.channels_last).train()
    average, criterion = deepcopy(model), ComputeLoss(model)
    averaged, current = _float_state(average), _float_state(model)
    optimizer = smart_optimizer(model, "SGD", hyp["lr0"], hyp["momentum"], hyp["weight_decay"])
    scaler = torch.amp.GradScaler(enabled=on_gpu)
    mixed_precision = torch.autocast("cuda", enabled=on_gpu, cache_enabled=False)
    if on_gpu:
        # At this size, launching the kernels one by one takes longer than running them.
        with mixed_precision:
            model = torch.cuda.make_graphed_callables(model, (next(batches)[0],))
    curve, recent = [], []
    for step, (images, targets) in zip(range(1, settings.steps + 1), batches, strict=False):
        _schedule(optimizer, hyp, step, settings.steps)
        with mixed_precision:
            loss, parts = criterion(model(images), targets)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 10.0)
        scaler.step(optimizer)
        scaler.update()
        torch._foreach_lerp_(averaged, current, 1 - 0.9999 * -math.expm1(-step / 2000))
        recent.append(parts)
        if step % STEPS_A_POINT == 0 or step == settings.steps:
            curve.append([step, *torch.stack(recent).mean(0).tolist()])
            recent.clear()
    return average, curve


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
