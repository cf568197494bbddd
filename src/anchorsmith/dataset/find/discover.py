"""Works out what a source holds: its format, its splits, and what its rows mean."""

from collections import Counter

from anchorsmith import formats
from anchorsmith.dataset.find import splits
from anchorsmith.dataset.find.images import image_stem
from anchorsmith.dataset.find.lookalikes import sort_out
from anchorsmith.errors import InputError, Reason, ambiguous
from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Hints, Layout
from anchorsmith.formats.recognise import HEAD_BYTES, FilesByName, heads, recognise
from anchorsmith.formats.splits import OTHER, UNSPLIT
from anchorsmith.formats.text import NUMBER_IN_A_CELL, first_lines
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree

FILES_SAMPLED = 64
NUMBER_THE_COLUMNS = (
    "Say what each column is, as in --columns class=1,xmin=2,ymin=3,xmax=4,ymax=5; other roles are "
    "image, w, h, cx and cy. In a text file, -1 is the last column"
)


def discover(tree: Tree, source: str, format_name: str, given: Hints) -> Layout:
    """`format_name` and `given` are what the user said. The name is empty if they gave none."""
    lay_out = _lay_out_file if tree.kind(source) == "file" else _lay_out_folder
    layout = lay_out(tree, source, format_name, given)
    files = [path for members in layout.splits.values() for path in members]
    hints = layout.hints
    hints.columns = given.columns
    hints.box_layout = given.box_layout
    hints.many_files = len(files) > len(layout.splits)

    settle = formats.load(layout.format).settle
    if settle:
        sample = heads(tree.storage, paths.spread(files, FILES_SAMPLED))
        settle(list(map(_whole_lines, sample)), hints)
    splits.look_inside(tree, layout)
    return layout


def _whole_lines(head: bytes) -> bytes:
    text = to_utf8(head)
    return text.rpartition(b"\n")[0] if len(head) == HEAD_BYTES else text


def _lay_out_file(tree: Tree, path: str, format_name: str, given: Hints) -> Layout:
    if format_name or not given.columns:
        for name in [format_name] if format_name else formats.NAMES:
            described = formats.load(name).lay_out_file(tree, path)
            if described:
                return described
    name = format_name or next(iter(_annotations(tree, path, [path], "", given)))
    hints = formats.load(name).hints_near(tree, paths.parent(path), [path])
    return Layout(name, {UNSPLIT: [path]}, hints=hints)


def _lay_out_folder(tree: Tree, folder: str, format_name: str, given: Hints) -> Layout:
    found = _annotations(tree, folder, tree.files(folder), format_name, given)
    notes = {}
    declared = {}
    for name, files in found.items():
        found[name], notes[name] = sort_out(tree, files, name, folder)
        declared[name] = formats.load(name).lay_out_folder(tree, folder, found[name])

    described = [name for name, layout in declared.items() if layout and layout.described]
    name = described[0] if described else _fullest_format(tree, folder, found, given)
    format_ = formats.load(name)
    files = found.pop(name)
    layout = declared[name] or Layout(name, {}, hints=format_.hints_near(tree, folder, files))
    if layout.splits:
        unclaimed = set(files).difference(*layout.splits.values())
        if unclaimed:
            layout.splits[OTHER] = sorted(unclaimed)
    else:
        layout.described = False
        layout.splits = splits.by_path(tree, files, folder, format_.per_image, layout.notes)
    layout.notes += notes[name]
    if found:
        layout.notes.append(
            f"read the {name} files and not the {', '.join(found)} ones; --format picks another"
        )
    return layout


def _annotations(
    tree: Tree, source: str, files: list[str], format_name: str, given: Hints
) -> FilesByName:
    """Returns the annotation files by their format. Raises if there are none."""
    found = recognise(tree, files, [format_name] if format_name else formats.NAMES, given)
    if found:
        return found
    if format_name:
        # The user named the format, so its reader gets to say what is wrong with the files.
        format_ = formats.load(format_name)
        members = format_.select([path for path in files if paths.suffix(path) in format_.suffixes])
        if members:
            return {format_name: members}
    raise InputError(Reason.NO_BOXES, _why_nothing(tree, source, files, format_name, given))


def _fullest_format(tree: Tree, folder: str, found: FilesByName, given: Hints) -> str:
    """Returns the format that covers every image of the others, with the fewest repeats."""
    if len(found) == 1:
        return next(iter(found))
    images = {name: _image_stems(tree, name, files, given) for name, files in found.items()}
    everything = set().union(*images.values())
    covering = [name for name in found if set(images[name]) == everything]
    if covering:
        return min(covering, key=lambda name: len(images[name]))
    listing = "; ".join(
        f"{name} for {len(images[name]):,} images ({paths.relative(files[0], folder)})"
        for name, files in found.items()
    )
    raise ambiguous(
        f"{folder} holds formats that cover different images: {listing}. Choose one with --format"
    )


def _image_stems(tree: Tree, name: str, files: list[str], given: Hints) -> list[str]:
    format_ = formats.load(name)
    if format_.per_image:
        return [image_stem(paths.stem(path)) for path in files]
    in_files = (splits.images_in(tree, format_, path, given) for path in files)
    return [image_stem(written) for images in in_files for written in images.names[:]]


def _why_nothing(tree: Tree, source: str, files: list[str], format_name: str, given: Hints) -> str:
    if files == [source] and not to_utf8(next(heads(tree.storage, files))).strip():
        return f"no boxes at {source}: the file is empty"
    suffixes = dict(Counter(map(paths.suffix, files)).most_common(6))
    contents = ", ".join(
        f"{count:,} {'.' + suffix if suffix else 'without a suffix'}"
        for suffix, count in suffixes.items()
    )
    sought = format_name or "a format that anchorsmith reads"
    message = f"found no annotations in {sought} at {source}; files there: {contents or 'none'}"
    example = _row_of_numbers(tree, files)
    if example:
        advice = "Your columns give no box there" if given.columns else NUMBER_THE_COLUMNS
        message += f". {example}. {advice}"
    if suffixes.keys() & {"zip", "tar", "gz", "xz", "tgz"}:
        message += ". To read an archive, point at it"
    return message


def _row_of_numbers(tree: Tree, files: list[str]) -> str:
    """Quotes a row that `--columns` could read: one with four numbers outside any JSON."""
    texts = [path for path in files if paths.suffix(path) in ("csv", "tsv", "txt")]
    for path in paths.spread(texts, 8):
        for line in first_lines(tree.read(path, HEAD_BYTES)):
            if "{" not in line and len(NUMBER_IN_A_CELL.findall(line)) >= 4:
                return f"{paths.name(path)} has: {line[:120]}"
    return ""
