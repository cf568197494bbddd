"""Train YOLOv5s with five anchor sets on the same folds and batches, and compare their mAP."""

import argparse
import hashlib
from pathlib import Path

from benchmarks.training import anchors, dataset, records


def main() -> None:
    parser = _parser()
    args = parser.parse_args()
    settings = records.Settings(args.input_px, args.batch, args.steps, args.pool)
    if min(args.input_px, args.batch, args.steps, args.jobs) < 1:
        parser.error("--input-px, --batch, --steps and --jobs must be positive")
    if args.input_px % 32 or args.pool < args.batch:
        parser.error("--input-px must be a multiple of 32, and --pool at least --batch")
    samples = dataset.read(args.dataset)
    if sum(bool(sample.boxes) for sample in samples) < dataset.PARTS:
        parser.error(f"{args.dataset} has fewer than five images with VOC or YOLO boxes")
    out = args.out or Path("build/training", args.dataset.resolve().name)
    labels = hashlib.sha256(repr([sample.boxes for sample in samples]).encode()).hexdigest()
    if not _claim(out, f"{settings}, labels {labels}\n"):
        parser.error(f"{out} holds a study of other labels or settings; choose another --out")
    sets_by_fold = [_anchor_sets(samples, fold, args.input_px, out) for fold in range(args.folds)]
    if args.fit_only:
        return

    from benchmarks.training import report, study  # PyTorch takes seconds to import

    runs = study.run_all(samples, sets_by_fold, settings, out, args.jobs)
    table = report.table(sets_by_fold, runs)
    (out / "table.md").write_text(table, encoding="utf-8")
    report.draw_losses(runs, out / "losses.png")
    print(f"\n{table}\nThe table, loss curves, anchors and runs are in {out}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.training", description=__doc__)
    add = parser.add_argument
    add("dataset", type=Path, help="a folder of images with VOC XML or YOLO labels")
    add("--input-px", type=int, default=256, help="side of the network's input")
    add("--batch", type=int, default=64, help="images a step")
    add("--steps", type=int, default=2200, help="steps a run")
    add("--folds", type=int, default=4, choices=range(1, dataset.PARTS + 1), help="fifths to test")
    add("--pool", type=int, default=16384, help="augmented images made for each fold")
    add("--jobs", type=int, default=1, help="runs at a time")
    add("--out", type=Path, help="for the results; a stopped study resumes from it")
    add("--fit-only", action="store_true", help="save the anchors and stop")
    return parser


def _claim(out: Path, description: str) -> bool:
    """Whether `out` is new or holds this same study."""
    out.mkdir(parents=True, exist_ok=True)
    file = out / "study.txt"
    if not file.exists():
        file.write_text(description)
    return file.read_text() == description


def _anchor_sets(
    samples: list[dataset.Sample], fold: int, input_px: int, out: Path
) -> list[records.AnchorSet]:
    file = out / f"anchors-{fold}.json"
    if not file.exists():
        sizes = dataset.sizes_input_px(dataset.split(samples, fold)[0], input_px)
        records.save(file, anchors.fit_all(sizes, input_px))
    return records.load_anchor_sets(file)


if __name__ == "__main__":
    main()
