"""Reads a source in this process, over all its cores."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial

from anchorsmith import v1
from anchorsmith.dataset import upload
from anchorsmith.dataset.find.plan import Shard, plan
from anchorsmith.dataset.part import Part, Reading
from anchorsmith.dataset.read.shard import read_shard
from anchorsmith.pipeline.cores import in_processes, in_threads
from anchorsmith.spec.resolve import resolve, sources
from anchorsmith.storage import paths
from anchorsmith.storage.disk import Disk
from anchorsmith.storage.locate import Locator
from anchorsmith.verbs import OnProgress


def read(
    location: str,
    spec: v1.Spec,
    report: OnProgress,
    meanwhile: Callable[[], object] = object,
    locator: Locator | None = None,
) -> Reading:
    """`meanwhile` is other work of the caller's, such as an import, to do while this waits."""
    report(v1.Progress(stage=v1.Progress.LISTING, total=1))
    locator = locator or Locator(None)
    with ThreadPoolExecutor(1) as aside:
        # Listing a store is mostly waiting.
        if paths.bucket(location):
            aside.submit(meanwhile)
        overview, shards = plan(location, spec, locator)
    report(v1.Progress(stage=v1.Progress.READING, total=len(shards)))
    parts: list[Part] = []
    boxes = 0
    reads: AbstractContextManager[Iterator[list[Part]]]
    # Parsing files on disk holds the GIL, and fetching objects does not.
    located = [locator.locate(at) for at in (location, spec.images) if at]
    if all(isinstance(storage, Disk) for storage, _ in located):
        reads = in_processes(partial(_read_from_disk, spec), shards)
    else:
        reads = in_threads(partial(read_shard, spec=spec, locator=locator), shards)
    with reads as results:
        meanwhile()
        for done, shard_parts in enumerate(results, 1):
            parts += shard_parts
            boxes += sum(len(part.boxes.image) for part in shard_parts if part.boxes)
            locator.limits.check("max_boxes", boxes)
            report(v1.Progress(stage=v1.Progress.READING, done=done, total=len(shards)))
    return Reading(overview, parts)


def _read_from_disk(spec: v1.Spec, shard: Shard) -> list[Part]:
    """Runs in another process, which opens the files for itself."""
    return read_shard(shard, spec, Locator(None))


def read_for_upload(sent: v1.Spec) -> bytes:
    """Reads the sources here, and packs their boxes for a service."""
    spec = resolve(sent)
    return upload.pack([read(location, spec, lambda _: None) for location in sources(spec)], spec)
