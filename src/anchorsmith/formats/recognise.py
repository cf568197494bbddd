"""Tells which files of a listing are annotations, and in which format.

Files are judged by their first bytes, a folder and a suffix at a time. Each gets a *kind*, which is
the name of a format or one of the four below. In a large group, a sample may speak for all.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from anchorsmith import formats
from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Hints
from anchorsmith.formats.text import is_image_list
from anchorsmith.storage import paths
from anchorsmith.storage.base import LFS_POINTER, Storage
from anchorsmith.storage.tree import Tree

BLANK = "blank"
IMAGE_LIST = "image list"
POINTER = "pointer"
UNKNOWN = "unknown"

HEAD_BYTES = 65536
EMPTY_ROWS = b" \t\r\n,;"
FILES_SAMPLED = 12

FilesByName = dict[str, list[str]]


def recognise(tree: Tree, files: list[str], names: Sequence[str], hints: Hints) -> FilesByName:
    """Returns the sorted files of each of the named formats that is present.

    Among per-image files, one that is not recognised goes with its neighbours. A damaged file is
    then reported, and an empty one counts as an image without objects. A Git LFS pointer goes with
    any format of its suffix, so that reading it fails the job.
    """
    suffixes = {suffix for name in names for suffix in formats.load(name).suffixes}
    found: FilesByName = defaultdict(list)
    blanks: FilesByName = defaultdict(list)
    pointers: FilesByName = defaultdict(list)
    for (_, suffix), group in tree.grouped(files).items():
        if suffix not in suffixes:
            continue
        kinds = _by_kind(tree.storage, group, suffix, hints)
        pointers[suffix] += kinds.pop(POINTER, ())
        present = [name for name in names if name in kinds]
        for name in present:
            found[name] += kinds[name]
        if present:
            # Beside a file of many images, an unknown one is more likely notes than damage.
            commonest = max(present, key=lambda name: len(kinds[name]))
            if formats.load(commonest).per_image:
                found[commonest] += kinds[BLANK] + kinds[UNKNOWN]
        elif kinds.keys() == {BLANK}:
            blanks[suffix] += kinds[BLANK]

    if not found:
        # If pointers are all there is, reading one gives the error.
        for some in filter(None, pointers.values()):
            tree.read(some[0])

    selected = {}
    for name in filter(found.get, names):
        format_ = formats.load(name)
        members = found[name]
        for suffix in format_.suffixes:
            if pointers[suffix] and suffix in map(paths.suffix, members):
                members += pointers[suffix]
            if format_.per_image:
                members += blanks[suffix]
        members = format_.select(sorted(members))
        if members:
            selected[name] = members
    return selected


def heads(storage: Storage, files: Sequence[str]) -> Iterator[bytes]:
    """Yields the start of each file. If that is nearly all blank lines, what follows them."""
    for path, head in zip(files, storage.read(files, HEAD_BYTES), strict=True):
        if len(head) == HEAD_BYTES and len(to_utf8(head).lstrip(EMPTY_ROWS)) < HEAD_BYTES // 16:
            longer = next(storage.read([path], 1024 * HEAD_BYTES))
            head = to_utf8(longer).lstrip(EMPTY_ROWS)[:HEAD_BYTES]
        yield head


def _by_kind(storage: Storage, group: list[str], suffix: str, hints: Hints) -> FilesByName:
    kinds: FilesByName = defaultdict(list)
    if len(group) > 2 * FILES_SAMPLED:
        sample = group[:: len(group) // FILES_SAMPLED]
        seen = {_kind(head, suffix, hints) for head in heads(storage, sample)} - {BLANK}
        # Files without a suffix can be anything, and very many.
        if not suffix and seen <= {UNKNOWN}:
            return kinds
        if len(seen) == 1 and seen <= formats.MODULES.keys():
            kinds[seen.pop()] = _without_image_lists(storage, group) if suffix == "txt" else group
            return kinds
    for path, head in zip(group, heads(storage, group), strict=True):
        kinds[_kind(head, suffix, hints)].append(path)
    return kinds


def _without_image_lists(storage: Storage, files: list[str]) -> list[str]:
    """Lists of images may sit among label files. They are named by a word, such as `train`."""
    suspects = [
        path
        for path in files
        if not path[-5].isdigit() and paths.stem(path).replace("_", "").isalpha()
    ]
    starts = zip(suspects, heads(storage, suspects), strict=True)
    lists = {path for path, head in starts if is_image_list(head)}
    return [path for path in files if path not in lists]


def _kind(head: bytes, suffix: str, hints: Hints) -> str:
    if head.startswith(LFS_POINTER):
        return POINTER
    text = to_utf8(head)
    if not text.strip():
        return BLANK
    for name in _formats_with(suffix):
        format_ = formats.load(name)
        start = head if format_.streams else text
        if hints.columns:
            if format_.has_columns and format_.has_columns(start, hints):
                return name
        elif format_.recognise(start):
            return name
    return IMAGE_LIST if suffix == "txt" and is_image_list(text) else UNKNOWN


@cache
def _formats_with(suffix: str) -> list[str]:
    return [name for name in formats.NAMES if suffix in formats.load(name).suffixes]
