"""Parts of a result in words, for the terminal, reports and errors alike."""

from anchorsmith import v1
from anchorsmith.detectors.profiles import PROFILES, YOLOV5


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def anchors_of(result: v1.AnchorSet) -> list[v1.Anchor]:
    """Level by level, from the finest."""
    return [anchor for level in result.levels for anchor in level.anchors]


def whose(spec: v1.Spec) -> str:
    return "current" if spec.current else "stock"


def missed(metrics: v1.Metrics) -> float:
    """The share that a verdict rests on."""
    return 1 - (metrics.served if metrics.HasField("served") else metrics.matched)


def leaves_some_out(spec: v1.Spec) -> bool:
    """Whether the detector assigns by IoU, and gives the worst boxes no anchor at all."""
    return bool(spec.match_iou and PROFILES.get(spec.detector, YOLOV5).least_iou)


def word_for_missed(spec: v1.Spec) -> str:
    """Only a trainer can miss a box, so annotated boxes get another word."""
    if not spec.detector:
        return "out of reach"
    if leaves_some_out(spec):
        return "missed or weakly matched"
    return "weakly matched" if spec.match_iou else "missed"


def share_missed(spec: v1.Spec, share: float, owner: str) -> str:
    boxes = f"the boxes that {spec.detector} trains on" if spec.detector else "all boxes"
    return f"With {owner} anchors, {share:.1%} of {boxes} are {word_for_missed(spec)}."


def meaning_of_missed(spec: v1.Spec) -> str:
    word = word_for_missed(spec).capitalize()
    profile = PROFILES.get(spec.detector, YOLOV5)
    if leaves_some_out(spec):
        limits = f"{spec.match_iou:g}. Missed: under {profile.least_iou:g}"
        return f"Weakly matched: the best anchor's IoU is under {limits}."
    if spec.match_iou:
        return f"{word}: the best anchor's IoU is under {spec.match_iou:g}."
    masks = ", or the best is in no mask" if profile.best_anchor else ""
    return f"{word}: no anchor is within {spec.anchor_t:g} times the box's width and height{masks}."


def at_stake(spec: v1.Spec) -> str:
    """How much anchors mattered for that kind of detector, by docs/training-study.md."""
    profile = PROFILES.get(spec.detector)
    if profile and profile.per_level:
        finding = "helped SSD on some datasets, and not on others"
    elif profile and profile.form and profile.match_iou > 0.5:
        finding = "mattered far less to Faster R-CNN than to RetinaNet"
    elif profile and profile.form:
        finding = "helped RetinaNet a great deal on small or thin objects"
    elif profile and not (profile.best_anchor or profile.match_iou):
        finding = "made little difference to YOLOv5"
    else:
        return "This verdict only counts boxes. Training alone can show the effect on mAP."
    return f"This verdict counts boxes, and promises no mAP. In our study, new anchors {finding}."


def assumed_training(spec: v1.Spec) -> list[str]:
    """A sentence that says whose settings the training boxes follow, if there is a detector."""
    if spec.detector not in PROFILES:
        return []
    if spec.HasField("augment") and not spec.augment:
        return ["Assumes no augmentation."]
    given = ", ".join(f"{name}={value:g}" for name, value in sorted(spec.hyperparameters.items()))
    usual = PROFILES[spec.detector].assumes
    return [f"Assumes your {given}, and otherwise {usual}." if given else f"Assumes {usual}."]


def contents(dataset: v1.Dataset) -> str:
    if dataset.format == "array":
        return counted(dataset.boxes, "box", "boxes")
    kind = ", ".join([dataset.format, *dataset.splits])
    boxes = counted(dataset.boxes, "box", "boxes")
    images = counted(dataset.images, "image")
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
