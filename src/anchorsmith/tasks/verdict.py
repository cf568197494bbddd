"""Keep or replace. Boxes that match no anchor decide it.

A trainer learns nothing, or little, from such a box. A higher mean IoU alone does not decide,
because in training runs it did not reliably give a better detector.
"""

from anchorsmith import v1

OVERALL_GAIN = 0.01
"""The share of all boxes that must gain a match."""
CLASS_GAIN = 0.05
"""Or the share of one class."""
FEWEST_BOXES = 10
"""Fewer than this many gaining or losing a match may be chance, or mislabelled."""
MOST_NAMED = 3


def judge(result: v1.AnchorSet) -> v1.Verdict:
    current, fitted = result.baseline.metrics, result.metrics
    everything = v1.Group(boxes=result.dataset.boxes, current=current, fitted=fitted)
    classes = sorted(result.breakdown.classes, key=_gain, reverse=True)
    classes = classes if len(classes) > 1 else []
    helped = [group for group in classes if _clear(group, CLASS_GAIN)]
    harmed = [group for group in classes[::-1] if _clear(group, -CLASS_GAIN)]

    rescued, lost = (sum(abs(_gain(g)) * g.boxes for g in groups) for groups in (helped, harmed))
    replace = _clear(everything, OVERALL_GAIN) or (rescued > lost and _gain(everything) > 0)
    reasons = [_change("all boxes", everything)]
    reasons += [
        _change(f"the class {g.name}", g) for g in helped[:MOST_NAMED] + harmed[:MOST_NAMED]
    ]
    if replace:
        reasons.append("The fitted anchors reach boxes that the current ones miss.")
    else:
        reasons.append("The fitted anchors reach few boxes or none that the current ones miss.")
        if fitted.mean_iou > current.mean_iou + 0.01:
            reasons.append(
                "Their mean IoU is higher, but that alone has not reliably trained better."
            )
    if fitted.matched < 0.98:
        floors_cost = result.without_floors.matched > fitted.matched + OVERALL_GAIN
        option = "--no-by-level" if floors_cost else "--weight scale"
        reasons.append(
            f"Many boxes match nothing either way. Try a larger input, more anchors or {option}."
        )
    reasons.append("This judges coverage of the boxes. Only training shows the effect on mAP.")
    return v1.Verdict(decision=v1.Verdict.REPLACE if replace else v1.Verdict.KEEP, reasons=reasons)


def _gain(group: v1.Group) -> float:
    return group.fitted.matched - group.current.matched


def _clear(group: v1.Group, share: float) -> bool:
    """Whether the change goes at least as far as `share`, on enough boxes."""
    enough = min(FEWEST_BOXES, group.boxes / 2) if not group.name else FEWEST_BOXES
    return _gain(group) / share >= 1 and round(abs(_gain(group)) * group.boxes) >= enough


def _change(subject: str, group: v1.Group) -> str:
    before, after = 1 - group.current.matched, 1 - group.fitted.matched
    return f"Of {subject}, {before:.1%} match no current anchor and {after:.1%} no fitted one."
