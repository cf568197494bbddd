"""Other ways to get anchors. Each takes (n, 2) sizes at 640 px and returns nine."""

import logging
import os
from types import SimpleNamespace

import numpy as np

from anchorsmith.arrays import F32, F64

os.environ.update(
    YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLOv5_VERBOSE="false", YOLO_VERBOSE="false"
)


def yolov5(sizes: F32) -> F64:
    from yolov5.utils import autoanchor

    logging.getLogger("yolov5").setLevel(logging.ERROR)
    labels = np.column_stack((np.zeros((len(sizes), 3), np.float32), sizes / 640))
    dataset = SimpleNamespace(shapes=np.array([[640.0, 640.0]]), labels=[labels])
    return autoanchor.kmean_anchors(dataset, n=9, img_size=640, verbose=False)


def scikit_learn(sizes: F32) -> F64:
    from sklearn.cluster import KMeans

    return np.exp(KMeans(9, n_init=1, random_state=0).fit(np.log(sizes)).cluster_centers_)


def plain_numpy(sizes: F32) -> F64:
    """IoU k-means with a median update, as it is usually written."""
    anchors = sizes[np.random.default_rng(0).choice(len(sizes), 9, replace=False)]
    areas, previous = sizes.prod(axis=1)[:, None], None
    for _ in range(300):
        overlap = np.minimum(sizes[:, :1], anchors[:, 0]) * np.minimum(sizes[:, 1:], anchors[:, 1])
        nearest = (overlap / (areas + anchors.prod(axis=1) - overlap)).argmax(axis=1)
        if previous is not None and (nearest == previous).all():
            break
        previous = nearest
        for j in np.unique(nearest):
            anchors[j] = np.median(sizes[nearest == j], axis=0)
    return anchors.astype(float)
