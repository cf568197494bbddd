"""Every format and feature through the library, the CLI and gRPC, small and large."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anchorsmith
from anchorsmith.spec.parsing import parse
from benchmarks import generate, other_formats
from benchmarks.measure import ANCHORSMITH, command, duration, table, timed
from benchmarks.stack import Running, running

COLUMNS = "Library", "CLI", "gRPC", "Peak MB", "Mean IoU"
SIZE = {"image_size": f"{generate.WIDTH}x{generate.HEIGHT}"}
FEATURES: dict[str, tuple[str, dict[str, Any]]] = {
    "fit": ("fit", {}),
    **{
        f"fit --method {name}": ("fit", {"method": name})
        for name in ("kmeans-euclidean", "kmeans-area", "kmeans-median", "kmeans++", "evolve")
    },
    "fit --for yolov5": ("fit", {"detector": "yolov5"}),
    "fit --for yolov5 --refit": ("fit", {"detector": "yolov5", "refit": True}),
    **{
        f"fit --for {name}": ("fit", {"detector": name})
        for name in ("torchvision-retinanet", "ssd", "torchvision-ssd", "efficientdet")
    },
    "fit --ceiling": ("fit", {"ceiling": True}),
    "inspect": ("inspect", {}),
    "sweep": ("sweep", {}),
    "compare": ("compare", {}),
    "report": ("report", {}),
}


def measure(stack: Running, task: str, sources: list[object], options: dict[str, Any]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")

        keywords = {name: parse(name, value) for name, value in options.items()}

        def call(through: Any) -> Any:
            if task == "report":
                return through.fit(*sources, **keywords).report(page)
            return getattr(through, task)(*sources, **keywords)

        flags = [f"--output={page}"] if task == "report" else []
        for name, value in options.items():
            flag = "--for" if name == "detector" else "--" + name.replace("_", "-")
            flags.append(flag if value is True else f"{flag}={value}")
        library, result = timed(lambda: call(anchorsmith))
        cli, peak = command([*ANCHORSMITH, task, *sources, *flags])
        remote, _ = timed(lambda: call(stack.client()))
    quality = f"{result.metrics.mean_iou:.4f}" if task == "fit" else ""
    return [*map(duration, (library, cli, remote)), f"{peak:.0f}", quality]


def formats() -> None:
    def rows(stack: Running) -> Iterator[list[object]]:
        for name in other_formats.NAMES:
            for boxes in (4000, 100_000):
                source = other_formats.dataset(name, boxes)
                columns = (
                    {"columns": other_formats.COLUMNS[name]}
                    if name in other_formats.COLUMNS
                    else {}
                )
                yield [name, f"{boxes:,}", *measure(stack, "fit", [source], SIZE | columns)]

    with running() as stack:
        table("A whole fit, by format", ("Format", "Boxes", *COLUMNS), rows(stack))


def features() -> None:
    def rows(stack: Running) -> Iterator[list[object]]:
        for title, (task, options) in FEATURES.items():
            for boxes in (4000, 850_000):
                sources = [other_formats.dataset("parquet", boxes)]
                if task == "compare":
                    sources.append(other_formats.dataset("parquet", boxes // 2))
                yield [f"`{title}`", f"{boxes:,}", *measure(stack, task, sources, options)]

    with running() as stack:
        table("Each feature, from a Parquet file", ("Feature", "Boxes", *COLUMNS), rows(stack))
