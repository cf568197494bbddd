"""Refuses a dataset that is incomplete, faulty, or read in a way that its files contradict."""

import math
from collections.abc import Sequence

from anchorsmith import formats, v1
from anchorsmith.dataset import choice
from anchorsmith.dataset.copies import refuse_copies
from anchorsmith.dataset.part import Overview, Part, Problem, Reading, SizeCheck
from anchorsmith.errors import InputError, Reason, bad_dataset, invalid, some_of, where
from anchorsmith.formats.skips import FAULTS, UNREADABLE_FILE, Skip
from anchorsmith.storage import paths

Problems = Sequence[Problem | v1.Problem]

ADVICE = {
    Skip.NO_IMAGE_SIZE: "; point at the images with --images DIR, or give --image-size WxH or "
    "--image-sizes TABLE.csv",
    Skip.NO_IMAGE: "; add the images, or give --image-size WxH to read those labels regardless",
    Skip.NOT_NORMALIZED: "; if they are pixels, say what each column is, as in --columns "
    "class=1,cx=2,cy=3,w=4,h=5 or --columns xmin=1,ymin=2,xmax=3,ymax=4,class=5",
    Skip.EXTRA_COLUMN: "; write turned boxes as four points, or say where the box is, with "
    "--columns class=1,cx=2,cy=3,w=4,h=5 or, after an identity, class=1,cx=3,cy=4,w=5,h=6",
    Skip.OUTSIDE_IMAGE: "; check the image sizes, --box-layout or --columns",
}
FEW = 5
"""Fewer faulty boxes or files than this are let pass, unless they are most of the dataset."""


def check_reading(reading: Reading, dataset: v1.Dataset, spec: v1.Spec) -> None:
    """Raises `InputError`, naming the main cause, unless anchors can be fitted to the dataset."""
    overview = reading.overview
    parts = reading.chosen()
    problems = [problem for part in parts for problem in part.problems]
    normalized = any(part.boxes.normalized for part in parts if part.boxes)
    _check_copies(parts)
    _check_classes(parts, spec, overview.class_ids)
    _check_unreadable(dataset, problems, parts, overview, spec.max_unreadable)
    _check_declared_sizes([part.size_check for part in parts])
    check_usable(dataset, problems, overview.source, spec.max_faults, normalized)


def check_usable(
    dataset: v1.Dataset,
    problems: Problems,
    source: str,
    most_percent: float,
    normalized: bool = False,
) -> None:
    """Refuses a dataset without boxes, or with faults in more than `most_percent` of them."""
    held = dataset.boxes + sum(dataset.skipped.values())
    faults = {skip: dataset.skipped.get(skip.reason, 0) for skip in FAULTS}
    faulty = sum(faults.values())
    percent = 100 * faulty / max(held, 1)
    if (faulty and not dataset.boxes) or (percent > most_percent and _are_many(faulty, held)):
        main = max(faults, key=faults.__getitem__)
        message = f"{faults[main]:,} of {held:,} boxes at {source} {FAULTS[main]}"
        message += _example(problems, main.reason) + ADVICE.get(main, "")
        if dataset.boxes:
            message += f". To go on without faulty boxes, give --max-faults {math.ceil(percent)}"
        elif main == Skip.NO_IMAGE_SIZE and normalized:
            message += "; --resize stretch needs no sizes"
        raise bad_dataset(message)
    if not dataset.boxes:
        message = (
            f"no boxes at {source}: read {dataset.files:,} {dataset.format} files of "
            f"{dataset.images:,} images"
        )
        if dataset.skipped:
            counts = (f"{count:,} {reason}" for reason, count in sorted(dataset.skipped.items()))
            message += ", and skipped " + ", ".join(counts)
        raise InputError(Reason.NO_BOXES, message)


def _are_many(bad: int, total: int) -> bool:
    return bad >= FEW or 2 * bad > total


def _check_unreadable(
    dataset: v1.Dataset, problems: Problems, parts: list[Part], overview: Overview, most: float
) -> None:
    """`most` is the percentage of the data that may be in files that cannot be read."""
    absent = overview.absent
    lost = dataset.unreadable_files + len(absent)
    if not lost:
        return
    files = dataset.files + len(absent)
    lost_bytes = sum(part.stored_bytes for part in parts if not part.boxes)
    percent = 100 * lost_bytes / max(sum(part.stored_bytes for part in parts), 1)
    # A damaged file may have lost its bytes, so where that matters it counts as an average one.
    if _are_many(lost, files) or not formats.load(dataset.format).per_image:
        percent = max(percent, 100 * lost / files)
    if percent > most or lost == files:
        names = sorted(problem.file for problem in problems if problem.reason == UNREADABLE_FILE)
        missing_or = "are missing or " if absent else ""
        message = (
            f"{lost:,} of {files:,} files at {overview.source} {missing_or}cannot be read as "
            f"{dataset.format}: {some_of(names + absent)}{_example(problems, UNREADABLE_FILE)}"
        )
        if lost < files:
            message += (
                f". They are {percent:.1f}% of the data; to go on without them, give "
                f"--max-unreadable {math.ceil(percent)}"
            )
        raise bad_dataset(message)


def _check_declared_sizes(checks: list[SizeCheck]) -> None:
    contradictions = [each for check in checks for each in check.contradictions]
    checked = sum(check.checked for check in checks)
    if 4 * len(contradictions) > checked and not any(c.images_were_resized for c in checks):
        raise bad_dataset(
            f"of {checked} images that were measured, {len(contradictions)} have another size than "
            f"the annotations declare ({contradictions[0]}); say which the boxes go with, by "
            "--sizes-from images or --sizes-from annotations"
        )


def _check_classes(parts: list[Part], spec: v1.Spec, ids: dict[int, str]) -> None:
    """A misspelt class would silently choose other boxes than were meant."""
    known = {name for part in parts if part.boxes for name in part.boxes.class_names}
    asked = choice.class_names([*spec.classes, *spec.exclude_classes], ids)
    unknown = asked.difference(known, ids.values())
    if unknown:
        listed = ", ".join(sorted(filter(None, known)))
        raise invalid(f"there is no class {min(unknown)!r}; the classes are {listed}")


def _check_copies(parts: list[Part]) -> None:
    """For files of many images. Those of one folder and split may have no image in common."""
    files = []
    images = []
    for part in parts:
        place = paths.parent(part.file), *part.splits
        for fingerprint in part.fingerprints.tolist():
            files.append(part.file)
            images.append((place, fingerprint))
    refuse_copies(files, images, "", share=0)


def _example(problems: Problems, reason: str) -> str:
    return next((f" (such as {where(each)})" for each in problems if each.reason == reason), "")
