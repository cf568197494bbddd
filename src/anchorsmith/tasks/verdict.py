"""Keep or replace. Boxes that no anchor serves decide it.

A trainer learns nothing, or little, from such a box. A higher mean IoU alone does not decide,
because in training runs it did not reliably give a better detector.
"""

import numpy as np

from anchorsmith import v1
from anchorsmith.engine.gains import (
    OVERALL_GAIN,
    SIZEABLE_CLASS,
    Shares,
    harmed,
    harmless,
    helped,
    worthwhile,
)
from anchorsmith.errors import printable
from anchorsmith.results.phrases import meaning_of_missed, share_missed
from anchorsmith.tasks.scoring import Scores
from anchorsmith.tasks.trainer import gives_best_anchor

MOST_NAMED = 3


def judge(
    current: Scores, fitted: Scores, forgone: Shares | None = None, unbound: Scores | None = None
) -> v1.Verdict:
    """`forgone` is as in `Advice`, and `unbound` is the same fit without floors."""
    spec, before, after = current.scorer.spec, current.served, fitted.served
    replace = worthwhile(before, after) and (not spec.detector or harmless(before, after))
    reasons = [*_shares(current, fitted), meaning_of_missed(spec)]
    if spec.detector:
        reasons += _for_a_trainer(current, fitted, forgone)
    elif not replace:
        reasons.append("The new anchors gain too few boxes to be worth a change.")
    if not replace and fitted.overall().mean_iou > current.overall().mean_iou + 0.01:
        reasons.append(
            "The new anchors fit more closely, but that alone has not reliably trained better."
        )
    if not spec.detector and after.overall < 0.98:
        floors_cost = unbound and unbound.served.overall > after.overall + OVERALL_GAIN
        option = "--no-by-level" if floors_cost else "--weight scale"
        reasons.append(
            f"Both sets leave out many boxes. Try a larger input, more anchors or {option}."
        )
    reasons.append("This verdict only counts boxes. Training alone can show the effect on mAP.")
    return v1.Verdict(decision=v1.Verdict.REPLACE if replace else v1.Verdict.KEEP, reasons=reasons)


def _shares(current: Scores, fitted: Scores) -> list[str]:
    """The share missed before and after: of all boxes, and of the classes that change most."""
    spec, before, after = current.scorer.spec, current.served, fitted.served
    first = share_missed(spec, 1 - before.overall)
    if not fitted.is_same_as(current):
        first += f" With the new anchors, {1 - after.overall:.1%} are."
    names, sentences = current.scorer.boxes.class_names, [first]
    for verb, classes in (("falls", helped(before, after)), ("rises", helped(after, before))):
        sentences += [
            f'In the class "{printable(names[c])}", that share {verb} from '
            f"{1 - before.by_class[c]:.1%} to {1 - after.by_class[c]:.1%}."
            for c in classes[:MOST_NAMED]
        ]
    return sentences


def _for_a_trainer(current: Scores, fitted: Scores, forgone: Shares | None) -> list[str]:
    spec, before, after = current.scorer.spec, current.served, fitted.served
    names, reasons = current.scorer.boxes.class_names, []
    has_idle_anchor = gives_best_anchor(spec) and current.overall().matched < 1
    if not harmless(before, after):
        whom = [f'the class "{printable(names[c])}"' for c in harmed(before, after) if names[c]]
        reasons.append(f"The new anchors are worse for {[*whom, 'the dataset as a whole'][0]}.")
    elif worthwhile(before, after):
        reasons.append(
            f"The gain is worth a change: no class of {SIZEABLE_CLASS} or more boxes loses any."
        )
    elif has_idle_anchor or not np.array_equal(current.anchors, fitted.anchors):
        reasons.append("The new anchors gain too few boxes to be worth a change.")
    else:
        reasons.append(
            f"A change must gain {OVERALL_GAIN:.0%} of all boxes or {before.class_gain:.0%} of one "
            "class, and harm no class. No such change was found. To fit more closely anyway, give "
            "--refit."
        )
    if has_idle_anchor:
        reasons.append(
            "The current masks leave out an anchor, and its boxes with it. The new masks use "
            "every anchor, so change the masks too."
        )
    if len(current.anchors) != len(fitted.anchors):
        reasons.append(
            f"These are {len(fitted.anchors)} anchors in place of {len(current.anchors)}."
        )
    is_notable = forgone and forgone.overall >= after.overall + OVERALL_GAIN
    if forgone and is_notable and (losers := harmed(before, forgone)).size:
        loser = losers[0]
        reasons.append(
            f"Other anchors would bring the share down to {1 - forgone.overall:.1%}, but in the "
            f'class "{printable(names[loser])}" they would raise it from '
            f"{1 - before.by_class[loser]:.1%} to {1 - forgone.by_class[loser]:.1%}."
        )
    return reasons
