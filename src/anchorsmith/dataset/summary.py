"""Adds up the parts of a dataset."""

from collections import Counter

from anchorsmith import v1
from anchorsmith.dataset.digest import to_hex
from anchorsmith.dataset.part import Overview, Part
from anchorsmith.errors import printable
from anchorsmith.results.phrases import some_of


def summarise(overview: Overview, parts: list[Part], problems_a_reason: int) -> v1.Dataset:
    skipped: Counter[str] = Counter()
    for part in parts:
        skipped.update(part.skipped)
    absent = [f"missing: {some_of(overview.absent)}"] if overview.absent else []
    dataset = v1.Dataset(
        format=overview.format,
        splits=filter(None, overview.splits),
        files=sum(part.files for part in parts),
        unreadable_files=sum(part.boxes is None for part in parts),
        images=sum(part.images for part in parts),
        boxes=sum(len(part.boxes.image) for part in parts if part.boxes),
        skipped=skipped,
        clipped=sum(part.clipped for part in parts),
        digest=to_hex(part.digest for part in parts),
        notes=[
            *overview.notes,
            *absent,
            *list(dict.fromkeys(n for part in parts for n in part.notes))[:3],
        ],
    )
    listed: Counter[str] = Counter()
    for problem in sorted((p for part in parts for p in part.problems), key=lambda p: p.reason):
        listed[problem.reason] += 1
        if listed[problem.reason] <= problems_a_reason:
            dataset.problems.add(
                reason=problem.reason,
                file=problem.file,
                line=problem.line,
                detail=printable(problem.detail[:300]),
            )
    return dataset
