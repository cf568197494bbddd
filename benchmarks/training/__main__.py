"""Train a detector with several anchor sets on the same batches, and compare their mAP."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.training import dataset, report
from benchmarks.training.records import Settings
from benchmarks.training.run import run, trainer_of

DETECTORS = ("yolov5", "retinanet", "faster-rcnn", "ssd")


def main() -> None:
    parser = _parser()
    args = parser.parse_args()
    trainer = trainer_of(args.detector)
    args.arms = args.arms or trainer.DEFAULT_ARMS
    args.steps = trainer.DEFAULT_STEPS if args.steps is None else args.steps
    window_px = tuple(args.window_px or (args.input_px, args.input_px))
    if min(args.input_px, *window_px, args.steps, args.jobs) < 1:
        parser.error("sizes, --steps and --jobs must be positive")
    if any(side % 32 for side in (args.input_px, *window_px)):
        parser.error("--input-px and --window-px must be multiples of 32")
    for arm in args.arms:
        if arm not in trainer.ARMS and not (args.detector == "yolov5" and arm.count(",") == 17):
            parser.error(f"{arm} is not one of {', '.join(trainer.ARMS)}")
    samples = dataset.read(args.dataset)
    if sum(bool(sample.boxes) for sample in samples) < dataset.PARTS:
        parser.error(f"{args.dataset} has fewer than five images with VOC or YOLO boxes")
    settings = Settings(args.detector, args.input_px, window_px, args.steps)
    out = args.out or Path("build/training", args.dataset.resolve().name)
    out.mkdir(parents=True, exist_ok=True)

    runs, started = {arm: [] for arm in args.arms}, {}
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        for fold in range(args.folds):
            for arm, own in runs.items():
                anchors = trainer.anchors_of(arm, dataset.split(samples, fold)[0], settings)
                # Two arms with the same anchors share a run.
                if (key := (fold, repr(anchors))) not in started:
                    started[key] = pool.submit(run, samples, fold, anchors, settings, out)
                own.append(started[key])
    print(report.table({arm: [each.result() for each in own] for arm, own in runs.items()}))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.training", description=__doc__)
    add = parser.add_argument
    add("dataset", type=Path, help="a folder of images with VOC XML or YOLO labels")
    add("--detector", choices=DETECTORS, default="yolov5")
    add("--arms", nargs="+", help="the anchor sets")
    add("--input-px", type=int, default=128, help="the long side of an image in the network")
    add("--window-px", type=int, nargs=2, metavar=("W", "H"), help="train on pieces of this size")
    add("--steps", type=int, help="steps a run")
    add("--folds", type=int, default=3, choices=range(1, dataset.PARTS + 1), help="fifths to test")
    add("--jobs", type=int, default=1, help="runs at a time")
    add("--out", type=Path, help="for the runs; a stopped study resumes from it")
    return parser


if __name__ == "__main__":
    main()
