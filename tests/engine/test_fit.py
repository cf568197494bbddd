import numpy as np
import pytest

import anchorsmith
from anchorsmith.dataset.find import plan
from anchorsmith.engine import search
from anchorsmith.engine.goal import Goal
from anchorsmith.engine.score import fitness
from support import datasets, plain


@pytest.mark.parametrize(("seed", "count"), [(0, 30), (1, 3000), (2, 20_000), (3, 70_000)])
def test_the_order_of_boxes_does_not_matter(seed, count):
    sizes = plain.random_sizes(count, seed)
    shuffled = np.random.default_rng(seed).permutation(sizes)
    assert anchorsmith.fit(sizes).message == anchorsmith.fit(shuffled).message


@pytest.mark.parametrize("seed", range(3))
def test_shards_and_file_names_do_not_matter(tmp_path, monkeypatch, seed):
    made = datasets.pictures(60, seed)
    whole = anchorsmith.fit(datasets.write_voc(tmp_path / "a", made))
    random = np.random.default_rng(seed)
    for picture, number in zip(made, random.permutation(60), strict=True):
        picture.name = f"{number % 4}/{number}"
    monkeypatch.setattr(plan, "SMALLEST_SHARD", int(random.integers(1, 20)))
    sharded = anchorsmith.fit(datasets.write_voc(tmp_path / "b", made))
    assert (sharded.levels, sharded.metrics) == (whole.levels, whole.metrics)
    assert "together" in sharded.dataset.notes.pop()
    assert sharded.dataset == whole.dataset


def test_the_grouping_of_restarts_does_not_matter():
    sizes = plain.random_sizes(3000).T.copy()
    prepared = search.prepare(sizes, np.ones(3000, np.int32), Goal(9))
    together = search.run_restarts(prepared, range(12))
    apart = [
        c for n in (7, 0, 11, *range(1, 7), 8, 9, 10) for c in search.run_restarts(prepared, [n])
    ]
    assert np.array_equal(search.pick(prepared, together), search.pick(prepared, apart))


@pytest.mark.parametrize("objective", ["iou", "ratio"])
@pytest.mark.parametrize("repeats", [1, 7, [1] * 8 + [200_000], 20_000])
@pytest.mark.parametrize(
    "sizes",
    [
        [[600 + i, 600] for i in range(9)],
        [[2, 2]] + [[5000, 5000 + i] for i in range(8)],
        [[1 + i // 3, 1 + i % 3] for i in range(9)],
    ],
)
def test_nine_distinct_sizes_give_those_nine_anchors(sizes, repeats, objective):
    result = anchorsmith.fit(np.repeat(sizes, repeats, axis=0), objective=objective)
    assert sorted(result.anchors.tolist()) == sorted(sizes)
    assert result.metrics.mean_iou == 1


def test_anchors_stay_distinct_when_sizes_are_a_hundredth_apart():
    sizes = [[10 + i / 100, 10 + j / 100] for i in range(4) for j in range(3)]
    assert len(np.unique(anchorsmith.fit(sizes).anchors, axis=0)) == 9


def test_metrics_are_those_of_the_numbers_handed_out():
    sizes = plain.random_sizes(60_000)
    result = anchorsmith.fit(sizes, anchors=5)
    assert np.array_equal(result.anchors, result.anchors.round(2))
    assert (np.diff(result.anchors.prod(axis=1)) > 0).all()
    best_ratio = plain.scores(sizes, result.anchors, fitness(4)).max(axis=1)
    expected = plain.objective(sizes, result.anchors), best_ratio.mean(), (best_ratio > 0).mean()
    metrics = result.metrics
    assert (metrics.mean_iou, metrics.fitness, metrics.bpr) == pytest.approx(expected, abs=1e-6)


def test_each_objective_wins_on_its_own_metric():
    sizes = plain.random_sizes(5000)
    iou, ratio = (anchorsmith.fit(sizes, objective=name).metrics for name in ("iou", "ratio"))
    assert iou.mean_iou > ratio.mean_iou
    assert ratio.fitness > iou.fitness


@pytest.mark.parametrize(
    ("options", "strides", "each"),
    [
        ({}, [8, 16, 32], 3),
        ({"anchors": 1}, [32], 1),
        ({"anchors": 5}, [32], 5),
        ({"anchors": 12, "levels": 4}, [8, 16, 32, 64], 3),
        ({"anchors": 40, "strides": [4, 8]}, [4, 8], 20),
    ],
)
def test_levels(options, strides, each):
    levels = anchorsmith.fit(plain.random_sizes(500), **options).levels
    assert [(level.stride, len(level.anchors)) for level in levels] == [(s, each) for s in strides]
    assert sum(level.share for level in levels) == pytest.approx(1, abs=1e-5)


def test_bad_rows_of_an_array_are_skipped_and_counted():
    sizes = plain.random_sizes(100)
    result = anchorsmith.fit(np.vstack((sizes, [[0, 5], [-1, 5], [np.nan, 5], [5, np.inf]])))
    assert dict(result.dataset.skipped) == {"no_area": 2, "not_a_number": 2}
    assert result.levels == anchorsmith.fit(sizes).levels


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        ([], {}, "no boxes"),
        ([[5, 5]] * 100, {}, "only 1 distinct size"),
        ([[5, 5], [6, 6], [7, 7]] * 30_000, {}, "only 3 distinct sizes"),
        ([[1, 2, 3]], {}, "shape (n, 2)"),
        ([["a", "b"]], {}, "array of numbers"),
        ([[np.nan, 1]], {}, "not a number"),
        ([[5, 5]], {"anchors": 0}, "anchors must be from 1"),
        ([[5, 5]], {"anchors": 10**12}, "anchors cannot be"),
        ([[5, 5]], {"anchors": 2.5}, "anchors cannot be"),
        ([[5, 5]], {"anchors": 8, "levels": 3}, "shared equally"),
        ([[5, 5]], {"strides": [32, 16, 8]}, "rising"),
        ([[5, 5]], {"restarts": 10**6}, "restarts must be"),
        ([[5, 5]], {"seed": -1}, "seed cannot be"),
        ([[5, 5]], {"size": 0}, "width of size"),
        ([[5, 5]], {"size": "640x"}, "640x384"),
        ([[5, 5]], {"resize": "crop"}, "letterbox, stretch, none"),
        ([[5, 5]], {"anchor_t": float("nan")}, "anchor_t must be"),
        ([[5, 5]], {"anchros": 3}, "no option 'anchros'"),
    ],
)
def test_refusals(source, options, words):
    assert words in str(datasets.refusal(source, **options))
