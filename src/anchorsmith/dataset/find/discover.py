"""Works out what a source holds."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from anchorsmith import formats
from anchorsmith.dataset.find import splits
from anchorsmith.dataset.find.images import image_stem
from anchorsmith.dataset.find.lookalikes import sort_out
from anchorsmith.errors import InputError, Reason
from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Hints, Layout, Unreadable
from anchorsmith.formats.recognise import HEAD_BYTES, heads, recognise
from anchorsmith.formats.splits import UNSPLIT
from anchorsmith.formats.text import NUMBER, numbered_lines
from anchorsmith.storage import paths
from anchorsmith.storage.base import LFS_POINTER
from anchorsmith.storage.tree import Tree

FILES_SAMPLED = 64
NUMBER_THE_COLUMNS = (
    "Say what each column is, as in --columns class=1,xmin=2,ymin=3,xmax=4,ymax=5; other roles are "
    "image, w, h, cx and cy. In a text file, -1 is the last column"
)


def discover(tree: Tree, source: str, format_name: str, hints: Hints) -> Layout:
    """`format_name` is empty unless the user gave one."""
    if tree.kind(source) == "file":
        layout = _of_file(tree, source, format_name, hints)
    else:
        layout = _of_tree(tree, source, format_name, hints)
    many_files = sum(map(len, layout.splits.values())) > len(layout.splits)
    layout.hints = replace(
        layout.hints, columns=hints.columns, box_layout=hints.box_layout, many_files=many_files
    )
    layout.hints = _settled(layout, tree)
    splits.look_inside(tree, layout)
    return layout


def _settled(layout: Layout, tree: Tree) -> Hints:
    """The layout's hints, with what a sample from all over the dataset says about its rows."""
    if not (settle := formats.load(layout.format).settle):
        return layout.hints
    files = [path for members in layout.splits.values() for path in members]
    sample = files[:: len(files) // FILES_SAMPLED + 1]
    starts = [
        head.rpartition(b"\n")[0] if len(head) == HEAD_BYTES else head
        for head in heads(tree.storage, sample)
    ]
    try:
        return settle(list(map(to_utf8, starts)), layout.hints)
    except Unreadable as error:
        raise InputError(Reason.AMBIGUOUS_DATASET, str(error)) from None


def _find(
    tree: Tree, source: str, files: list[str], format_name: str, hints: Hints
) -> dict[str, list[str]]:
    told = [format_name] if format_name else []
    if hints.columns and not told:
        told = [name for name in formats.NAMES if formats.load(name).has_columns]
    found = recognise(tree, files, told or formats.NAMES, hints)
    if not found and format_name and (members := _by_suffix(files, format_name)):
        # The user named the format, so its reader gets to say what is wrong with the files.
        found = {format_name: members}
    if not found:
        if files == [source] and not to_utf8(next(heads(tree.storage, files))).strip():
            raise InputError(Reason.NO_BOXES, f"no boxes at {source}: the file is empty")
        starts = tree.storage.read([p for p in files[:: len(files) // 20 + 1] if "." in p[-9:]], 64)
        if any(head.startswith(LFS_POINTER) for head in starts):
            raise InputError(
                Reason.NO_BOXES, f"{source} holds Git LFS pointers; run `git lfs pull`"
            )
        raise _nothing_in(tree, source, files, format_name, hints)
    return found


def _of_tree(tree: Tree, source: str, format_name: str, hints: Hints) -> Layout:
    found = _find(tree, source, tree.files(source), format_name, hints)
    notes = {}
    for name, files in found.items():
        found[name], notes[name] = sort_out(tree, files, name, source)
    declared = {n: formats.load(n).lay_out_folder(tree, source, found[n]) for n in found}
    described = [name for name, layout in declared.items() if layout and layout.described]
    name = described[0] if described else _one_of(tree, source, found, hints)
    format_, files = formats.load(name), found[name]
    layout = declared[name] or Layout(name, {}, hints=format_.hints_near(tree, source, files))
    layout.splits = layout.splits or splits.by_path(
        tree, files, source, format_.per_image, layout.notes
    )
    layout.notes += notes[name]
    if others := [other for other in found if other != name]:
        layout.notes.append(
            f"read the {name} files and not the {', '.join(others)} ones; --format picks another"
        )
    return layout


def _of_file(tree: Tree, path: str, format_name: str, hints: Hints) -> Layout:
    for name in [format_name] if format_name else () if hints.columns else formats.NAMES:
        if layout := formats.load(name).lay_out_file(tree, path):
            return layout
    name = format_name or next(iter(_find(tree, path, [path], "", hints)))
    near = formats.load(name).hints_near(tree, paths.parent(path), [path])
    return Layout(name, {UNSPLIT: [path]}, hints=near)


def _by_suffix(files: list[str], name: str) -> list[str]:
    format_ = formats.load(name)
    return format_.select([path for path in files if paths.suffix(path) in format_.suffixes])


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
    for path in files:
        with suppress(Unreadable), format_.opened(tree.storage, path) as (content, _):
            stems += map(image_stem, format_.read(content, hints).images.names[:])
    return stems


def _nothing_in(
    tree: Tree, source: str, files: list[str], format_name: str, hints: Hints
) -> InputError:
    kinds = Counter(paths.suffix(path) for path in files).most_common(6)
    contents = ", ".join(f"{n:,} {'.' + kind if kind else 'without a suffix'}" for kind, n in kinds)
    sought = format_name or "a format that anchorsmith reads"
    message = f"found no annotations in {sought} at {source}; files there: {contents or 'none'}"
    if example := _row_of_numbers(tree, files):
        message += f". {example}. " + (
            "Your columns give no box there" if hints.columns else NUMBER_THE_COLUMNS
        )
    if dict(kinds).keys() & {"zip", "tar", "gz", "xz", "tgz"}:
        message += ". To read an archive, point at it"
    return InputError(Reason.NO_BOXES, message)


def _row_of_numbers(tree: Tree, files: list[str]) -> str:
    """A row that `--columns` could read, as it has four numbers outside any JSON."""
    texts = [path for path in files if paths.suffix(path) in ("csv", "tsv", "txt")]
    some = texts[:: len(texts) // 8 + 1]
    for path, head in zip(some, heads(tree.storage, some), strict=True):
        for number, line in islice(numbered_lines(head), 8):
            cells = re.split(r"[\s,;|\"()\[\]]+", line)
            if "{" not in line and sum(bool(re.fullmatch(NUMBER, cell)) for cell in cells) >= 4:
                return f"{paths.name(path)}:{number} has: {line[:120]}"
    return ""
