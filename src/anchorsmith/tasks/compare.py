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
from anchorsmith.errors import InputError
from anchorsmith.tasks.base import Inputs, Searches, Solutions
from anchorsmith.tasks.fitting import fitted, search_for
from anchorsmith.tasks.inspect import describe
from anchorsmith.tasks.scoring import breakdown, objective_score, overall, tally_on, to_messages
from anchorsmith.tasks.verdict import judge

WORTHWHILE_GAIN = 0.01
SHUFFLES, SHUFFLE_RESTARTS = 12, 3
DEVIATIONS = 4
MOST_SHUFFLED_BOXES = 100_000
"""Noise is measured on about this many at most. On more it is smaller still."""


def searches(inputs: Inputs) -> Searches:
    spec = inputs.spec
    listed = {name: search_for(inputs.boxes(source), spec) for source, name in enumerate("ab")}
    for shuffle, halves in enumerate(_shuffles(inputs)):
        for name, half in zip("ab", halves, strict=True):
            # With too few distinct sizes to search, each can have its own anchor.
            with suppress(InputError):
                search = search_for(half, spec)
                goal = replace(search.goal, restarts=min(spec.restarts, SHUFFLE_RESTARTS))
                listed[f"{name} {shuffle}"] = replace(search, goal=goal)
    return listed


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Comparison:
    spec, a, b = inputs.spec, inputs.boxes(0), inputs.boxes(1)
    on_a, on_b = fitted(a, solutions["a"], spec), fitted(b, solutions["b"], spec)
    a_on_b = tally_on(b, on_a.anchors, spec)
    kept = v1.Baseline(
        title="Fitted to A", anchors=to_messages(on_a.anchors), metrics=overall(a_on_b)
    )
    groups = breakdown(b, a_on_b, on_b.tally)
    gain, matches_gained = _gains(kept.metrics, on_b.metrics, spec)
    noise, match_noise = _noise(inputs, solutions)

    # As for a fit to B, with A's anchors as the ones in use.
    verdict = judge(
        v1.AnchorSet(metrics=on_b.metrics, baseline=kept, breakdown=groups, dataset=b.dataset)
    )
    rescues = verdict.decision == v1.Verdict.REPLACE and matches_gained > match_noise
    if gain <= noise:
        finding = "which sampling noise alone could give"
    elif gain < WORTHWHILE_GAIN:
        finding = (
            f"which is more than noise, but under the {WORTHWHILE_GAIN} that is worth a change"
        )
    else:
        finding = "which is more than noise"
    reasons = [f"Refitting gains {gain:.4f}, {finding} (noise reaches {noise:.4f})."]
    refit = rescues or gain > max(noise, WORTHWHILE_GAIN)
    return v1.Comparison(
        decision=v1.Comparison.REFIT if refit else v1.Comparison.KEEP,
        reasons=reasons + (verdict.reasons[:-1] if rescues else []),
        gain=round(gain, 6),
        noise=round(noise, 6),
        on_a=on_a.metrics,
        a=describe(a),
        b=describe(b),
        kept=kept,
        refitted=v1.Baseline(
            title="Refitted to B", anchors=to_messages(on_b.anchors), metrics=on_b.metrics
        ),
        breakdown=groups,
        spec=spec,
    )


def relabel(comparison: v1.Comparison, inputs: Inputs) -> None:
    comparison.spec.CopyFrom(inputs.spec)
    for source, side in enumerate((comparison.a, comparison.b)):
        side.dataset.CopyFrom(inputs.boxes(source).dataset)


def _gains(kept: v1.Metrics, refitted: v1.Metrics, spec: v1.Spec) -> tuple[float, float]:
    return objective_score(refitted, spec) - objective_score(
        kept, spec
    ), refitted.matched - kept.matched


def _noise(inputs: Inputs, solutions: Solutions) -> list[float]:
    """How high the gains reach between datasets that differ by chance alone."""

    def anchors_of(name: str, half: InputBoxes) -> F64:
        if name in solutions:
            return solutions[name].anchors
        return np.unique(half.sizes.T, axis=0).astype(float)

    spec, gains = inputs.spec, []
    for shuffle, (a, b) in enumerate(_shuffles(inputs)):
        kept, refitted = anchors_of(f"a {shuffle}", a), anchors_of(f"b {shuffle}", b)
        scores = [overall(tally_on(b, anchors, spec)) for anchors in (kept, refitted)]
        gains.append(_gains(scores[0], scores[1], spec))
    reach = np.mean(gains, axis=0) + DEVIATIONS * np.std(gains, axis=0, ddof=1)
    return list(reach.clip(0).tolist())


def _shuffles(inputs: Inputs) -> Iterator[tuple[InputBoxes, InputBoxes]]:
    """The images of both datasets, shared out again at random between two of the same sizes.

    Whole images move, because the boxes of one image tend to be alike.
    """
    spec, a, b = inputs.spec, inputs.boxes(0), inputs.boxes(1)
    random, (in_a, in_b) = np.random.default_rng(spec.seed), (a.images(), b.images())
    sizes, images = np.hstack((a.sizes, b.sizes)), np.append(in_a, in_b + in_a.max() + 1)
    classes = np.append(a.classes, b.classes + np.int64(len(a.class_names)))
    if len(images) > MOST_SHUFFLED_BOXES:
        drawn = (random.random(images.max() + 1) < MOST_SHUFFLED_BOXES / len(images))[images]
        if drawn.sum() > MOST_SHUFFLED_BOXES / 10:
            sizes, images, classes = sizes[:, drawn], images[drawn], classes[drawn]
    _, images = np.unique(images, return_inverse=True)
    if images.max() < 10:
        images = np.arange(len(images))
    cut = int(np.clip(len(images) * len(in_a) / (len(in_a) + len(in_b)), 1, len(images) - 1))

    def subset(places: Indices) -> InputBoxes:
        return replace(b, sizes=sizes.take(places, axis=1), classes=classes[places])

    for _ in range(SHUFFLES):
        order = np.argsort(random.permutation(images.max() + 1)[images], kind="stable")
        yield subset(order[:cut]), subset(order[cut:])
