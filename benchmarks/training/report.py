"""The table of a study."""

import numpy as np

from benchmarks.training.records import Run

COLUMNS = "Anchors", "mAP50", "mAP50-95", "mAP50-95 less the first row", "Folds ahead"


def table(runs_by_arm: dict[str, list[Run]]) -> str:
    """Markdown: means and standard deviations over folds, and differences within each fold."""
    rows = [COLUMNS, ["---"] * len(COLUMNS)]
    first = next(iter(runs_by_arm.values()))
    for arm, runs in runs_by_arm.items():
        map50, map50_95 = np.array([(run.map50, run.map50_95) for run in runs]).T
        gains = map50_95 - [run.map50_95 for run in first]
        paired = [_spread(gains, "+"), f"{sum(gains > 0)} of {len(runs)}"]
        if runs == first:
            paired = ["" if runs is first else "the same anchors", ""]
        rows.append([arm, _spread(map50), _spread(map50_95), *paired])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _spread(values: np.ndarray, sign: str = "") -> str:
    mean = f"{values.mean():{sign}.3f}"
    return f"{mean} ± {values.std(ddof=1):.3f}" if len(values) > 1 else mean
