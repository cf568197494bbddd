"""What the unit that lists a source hands to each unit that reads a shard of it."""

from anchorsmith.dataset import codec
from anchorsmith.dataset.find.plan import Shard
from anchorsmith.storage.stores.object_cache import SeenObjects


def pack(shard: Shard, seen: SeenObjects) -> bytes:
    """With the shard goes what the listing of an object store said of its objects.

    Those that planning read are taken out of `seen`, so that no object is counted twice.
    """
    own = SeenObjects()
    if seen.stamps:
        images = [*filter(None, shard.images or ()), *shard.some_images]
        # A member of an archive has its stamp further up its path.
        above = [path[:at] for path in shard.files[:1] + images[:1] for at in range(len(path))]
        known = filter(seen.stamps.get, (*shard.files, *images, *above))
        own.stamps = {path: seen.stamps[path] for path in known}
        own.read = seen.read.intersection(own.stamps)
        own.fetched = seen.fetched.intersection(own.stamps)
        seen.read -= own.read
        seen.fetched -= own.fetched
    return codec.encode_paths((shard, own))


def unpack(data: bytes) -> tuple[Shard, SeenObjects]:
    return codec.decode_paths(data, tuple[Shard, SeenObjects])
