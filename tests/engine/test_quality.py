"""Quality on generated boxes, against best scores that do not come from the default search."""

import numpy as np
import pytest
from scipy import optimize, sparse

import anchorsmith
from anchorsmith.engine.score import IOU, fitness
from support import plain


def best_choice(scores, weights, count):
    """The highest mean that any `count` columns can give, by integer programming."""
    boxes, options = scores.shape
    pairs = sparse.eye(boxes * options)
    each_served_once = sparse.hstack(
        (sparse.kron(sparse.eye(boxes), np.ones(options)), np.zeros((boxes, options)))
    )
    by_a_chosen_one = sparse.hstack((pairs, -sparse.kron(np.ones((boxes, 1)), sparse.eye(options))))
    chosen = np.append(np.zeros(boxes * options), np.ones(options))
    solved = optimize.milp(
        np.append(-scores * weights[:, None] / weights.sum(), np.zeros(options)),
        constraints=[(each_served_once, 1, 1), (by_a_chosen_one, -1, 0), (chosen, count, count)],
        integrality=chosen,
        bounds=(0, 1),
    )
    return -solved.fun


@pytest.mark.parametrize(("name", "objective"), [("iou", IOU), ("ratio", fitness(4))])
def test_it_beats_the_best_choice_among_the_sizes_themselves(name, objective):
    sizes, repeats = plain.random_sizes(100).round(), np.arange(100) % 9 + 1
    best = best_choice(plain.scores(sizes, sizes, objective), repeats, 9)
    anchors = anchorsmith.fit(np.repeat(sizes, repeats, axis=0), objective=name).anchors
    assert plain.objective(sizes, anchors, objective, repeats) >= best


@pytest.mark.parametrize(
    ("metric", "options", "best"),
    [
        ("mean_iou", {}, 0.6588),
        ("mean_iou", {"anchors": 5}, 0.5923),
        ("mean_iou", {"anchors": 12}, 0.6909),
        ("fitness", {"objective": "ratio"}, 0.7294),
    ],
)
def test_every_seed_is_within_a_thousandth_of_the_best_known(metric, options, best):
    """Each best is of 3,000 restarts."""
    sizes = plain.random_sizes(60_000)
    for seed in range(5):
        assert getattr(anchorsmith.fit(sizes, seed=seed, **options).metrics, metric) >= best - 0.001
