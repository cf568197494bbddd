"""Whether a second dataset, B, needs other anchors than those fitted to the first, A.

It goes by what refitting would gain. How far the anchors move says little: very different sets
score almost the same.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, Indices
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.dataset.digest import hash_sizes
from anchorsmith.engine.advice import unchanged
from anchorsmith.errors import InputError
from anchorsmith.tasks.base import Inputs, Searches, Solutions
from anchorsmith.tasks.fitting import fitted, goal_of, search_for
from anchorsmith.tasks.inspect import describe
from anchorsmith.tasks.scoring import (
    Scorer,
    Scores,
    breakdown,
    deciding_score,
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
    listed = {name: search_for(scorer_of(inputs, source)) for source, name in enumerate("ab")}
    for shuffle, halves in enumerate(_shuffles(inputs)):
        for name, half in zip("ab", halves, strict=True):
            # With too few distinct sizes to search, each can have its own anchor.
            with suppress(InputError):
                if search := search_for(half):
                    goal = replace(search.goal, restarts=min(spec.restarts, SHUFFLE_RESTARTS))
                    listed[f"{name} {shuffle}"] = replace(search, goal=goal)
    return {name: search for name, search in listed.items() if search}


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Comparison:
    spec, a, b = inputs.spec, scorer_of(inputs, 0), scorer_of(inputs, 1)
    on_a, on_b = fitted(a, solutions.get("a", [])), fitted(b, solutions.get("b", []))
    kept = b.scores(on_a.scores.anchors)
    gain, matches_gained = _gains(kept, on_b.scores)
    noise, match_noise = _noise(inputs, solutions)

    # As for a fit to B, with A's anchors as the ones in use.
    verdict = judge(kept, on_b.scores)
    rescues = verdict.decision == v1.Verdict.REPLACE and matches_gained > match_noise
    if gain <= noise:
        finding = "which sampling noise alone could give"
    elif gain < WORTHWHILE_GAIN:
        finding = (
            f"which is more than noise, but under the {WORTHWHILE_GAIN} that is worth a change"
        )
    else:
        finding = "which is more than noise"
    score = "fitness" if spec.objective == v1.Spec.RATIO else "mean IoU"
    score = "the share of training boxes that are served" if spec.detector else score
    reasons = [
        f"On B, new anchors gain {gain:.4f} over A's in {score}, {finding}.",
        f"Between datasets of these sizes, noise alone gives gains of up to {noise:.4f}.",
    ]
    refit = rescues or gain > max(noise, WORTHWHILE_GAIN)
    return v1.Comparison(
        decision=v1.Comparison.REFIT if refit else v1.Comparison.KEEP,
        reasons=reasons + (verdict.reasons[:-1] if rescues else []),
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


def _gains(kept: Scores, refitted: Scores) -> tuple[float, float]:
    matches = round(refitted.served.overall, 8) - round(kept.served.overall, 8)
    return deciding_score(refitted) - deciding_score(kept), matches


def _noise(inputs: Inputs, solutions: Solutions) -> list[float]:
    """How high the gains reach between datasets that differ by chance alone."""

    def anchors_of(name: str, half: Scorer) -> F64:
        if solutions.get(name):
            return solutions[name][0].anchors
        if (goal := goal_of(half.spec)).trainer:
            return unchanged(goal).anchors
        return np.unique(half.boxes.sizes.T, axis=0).astype(float)

    gains = []
    for shuffle, (a, b) in enumerate(_shuffles(inputs)):
        kept, refitted = anchors_of(f"a {shuffle}", a), anchors_of(f"b {shuffle}", b)
        try:
            gains.append(_gains(b.scores(kept), b.scores(refitted)))
        except InputError:
            # The trainer would drop all of this half.
            gains.append((0.0, 0.0))
    reach = np.mean(gains, axis=0) + DEVIATIONS * np.std(gains, axis=0, ddof=1)
    return list(reach.clip(0).tolist())


def _shuffles(inputs: Inputs) -> Iterator[tuple[Scorer, Scorer]]:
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
        yield Scorer(both.subset(order[:cut]), spec), Scorer(both.subset(order[cut:]), spec)


def _joined(a: InputBoxes, b: InputBoxes) -> InputBoxes:
    names = sorted({*a.class_names, *b.class_names})
    classes = [
        np.searchsorted(np.array(names, object), each.class_names)[each.classes] for each in (a, b)
    ]
    frames = None if a.frames is None or b.frames is None else np.hstack((a.frames, b.frames))
    return InputBoxes(
        np.hstack((a.sizes, b.sizes)), np.concatenate(classes), names, b.dataset, frames=frames
    )


def _in_order_of_content(boxes: InputBoxes, images: Indices) -> tuple[InputBoxes, Indices]:
    """Images and their boxes by a hash of what they hold, so that no order of reading shows."""
    hashes = hash_sizes(boxes.sizes, boxes.frames, boxes.classes, boxes.class_names)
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
