"""A result's numbers as config files want them: exact, and without a needless `.0`."""

from collections.abc import Iterable

from anchorsmith import v1


def plain(value: float) -> float:
    return int(value) if value == int(value) else value


def plain_list(values: Iterable[float]) -> list[float]:
    return [plain(value) for value in values]


def by_level(result: v1.AnchorSet) -> list[list[tuple[float, float]]]:
    return [[(plain(a.width), plain(a.height)) for a in level.anchors] for level in result.levels]


def flat(result: v1.AnchorSet) -> list[tuple[float, float]]:
    return [pair for level in by_level(result) for pair in level]


def strides(result: v1.AnchorSet) -> list[int]:
    return [level.stride for level in result.levels]


def masks(result: v1.AnchorSet) -> list[list[int]]:
    """Each level's places in the flat list, finest first."""
    each = len(result.levels[0].anchors)
    return [list(range(level * each, (level + 1) * each)) for level in range(len(result.levels))]


def joined(pairs: Iterable[tuple[float, float]]) -> str:
    return ", ".join(f"{width},{height}" for width, height in pairs)
