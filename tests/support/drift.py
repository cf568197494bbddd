"""Generated versions of one dataset, as tables."""

import numpy as np

from support.datasets import write

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"


def write_version(path, seed, cables=0, boxes=300):
    """Ordinary boxes, and `cables` long, thin ones that YOLOv5's stock anchors miss."""
    random = np.random.default_rng(seed)
    sizes = [("car", *random.uniform(30, 90, 2)) for _ in range(boxes)]
    sizes += [("cable", random.uniform(250, 300), random.uniform(6, 9)) for _ in range(cables)]
    rows = (
        f"{number // 3}.jpg,640,640,{name},100,100,{100 + width:.1f},{100 + height:.1f}\n"
        for number, (name, width, height) in enumerate(sizes)
    )
    return write(path, HEADER + "".join(rows))
