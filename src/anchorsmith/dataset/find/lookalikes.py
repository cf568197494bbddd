"""Files that are in a dataset's format and are not its labels, and labels that do not look it."""

import re
from itertools import compress

from anchorsmith import formats
from anchorsmith.arrays import Mask
from anchorsmith.errors import InputError, Reason
from anchorsmith.formats.base import Layout
from anchorsmith.formats.splits import OTHER, split_of
from anchorsmith.results.phrases import some_of
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree

OUTPUTS = re.compile(
    r"/runs/(detect|train|val|test|segment|pose|obb|predict|track)\b"
    r"|/det/det\.txt$|(?<![a-z])(preds?|predictions?|detections)(?![a-z])",
    re.IGNORECASE,
)
VARIANT = re.compile(r"[ _.-]+\(?(copy|backup|bak|old|new|orig|original|fixed|副本|v\d+)\b.*", re.I)


def sort_out(tree: Tree, found: list[str], name: str, folder: str) -> tuple[list[str], list[str]]:
    """The files to read as format `name`, and notes on those that are passed over."""
    format_, notes = formats.load(name), []
    places = _by_place(tree, found, folder, format_.per_image)
    outputs = [place for place in places if OUTPUTS.search(f"/{place}")]
    if outputs and len(outputs) < len(places):
        notes.append(f"passed over {some_of(outputs)}, which look like a model's output")
        places = {place: files for place, files in places.items() if place not in outputs}
    if format_.per_image:
        _refuse_copies(places)

    alike = [
        path
        for (_, suffix), members in tree.grouped(tree.files(folder)).items()
        if suffix and suffix in format_.suffixes and members != found
        for path in members
    ]
    unknown = format_.select(sorted({*alike} - {*found}) + found[:1]) if alike else []
    unknown = [path for path in unknown if path != found[0]]
    splits = set(map(split_of, places))
    homes = {paths.parent(files[0]) for files in places.values()}
    passed_over = []
    for place, files in _by_place(tree, unknown, folder, format_.per_image).items():
        # Better a clear failure on a damaged training split than a fit to the validation one.
        lost = split_of(place) == "train" and not splits & {"train", "trainval", OTHER}
        if lost and not OUTPUTS.search(f"/{place}"):
            places[place] = files
        elif not format_.per_image and paths.parent(files[0]) in homes:
            passed_over.append(place)
    if passed_over:
        notes.append(f"passed over {some_of(passed_over)}, not recognised as {name}")
    if sum(map(len, places.values())) == len(found) and not outputs:
        return found, notes
    return sorted(path for files in places.values() for path in files), notes


def _by_place(tree: Tree, files: list[str], folder: str, per_image: bool) -> dict[str, list[str]]:
    """By folder where a file is one image, else by file; relative to the dataset's folder."""
    if not per_image:
        return {paths.relative(path, folder): [path] for path in files}
    groups = tree.grouped(files).items()
    return {
        paths.relative(home + "/", folder).rstrip("/"): members for (home, _), members in groups
    }


def _refuse_copies(places: dict[str, list[str]]) -> None:
    for place, files in places.items():
        original = "/".join(VARIANT.sub("", step) for step in place.split("/"))
        if original != place and original in places:
            shared = {*map(paths.stem, files)} & {*map(paths.stem, places[original])}
            if 2 * len(shared) > len(files):
                raise InputError(
                    Reason.AMBIGUOUS_DATASET,
                    f"{original} and {place} label the same images; point at the one that you mean",
                )


def refuse_shared_images(files: list[str], images: list[str], is_stray: Mask, folder: str) -> None:
    """Two folders of labels for the same images are two versions of the labels."""
    owned = [image for image in compress(images, ~is_stray) if image]
    if 4 * len(set(owned)) >= 3 * len(owned):
        return
    first: dict[str, str] = {}
    for file, image in compress(zip(files, images, strict=True), ~is_stray):
        if image and (other := first.setdefault(image, file)) != file:
            one, another = (paths.relative(path, folder) for path in (other, file))
            raise InputError(
                Reason.AMBIGUOUS_DATASET,
                f"{one} and {another} label the same image, as many more do; point at the folder "
                "of labels that you mean",
            )


def note_pooling(tree: Tree, layout: Layout, chosen: list[str], folder: str) -> list[str]:
    """For files that are read as one split, though nothing says that they belong together."""
    per_image = formats.load(layout.format).per_image
    notes = []
    for name in chosen if not layout.described else ():
        places = _by_place(tree, sorted(layout.splits[name]), folder, per_image)
        if len(places) > 1:
            notes.append(
                f"read {some_of(sorted(place or '.' for place in places))} together; "
                "to read one alone, point at it"
            )
    return notes
