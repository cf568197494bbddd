"""Pages of a list, newest first, of a bounded size in bytes.

A list is a sorted set of names, each with a place that never changes. A page token is the place of
the last name that was examined, so additions and deletions between pages repeat and skip nothing.
"""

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
    """Returns the items, and the token of the next page or "" if there is none.

    `weigh` adds to a pipeline the command for the length of an item's large value. `fetch` gives
    None for what is gone or unwanted.
    """
    if token and not (token.isascii() and token.isdigit() and len(token) < 16):
        raise invalid("page_token must be the next_page_token of an earlier page")
    items: list[T] = []
    used_bytes = 0
    # One more than a page shows whether another page follows.
    batch_size = max(size + 1, 64)
    for _ in range(0, MOST_EXAMINED, batch_size):
        newest = f"({token}" if token else "+inf"
        found = redis.zrevrangebyscore(index, newest, 0, 0, batch_size, withscores=True)
        names = [name.decode() for name, _ in found]
        with redis.pipeline(transaction=False) as batch:
            for name in names:
                weigh(batch, name)
            lengths = batch.execute()

        fitting = 0
        for length in lengths:
            if used_bytes and used_bytes + length > MOST_BYTES:
                break
            used_bytes += length + ITEM_BYTES
            fitting += 1

        for (_, place), item in zip(found, fetch(names[:fitting]), strict=False):
            if item is not None:
                if len(items) == size:
                    return items, token
                items.append(item)
            token = str(int(place))
        if fitting < len(found):
            break
        if len(found) < batch_size:
            return items, ""
    return items, token
