"""Chooses the pool of workers that a job goes to, from the roots that the workers offer.

A pool is all the workers that have certain roots, and it has its own queues. A worker is
in a pool for each of its roots, in one for all of them together, and in the one for uploads, which
need none. A job goes to the pool whose roots hold its locations most closely.
"""

import hashlib
import json
import os
import posixpath
from dataclasses import dataclass

import msgspec

from anchorsmith import v1
from anchorsmith.jobstore.database import RELEASE, Database, key
from anchorsmith.spec.options import LOCATIONS
from anchorsmith.storage import paths
from anchorsmith.storage.roots import Roots, real_path

Pool = tuple[str, ...]
"""Its roots."""


class Offer(msgspec.Struct, frozen=True):
    """What a worker says of itself. Workers that are set up alike make the same offer."""

    release: str
    roots: tuple[str, ...]
    is_healthy: bool = True
    short_only: bool = False

    def pools(self) -> set[Pool]:
        return {(), tuple(sorted(self.roots)), *((root,) for root in self.roots)}


@dataclass(frozen=True)
class Route:
    """The fields of a job's record that say where it goes."""

    needs: str
    """The locations that it reads, as a JSON list."""
    home: str
    """The root that a relative location starts at."""
    pool: str = ""
    obstacle: str = ""


@dataclass(frozen=True)
class Fleet:
    """The workers, by their offers."""

    live: list[Offer]
    """Those that workers of this release are making now."""
    known: list[Offer]
    """All that were made in the last week."""
    has_other_release: bool

    def route(self, before: Route) -> Route:
        """The best route as things are. A job that no live worker can read stays where it was."""
        home = before.home
        if self.live and all(offer.roots[0] != home for offer in self.known):
            # No worker is known to start relative paths there, so a live one's first root is taken.
            home = min(offer.roots[0] for offer in self.live)
        locations = _locations(before.needs, home)
        pool = _closest_pool(self.live, locations)
        if pool is not None:
            return Route(before.needs, home, pool_name(pool))
        if self.live:
            obstacle = (
                f"no live worker can read {' and '.join(locations)}, which is outside the roots "
                "of each; start one with that place in --root or ANCHORSMITH_ROOTS"
            )
        else:
            obstacle = f"no worker of release {RELEASE} is running"
        return Route(before.needs, home, before.pool, obstacle)

    def is_stray(self, route: Route) -> bool:
        """Whether workers are running, and none that is known has had roots for the job."""
        pool = _closest_pool(self.known, _locations(route.needs, route.home))
        return pool is None and bool(self.live) and not self.has_other_release


def read_fleet(database: Database) -> Fleet:
    with database.redis.pipeline(transaction=False) as batch:
        batch.time()
        for name in ("offers", "workers"):
            batch.zrange(key(name), 0, -1, withscores=True)
        (seconds, microseconds), offers, workers = batch.execute()
    now_ms = seconds * 1000 + microseconds / 1000
    # Each offer and each worker is scored with the time at which it lapses.
    ends = {msgspec.json.decode(offer, type=Offer): end for offer, end in offers}
    live = [offer for offer, end in ends.items() if end > now_ms]
    releases = {name.decode().partition(" ")[0] for name, end in workers if end > now_ms}
    releases.update(offer.release for offer in live)
    own = sorted((offer for offer in live if offer.release == RELEASE), key=repr)
    return Fleet(own, sorted(ends, key=repr), has_other_release=bool(releases - {RELEASE}))


def needs_of(job: v1.Job, token_roots: list[str] | None) -> str:
    """The locations that a job reads, with links followed as far as this machine can see."""
    given = [] if job.upload else [getattr(job.spec, field) for field in LOCATIONS]
    locations = map(Roots(token_roots or []).absolute, filter(None, given))
    return json.dumps([real_path(each) if os.path.isabs(each) else each for each in locations])


def pool_name(pool: Pool) -> str:
    return hashlib.sha256(json.dumps(pool).encode()).hexdigest()[:12]


def _locations(needs: str, home: str) -> list[str]:
    return [
        paths.normal(each if paths.bucket(each) else posixpath.join(home, each))
        for each in json.loads(needs)
    ]


def _closest_pool(offers: list[Offer], locations: list[str]) -> Pool | None:
    """A healthy worker that takes long units too comes first, and then the deepest roots."""
    ranks = []
    for offer in offers:
        for pool in offer.pools():
            depths = tuple(_depth(pool, location) for location in locations)
            if all(depths):
                ranks.append((offer.is_healthy, not offer.short_only, depths, -len(pool), pool))
    if not ranks:
        return None
    *_, best = max(ranks)
    return best


def _depth(pool: Pool, location: str) -> int:
    """The length of the longest root that holds the location, or 0."""
    folders = map(paths.inside, pool)
    return max(
        (len(each) for each in folders if paths.inside(location).startswith(each)), default=0
    )
