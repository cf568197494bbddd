"""Works out what a source holds."""

from collections import Counter
from contextlib import suppress

from anchorsmith import formats, paths
from anchorsmith.dataset import descriptor, splits
from anchorsmith.dataset.images import image_stem
from anchorsmith.dataset.layout import UNSPLIT, Layout
from anchorsmith.dataset.listed import Listed, is_image_list
from anchorsmith.dataset.recognise import HEAD_BYTES, recognise
from anchorsmith.dataset.tree import Tree
from anchorsmith.errors import InputError, Reason
from anchorsmith.formats.base import Hints, Unreadable
from anchorsmith.formats.text import utf8


def discover(tree: Tree, source: str, format_name: str, hints: Hints) -> Layout:
    """`format_name` is empty unless the user gave one."""
    if tree.kind(source) == "file":
        return _of_file(tree, source, format_name)
    files = tree.files(source)
    found = recognise(tree.storage, files, [format_name] if format_name else formats.NAMES)
    if not found and format_name:
        found = _by_suffix(files, format_name)
    if not found:
        raise _nothing_in(source, files, format_name)

    described = "yolo" in found and descriptor.find_descriptor(tree, source, found["yolo"])
    name = "yolo" if described else _one_of(tree, source, found, hints)
    layout = _of_folder(tree, source, name, found[name])
    if described:
        declared = descriptor.lay_out(tree, described)
        if not declared.splits:
            layout.hints = declared.hints
            layout.notes.append(f"no path in {paths.name(described.path)} leads to labels")
            if tree.refusal:
                raise tree.refusal
        else:
            layout = declared
    if others := [other for other in found if other != name]:
        layout.notes.append(
            f"read the {name} files and not the {', '.join(others)} ones; --format picks another"
        )
    return layout


def _of_folder(tree: Tree, folder: str, name: str, files: list[str]) -> Layout:
    if name == "voc" and (layout := splits.by_image_sets(tree, files, folder)):
        return layout
    return Layout(name, splits.by_path(files, folder, formats.load(name).per_image))


def _of_file(tree: Tree, path: str, format_name: str) -> Layout:
    if format_name in ("", "yolo"):
        if paths.suffix(path) in descriptor.SUFFIXES:
            if described := descriptor.read_descriptor(tree, path):
                return descriptor.lay_out(tree, described)
            raise InputError(Reason.NO_BOXES, f"{path} names no train, val or test images")
        if is_image_list(utf8(next(tree.storage.read([path], HEAD_BYTES)))):
            return _of_list(tree, path)
    name = format_name or next(iter(recognise(tree.storage, [path], formats.NAMES)), "")
    if not name:
        raise _nothing_in(path, [path], "")
    return Layout(name, {UNSPLIT: [path]})


def _of_list(tree: Tree, path: str) -> Layout:
    folder = paths.parent(path)
    listed = Listed(tree, folder)
    if labels := listed.labels_of_list(path, [paths.parent(folder)]):
        return Layout("yolo", {UNSPLIT: labels}, notes=listed.notes)
    raise tree.refusal or InputError(
        Reason.NO_BOXES, f"{path} lists images, and no YOLO label files were found for them"
    )


def _by_suffix(files: list[str], name: str) -> dict[str, list[str]]:
    """The user named the format, so its reader gets to say what is wrong with these files."""
    format_ = formats.load(name)
    members = format_.select([path for path in files if paths.suffix(path) in format_.suffixes])
    return {name: members} if members else {}


def _one_of(tree: Tree, folder: str, found: dict[str, list[str]], hints: Hints) -> str:
    """The format that covers every image of the others, with the fewest repeats."""
    if len(found) == 1:
        return next(iter(found))
    images = {name: _image_stems(tree, name, files, hints) for name, files in found.items()}
    everything = set().union(*images.values())
    if covering := [name for name in found if len(set(images[name])) == len(everything)]:
        return min(covering, key=lambda name: len(images[name]))
    listing = "; ".join(
        f"{name} for {len(images[name]):,} images ({paths.relative(files[0], folder)})"
        for name, files in found.items()
    )
    raise InputError(
        Reason.AMBIGUOUS_DATASET,
        f"{folder} holds formats that cover different images: {listing}. Choose one with --format",
    )


def _image_stems(tree: Tree, name: str, files: list[str], hints: Hints) -> list[str]:
    format_ = formats.load(name)
    if format_.per_image:
        return [image_stem(paths.stem(path)) for path in files]
    stems: list[str] = []
    for data in tree.storage.read(files):
        with suppress(Unreadable):
            stems += map(image_stem, format_.read([data], hints).images.names)
    return stems


def _nothing_in(source: str, files: list[str], format_name: str) -> InputError:
    kinds = Counter(paths.suffix(path) for path in files).most_common(6)
    contents = ", ".join(f"{n:,} {'.' + kind if kind else 'without a suffix'}" for kind, n in kinds)
    sought = format_name or f"a format that anchorsmith reads ({', '.join(formats.NAMES)})"
    return InputError(
        Reason.NO_BOXES,
        f"found no annotations in {sought} at {source}; files there: {contents or 'none'}",
    )
