"""Clearing out: chooses what a `PurgeRequest` matches, and deletes it a page at a time.

Each job, result and version is judged by its own time and labels. A version also stays while any
of its results does, so an old version with a new result is not lost.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from anchorsmith import v1
from anchorsmith.errors import invalid
from anchorsmith.jobstore.database import Database, key, objects_scope
from anchorsmith.results.result import FINISHED
from anchorsmith.spec import names
from anchorsmith_service.catalog import Catalog
from anchorsmith_service.jobs import JobStore

PAGE_SIZE = 200


def purge(
    request: v1.PurgeRequest, project: str, database: Database, jobs: JobStore
) -> Iterator[list[str]]:
    """Yields the names of what was deleted or, without `force`, of what would be."""
    has_filter = any(field.name not in ("parent", "force") for field, _ in request.ListFields())
    if not has_filter:
        raise invalid("say what to delete: --dataset, --older-than, --label, --keep, or else --all")
    if request.older_than.ToMilliseconds() < 0:
        raise invalid("older_than cannot be negative")
    owner = names.narrowest(project, request.dataset, "")
    surplus = set()
    if request.keep_versions:
        surplus = _beyond_newest(database, owner, request.keep_versions)
    latest_ms = time.time() * 1000 - request.older_than.ToMilliseconds()

    def matches(item: Any, version: str) -> bool:
        is_old = 0 < item.create_time.ToMilliseconds() < latest_ms
        return (
            (is_old or not request.HasField("older_than"))
            and has_labels(item, request.labels)
            and (not request.dataset or version.startswith(f"{owner}/"))
            and (not request.keep_versions or version in surplus)
        )

    catalog = Catalog(database)
    finished_jobs = partial(jobs.page, wanted=lambda job: job.state in FINISHED)
    listings = (finished_jobs, project), (catalog.results, owner), (catalog.versions, owner)
    with_results_left = set()
    for listing, listed in listings:
        for items in _every_page(listing, listed):
            version_of = {}
            for item in items:
                # A version has no such field, and belongs to itself.
                version = getattr(item, "dataset_version", item.name)
                if matches(item, version) and item.name not in with_results_left:
                    version_of[item.name] = version
                elif isinstance(item, v1.AnchorSet):
                    with_results_left.add(version)
            if request.force:
                database.step("purge", version_of=version_of)
            yield list(version_of)
    if request.everything and request.force:
        _drop_caches(database, project)


def has_labels(item: Any, labels: Any) -> bool:
    return dict(labels).items() <= dict(item.labels).items()


def _every_page(listing: Callable[..., tuple[list[Any], str]], owner: str) -> Iterator[list[Any]]:
    items, token = listing(owner, PAGE_SIZE, "")
    yield items
    while token:
        items, token = listing(owner, PAGE_SIZE, token)
        yield items


def _beyond_newest(database: Database, owner: str, count: int) -> set[str]:
    """Returns the versions that have `count` or more newer ones in their dataset."""
    surplus = set()
    seen = Counter[bytes]()
    for name in database.redis.zrevrange(key("versions", owner), 0, -1):
        dataset = name.rpartition(b"/")[0]
        seen[dataset] += 1
        if seen[dataset] > count:
            surplus.add(name.decode())
    return surplus


def _drop_caches(database: Database, project: str) -> None:
    step = partial(database.step, "purge_cache", project=project, scope=objects_scope(project))
    for part in ("entries", "new", "old"):
        cursor = step(part=part, cursor=0)
        while int(cursor):
            cursor = step(part=part, cursor=cursor)
