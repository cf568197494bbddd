"""Whether a fit costs in proportion to its input, in processor time and in memory."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import generate, other_formats
from benchmarks.generate import HEIGHT, WIDTH, kept
from benchmarks.measure import duration, table, times

# Libraries are loaded first, as an idle process has them. One core keeps the work in one process.
READ = """
import json, os, re, sys, time
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
import anchorsmith
from anchorsmith.spec.parsing import parse

def megabytes(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000

*sources, columns, size = sys.argv[1:]
options = {"image_size": size, "columns": parse("columns", columns or None)}
anchorsmith.fit(sources[0], **options)
idle, seconds = megabytes("VmRSS"), []
for source in sources[1:]:
    start = time.process_time()
    anchorsmith.fit(source, **options)
    seconds.append(time.process_time() - start)
print(json.dumps([*seconds, megabytes("VmHWM") - idle]))
"""
FRAMES_A_CLIP = 10


@kept
def cvat_videos(folder: Path, boxes: int) -> None:
    tasks, tracks = [], []
    size = f"<original_size><width>{WIDTH}</width><height>{HEIGHT}</height></original_size>"
    for task, (_, own) in enumerate(generate.images(boxes // FRAMES_A_CLIP, FRAMES_A_CLIP)):
        tasks.append(f"<task><id>{task}</id>{size}</task>")
        shapes = (
            f'<box frame="{n}" xtl="{x}" ytl="{y}" xbr="{x + w}" ybr="{y + h}"/>'
            for n, (_, x, y, w, h) in enumerate(own)
        )
        tracks.append(f'<track label="a" task_id="{task}">{"".join(shapes)}</track>')
    meta = f"<meta><project><tasks>{''.join(tasks)}</tasks></project></meta>"
    (folder / "annotations.xml").write_text(f"<annotations>{meta}{''.join(tracks)}</annotations>")


def _clips(folder: Path, boxes: int) -> Iterator[tuple[str, generate.Box]]:
    """Writes the frames of many short clips, and yields each one's name and box."""
    photo = generate.photo()
    for number, (_, (box,)) in enumerate(generate.images(boxes, 1)):
        clip, frame = divmod(number, FRAMES_A_CLIP)
        (folder / f"clip{clip}").mkdir(exist_ok=True)
        (folder / (name := f"clip{clip}/{frame:06}.jpg")).write_bytes(photo)
        yield name, box


@kept
def table_of_clips(folder: Path, boxes: int) -> None:
    rows = (f"{name},{x},{y},{x + w},{y + h}\n" for name, (_, x, y, w, h) in _clips(folder, boxes))
    (folder / "boxes.csv").write_text("image,xmin,ymin,xmax,ymax\n" + "".join(rows))


@kept
def list_of_clips(folder: Path, boxes: int) -> None:
    names = []
    for name, (label, _, _, w, h) in _clips(folder, boxes):
        (folder / name).with_suffix(".txt").write_text(f"{label} .5 .5 {w / WIDTH} {h / HEIGHT}\n")
        names.append(name + "\n")
    (folder / "train.txt").write_text("".join(names))


def cases() -> Iterator[tuple[str, list[Path]]]:
    """A tiny input, a small one, and ten times that."""
    for name in other_formats.NAMES:
        is_one_file = name in (*other_formats.ONE_FILE, "coco", "parquet")
        small = 100_000 if is_one_file else 20_000
        yield name, [other_formats.dataset(name, boxes) for boxes in (700, small, 10 * small)]
    yield "a CVAT project of many videos", [cvat_videos(boxes) for boxes in (700, 50_000, 500_000)]
    yield "a table that names `clipN/000001.jpg`", [table_of_clips(n) for n in (100, 5000, 50_000)]
    yield (
        "a `train.txt` over many folders",
        [list_of_clips(n) / "train.txt" for n in (100, 5000, 50_000)],
    )


def run() -> None:
    def rows() -> Iterator[list[object]]:
        for name, sources in cases():
            read = [
                sys.executable,
                "-c",
                READ,
                *map(str, sources),
                other_formats.COLUMNS.get(name, ""),
                f"{WIDTH}x{HEIGHT}",
            ]
            small, large, peak = json.loads(subprocess.check_output(read))
            file = (
                max(
                    (path.stat().st_size for path in sources[-1].glob("*") if path.is_file()),
                    default=0,
                )
                / 1e6
            )
            memory = [f"{file:.0f}", times(peak / file)] if file > 5 else ["", ""]
            yield [name, duration(large), f"{large / small:.1f}x", f"{peak:.0f}", *memory]

    columns = (
        "Input",
        "CPU",
        "Times that of a tenth",
        "Peak MB above idle",
        "File MB",
        "Peak over file",
    )
    table("Cost in proportion", columns, rows())
