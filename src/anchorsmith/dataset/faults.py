"""Refuses a dataset that is incomplete, faulty, or read in a way that its files contradict."""

import math
from collections.abc import Sequence

from anchorsmith import formats, v1
from anchorsmith.dataset import choice
from anchorsmith.dataset.part import Overview, Part, Problem, Reading, SizeCheck
from anchorsmith.errors import InputError, Reason, invalid, printable
from anchorsmith.formats.skips import FAULTS, UNREADABLE_FILE, Skip
from anchorsmith.results.phrases import some_of, where
from anchorsmith.storage import paths

Problems = Sequence[Problem | v1.Problem]

SIZE_ADVICE = (
    "; point at the images with --images DIR, or give --image-size WxH or --image-sizes TABLE.csv"
)
ADVICE = {
    Skip.NO_IMAGE_SIZE: SIZE_ADVICE,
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
    overview, parts = reading.overview, reading.chosen()
    _check_distinct(parts)
    _check_classes(parts, spec, overview.class_ids)
    problems = [problem for part in parts for problem in part.problems]
    normalized = any(part.boxes.normalized for part in parts if part.boxes)
    _check_whole(dataset, problems, parts, overview, spec.max_unreadable)
    _check_declared_sizes([part.size_check for part in parts])
    check_usable(dataset, problems, overview.source, normalized, spec.max_faults)


def check_usable(
    dataset: v1.Dataset, problems: Problems, source: str, normalized: bool, most_percent: float
) -> None:
    held = dataset.boxes + sum(dataset.skipped.values())
    faults = {skip: dataset.skipped.get(skip.reason, 0) for skip in FAULTS}
    faulty = sum(faults.values())
    percent = 100 * faulty / max(held, 1)
    if (faulty and not dataset.boxes) or (percent > most_percent and _are_many(faulty, held)):
        main = max(faults, key=faults.__getitem__)
        message = f"{faults[main]:,} of {held:,} boxes at {source} {FAULTS[main]}"
        message += _example(problems, main.reason)
        message += ADVICE.get(main, "")
        if dataset.boxes:
            message += f". To go on without faulty boxes, give --max-faults {math.ceil(percent)}"
        elif main == Skip.NO_IMAGE_SIZE and normalized:
            message += "; --resize stretch needs no sizes"
        raise InputError(Reason.BAD_DATASET, message)
    if not dataset.boxes:
        skipped = ", ".join(f"{n:,} {reason}" for reason, n in sorted(dataset.skipped.items()))
        raise InputError(
            Reason.NO_BOXES,
            f"no boxes at {source}: read {dataset.files:,} {dataset.format} files of "
            f"{dataset.images:,} images" + (f", and skipped {skipped}" if skipped else ""),
        )


def _are_many(bad: int, total: int) -> bool:
    return bad >= FEW or 2 * bad > total


def _check_whole(
    dataset: v1.Dataset, problems: Problems, parts: list[Part], overview: Overview, most: float
) -> None:
    """`most` is the percentage of the data that may be in files that cannot be read."""
    lost_bytes = sum(part.stored_bytes for part in parts if not part.boxes)
    percent = 100 * lost_bytes / max(sum(part.stored_bytes for part in parts), 1)
    lost = dataset.unreadable_files + len(overview.absent)
    files = dataset.files + len(overview.absent)
    # A damaged file may have lost its bytes, so where that matters it counts as an average one.
    if _are_many(lost, files) or not formats.load(dataset.format).per_image:
        percent = max(percent, 100 * lost / max(files, 1))
    if percent > most or lost == files > 0:
        names = {problem.file for problem in problems if problem.reason == UNREADABLE_FILE}
        message = (
            f"{lost:,} of {files:,} files at {overview.source} "
            f"{'are missing or ' * bool(overview.absent)}cannot be read as {dataset.format}: "
            f"{some_of([*sorted(names), *overview.absent])}{_example(problems, UNREADABLE_FILE)}"
        )
        if lost < files:
            message += f". They are {percent:.1f}% of the data; to go on without them, give "
            message += f"--max-unreadable {math.ceil(percent)}"
        raise InputError(Reason.BAD_DATASET, message)


def _check_declared_sizes(checks: list[SizeCheck]) -> None:
    wrong, checked = sum(c.contradicted for c in checks), sum(c.checked for c in checks)
    if 4 * wrong > checked and not any(check.images_were_resized for check in checks):
        raise InputError(
            Reason.BAD_DATASET,
            f"of {checked} images that were measured, {wrong} have another size than the "
            f"annotations declare ({next(c.example for c in checks if c.example)}); say which the "
            "boxes go with, by --sizes-from images or --sizes-from annotations",
        )


def _check_classes(parts: list[Part], spec: v1.Spec, ids: dict[int, str]) -> None:
    """A misspelt class would silently choose other boxes than were meant."""
    known = {name for part in parts if part.boxes for name in part.boxes.class_names}
    unknown = choice.names([*spec.classes, *spec.exclude_classes], ids) - known - {*ids.values()}
    if unknown:
        raise invalid(
            f"there is no class {min(unknown)!r}; the classes are {', '.join(sorted(known - {''}))}"
        )


def _check_distinct(parts: list[Part]) -> None:
    """Refuse two files of one folder and split that hold the same images, as a subset does."""
    holders: dict[tuple[str, tuple[str, ...], int], str] = {}
    for part in parts:
        for fingerprint in part.fingerprints.tolist():
            place = paths.parent(part.file), tuple(part.splits), fingerprint
            if (other := holders.setdefault(place, part.file)) != part.file:
                raise InputError(
                    Reason.AMBIGUOUS_DATASET,
                    f"{other} and {part.file} hold some of the same images and boxes; "
                    "point at the one file that you mean",
                )


def _example(problems: Problems, reason: str) -> str:
    listed = (
        v1.Problem(file=p.file, line=p.line, detail=printable(p.detail[:300]))
        for p in problems
        if p.reason == reason
    )
    return next((f" (such as {where(problem)})" for problem in listed), "")
