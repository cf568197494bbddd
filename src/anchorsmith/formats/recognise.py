"""Tells which files of a listing are annotations, and in which format."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from anchorsmith import formats
from anchorsmith.files import to_utf8
from anchorsmith.formats.text import is_image_list
from anchorsmith.storage import paths
from anchorsmith.storage.base import Storage
from anchorsmith.storage.tree import Tree

HEAD_BYTES = 65536
LFS_POINTER = b"version https://git-lfs"
SAMPLE = 12
"""Files of one folder and suffix that speak for the rest, if they agree."""

BLANK, IMAGE_LIST, UNKNOWN = "blank", "image list", "unknown"


def recognise(tree: Tree, files: list[str], names: Sequence[str]) -> dict[str, list[str]]:
    """The sorted files of each of the named formats that is present.

    A file that is not recognised goes with the format of its neighbours, so that a damaged file is
    reported and an empty one counts as an image without objects.
    """
    suffixes = {suffix for name in names for suffix in formats.load(name).suffixes}
    found: dict[str, list[str]] = defaultdict(list)
    blanks: dict[str, list[str]] = defaultdict(list)
    for (_, suffix), group in tree.grouped(files).items():
        if suffix not in suffixes:
            continue
        kinds = _kinds(tree.storage, group, suffix)
        present = [name for name in names if name in kinds]
        for name in present:
            found[name] += kinds[name]
        if present:
            host = max(present, key=lambda name: len(kinds[name]))
            found[host] += _strays(kinds, host)
        elif kinds.keys() == {BLANK}:
            blanks[suffix] += group

    for name, members in found.items():
        if (format_ := formats.load(name)).per_image:
            members += [path for suffix in format_.suffixes for path in blanks[suffix]]
    chosen = {name: formats.load(name).select(sorted(found[name])) for name in names if found[name]}
    return {name: members for name, members in chosen.items() if members}


def _strays(kinds: dict[str, list[str]], host: str) -> list[str]:
    # Beside a file of many images, an unknown one is more likely notes than damage.
    strays = kinds.get(BLANK, []) + kinds.get(UNKNOWN, [])
    return strays if formats.load(host).per_image else []


def _kinds(storage: Storage, group: list[str], suffix: str) -> dict[str, list[str]]:
    if len(group) > 2 * SAMPLE:
        sample = group[:: len(group) // SAMPLE]
        seen = {_kind(head, suffix) for head in storage.read(sample, HEAD_BYTES)} - {BLANK}
        if len(seen) == 1 and (name := seen.pop()) in formats.NAMES:
            # Lists of images sit among label files, and are named after splits.
            lists = [p for p in group if not p[-5].isdigit() and suffix == "txt" and _is_word(p)]
            heads = zip(lists, storage.read(lists, HEAD_BYTES), strict=True)
            lists_found = {path for path, head in heads if is_image_list(head)}
            return {name: [p for p in group if p not in lists_found] if lists_found else group}
    kinds = defaultdict(list)
    for path, head in zip(group, storage.read(group, HEAD_BYTES), strict=True):
        kinds[_kind(head, suffix)].append(path)
    return kinds


def _is_word(path: str) -> bool:
    return paths.stem(path).replace("_", "").isalpha()


def _kind(head: bytes, suffix: str) -> str:
    head = to_utf8(head)
    if not head.strip():
        return BLANK
    for name in _named(suffix):
        if formats.load(name).recognise(head):
            return name
    return IMAGE_LIST if suffix == "txt" and is_image_list(head) else UNKNOWN


@cache
def _named(suffix: str) -> list[str]:
    return [name for name in formats.NAMES if suffix in formats.load(name).suffixes]
