"""Files that are in a dataset's format and are not its labels, and labels that do not look it."""

import re
from collections import Counter, defaultdict
from itertools import compress

from anchorsmith import formats
from anchorsmith.arrays import Mask
from anchorsmith.errors import InputError, Reason, printable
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
VARIANT = re.compile(
    r"[ _.-]+\(?(copy|backup|bak|old|new|orig|original|fixed|副本|v\d+)\b[^/]*", re.I
)
SHARD = re.compile(r"(?P<start>.*\D)(?P<number>\d+)-of-(?P<count>\d{1,5})(?!\d)[^/]*$")
DAMAGED = re.compile(
    rb"[\0\s]*\Z|\x1f\x8b|PK\x03|\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d"
    rb"|\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|error)",
    re.IGNORECASE,
)
"""The start of a file that is empty, all zeros, compressed, or a server's page of errors."""


def sort_out(tree: Tree, found: list[str], name: str, folder: str) -> tuple[list[str], list[str]]:
    """The files to read as format `name`, and notes on those that are passed over."""
    format_, notes = formats.load(name), []
    places = _by_place(tree, found, folder, format_.per_image)
    outputs = [place for place in places if OUTPUTS.search(f"/{place}")]
    if outputs and len(outputs) < len(places):
        notes.append(f"passed over {some_of(outputs)}, which look like a model's output")
        places = {place: files for place, files in places.items() if place not in outputs}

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
    patterns = {_name_pattern(path) for path in found if not format_.per_image}
    passed_over = []
    for place, files in _by_place(tree, unknown, folder, format_.per_image).items():
        # Better a clear failure on a damaged training split than a fit to the validation one.
        lost = split_of(place) == "train" and not splits & {"train", "trainval", OTHER}
        is_beside = not format_.per_image and paths.parent(files[0]) in homes
        is_named_alike = _name_pattern(files[0]) in patterns
        if is_beside or is_named_alike:
            is_damaged = DAMAGED.match(next(tree.storage.read(files, 512)))
            lost |= bool(is_damaged) or (is_beside and is_named_alike)
        if lost and not OUTPUTS.search(f"/{place}"):
            places[place] = files
        elif is_beside:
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


def _name_pattern(path: str) -> str:
    return re.sub(r"\d+", "0", paths.name(path))


def missing_shards(files: list[str], folder: str) -> list[str]:
    """The gaps among files that are numbered as in `train-00003-of-00010`."""
    numbers = defaultdict(set)
    for shard in filter(None, map(SHARD.match, files)):
        numbers[shard["start"], shard["count"]].add(int(shard["number"]))
    absent = []
    for (start, count), present in sorted(numbers.items()):
        first = int(int(count) in present)
        gaps = sorted(set(range(first, first + int(count))) - present)
        absent += [f"{start}{number:0{len(count)}}-of-{count}" for number in gaps]
    return [printable(paths.relative(path, folder)) for path in absent]


def refuse_copies(
    tree: Tree, files: list[str], images: list[str], is_stray: Mask, folder: str
) -> None:
    """Two folders of labels for the same images are two versions of the labels.

    A path with a step such as `labels_backup` stands for the same image as the one without it.
    """
    files = list(compress(files, ~is_stray))
    meant = [image or file for file, image in zip(files, compress(images, ~is_stray), strict=True)]
    if any(VARIANT.search(paths.relative(home, folder)) for home, _ in tree.grouped(files)):
        meant = [f"{VARIANT.sub('', paths.parent(path))}/{paths.name(path)}" for path in meant]
    if len(set(meant)) == len(meant):
        return
    first: dict[str, str] = {}
    repeats = defaultdict(list)
    for file, image in zip(files, meant, strict=True):
        if (other := first.setdefault(image, file)) != file:
            repeats[paths.parent(file)].append((other, file))
    sizes = Counter(map(paths.parent, files))
    for home, pairs in repeats.items():
        if 4 * len(pairs) > sizes[home]:
            one, another = (paths.relative(path, folder) for path in pairs[0])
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
