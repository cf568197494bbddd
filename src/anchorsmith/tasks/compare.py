"""Whether a second dataset, B, needs other anchors than those fitted to the first, A.

With a detector, B is fitted as `fit` would with A's anchors in use, and that fit's verdict stands.
With none, it is also enough that new anchors fit B more closely than chance would explain. How far
the anchors move says little: very different sets score almost the same.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, Indices
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.dataset.digest import hash_sizes
from anchorsmith.errors import InputError
from anchorsmith.tasks.base import Inputs, Searches, Solutions
from anchorsmith.tasks.fitting import fitted, search_for
from anchorsmith.tasks.inspect import describe
from anchorsmith.tasks.scoring import (
    Scorer,
    breakdown,
    objective_score,
    scorer_of,
    to_messages,
)
from anchorsmith.tasks.verdict import judge

WORTHWHILE_GAIN = 0.01
SHUFFLES, SHUFFLE_RESTARTS = 12, 3
DEVIATIONS = 4
FEWEST_IMAGES = 10
"""With no more than this, single boxes are shuffled."""
MOST_SHUFFLED_BOXES = 100_000
"""Noise is measured on about this many at most. On more it is smaller still."""


def searches(inputs: Inputs) -> Searches:
    spec = inputs.spec
    if spec.detector:
        search = search_for(scorer_of(inputs))
        return {"a": search} if search else later_searches(inputs, {})
    listed = {name: search_for(scorer_of(inputs, source)) for source, name in enumerate("ab")}
    fewer = v1.Spec()
    fewer.CopyFrom(spec)
    fewer.restarts = min(spec.restarts, SHUFFLE_RESTARTS)
    for shuffle, halves in enumerate(_shuffles(inputs)):
        for name, half in zip("ab", halves, strict=True):
            # With too few distinct sizes to search, each can have its own anchor.
            with suppress(InputError):
                listed[f"{name} {shuffle}"] = search_for(Scorer(half, fewer))
    return {name: search for name, search in listed.items() if search}


def later_searches(inputs: Inputs, solutions: Solutions) -> Searches:
    search = "b" not in solutions and search_for(_second(inputs, solutions))
    return {"b": search} if search else {}


def _second(inputs: Inputs, solutions: Solutions) -> Scorer:
    """B, with A's anchors in use."""
    return Scorer(
        inputs.boxes(1), inputs.spec, fitted(scorer_of(inputs), solutions.get("a")).unknowns
    )


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Comparison:
    spec, a = inputs.spec, scorer_of(inputs)
    b = _second(inputs, solutions) if spec.detector else scorer_of(inputs, 1)
    on_a, on_b = fitted(a, solutions.get("a")), fitted(b, solutions.get("b"))
    kept = b.scores(on_a.scores.anchors)
    verdict = judge(kept, on_b.scores, "A's")
    is_refit = verdict.decision == v1.Verdict.REPLACE
    reasons = list(verdict.reasons)
    gain = on_b.scores.coverage.overall - kept.coverage.overall
    noise = 0.0
    if not spec.detector:
        gain = _gain(b, kept.anchors, on_b.scores.anchors)
        noise = _noise(inputs, solutions)
        score = "fitness" if spec.objective == v1.Spec.RATIO else "mean IoU"
        finding = (
            f"On B, new anchors gain {gain:.4f} over A's in {score}. A gain counts if it is over "
            f"{WORTHWHILE_GAIN}, and over the {noise:.4f} that sampling noise alone could give."
        )
        reasons = [finding, *reasons * is_refit]
        is_refit |= gain > max(noise, WORTHWHILE_GAIN)
    return v1.Comparison(
        decision=v1.Comparison.REFIT if is_refit else v1.Comparison.KEEP,
        reasons=reasons,
        gain=round(gain, 6),
        noise=round(noise, 6),
        on_a=on_a.metrics(),
        a=describe(a.boxes),
        b=describe(b.boxes),
        kept=kept.baseline("Fitted to A"),
        refitted=v1.Baseline(
            title="Refitted to B", anchors=to_messages(on_b.scores.anchors), metrics=on_b.metrics()
        ),
        breakdown=breakdown(kept, on_b.scores),
        spec=spec,
    )


def relabel(comparison: v1.Comparison, inputs: Inputs) -> None:
    comparison.spec.CopyFrom(inputs.spec)
    for source, side in enumerate((comparison.a, comparison.b)):
        side.dataset.CopyFrom(inputs.boxes(source).dataset)


def _gain(scorer: Scorer, kept: F64, refitted: F64) -> float:
    old, new = (objective_score(scorer.scores(a).overall(), scorer.spec) for a in (kept, refitted))
    return new - old


def _noise(inputs: Inputs, solutions: Solutions) -> float:
    """How high the gain reaches between datasets that differ by chance alone."""

    def anchors_of(name: str, half: InputBoxes) -> F64:
        found = solutions[name] if name in solutions else np.unique(half.sizes.T, axis=0)
        return np.reshape(found, (-1, 2)).astype(float)

    gains = [
        _gain(Scorer(b, inputs.spec), anchors_of(f"a {shuffle}", a), anchors_of(f"b {shuffle}", b))
        for shuffle, (a, b) in enumerate(_shuffles(inputs))
    ]
    return max(float(np.mean(gains) + DEVIATIONS * np.std(gains, ddof=1)), 0)


def _shuffles(inputs: Inputs) -> Iterator[tuple[InputBoxes, InputBoxes]]:
    """The images of both datasets, shared out again at random between two of the same sizes.

    Whole images move, because the boxes of one image tend to be alike.
    """
    spec, a, b = inputs.spec, inputs.boxes(0), inputs.boxes(1)
    random, (in_a, in_b) = np.random.default_rng(spec.seed), (a.images(), b.images())
    both, images = _joined(a, b), np.append(in_a, in_b + in_a.max() + 1)
    both, images = _in_order_of_content(both, images)
    if images.max() < FEWEST_IMAGES:
        images = np.arange(len(images))
    cut = int(np.clip(len(images) * len(in_a) / (len(in_a) + len(in_b)), 1, len(images) - 1))

    for _ in range(SHUFFLES):
        order = np.argsort(random.permutation(images.max() + 1)[images], kind="stable")
        yield both.subset(order[:cut]), both.subset(order[cut:])


def _joined(a: InputBoxes, b: InputBoxes) -> InputBoxes:
    names = sorted({*a.class_names, *b.class_names})
    classes = [
        np.searchsorted(np.array(names, object), each.class_names)[each.classes] for each in (a, b)
    ]
    return InputBoxes(np.hstack((a.sizes, b.sizes)), np.concatenate(classes), names, b.dataset)


def _in_order_of_content(boxes: InputBoxes, images: Indices) -> tuple[InputBoxes, Indices]:
    """Images and their boxes by a hash of what they hold, so that no order of reading shows."""
    hashes = hash_sizes(boxes.sizes, boxes.classes, boxes.class_names)
    of_image = np.zeros(images.max() + 1, np.uint64)
    np.add.at(of_image, images, hashes)
    used = np.flatnonzero(np.bincount(images))
    ranks = np.zeros(len(of_image), np.int64)
    ranks[used[np.argsort(of_image[used])]] = np.arange(len(used))
    images, share = ranks[images], MOST_SHUFFLED_BOXES / len(images)
    # Ranks by a hash are as good as random.
    drawn = np.flatnonzero(images < max(len(used) * share, FEWEST_IMAGES))
    order = drawn[np.lexsort((hashes[drawn], images[drawn]))]
    return boxes.subset(order), images[order]
