"""Quality on public datasets, against the best scores known for them."""

import csv

import numpy as np
import pytest

import anchorsmith

SETS = ["bccd", "coco-train2017", "coco-val2017", "neu-det", "visdrone-train"]
SETS += ["voc0712-trainval", "wider-face-val"]


@pytest.fixture(scope="module", params=SETS)
def reference(request, public_data):
    """A set's sizes at 640 px, and its reference scores."""
    boxes = np.load(public_data / "sizes" / f"{request.param}.npz")["boxes"]
    boxes = boxes[(boxes[:, :2] > 0).all(axis=1)]
    rows = csv.DictReader((public_data / "reference.csv").read_text().splitlines())
    scores = next(row for row in rows if row.pop("dataset") == request.param)
    sizes = boxes[:, :2] * 640 / boxes[:, 2:].max(axis=1, keepdims=True)
    return sizes, {column: float(value) for column, value in scores.items() if value}


@pytest.mark.parametrize(
    ("column", "metric", "options"),
    [
        ("best_k9", "mean_iou", {}),
        ("best_k5", "mean_iou", {"anchors": 5}),
        ("best_k12", "mean_iou", {"anchors": 12}),
        ("best_fitness_k9", "fitness", {"objective": "ratio"}),
    ],
)
def test_every_seed_is_within_a_thousandth_of_the_best_known(reference, column, metric, options):
    sizes, scores = reference
    for seed in range(10):
        metrics = anchorsmith.fit(sizes, seed=seed, **options).metrics
        assert getattr(metrics, metric) >= scores[column] - 0.001


def test_stock_anchors_score_as_known(reference):
    sizes, scores = reference
    stock = anchorsmith.fit(sizes).message.baseline.metrics
    assert stock.mean_iou == pytest.approx(scores["stock"], abs=1e-4)


@pytest.mark.parametrize(
    ("method", "column"),
    [
        ("kmeans-area", "kmeans_area"),
        ("kmeans-median", "kmeans_median"),
        ("kmeans++", "kmeanspp_mean"),
        ("evolve", "yolov5"),
    ],
)
def test_classic_methods_score_as_known(reference, method, column):
    sizes, scores = reference
    seeds = range(8 if len(sizes) < 100_000 else 1 if method == "evolve" else 3)
    found = [anchorsmith.fit(sizes, method=method, seed=seed).metrics.mean_iou for seed in seeds]
    assert np.mean(found) == pytest.approx(scores[column], abs=0.01)


def test_the_ceiling_is_close_above_the_best_known(reference):
    sizes, scores = reference
    metrics = anchorsmith.fit(sizes, ceiling=True).metrics
    assert scores["best_k9"] <= metrics.ceiling <= metrics.mean_iou + 0.01
