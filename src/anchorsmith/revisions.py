"""The numbers that tell one release's results and readings from another's. Caches go by them."""

ALGORITHM_REVISION = 4
"""Rises whenever the same boxes and spec could give other anchors."""

READING_REVISION = 4
"""Rises whenever the same files could be read differently, or `Reading` changes."""
