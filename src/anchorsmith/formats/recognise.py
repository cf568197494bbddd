"""Tells which files of a listing are annotations, and in which format."""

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

HEAD_BYTES = 65536
EMPTY_ROWS = b" \t\r\n,;"
SAMPLE = 12
"""Files of one folder and suffix that speak for the rest, if they agree."""

BLANK, IMAGE_LIST, POINTER, UNKNOWN = "blank", "image list", "pointer", "unknown"


def recognise(
    tree: Tree, files: list[str], names: Sequence[str], hints: Hints | None = None
) -> dict[str, list[str]]:
    """The sorted files of each of the named formats that is present.

    A file that is not recognised goes with the format of its neighbours, so that a damaged file is
    reported and an empty one counts as an image without objects.
    A Git LFS pointer goes with any format of its suffix, so that reading it fails the job.
    """
    suffixes = {suffix for name in names for suffix in formats.load(name).suffixes}
    found: dict[str, list[str]] = defaultdict(list)
    blanks: dict[str, list[str]] = defaultdict(list)
    pointers: dict[str, list[str]] = defaultdict(list)
    for (_, suffix), group in tree.grouped(files).items():
        if suffix not in suffixes:
            continue
        kinds = _kinds(tree.storage, group, suffix, hints or Hints())
        pointers[suffix] += kinds.pop(POINTER, ())
        present = [name for name in names if name in kinds]
        for name in present:
            found[name] += kinds[name]
        if present:
            host = max(present, key=lambda name: len(kinds[name]))
            found[host] += _strays(kinds, host)
        elif kinds.keys() == {BLANK}:
            blanks[suffix] += kinds[BLANK]

    for name, members in found.items():
        for suffix in formats.load(name).suffixes:
            if pointers[suffix] and any(paths.suffix(path) == suffix for path in members):
                members += pointers[suffix]
            members += blanks[suffix] if formats.load(name).per_image else ()
    chosen = {name: formats.load(name).select(sorted(found[name])) for name in names if found[name]}
    return {name: members for name, members in chosen.items() if members}


def heads(storage: Storage, files: Sequence[str]) -> Iterator[bytes]:
    """The start of each file, in UTF-8 if it is text, after however many blank lines."""
    for path, head in zip(files, storage.read(files, HEAD_BYTES), strict=True):
        if len(head) == HEAD_BYTES and len(to_utf8(head).lstrip(EMPTY_ROWS)) < HEAD_BYTES // 16:
            head = to_utf8(next(storage.read([path], 1024 * HEAD_BYTES))).lstrip(EMPTY_ROWS)
        yield head[:HEAD_BYTES]


def _strays(kinds: dict[str, list[str]], host: str) -> list[str]:
    # Beside a file of many images, an unknown one is more likely notes than damage.
    strays = kinds.get(BLANK, []) + kinds.get(UNKNOWN, [])
    return strays if formats.load(host).per_image else []


def _kinds(storage: Storage, group: list[str], suffix: str, hints: Hints) -> dict[str, list[str]]:
    if len(group) > 2 * SAMPLE:
        sample = group[:: len(group) // SAMPLE]
        seen = {_kind(head, suffix, hints) for head in heads(storage, sample)} - {BLANK}
        if len(seen) == 1 and (name := seen.pop()) in formats.NAMES:
            # Lists of images sit among label files, and are named after splits.
            lists = [p for p in group if suffix == "txt" and not p[-5].isdigit() and _is_word(p)]
            starts = zip(lists, heads(storage, lists), strict=True)
            lists_found = {path for path, head in starts if is_image_list(head)}
            return {name: [p for p in group if p not in lists_found] if lists_found else group}
        # Files without a suffix can be anything, and very many.
        if not suffix and seen <= {UNKNOWN}:
            return {}
    kinds = defaultdict(list)
    for path, head in zip(group, heads(storage, group), strict=True):
        kinds[_kind(head, suffix, hints)].append(path)
    return kinds


def _is_word(path: str) -> bool:
    return paths.stem(path).replace("_", "").isalpha()


def _kind(head: bytes, suffix: str, hints: Hints) -> str:
    if head.startswith(LFS_POINTER):
        return POINTER
    if not (text := to_utf8(head)).strip():
        return BLANK
    for name in _named(suffix):
        format_ = formats.load(name)
        given = head if format_.streams else text
        if (
            format_.has_columns and format_.has_columns(given, hints)
            if hints.columns
            else format_.recognise(given)
        ):
            return name
    return IMAGE_LIST if suffix == "txt" and is_image_list(text) else UNKNOWN


@cache
def _named(suffix: str) -> list[str]:
    return [name for name in formats.NAMES if suffix in formats.load(name).suffixes]
