"""Pages of a list, newest first, of a bounded size in bytes."""

from collections.abc import Callable
from typing import Any, TypeVar

from anchorsmith.errors import invalid

T = TypeVar("T")

MOST_EXAMINED = 5000
"""For one page. A filter that matches little gives a short page and a token, not a long wait."""
MOST_BYTES = 3 << 20
"""Read for one page, unless its only item is larger. gRPC clients take 4 MiB by default."""
ITEM_BYTES = 512
"""Allowed for what an item has beside its large value."""


def page(
    redis: Any,
    index: str,
    size: int,
    token: str,
    weigh: Callable[[Any, str], object],
    fetch: Callable[[list[str]], list[T | None]],
) -> tuple[list[T], str]:
    """`weigh` adds to a pipeline the command for the length of an item's large value. `fetch` gives
    None for what is gone or unwanted. A token is a place in the index, so additions and deletions
    between pages repeat nothing and skip nothing."""
    if token and not (token.isascii() and token.isdigit() and len(token) < 16):
        raise invalid("page_token must be the next_page_token of an earlier page")
    items: list[T] = []
    used = 0
    for _ in range(0, MOST_EXAMINED, batch := max(size + 1, 64)):
        newest = f"({token}" if token else "+inf"
        found = redis.zrevrangebyscore(index, newest, 0, 0, batch, withscores=True)
        names = [name.decode() for name, _ in found]
        with redis.pipeline(transaction=False) as pipeline:
            for name in names:
                weigh(pipeline, name)
            lengths = pipeline.execute()
        fitting = 0
        for length in lengths:
            if used and used + length > MOST_BYTES:
                break
            used, fitting = used + length + ITEM_BYTES, fitting + 1
        for (_, place), item in zip(found, fetch(names[:fitting]), strict=False):
            if item is not None and len(items) == size:
                return items, token
            items += [] if item is None else [item]
            token = str(int(place))
        if fitting < batch:
            return items, token if fitting < len(found) else ""
    return items, token
