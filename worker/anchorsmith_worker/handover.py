"""What the listing of an object store hands to the unit that reads a shard."""

import zlib

from anchorsmith.dataset import codec
from anchorsmith.dataset.find.plan import Shard
from anchorsmith.storage.base import Stamp, Tally
from anchorsmith.storage.locate import Locator


def give(shard: Shard, locator: Locator) -> bytes:
    """The stamps of the shard's objects. What planning read of them leaves the tally with them."""
    known, tally = locator.stamps, locator.tally
    if not known:
        return b""
    images = [*filter(None, shard.images or ()), *shard.some_images]
    # A member of an archive has its stamp further up its path.
    above = [path[:at] for path in shard.files[:1] + images[:1] for at in range(len(path))]
    stamps = {path: known[path] for path in (*shard.files, *images, *above) if path in known}
    own = Tally(tally.read.intersection(stamps), tally.fetched.intersection(stamps))
    tally.read -= own.read
    tally.fetched -= own.fetched
    return zlib.compress(codec.encode((stamps, own)), 1)


def take(data: bytes, locator: Locator) -> None:
    if data:
        locator.stamps, locator.tally = codec.decode(
            zlib.decompress(data), tuple[dict[str, Stamp], Tally]
        )
