"""Whether a second dataset, B, needs other anchors than those fitted to the first, A.

With a detector, B is fitted as `fit` would with A's anchors in use, and that fit's verdict stands.

With none, it is also enough that new anchors fit B more closely than chance would explain. Chance
is measured by *shuffles*: the images of both are dealt out again at random, and anchors are fitted
to each half. How far the anchors move says little, since very different sets score almost the same.
"""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, Indices
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.dataset.digest import hash_sizes
from anchorsmith.errors import InputError
from anchorsmith.tasks.base import Inputs, Searches, Solutions
from anchorsmith.tasks.detector import DetectorTrainer
from anchorsmith.tasks.inspect import describe
from anchorsmith.tasks.scores import Scores, breakdown, objective_score
from anchorsmith.tasks.trainer import Trainer
from anchorsmith.tasks.verdict import judge

A = "a"
B = "b"
WORTHWHILE_GAIN = 0.01
SHUFFLES = 12
SHUFFLE_RESTARTS = 3
DEVIATIONS = 4
"""Noise reaches this many standard deviations above the mean gain of the shuffles."""
FEWEST_IMAGES = 10
"""With no more than this, single boxes are shuffled."""
MOST_SHUFFLED_BOXES = 100_000
"""Noise is measured on about this many at most. On more it is smaller still."""


def searches(inputs: Inputs, solutions: Solutions) -> Searches:
    if B in solutions:
        return {}
    a = inputs.trainer(0)
    b = inputs.trainer(1)
    listed = {} if A in solutions else a.searches(A)
    if isinstance(b, DetectorTrainer):
        # B starts from A's anchors, so it has to wait for them.
        if listed:
            return listed
        b.start = a.fitted(solutions.get(A)).unknowns
        b.current = b.fitted(b.start)
        return b.searches(B)

    listed |= b.searches(B)
    quicker = copy(inputs.spec)
    quicker.restarts = min(quicker.restarts, SHUFFLE_RESTARTS)
    for halves in _shuffles(inputs):
        for name, half in halves.items():
            # A half may have too few distinct sizes to search.
            with suppress(InputError):
                listed |= Trainer(half, quicker).searches(name)
    return listed


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Comparison:
    spec = inputs.spec
    a = inputs.trainer(0)
    b = inputs.trainer(1)
    on_a = a.fitted(solutions.get(A))
    kept = Scores(b, on_a.anchors)
    refitted = b.fitted(solutions.get(B, on_a.unknowns))
    verdict = judge(kept, refitted, "A's")
    needs_refit = verdict.decision == v1.Verdict.REPLACE

    if spec.detector:
        gain = refitted.coverage.recall - kept.coverage.recall
        noise = 0.0
        reasons = list(verdict.reasons)
    else:
        gain = _gain(b, kept.anchors, refitted.anchors)
        noise = _noise(inputs, solutions)
        score = "fitness" if spec.objective == v1.Spec.RATIO else "mean IoU"
        reasons = [
            f"On B, new anchors gain {gain:.4f} over A's in {score}. A gain counts if it is over "
            f"{WORTHWHILE_GAIN}, and over the {noise:.4f} that sampling noise alone could give."
        ]
        if needs_refit:
            reasons += verdict.reasons
        needs_refit |= gain > max(noise, WORTHWHILE_GAIN)
    return v1.Comparison(
        decision=v1.Comparison.REFIT if needs_refit else v1.Comparison.KEEP,
        reasons=reasons,
        gain=round(gain, 6),
        noise=round(noise, 6),
        on_a=on_a.overall(spec.ceiling),
        a=describe(a.boxes),
        b=describe(b.boxes),
        kept=kept.baseline("Fitted to A"),
        refitted=refitted.baseline("Refitted to B", spec.ceiling),
        breakdown=breakdown(kept, refitted),
        spec=spec,
    )


def relabel(comparison: v1.Comparison, inputs: Inputs) -> None:
    comparison.spec.CopyFrom(inputs.spec)
    for source, side in enumerate((comparison.a, comparison.b)):
        side.dataset.CopyFrom(inputs.boxes(source).dataset)


def _gain(trainer: Trainer, kept: F64, refitted: F64) -> float:
    """Returns how much higher the objective is with the refitted anchors."""
    old, new = (
        objective_score(Scores(trainer, anchors).overall(), trainer.spec)
        for anchors in (kept, refitted)
    )
    return new - old


def _noise(inputs: Inputs, solutions: Solutions) -> float:
    """Returns how high the gain reaches between datasets that differ by chance alone."""

    def anchors_of(name: str, half: InputBoxes) -> F64:
        if name in solutions:
            return solutions[name].reshape(-1, 2)
        # It had too few distinct sizes to search, so each has its own anchor.
        return np.unique(half.sizes.T, axis=0).astype(float)

    gains = []
    for halves in _shuffles(inputs):
        (a_name, a), (b_name, b) = halves.items()
        kept = anchors_of(a_name, a)
        refitted = anchors_of(b_name, b)
        gains.append(_gain(Trainer(b, inputs.spec), kept, refitted))
    return max(float(np.mean(gains) + DEVIATIONS * np.std(gains, ddof=1)), 0)


def _shuffles(inputs: Inputs) -> Iterator[dict[str, InputBoxes]]:
    """Yields two halves, in the proportions of A and B, under the names of their searches.

    Whole images move, because the boxes of one image tend to be alike.
    """
    a = inputs.boxes(0)
    b = inputs.boxes(1)
    a_images = a.images()
    images = np.append(a_images, b.images() + a_images.max() + 1)
    all_boxes = len(images)
    both, images = _in_order_of_content(_joined(a, b), images)
    boxes = len(images)
    if images.max() < FEWEST_IMAGES:
        images = np.arange(boxes)
    cut = int(np.clip(boxes * len(a_images) / all_boxes, 1, boxes - 1))

    random = np.random.default_rng(inputs.spec.seed)
    for number in range(SHUFFLES):
        order = np.argsort(random.permutation(images.max() + 1)[images], kind="stable")
        yield {f"a {number}": both.subset(order[:cut]), f"b {number}": both.subset(order[cut:])}


def _joined(a: InputBoxes, b: InputBoxes) -> InputBoxes:
    names = sorted({*a.class_names, *b.class_names})
    classes = [
        np.searchsorted(np.array(names, object), each.class_names)[each.classes] for each in (a, b)
    ]
    return InputBoxes(np.hstack((a.sizes, b.sizes)), np.concatenate(classes), names, b.dataset)


def _in_order_of_content(boxes: InputBoxes, images: Indices) -> tuple[InputBoxes, Indices]:
    """Sorts images and their boxes by a hash of what they hold, so that no order of reading shows.

    Returns up to about `MOST_SHUFFLED_BOXES` boxes, and the new number of each one's image.
    """
    box_hashes = hash_sizes(boxes.sizes, boxes.classes, boxes.class_names)
    image_hashes = np.zeros(images.max() + 1, np.uint64)
    np.add.at(image_hashes, images, box_hashes)
    with_boxes = np.flatnonzero(np.bincount(images))
    ranks = np.zeros_like(image_hashes, np.int64)
    ranks[with_boxes[np.argsort(image_hashes[with_boxes])]] = np.arange(len(with_boxes))
    images = ranks[images]
    # The first images by a hash are as good as a random sample.
    images_kept = max(len(with_boxes) * (MOST_SHUFFLED_BOXES / len(images)), FEWEST_IMAGES)
    kept = np.flatnonzero(images < images_kept)
    order = kept[np.lexsort((box_hashes[kept], images[kept]))]
    return boxes.subset(order), images[order]
