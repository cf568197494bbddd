"""Generates a small dataset to try anchorsmith on: python examples/sample.py FOLDER

It has YOLO labels for drawn scenes: cars and signs of ordinary shapes, and long, thin cables.
"""

import random
import sys
from pathlib import Path

from PIL import Image, ImageDraw

WIDTH, HEIGHT, IMAGES, VALIDATION_IMAGES = 640, 360, 400, 40
CLASSES = {"car": (90, 55, "firebrick"), "sign": (22, 26, "gold"), "cable": (260, 9, "black")}
"""The typical width and height of each, in pixels, and its colour."""
ON_EACH_IMAGE = ["car", "car", "sign", "sign", "cable"]


def generate(folder: Path) -> None:
    draw = random.Random(0)
    for place in ("images/train", "labels/train", "images/val", "labels/val"):
        (folder / place).mkdir(parents=True)
    for number in range(IMAGES + VALIDATION_IMAGES):
        split = "train" if number < IMAGES else "val"
        image, rows = Image.new("RGB", (WIDTH, HEIGHT), "lightsteelblue"), []
        for name in ON_EACH_IMAGE:
            *sides, colour = CLASSES[name]
            scale = min(draw.lognormvariate(0, 0.25), 1.8)
            w, h = (side * scale * draw.uniform(0.8, 1.2) for side in sides)
            x, y = draw.uniform(w / 2, WIDTH - w / 2), draw.uniform(h / 2, HEIGHT - h / 2)
            ImageDraw.Draw(image).rectangle((x - w / 2, y - h / 2, x + w / 2, y + h / 2), colour)
            box = " ".join(f"{n:.6f}" for n in (x / WIDTH, y / HEIGHT, w / WIDTH, h / HEIGHT))
            rows.append(f"{list(CLASSES).index(name)} {box}\n")
        image.save(folder / f"images/{split}/{number}.jpg")
        (folder / f"labels/{split}/{number}.txt").write_text("".join(rows))
    names = ", ".join(CLASSES)
    (folder / "data.yaml").write_text(f"train: images/train\nval: images/val\nnames: [{names}]\n")


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("Name a folder that does not exist yet: python examples/sample.py my-dataset")
    generate(Path(sys.argv[1]))
    print(f"Generated {IMAGES + VALIDATION_IMAGES} images and their labels in {sys.argv[1]}")
