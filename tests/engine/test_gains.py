"""The rule for changing anchors, on cases worked by hand."""

import numpy as np

from anchorsmith.engine.gains import Coverage, is_worthwhile, should_replace

BOXES = np.array([[0, 9000, 0], [100, 0, 900]])
"""Two classes. The second has small and large boxes."""
NO_LEVELS = np.empty(0, bool)


def serving(medium, small, large):
    served = np.array([[0, medium, 0], [small, 0, large]], float)
    return Coverage(BOXES, BOXES * 1.0, served, BOXES * 1.0, NO_LEVELS)


def test_each_changed_anchor_must_gain_a_hundredth_of_all_boxes():
    before, after = serving(8000, 100, 900), serving(8150, 100, 900)
    assert [is_worthwhile(before, after, changes) for changes in (1, 2)] == [True, False]
    assert not is_worthwhile(before, serving(8090, 100, 900))


def test_or_a_tenth_of_one_class():
    boxes = np.array([[0, 9800, 0], [200, 0, 0]])
    before, after = (
        Coverage(
            boxes, boxes * 1.0, np.array([[0, 9800.0, 0], [small, 0, 0]]), boxes * 1.0, NO_LEVELS
        )
        for small in (100, 130)
    )
    assert [is_worthwhile(before, after, changes) for changes in (1, 2)] == [True, False]


def test_no_gain_pays_for_the_loss_of_a_class_or_of_a_band():
    before = serving(5000, 100, 500)
    assert should_replace(before, serving(9000, 100, 500))
    assert not should_replace(before, serving(9000, 100, 499))
    # The class gains here, but its small boxes lose.
    assert not should_replace(before, serving(9000, 98, 900))
