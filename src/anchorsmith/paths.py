"""Parts of a storage path. These run on millions of files, where pathlib is too slow."""

import posixpath
import re
from bisect import bisect_left

BUCKET = re.compile(r"(?:s3|gs|az)://[a-z0-9][a-z0-9._-]{1,221}(?=/|$)")


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def name(path: str) -> str:
    return path.rpartition("/")[2]


def stem(path: str) -> str:
    last = path.rpartition("/")[2]
    return last.rpartition(".")[0] or last


def suffix(path: str) -> str:
    """In lower case, without the dot."""
    _, dot, ending = path.rpartition(".")
    return ending.lower() if dot and "/" not in ending else ""


def inside(folder: str) -> str:
    """What every path below `folder` starts with."""
    return folder.rstrip("/") + "/"


def relative(path: str, folder: str) -> str:
    """From `folder`, if the path is below it."""
    return path.removeprefix(inside(folder))


def below(files: list[str], folder: str) -> list[str]:
    """Those of the sorted `files` that are below `folder`."""
    prefix = inside(folder)
    past = prefix[:-1] + chr(ord("/") + 1)
    return files[bisect_left(files, prefix) : bisect_left(files, past)]


def bucket(path: str) -> str:
    """Such as s3://name; empty for a path on disk."""
    found = BUCKET.match(path)
    return found[0] if found else ""


def normal(path: str) -> str:
    """Without `.`, `..` or doubled slashes. A URL stays within its bucket."""
    if start := bucket(path):
        return (start + posixpath.normpath("/" + path[len(start) :].lstrip("/"))).rstrip("/")
    return posixpath.normpath(path)
