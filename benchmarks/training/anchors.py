"""The five anchor sets of a fold."""

import numpy as np

import anchorsmith
from benchmarks.training.records import AnchorSet

STOCK_PX = np.reshape(
    [10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326], (9, 2)
)
FITS = {
    "Euclidean k-means": {"method": "kmeans-euclidean"},
    "k-means++": {"method": "kmeans++"},
    "Plain": {},
    "By level": {"detector": "yolov5"},
}


def fit_all(sizes_input_px: np.ndarray, input_px: int) -> list[AnchorSet]:
    """Stock first. Sets fitted without a detector fill the levels in order of area."""
    sets = [AnchorSet("Stock", STOCK_PX.tolist(), _mean_iou(sizes_input_px, STOCK_PX), "")]
    for name, options in FITS.items():
        result = anchorsmith.fit(sizes_input_px, size=input_px, **options)
        anchors_px = np.asarray(result.anchors, dtype=float)
        mean_iou = _mean_iou(sizes_input_px, anchors_px)
        sets.append(AnchorSet(name, anchors_px.tolist(), mean_iou, str(result.message.verdict)))
    return sets


def _mean_iou(sizes: np.ndarray, anchors: np.ndarray) -> float:
    overlap = np.minimum(sizes[:, None], anchors).prod(2)
    return float((overlap / (sizes.prod(1)[:, None] + anchors.prod(1) - overlap)).max(1).mean())
