import json
import shutil

import numpy as np
import pytest

import anchorsmith
from anchorsmith import v1
from anchorsmith.spec.keywords import choices
from support import datasets
from support.datasets import Picture, write_coco
from support.stack import cli


def clusters(centres, count, seed, label="cat"):
    """Images whose three boxes are alike, as they are in real ones."""
    random = np.random.default_rng(seed)
    made = []
    for number in range(count):
        typical = np.array(centres[random.integers(len(centres))]) * random.lognormal(0, 0.1, 2)
        sides = (typical * random.lognormal(0, 0.03, (3, 2))).round(1).tolist()
        boxes = [(label, i, i, i + w, i + h) for i, (w, h) in enumerate(sides)]
        made.append(Picture(f"{label}{number}", boxes, 640, 640))
    return made


FOUR = [(10, 10), (30, 90), (120, 30), (300, 300)]


def test_a_sweep_holds_the_single_fits_and_marks_the_knee(service, tmp_path):
    write_coco(tmp_path, clusters(FOUR, 200, 0))
    sweep = anchorsmith.sweep(tmp_path, values=["1-10"])
    assert sweep == service.client.sweep(tmp_path, values=["1-10"])
    assert [point.value for point in sweep.points if point.knee] == ["4"]
    assert list(sweep.points[4].levels) == anchorsmith.fit(tmp_path, anchors=5).levels
    lines = cli("sweep", tmp_path, "--values", "2-6").stdout.splitlines()
    assert [line.split()[0] for line in lines if "<- knee" in line] == ["4"]
    assert lines[0].startswith("The knee is at 4 anchors.")


def test_sweeps_over_size_and_method(service, tmp_path):
    write_coco(tmp_path, clusters(FOUR, 100, 0))
    by_size = anchorsmith.sweep(tmp_path, over="size", values=[160, "640x320"], detector="yolov5")
    for point in by_size.points:
        assert (
            point.metrics == anchorsmith.fit(tmp_path, size=point.value, detector="yolov5").metrics
        )
    assert [p.value for p in anchorsmith.sweep(tmp_path, detector="yolov5").points][:2] == [
        "3",
        "6",
    ]
    by_method = service.client.sweep(tmp_path, over="method")
    assert tuple(point.value for point in by_method.points) == tuple(choices("method"))
    for point in by_method.points:
        assert point.metrics == anchorsmith.fit(tmp_path, method=point.value).metrics


@pytest.mark.parametrize("values", [["9-3"], ["x"], ["1-200"], ["0"]])
def test_nonsense_values_are_refused(tmp_path, values):
    with pytest.raises(anchorsmith.InputError) as refused:
        anchorsmith.sweep(tmp_path, values=values)
    assert refused.value.reason == "INVALID_REQUEST"


@pytest.mark.parametrize(("count", "seed"), [(15, 0), (15, 1), (40, 2), (40, 3), (400, 4)])
def test_two_samples_of_one_kind_give_keep(tmp_path, count, seed):
    a, b = (write_coco(tmp_path / f"{s}", clusters(FOUR, count, s)) for s in (seed, seed + 100))
    assert anchorsmith.compare(a, b).decision == v1.Comparison.KEEP


def test_a_new_kind_of_object_gives_refit(service, tmp_path):
    old = clusters(FOUR, 300, 0)
    a = write_coco(tmp_path / "a", old)
    b = write_coco(tmp_path / "b", old + clusters([(400, 3)], 40, 1, "dog"))
    found = anchorsmith.compare(a, b)
    assert found == service.client.compare(a, b)
    assert (found.decision, found.a.dataset.boxes, found.b.dataset.boxes) == (
        v1.Comparison.REFIT,
        900,
        1020,
    )
    assert found.gain > found.noise > 0
    kept = anchorsmith.check(b, current=anchorsmith.fit(a).anchors).checked.metrics
    assert found.gain == pytest.approx(
        anchorsmith.fit(b).metrics.mean_iou - kept.mean_iou, abs=1e-6
    )
    assert [(g.name, g.current.bpr) for g in found.breakdown.classes] == [("cat", 1), ("dog", 0)]
    assert "Verdict: refit" in cli("compare", a, b).stdout


def test_random_halves_of_neu_det_give_keep(public, tmp_path):
    files = sorted((public("neu-det") / "Annotations").iterdir())
    for seed in range(4):
        for half, members in enumerate(np.split(np.random.default_rng(seed).permutation(files), 2)):
            (folder := tmp_path / f"{seed}-{half}").mkdir()
            for path in members:
                shutil.copy(path, folder)
        found = anchorsmith.compare(tmp_path / f"{seed}-0", tmp_path / f"{seed}-1")
        assert found.decision == v1.Comparison.KEEP


def test_the_ceiling_on_the_service(service, tmp_path):
    datasets.write_voc(tmp_path, datasets.pictures(50))
    printed = cli("fit", tmp_path, "--ceiling", "--json", "--server", service.address).stdout
    metrics = json.loads(printed)["metrics"]
    assert (
        metrics["mean_iou"]
        <= metrics["ceiling"]
        == anchorsmith.fit(tmp_path, ceiling=True).metrics.ceiling
    )
