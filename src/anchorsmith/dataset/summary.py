"""Adds up the parts of a dataset."""

from collections import Counter

from anchorsmith import v1
from anchorsmith.dataset.digest import to_hex
from anchorsmith.dataset.part import Overview, Part

MOST_NOTES_FROM_PARTS = 3


def summarise(overview: Overview, parts: list[Part], problems_a_reason: int) -> v1.Dataset:
    skipped = Counter[str]()
    for part in parts:
        skipped.update(part.skipped)
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    dataset = v1.Dataset(
        format=overview.format,
        splits=filter(None, overview.splits),
        files=sum(part.files for part in parts),
        unreadable_files=sum(not part.boxes for part in parts),
        images=sum(part.images for part in parts),
        boxes=sum(len(part.boxes.image) for part in parts if part.boxes),
        skipped=skipped,
        clipped=sum(part.clipped for part in parts),
        digest=to_hex(part.digest for part in parts),
        notes=overview.notes + notes[:MOST_NOTES_FROM_PARTS],
    )
    problems = (problem for part in parts for problem in part.problems)
    listed = Counter[str]()
    for problem in sorted(problems, key=lambda problem: problem.reason):
        listed[problem.reason] += 1
        if listed[problem.reason] <= problems_a_reason:
            dataset.problems.add(**vars(problem))
    return dataset
