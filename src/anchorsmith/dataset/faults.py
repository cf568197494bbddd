"""Refuses a dataset that is incomplete, mostly bad, or read in a way that its files contradict."""

import math
from collections.abc import Sequence

from anchorsmith import v1
from anchorsmith.dataset import choice
from anchorsmith.dataset.part import Part, Problem, Reading, SizeCheck
from anchorsmith.errors import InputError, Reason, invalid, printable
from anchorsmith.formats.skips import CLIPPED, FAULTS, UNREADABLE_FILE, Skip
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
    Skip.EXTRA_COLUMN: "; write turned boxes as four points, or pass over that column with "
    "--columns class=1,cx=2,cy=3,w=4,h=5",
}
MISREAD_SHARE = 0.05
"""An extra column on this many rows is part of the format, and so changes what all of them mean."""


def check_reading(reading: Reading, dataset: v1.Dataset, spec: v1.Spec) -> None:
    """Raises `InputError`, naming the main cause, unless anchors can be fitted to the dataset."""
    overview, parts = reading.overview, reading.chosen()
    _check_distinct(parts)
    _check_classes(parts, spec, overview.class_ids)
    problems = [problem for part in parts for problem in part.problems]
    normalized = any(part.boxes.normalized for part in parts if part.boxes)
    _check_whole(dataset, problems, parts, overview.source, spec.max_unreadable)
    _check_declared_sizes([part.size_check for part in parts])
    check_usable(dataset, problems, overview.source, normalized)
    _check_overhang(dataset, problems, parts)


def check_usable(dataset: v1.Dataset, problems: Problems, source: str, normalized: bool) -> None:
    held = dataset.boxes + sum(dataset.skipped.values())
    faults = {skip: dataset.skipped.get(skip.reason, 0) for skip in FAULTS}
    is_misread = faults[Skip.EXTRA_COLUMN] > MISREAD_SHARE * held
    if is_misread or 2 * sum(faults.values()) > held:
        main = Skip.EXTRA_COLUMN if is_misread else max(faults, key=faults.__getitem__)
        message = f"{faults[main]:,} of {held:,} boxes at {source} {FAULTS[main]}"
        message += _example(problems, main.reason)
        message += ADVICE.get(main, "")
        if main == Skip.NO_IMAGE_SIZE and normalized and not dataset.boxes:
            message += "; --resize stretch needs no sizes"
        raise InputError(Reason.BAD_DATASET, message)
    if not dataset.boxes:
        skipped = ", ".join(f"{n:,} {reason}" for reason, n in sorted(dataset.skipped.items()))
        raise InputError(
            Reason.NO_BOXES,
            f"no boxes at {source}: read {dataset.files:,} {dataset.format} files of "
            f"{dataset.images:,} images" + (f", and skipped {skipped}" if skipped else ""),
        )


def _check_whole(
    dataset: v1.Dataset, problems: Problems, parts: list[Part], source: str, most_percent: float
) -> None:
    lost = sum(part.stored_bytes for part in parts if not part.boxes)
    percent = 100 * lost / max(sum(part.stored_bytes for part in parts), 1)
    # Files that were cut to nothing have no bytes to count.
    if 2 * dataset.unreadable_files > dataset.files:
        percent = max(percent, 100 * dataset.unreadable_files / dataset.files)
    if percent > most_percent or dataset.unreadable_files == dataset.files > 0:
        files = sorted({problem.file for problem in problems if problem.reason == UNREADABLE_FILE})
        message = (
            f"{dataset.unreadable_files:,} of {dataset.files:,} files at {source} cannot be read "
            f"as {dataset.format}: {some_of(files)}{_example(problems, UNREADABLE_FILE)}"
        )
        if dataset.unreadable_files < dataset.files:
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


def _check_overhang(dataset: v1.Dataset, problems: Problems, parts: list[Part]) -> None:
    """Pixels that mostly overshoot are being misread. Fractions may just be drawn that way."""
    outside = dataset.skipped.get(Skip.OUTSIDE_IMAGE.reason, 0)
    overhanging, held = sum(part.overhanging for part in parts) + outside, dataset.boxes + outside
    advice = "check the image sizes, --box-layout or --columns"
    if are_corners := sum(part.fit_as_corners for part in parts) > 0.98 * dataset.boxes > 0:
        advice = "as two corners they would all fit; say which with --box-layout xyxy or cxcywh"
    in_pixels = any(part.boxes and not part.boxes.normalized for part in parts)
    if (are_corners or in_pixels) and overhanging > max(held * (0.2 if are_corners else 0.5), 9):
        raise InputError(
            Reason.BAD_DATASET,
            f"{overhanging:,} of {held:,} boxes reach far outside their image"
            f"{_example(problems, CLIPPED)}; {advice}",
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
