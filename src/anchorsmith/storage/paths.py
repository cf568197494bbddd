"""Parts of a storage path. These run on millions of files, where pathlib is too slow."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

AFTER_SLASH = "0"
"""The character that sorts next after a slash."""
BUCKET = re.compile(r"(?:s3|gs|az)://[a-z0-9][a-z0-9._-]{1,221}(?=/|$)")

Groups = dict[tuple[str, str], list[str]]
"""Files by their folder and suffix."""


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def name(path: str) -> str:
    return path.rpartition("/")[2]


def stem(path: str) -> str:
    last = path.rpartition("/")[2]
    return last.rpartition(".")[0] or last


def suffix(path: str) -> str:
    """In lower case, without the dot, and without the number in `.record-00001-of-00010`."""
    _, dot, ending = path.rpartition(".")
    if not dot or "/" in ending:
        return ""
    if "-of-" in ending:
        ending = ending.partition("-")[0]
    return ending.lower()


def inside(folder: str) -> str:
    """What every path below `folder` starts with."""
    return folder.rstrip("/") + "/"


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return inside(path).startswith(inside(folder))


def relative(path: str, folder: str) -> str:
    """The path from `folder`, if it lies within it. That of `folder` itself is empty."""
    return inside(path).removeprefix(inside(folder)).rstrip("/")


def below(files: list[str], folder: str) -> list[str]:
    """Those of the sorted `files` that are below `folder`."""
    first = bisect_left(files, inside(folder))
    end = bisect_left(files, folder.rstrip("/") + AFTER_SLASH)
    return files[first:end]


def spread(items: Any, count: int) -> Any:
    """At most `count` of the items, evenly spaced."""
    return items[:: len(items) // count + 1]


def grouped(files: Iterable[str]) -> Groups:
    groups: Groups = defaultdict(list)
    for path in files:
        groups[path.rpartition("/")[0], suffix(path)].append(path)
    return groups


def bucket(path: str) -> str:
    """Such as s3://name; empty for a path on disk."""
    found = BUCKET.match(path)
    return found[0] if found else ""


def normal(path: str) -> str:
    """Without `.`, `..` or doubled slashes. A URL stays within its bucket."""
    url = bucket(path)
    if not url:
        return posixpath.normpath(path)
    key = posixpath.normpath("/" + path.removeprefix(url).lstrip("/"))
    return (url + key).rstrip("/")
