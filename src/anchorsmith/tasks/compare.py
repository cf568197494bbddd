"""Whether a second dataset, B, needs other anchors than those fitted to the first, A.

It goes by what refitting would gain. How far the anchors move says little: very different sets
score almost the same.
"""

from dataclasses import replace

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, Indices
from anchorsmith.dataset.inspection import add_sizes
from anchorsmith.dataset.sample import Sample
from anchorsmith.engine.search import pick, run_restarts
from anchorsmith.errors import InputError
from anchorsmith.result import Result
from anchorsmith.tasks import fit
from anchorsmith.tasks.scoring import breakdown, tally_on, to_messages
from anchorsmith.tasks.sweep import objective
from anchorsmith.tasks.verdict import judge

WORTHWHILE_GAIN = 0.01
SHUFFLES, SHUFFLE_RESTARTS = 12, 3
DEVIATIONS = 4
MOST_SHUFFLED_BOXES = 100_000
"""Noise is measured on about this many at most. On more it is smaller still."""


def compare(
    a: Sample, b: Sample, on_a: v1.AnchorSet, on_b: v1.AnchorSet, spec: v1.Spec
) -> v1.Comparison:
    old_anchors, new_anchors = Result(on_a).anchors, Result(on_b).anchors
    kept, refitted = tally_on(b, old_anchors, spec), tally_on(b, new_anchors, spec)
    # B's result, with A's anchors as the ones in use.
    on_b.baseline.CopyFrom(
        v1.Baseline(title="Fitted to A", anchors=to_messages(old_anchors), metrics=kept.overall())
    )
    on_b.breakdown.CopyFrom(breakdown(b, kept, refitted))
    gain, matches_gained = _gains(on_b.baseline.metrics, on_b.metrics, spec)
    noise, match_noise = _noise(a, b, spec)

    verdict = judge(on_b)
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
    comparison = v1.Comparison(
        decision=v1.Comparison.REFIT if refit else v1.Comparison.KEEP,
        reasons=reasons + (verdict.reasons[:-1] if rescues else []),
        gain=round(gain, 6),
        noise=round(noise, 6),
        on_a=on_a.metrics,
        kept=on_b.baseline,
        refitted=v1.Baseline(
            title="Refitted to B", anchors=to_messages(new_anchors), metrics=on_b.metrics
        ),
        breakdown=on_b.breakdown,
        spec=spec,
    )
    for inspection, sample in ((comparison.a, a), (comparison.b, b)):
        inspection.dataset.CopyFrom(sample.dataset)
        add_sizes(inspection, sample)
    return comparison


def _gains(kept: v1.Metrics, refitted: v1.Metrics, spec: v1.Spec) -> tuple[float, float]:
    return objective(refitted, spec) - objective(kept, spec), refitted.matched - kept.matched


def _noise(a: Sample, b: Sample, spec: v1.Spec) -> list[float]:
    """How high the gains reach when the images of both are dealt out again at random.

    Whole images are dealt, because the boxes of one image tend to be alike.
    """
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

    def hand(boxes: Indices) -> Sample:
        return replace(b, sizes=sizes.take(boxes, axis=1), classes=classes[boxes])

    gains = []
    for _ in range(SHUFFLES):
        order = np.argsort(random.permutation(images.max() + 1)[images], kind="stable")
        first, second = hand(order[:cut]), hand(order[cut:])
        scores = [tally_on(second, _fitted(each, spec), spec).overall() for each in (first, second)]
        gains.append(_gains(scores[0], scores[1], spec))
    reach = np.mean(gains, axis=0) + DEVIATIONS * np.std(gains, axis=0, ddof=1)
    return list(reach.clip(0).tolist())


def _fitted(sample: Sample, spec: v1.Spec) -> F64:
    try:
        search = fit.searches(sample, spec)[0]
    except InputError:
        # So few distinct sizes that each can have its own anchor.
        return np.unique(sample.sizes.T, axis=0).astype(float)
    return pick(search, run_restarts(search, range(min(spec.restarts, SHUFFLE_RESTARTS)))).anchors
