"""Train YOLOv5n with several anchor sets on the same folds and batches, and compare their mAP."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.training import arms, dataset, report
from benchmarks.training.records import Settings
from benchmarks.training.run import run


def main() -> None:
    parser = _parser()
    args = parser.parse_args()
    window_px = tuple(args.window_px or (args.input_px, args.input_px))
    if min(args.input_px, *window_px, args.steps, args.jobs) < 1:
        parser.error("sizes, --steps and --jobs must be positive")
    if any(side % 32 for side in (args.input_px, *window_px)):
        parser.error("--input-px and --window-px must be multiples of 32")
    if unknown := [arm for arm in args.arms if arm not in arms.ARMS and arm.count(",") != 17]:
        parser.error(f"{unknown[0]} is neither one of {', '.join(arms.ARMS)} nor 18 numbers")
    samples = dataset.read(args.dataset)
    if sum(bool(sample.boxes) for sample in samples) < dataset.PARTS:
        parser.error(f"{args.dataset} has fewer than five images with VOC or YOLO boxes")
    settings = Settings(args.input_px, window_px, args.steps)
    out = args.out or Path("build/training", args.dataset.resolve().name)
    out.mkdir(parents=True, exist_ok=True)

    runs, started = {arm: [] for arm in args.arms}, {}
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        for fold in range(args.folds):
            for arm, own in runs.items():
                anchors = arms.anchors_of(arm, dataset.split(samples, fold)[0], args.input_px)
                # Two arms with the same anchors share a run.
                if (key := (fold, repr(anchors))) not in started:
                    started[key] = pool.submit(run, samples, fold, anchors, settings, out)
                own.append(started[key])
    print(report.table({arm: [each.result() for each in own] for arm, own in runs.items()}))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.training", description=__doc__)
    add = parser.add_argument
    add("dataset", type=Path, help="a folder of images with VOC XML or YOLO labels")
    add("--arms", nargs="+", default=["stock", "autoanchor", "advice"], help="the anchor sets")
    add("--input-px", type=int, default=128, help="the long side of an image in the network")
    add("--window-px", type=int, nargs=2, metavar=("W", "H"), help="train on pieces of this size")
    add("--steps", type=int, default=1500, help="steps a run")
    add("--folds", type=int, default=3, choices=range(1, dataset.PARTS + 1), help="fifths to test")
    add("--jobs", type=int, default=1, help="runs at a time")
    add("--out", type=Path, help="for the runs; a stopped study resumes from it")
    return parser


if __name__ == "__main__":
    main()
