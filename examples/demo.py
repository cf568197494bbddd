"""Starts the stack, submits a small generated dataset, streams its progress and prints anchors."""

import random
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

ANCHORSMITH = [sys.executable, "-m", "anchorsmith"]
SHAPES = [(0.03, 0.09), (0.2, 0.1), (0.4, 0.55)]
"""The typical width and height of three classes, as fractions of the image."""


def generate(folder: Path) -> None:
    """YOLO labels for 2,000 images."""
    draw = random.Random(0)
    folder.mkdir()
    for image in range(2000):
        rows = []
        for label in draw.choices(range(len(SHAPES)), weights=(5, 3, 1), k=4):
            scale = draw.lognormvariate(0, 0.35)
            w, h = (min(side * scale * draw.lognormvariate(0, 0.15), 1) for side in SHAPES[label])
            x, y = draw.uniform(w / 2, 1 - w / 2), draw.uniform(h / 2, 1 - h / 2)
            rows.append(f"{label} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n")
        (folder / f"{image}.txt").write_text("".join(rows))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def main() -> int:
    port = free_port()
    up = [*ANCHORSMITH, "up", "--port", str(port), "--data-dir", "state"]
    fit = [*ANCHORSMITH, "fit", "labels", "--image-size", "1280x720", "--for", "yolov5"]
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder, "labels"))
        with subprocess.Popen(up, cwd=folder, stdout=subprocess.PIPE, text=True) as stack:
            try:
                if not (stack.stdout and stack.stdout.readline()):
                    return stack.wait()
                return subprocess.call([*fit, "--server", f"127.0.0.1:{port}"], cwd=folder)
            finally:
                stack.terminate()


if __name__ == "__main__":
    sys.exit(main())
