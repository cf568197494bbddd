from functools import partial

import numpy as np
import pytest
from sklearn.cluster import KMeans

import anchorsmith
from anchorsmith.engine import classic
from anchorsmith.engine.compress import distinct
from anchorsmith.spec.keywords import choices
from support import plain


def table_of(sizes):
    return distinct(np.array(sizes, np.float32).T.copy(), np.ones(len(sizes), np.int32))


TWO_GROUPS = [[2, 2], [2, 4], [2, 4], [6, 2], [100, 100], [100, 120]]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("kmeans-euclidean", [[3, 3], [100, 110]]),
        ("kmeans++", [[3, 3], [100, 110]]),
        ("kmeans-median", [[2, 3], [100, 110]]),
        # Areas 4, 8, 8 and 12: (4*2 + 16*2 + 12*6) / 32 and (4*2 + 16*4 + 12*2) / 32.
        ("kmeans-area", [[3.5, 3], [100, 110.91]]),
    ],
)
def test_updates_worked_by_hand(method, expected):
    assert (
        anchorsmith.fit(TWO_GROUPS, anchors=2, method=method, restarts=8).anchors.tolist()
        == expected
    )


def test_evolution_leaves_the_mean_for_the_best_fitness():
    # The mean is 15 x 15, with a fitness of 5/8. At 10 x 10 it is (3 + 1/3) / 4.
    result = anchorsmith.fit([[10, 10]] * 3 + [[30, 30]], anchors=1, method="evolve")
    np.testing.assert_allclose(result.anchors, [[10, 10]], atol=0.1)
    assert result.metrics.fitness == pytest.approx(5 / 6, abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_euclidean_k_means_agrees_with_scikit_learn(seed):
    sizes = plain.random_sizes(20_000, seed).round(1)
    start = sizes[:9].astype(float)
    theirs = KMeans(9, init=start, n_init=1, tol=0, max_iter=10_000).fit(sizes.astype(float))
    centres, error = classic.euclidean_kmeans(table_of(sizes), start)
    np.testing.assert_allclose(centres, theirs.cluster_centers_, rtol=1e-3)
    assert error * len(sizes) == pytest.approx(theirs.inertia_, rel=1e-5)


def test_means_and_medians():
    sizes = plain.random_sizes(500).round()
    table = table_of(sizes)
    groups = [sizes[sizes.sum(axis=1) % 3 == j] for j in range(3)]
    owner = (table[:2].sum(axis=0) % 3).astype(np.int32)
    means = classic.cluster_means(table[2], table, owner, 3)
    medians = classic.cluster_medians(np.argsort(table[:2]), table, owner, 3)
    np.testing.assert_allclose(means, [group.mean(axis=0) for group in groups], rtol=1e-5)
    assert np.array_equal(medians, [np.median(group, axis=0) for group in groups])


def test_an_empty_cluster_is_reseeded():
    table, start = table_of(TWO_GROUPS), np.array([[50.0, 50], [1e5, 1e5]])
    for centres in (
        classic.euclidean_kmeans(table, start)[0],
        classic.iou_kmeans(table, start, partial(classic.cluster_means, table[2])),
    ):
        assert sorted(centres.tolist()) == [[3, 3], [100, 110]]


@pytest.mark.parametrize("method", choices("method")[1:])
def test_order_does_not_matter_and_the_default_method_is_ahead(method):
    sizes = plain.random_sizes(2000)
    result = anchorsmith.fit(sizes, method=method)
    assert result.message == anchorsmith.fit(sizes[::-1], method=method).message
    assert 0.4 < result.metrics.mean_iou < anchorsmith.fit(sizes).metrics.mean_iou
