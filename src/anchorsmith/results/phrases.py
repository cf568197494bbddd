"""Parts of a result in words, for the terminal, reports and errors alike."""

from anchorsmith import v1
from anchorsmith.detectors.profiles import PROFILES


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def whose(spec: v1.Spec) -> str:
    return "current" if spec.current else "stock"


def missed(metrics: v1.Metrics) -> float:
    """The share that a verdict rests on."""
    return 1 - (metrics.served if metrics.HasField("served") else metrics.matched)


def word_for_missed(spec: v1.Spec) -> str:
    return "weakly matched" if spec.match_iou else "missed"


def share_missed(spec: v1.Spec, share: float) -> str:
    boxes = f"the boxes that {spec.detector} trains on" if spec.detector else "all boxes"
    return f"With the {whose(spec)} anchors, {share:.1%} of {boxes} are {word_for_missed(spec)}."


def meaning_of_missed(spec: v1.Spec) -> str:
    if spec.match_iou:
        grid = ", where the anchor stands on its grid" if spec.detector else ""
        rule = f"no anchor reaches an IoU of {spec.match_iou:g} with it"
        return f"A box is weakly matched if {rule}{grid}."
    rule = f"A box is missed if every anchor is over {spec.anchor_t:g} times too large or too small"
    rule += " in width or height"
    if not spec.detector:
        return f"{rule}."
    if spec.detector in PROFILES and PROFILES[spec.detector].best_anchor:
        return f"{rule}, or if its best anchor is in no mask. The trainer learns little from it."
    return f"{rule}. The trainer then gives it to no anchor, and learns nothing from it."


def contents(dataset: v1.Dataset) -> str:
    if dataset.format == "array":
        return counted(dataset.boxes, "box", "boxes")
    kind = ", ".join([dataset.format, *dataset.splits])
    boxes, images = counted(dataset.boxes, "box", "boxes"), counted(dataset.images, "image")
    return f"{boxes} on {images} ({kind})"


def resizing(spec: v1.Spec) -> str:
    if not spec.source:
        return "as given"
    if spec.resize == v1.Spec.NONE:
        return "in image pixels"
    if spec.resize == v1.Spec.SHORT_SIDE:
        short, long = sorted((spec.size.width, spec.size.height))
        return f"short side {short}, long side at most {long}"
    verb = "stretched" if spec.resize == v1.Spec.STRETCH else "letterboxed"
    return f"{verb} to {spec.size.width}x{spec.size.height}"


def where(problem: v1.Problem) -> str:
    place = f"{problem.file}:{problem.line}" if problem.line else problem.file
    return f"{place}: {problem.detail}" if problem.detail else place


def some_of(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
