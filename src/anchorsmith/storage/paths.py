"""Parts of a storage path. These run on millions of files, where pathlib is too slow."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict

AFTER_SLASH = chr(ord("/") + 1)
BUCKET = re.compile(r"(?:s3|gs|az)://[a-z0-9][a-z0-9._-]{1,221}(?=/|$)")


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
    ending = ending.partition("-")[0] if "-of-" in ending and "/" not in ending else ending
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
    return files[bisect_left(files, prefix) : bisect_left(files, prefix[:-1] + AFTER_SLASH)]


def grouped(files: list[str]) -> dict[tuple[str, str], list[str]]:
    """Sorted files by folder and suffix. A folder of one kind of file is taken in one step."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    start, mixed = 0, set[str]()
    while start < len(files):
        first = files[start]
        folder, ending = first[: first.rfind("/")], first[first.rfind(".") :] + "\0"
        end = bisect_left(files, folder + AFTER_SLASH, start)
        last = files[end - 1]
        if folder not in mixed and last.rfind("/") == len(folder) and last.endswith(ending[:-1]):
            text, count = "\0".join(files[start:end]) + "\0", end - start
            if text.count(ending) == count and text.count("/") == count * first.count("/"):
                groups[folder, suffix(first)] += files[start:end]
                start = end
                continue
        mixed.add(folder)
        while start < end and (path := files[start]).rfind("/") == len(folder):
            groups[folder, suffix(path)].append(path)
            start += 1
    return groups


def bucket(path: str) -> str:
    """Such as s3://name; empty for a path on disk."""
    found = BUCKET.match(path)
    return found[0] if found else ""


def normal(path: str) -> str:
    """Without `.`, `..` or doubled slashes. A URL stays within its bucket."""
    if start := bucket(path):
        return (start + posixpath.normpath("/" + path[len(start) :].lstrip("/"))).rstrip("/")
    return posixpath.normpath(path)
