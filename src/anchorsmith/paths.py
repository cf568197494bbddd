"""Parts of a storage path. These run on millions of files, where pathlib is too slow."""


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
