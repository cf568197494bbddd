"""The table and the loss curves."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.training.records import AnchorSet, Run

COLUMNS = (
    "Anchors",
    "Mean IoU",
    "mAP50",
    "mAP50-95",
    "mAP50 less stock",
    "mAP50-95 less stock",
    "Folds ahead",
    "Last box loss",
)


def table(sets_by_fold: list[list[AnchorSet]], runs: list[Run]) -> str:
    """Markdown: means and standard deviations over folds, and differences within each fold."""
    by_name = _by_name(runs)
    stock = _scores(by_name["Stock"])
    rows = [COLUMNS, ["---"] * len(COLUMNS)]
    for i, (name, own) in enumerate(by_name.items()):
        scores = _scores(own)
        gains = scores - stock
        paired = [*(_spread(gain, "+") for gain in gains), f"{sum(gains[1] > 0)} of {len(own)}"]
        rows.append(
            [
                name,
                f"{np.mean([sets[i].mean_iou for sets in sets_by_fold]):.3f}",
                *(_spread(score) for score in scores),
                *([""] * 3 if name == "Stock" else paired),
                f"{np.mean([run.losses[-1][1] for run in own]):.3f}",
            ]
        )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def draw_losses(runs: list[Run], file: Path) -> None:
    figure = Figure(figsize=(10, 3), layout="constrained")
    panels = figure.subplots(1, 3)
    for name, own in _by_name(runs).items():
        steps, *losses = np.mean([run.losses for run in own], axis=0).T
        for panel, loss, title in zip(panels, losses, ("Box", "Objectness", "Class"), strict=True):
            panel.plot(steps, loss, label=name, linewidth=1)
            panel.set(title=f"{title} loss", xlabel="Step")
    panels[-1].legend()
    figure.savefig(file, dpi=90)


def _by_name(runs: list[Run]) -> dict[str, list[Run]]:
    return {run.name: [other for other in runs if other.name == run.name] for run in runs}


def _scores(runs: list[Run]) -> np.ndarray:
    """(2, folds): mAP50, then mAP50-95."""
    return np.array([(run.map50, run.map50_95) for run in runs]).T


def _spread(values: np.ndarray, sign: str = "") -> str:
    mean = f"{values.mean():{sign}.3f}"
    return f"{mean} ± {values.std(ddof=1):.3f}" if len(values) > 1 else mean
