"""Files that are in a dataset's format and are not its labels, and labels that do not look it.

Files are weighed by their *place*: their folder if each is one image, and else their own path.
"""

import re
from collections import defaultdict

from anchorsmith import formats
from anchorsmith.dataset.copies import refuse_copies
from anchorsmith.errors import printable, some_of
from anchorsmith.formats.base import DAMAGED, Format, Layout
from anchorsmith.formats.splits import OTHER, split_of
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree

MODEL_OUTPUT = re.compile(
    r"(?i)(^|/)runs/(detect|train|val|test|segment|pose|obb|predict|track)\b"
    r"|(^|/)det/det\.txt$|(?<![a-z])(preds?|predictions?|detections)(?![a-z])"
)
COPY_MARK = re.compile(
    r"(?i)[ _.-]+\(?(copy|backup|bak|old|new|orig|original|fixed|副本|v\d+)\b[^/]*"
)
NUMBERED = re.compile(r"(?P<start>.*\D)(?P<number>\d+)-of-(?P<count>\d{1,5})(?!\d)[^/]*$")
COMPRESSED = ("gz", "bz2", "xz", "zst", "zip")


def sort_out(tree: Tree, found: list[str], name: str, folder: str) -> tuple[list[str], list[str]]:
    """Returns the files to read as format `name`, and notes on those that are passed over.

    A model's predictions are taken out of `found`. Files that were not recognised are put in if
    they seem to be the dataset's own, so that they are reported as unreadable.
    """
    format_ = formats.load(name)
    per_image = format_.per_image
    notes = []
    places = by_place(tree, found, folder, per_image)
    outputs = list(filter(MODEL_OUTPUT.search, places))
    if 0 < len(outputs) < len(places):
        notes.append(f"passed over {some_of(outputs)}, which look like a model's output")
        for place in outputs:
            del places[place]

    patterns = set() if per_image else set(map(_name_pattern, found))
    unknown = _unrecognised(tree, found, format_, folder, patterns)
    has_training = set(map(split_of, places)) & {"train", "trainval", OTHER}
    homes = {paths.parent(files[0]) for files in places.values() if not per_image}
    passed_over = []
    for place, files in by_place(tree, unknown, folder, per_image).items():
        is_beside = paths.parent(files[0]) in homes
        is_named_alike = _name_pattern(files[0]) in patterns
        is_related = is_beside or is_named_alike
        # Better a clear failure on a damaged training split than a fit to the validation one.
        is_ours = (
            (split_of(place) == "train" and not has_training)
            or (is_beside and is_named_alike)
            or (is_related and _is_damaged(tree, files[0]))
        )
        if place in places:
            # Recognition has judged the plain files in this folder of labels.
            places[place] += [path for path in files if paths.suffix(path) in COMPRESSED]
        elif is_ours and not MODEL_OUTPUT.search(place):
            places[place] = files
        elif is_related:
            passed_over.append(place)
    if passed_over:
        notes.append(f"passed over {some_of(passed_over)}, not recognised as {name}")
    return sorted(path for files in places.values() for path in files), notes


def _unrecognised(
    tree: Tree, found: list[str], format_: Format, folder: str, patterns: set[str]
) -> list[str]:
    """Returns the files that have the format's suffix and are not among `found`.

    A file such as `part2.json.gz` goes by its plain name, unless a plain file has that name too.
    """
    by_plain_name: dict[str, str] = {}
    for (_, suffix), members in tree.groups(folder).items():
        if suffix in COMPRESSED:
            for path in members:
                by_plain_name.setdefault(_plain_name(path), path)
        elif suffix in format_.suffixes and members != found:
            by_plain_name.update(zip(members, members, strict=True))

    names = []
    for name in sorted(by_plain_name.keys() - found):
        suffix = paths.suffix(name)
        # A file without a suffix can be anything, unless it is named like the dataset's own.
        if suffix in format_.suffixes and (suffix or _name_pattern(name) in patterns):
            names.append(name)
    # What `select` drops may depend on the real files, so one of them goes along.
    selected = format_.select([*names, found[0]])
    return [by_plain_name[name] for name in selected if name != found[0]]


def by_place(tree: Tree, files: list[str], folder: str, per_image: bool) -> dict[str, list[str]]:
    """Returns the files of each place. The places are relative to the dataset's folder."""
    if not per_image:
        return {paths.relative(path, folder): [path] for path in files}
    places: dict[str, list[str]] = defaultdict(list)
    for (home, _), members in tree.grouped(files).items():
        places[paths.relative(home, folder)] += members
    return places


def _is_damaged(tree: Tree, path: str) -> bool:
    """Being compressed is damage only in a file whose name does not say so."""
    return paths.suffix(path) not in COMPRESSED and bool(DAMAGED.match(tree.read(path, 512)))


def _name_pattern(path: str) -> str:
    return re.sub(r"\d+", "0", paths.name(_plain_name(path)))


def _plain_name(path: str) -> str:
    """Returns the path that a file would have if it were not compressed."""
    return path.rpartition(".")[0] if paths.suffix(path) in COMPRESSED else path


def missing_numbers(files: list[str], folder: str) -> list[str]:
    """Returns the gaps among files that are numbered as in `train-00003-of-00010`."""
    numbers = defaultdict(set)
    for file in filter(None, map(NUMBERED.match, files)):
        numbers[file["start"], file["count"]].add(int(file["number"]))
    absent = []
    for (start, count), present in sorted(numbers.items()):
        # Some programs count from 0, and some from 1.
        first = int(count) in present
        for number in range(first, first + int(count)):
            if number not in present:
                path = f"{start}{number:0{len(count)}}-of-{count}"
                absent.append(printable(paths.relative(path, folder)))
    return absent


def refuse_copied_folders(tree: Tree, files: list[str], images: list[str], folder: str) -> None:
    """Two folders of per-image files for the same images are two versions of the labels.

    A path with a step such as `labels_backup` stands for the same image as the one without it.
    """
    meant = [image or file for file, image in zip(files, images, strict=True)]
    if any(COPY_MARK.search(paths.relative(home, folder)) for home, _ in tree.grouped(files)):
        meant = [f"{COPY_MARK.sub('', paths.parent(path))}/{paths.name(path)}" for path in meant]
    refuse_copies(files, meant, folder, share=0.25)


def note_pooling(tree: Tree, layout: Layout, split: str, folder: str) -> None:
    """Says so if a split's files lie in several places, though nothing ties those together."""
    per_image = formats.load(layout.format).per_image
    places = by_place(tree, sorted(layout.splits[split]), folder, per_image)
    if len(places) > 1:
        names = some_of(sorted(place or "." for place in places))
        layout.notes.append(f"read {names} together; to read one alone, point at it")
