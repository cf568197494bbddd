"""Adds up the parts of a dataset, and refuses one that is mostly bad."""

from collections import Counter
from collections.abc import Sequence

from anchorsmith import v1
from anchorsmith.dataset import choice
from anchorsmith.dataset.digest import to_hex
from anchorsmith.dataset.part import Overview, Part, Problem, Reading
from anchorsmith.errors import InputError, Reason, invalid, printable
from anchorsmith.formats.skips import CLIPPED, FAULTS, UNREADABLE_FILE, Skip
from anchorsmith.results.phrases import where
from anchorsmith.storage import paths

Problems = Sequence[Problem | v1.Problem]

SIZE_ADVICE = (
    "; point at the images with --images DIR, or give --image-size WxH or --image-sizes TABLE.csv"
)


def summarise(overview: Overview, parts: list[Part], problems_a_reason: int) -> v1.Dataset:
    skipped: Counter[str] = Counter()
    for part in parts:
        skipped.update(part.skipped)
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
        notes=overview.notes,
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


def check_reading(reading: Reading, dataset: v1.Dataset, spec: v1.Spec) -> None:
    """Raises `InputError`, naming the main cause, unless anchors can be fitted to the dataset."""
    overview, parts = reading.overview, reading.chosen()
    _check_distinct(parts)
    _check_classes(parts, spec, overview.class_ids)
    problems = [problem for part in parts for problem in part.problems]
    normalized = any(part.boxes.normalized for part in parts if part.boxes)
    check_usable(dataset, problems, overview.source, normalized)
    _check_overhang(dataset, problems, parts)


def check_usable(dataset: v1.Dataset, problems: Problems, source: str, normalized: bool) -> None:
    if 2 * dataset.unreadable_files > dataset.files:
        raise InputError(
            Reason.BAD_DATASET,
            f"{dataset.unreadable_files:,} of {dataset.files:,} files at {source} cannot be read "
            f"as {dataset.format}{_example(problems, UNREADABLE_FILE)}",
        )
    held = dataset.boxes + sum(dataset.skipped.values())
    faults = {skip: dataset.skipped.get(skip.reason, 0) for skip in FAULTS}
    if 2 * sum(faults.values()) > held:
        main = max(faults, key=faults.__getitem__)
        message = f"{faults[main]:,} of {held:,} boxes at {source} {FAULTS[main]}"
        message += _example(problems, main.reason)
        if main == Skip.NO_IMAGE_SIZE:
            message += SIZE_ADVICE
            if normalized:
                message += "; --resize stretch needs no sizes"
        raise InputError(Reason.BAD_DATASET, message)
    if not dataset.boxes:
        skipped = ", ".join(f"{n:,} {reason}" for reason, n in sorted(dataset.skipped.items()))
        raise InputError(
            Reason.NO_BOXES,
            f"no boxes at {source}: read {dataset.files:,} {dataset.format} files of "
            f"{dataset.images:,} images" + (f", and skipped {skipped}" if skipped else ""),
        )


def _check_overhang(dataset: v1.Dataset, problems: Problems, parts: list[Part]) -> None:
    """Pixels that mostly overshoot are being misread. Fractions cannot be, and are just clipped."""
    overhanging = sum(p.overhanging for p in parts if p.boxes and not p.boxes.normalized)
    if overhanging > max(dataset.boxes / 2, 15):
        raise InputError(
            Reason.BAD_DATASET,
            f"{overhanging:,} of {dataset.boxes:,} boxes reach far outside their image"
            f"{_example(problems, CLIPPED)}; check the image sizes, --box-layout or --columns",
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
