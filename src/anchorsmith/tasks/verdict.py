"""Keep or replace. Boxes that no anchor serves decide it.

A trainer learns nothing, or little, from such a box. A higher mean IoU alone does not decide,
because in training runs it did not reliably give a better detector.
"""

from anchorsmith import v1
from anchorsmith.engine.gains import (
    OVERALL_GAIN,
    Shares,
    harmed,
    harmless,
    helped,
    worthwhile,
)
from anchorsmith.errors import printable
from anchorsmith.tasks.scoring import Scores
from anchorsmith.tasks.trainer import gives_best_anchor

MOST_NAMED = 3


def judge(
    current: Scores, fitted: Scores, forgone: Shares | None = None, unbound: Scores | None = None
) -> v1.Verdict:
    """`forgone` is as in `Advice`, and `unbound` is the same fit without floors."""
    spec, before, after = current.scorer.spec, current.served, fitted.served
    replace = worthwhile(before, after) and (not spec.detector or harmless(before, after))
    if spec.detector:
        reasons = _for_a_trainer(current, fitted, forgone)
    else:
        reasons = _for_no_detector(current, fitted)
    if not replace and fitted.overall().mean_iou > current.overall().mean_iou + 0.01:
        reasons.append("Their mean IoU is higher, but that alone has not reliably trained better.")
    if not spec.detector and after.overall < 0.98:
        floors_cost = unbound and unbound.served.overall > after.overall + OVERALL_GAIN
        option = "--no-by-level" if floors_cost else "--weight scale"
        reasons.append(
            f"Many boxes match nothing either way. Try a larger input, more anchors or {option}."
        )
    reasons.append("This judges coverage of the boxes. Only training shows the effect on mAP.")
    return v1.Verdict(decision=v1.Verdict.REPLACE if replace else v1.Verdict.KEEP, reasons=reasons)


def shortfall(spec: v1.Spec) -> str:
    """What boxes that are not served lack."""
    if spec.match_iou:
        return f"are only weakly matched, under IoU {spec.match_iou:g},"
    if gives_best_anchor(spec):
        return f"get no positive, or one more than {spec.anchor_t:g} times off,"
    return "get no positive"


def _for_a_trainer(current: Scores, fitted: Scores, forgone: Shares | None) -> list[str]:
    spec, before, after = current.scorer.spec, current.served, fitted.served
    names, is_same = (
        current.scorer.boxes.class_names,
        current.anchors.tolist() == fitted.anchors.tolist(),
    )
    reasons, theirs = [], "current" if spec.current else "stock"
    has_idle_anchor = gives_best_anchor(spec) and current.overall().matched < 1
    for subject, old, new in _changes(current, fitted, f"the boxes that {spec.detector} trains on"):
        then = "" if is_same and old == new else f", and {1 - new:.1%} with the fitted ones"
        reasons.append(
            f"Of {subject}, {1 - old:.1%} {shortfall(spec)} with the {theirs} anchors{then}."
        )
    if not harmless(before, after):
        whom = [
            f"of the class {printable(names[loser])}"
            for loser in harmed(before, after)
            if names[loser]
        ]
        reasons.append(f"The fitted anchors serve fewer boxes {[*whom, 'in all'][0]}.")
    elif worthwhile(before, after):
        reasons.append(
            "The fitted anchors serve boxes that those miss, and no sizeable class loses any."
        )
    elif has_idle_anchor or not is_same:
        reasons.append("The fitted anchors serve few boxes or none that those miss.")
    else:
        reasons.append(
            f"No change was found that serves {OVERALL_GAIN:.0%} more of all boxes, or "
            f"{before.class_gain:.0%} more of a class, and costs no class anything. So "
            f"these are the {theirs} anchors; --refit fits new ones regardless."
        )
    if has_idle_anchor:
        reasons.append(
            "The current masks leave out an anchor, and its boxes with it. The fitted masks use "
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
            f"Other anchors would serve {forgone.overall:.1%} of all boxes, but "
            f"{forgone.by_class[loser]:.1%} of the class {printable(names[loser])} in place of "
            f"{before.by_class[loser]:.1%}."
        )
    return reasons


def _for_no_detector(current: Scores, fitted: Scores) -> list[str]:
    reasons = [
        f"Of {subject}, {1 - old:.1%} match no current anchor and {1 - new:.1%} no fitted one."
        for subject, old, new in _changes(current, fitted, "all boxes")
    ]
    if worthwhile(current.served, fitted.served):
        reasons.append("The fitted anchors reach boxes that the current ones miss.")
    else:
        reasons.append("The fitted anchors reach few boxes or none that the current ones miss.")
    return reasons


def _changes(current: Scores, fitted: Scores, everything: str) -> list[tuple[str, float, float]]:
    """The shares served before and after: of everything, and of the classes that change most."""
    before, after, names = current.served, fitted.served, current.scorer.boxes.class_names
    classes = [*helped(before, after)[:MOST_NAMED], *helped(after, before)[:MOST_NAMED]]
    by_class = [
        (f"the class {printable(names[c])}", before.by_class[c], after.by_class[c]) for c in classes
    ]
    return [(everything, before.overall, after.overall), *by_class]
