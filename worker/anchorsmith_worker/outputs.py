"""What a stage gives, and the form in which Redis is handed it."""

import hashlib
from dataclasses import dataclass, field

from anchorsmith import v1
from anchorsmith.server.jobs.database import Database, key
from anchorsmith.spec import names
from anchorsmith.spec.resolve import READING_REVISION


@dataclass(frozen=True)
class UnitOutput:
    """What a unit leaves for later stages."""

    scratch: dict[str, bytes]
    next_stage: int
    next_units: int = 1
    score: float | None = None
    reuse: v1.Reuse | None = None

    def arguments(self) -> dict[str, object]:
        """Those of the step `finish`."""
        reuse = self.reuse
        return {
            "scratch": self.scratch,
            "next_stage": self.next_stage,
            "next_units": self.next_units,
            "score": "" if self.score is None else self.score,
            "reuse": {"objects": reuse.objects, "reused": reuse.reused} if reuse else {},
        }


@dataclass(frozen=True)
class JobOutput:
    """What a job ends with."""

    outcome: v1.Job
    digests: dict[str, str] = field(default_factory=dict)
    """By split, for pinning the job's version."""
    findings: dict[str, str] = field(default_factory=dict)
    """Digests of what certain options found, which a version is also held to."""
    cache_key: str = ""
    cache_hit: bool = False

    def arguments(self, job: v1.Job, database: Database) -> dict[str, object]:
        """Those of the step `succeed`. Its `identity` tells if the same result is saved already."""
        origin = v1.DatasetVersion(source=job.spec.source, labels=job.labels)
        origin.create_time.GetCurrentTime()
        name = identity = ""
        stored: v1.Job | v1.AnchorSet = self.outcome
        if self.outcome.HasField("result"):
            stored = self.outcome.result
            stored.dataset_version = job.dataset_version
            for own in ("name", "create_time", "labels", "reuse"):
                stored.ClearField(own)
            identity = hashlib.sha256(stored.SerializeToString(deterministic=True)).hexdigest()
            name = names.anchor_set_of(job.name)
            objects, reused = database.redis.hmget(key("job", job.name), "objects", "reused")
            reuse = objects and v1.Reuse(objects=int(objects), reused=int(reused))
            stored.MergeFrom(
                v1.AnchorSet(
                    name=name, create_time=origin.create_time, labels=job.labels, reuse=reuse
                )
            )
        return {
            "result_name": name,
            "outcome": stored.SerializeToString(),
            "version": job.dataset_version,
            "digests": self.digests,
            "findings": self.findings,
            "origin": origin.SerializeToString(),
            "identity": identity,
            "reading_revision": READING_REVISION,
            "repin": int(job.repin),
            "cache_key": self.cache_key,
            "cache_hit": int(self.cache_hit),
        }
