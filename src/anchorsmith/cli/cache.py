"""The command for this machine's cache."""

import click

from anchorsmith.cli.help import command
from anchorsmith.errors import invalid


@command("", name="clear-cache")
def clear_cache() -> None:
    """Delete what this machine has kept of object stores.

    ANCHORSMITH_CACHE_BYTES=0 turns the cache off.
    """
    from anchorsmith.storage.user_cache import UserCache

    cache = UserCache()
    try:
        cache.clear()
    except OSError as error:
        raise invalid(f"cannot delete {cache.file}: {error.strerror}") from None
    click.echo(f"Cleared {cache.file}")
