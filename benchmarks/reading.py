"""Reading, and whole commands, against plain loops and peers."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from anchorsmith.pipeline import reading
from anchorsmith.spec.keywords import to_spec
from anchorsmith.spec.resolve import resolve
from anchorsmith.tasks.base import Inputs
from benchmarks import generate, loops
from benchmarks.measure import ANCHORSMITH, command, duration, table, timed, times
from benchmarks.stack import running

COLUMNS = "Work", "anchorsmith", "Against", "Its time", "Its time over ours"
YOLOV5_SCRIPT = """
import sys, numpy, pathlib
from benchmarks import loops, peers
boxes = loops.element_tree(pathlib.Path(sys.argv[1]))
sizes = [((c[2] - c[0]) * 640 / max(f), (c[3] - c[1]) * 640 / max(f)) for _, c, f in boxes]
print(peers.yolov5(numpy.array(sizes, "float32")))
"""


def read(source: Path, **options: str) -> int:
    spec = resolve(to_spec(source, options))
    return Inputs(spec, [reading.read(spec.source, spec, lambda _: None)]).boxes().dataset.boxes


def row(work: str, ours: float, peer: str, theirs: float) -> list[object]:
    return [work, duration(ours), peer, duration(theirs), times(theirs / ours)]


def seconds(work: Callable[[], object]) -> float:
    return timed(work)[0]


def readers() -> None:
    import globox

    voc, coco, yolo = generate.voc(16_000), generate.coco(107_000), generate.yolo(100_000)
    for folder in (voc, coco, yolo):
        generate.cached(folder)
    file = coco / "instances.json"

    def rows() -> Iterator[list[object]]:
        work, ours = "100,000 YOLO files", seconds(lambda: read(yolo, resize="stretch"))
        yield row(work, ours, "open, read, close", seconds(lambda: loops.bare(yolo / "labels")))
        work, ours = "16,000 VOC files", seconds(lambda: read(voc))
        yield row(work, ours, "an ElementTree loop", seconds(lambda: loops.element_tree(voc)))
        yield row(work, ours, "globox", seconds(lambda: globox.AnnotationSet.from_pascal_voc(voc)))
        peak = command([*ANCHORSMITH, "inspect", coco])[1]
        work = f"a COCO file of {file.stat().st_size / 1e6:.0f} MB (peak {peak:.0f} MB)"
        yield row(
            work, seconds(lambda: read(coco)), "`json.load`", seconds(lambda: loops.json_load(file))
        )

    table("Reading into checked boxes", COLUMNS, rows())


def commands(small_voc: Path | None) -> None:
    """`small_voc` is a folder of VOC files, in place of 1,400 generated ones."""
    generate.cached(generate.yolo(100_000))
    yolo, voc = generate.cached(generate.yolo_with_images(100_000)), small_voc or generate.voc(1400)

    def whole(*words: object, runs: int = 5) -> float:
        return command([*ANCHORSMITH, *words], runs)[0]

    def rows() -> Iterator[list[object]]:
        labels = seconds(lambda: loops.bare(yolo / "labels"))
        heads = seconds(lambda: loops.bare(yolo / "images", 4096))
        ours = whole("fit", generate.yolo(100_000), "--resize=stretch")
        yield row("`fit` on 100,000 YOLO files, stretched", ours, "open, read, close", labels)
        ours = whole("fit", yolo)
        yield row("the same, letterboxed", ours, "that, and 4 KB of each image", labels + heads)
        theirs = command([sys.executable, "-c", YOLOV5_SCRIPT, voc], 3)[0]
        yield row(
            "`fit` on a small VOC set", whole("fit", voc), "a script with `kmean_anchors`", theirs
        )
        grpc = command([sys.executable, "-c", "import grpc"], 15)[0]
        with running() as stack:
            source, server = generate.voc(10), f"--server={stack.address}"
            job = stack.client().submit(source).name
            for words in (["--help"], ["get", job, server], ["submit", source, server]):
                yield row(f"`{words[0]}`", whole(*words, runs=15), "`import grpc`", grpc)

    table("Whole commands", COLUMNS, rows())
