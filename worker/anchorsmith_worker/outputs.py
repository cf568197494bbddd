"""What a stage gives, and the form in which Redis is handed it."""

import hashlib
from dataclasses import dataclass

from anchorsmith import v1
from anchorsmith.jobstore.database import Database, key
from anchorsmith.spec import names


@dataclass(frozen=True)
class UnitOutput:
    """What a unit leaves for later stages."""

    scratch: dict[str, bytes]
    """Fields to write in the job's scratch space."""
    next_stage: int
    next_units: int = 1
    """The unit that ends a stage begins the next one, with this many units."""
    score: float | None = None
    """Of the best anchors that it found, for the job's progress."""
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
    pins: str = "[]"
    """From `pins_of`."""
    cache_key: str = ""
    """Empty for an outcome that is not worth caching."""
    cache_hit: bool = False

    def arguments(self, job: v1.Job, database: Database) -> dict[str, object]:
        """Returns those of the step `succeed`."""
        origin = v1.DatasetVersion(source=job.spec.source, labels=job.labels)
        origin.create_time.GetCurrentTime()
        arguments: dict[str, object] = {
            "version": job.dataset_version,
            "pins": self.pins,
            "origin": origin.SerializeToString(),
            "repin": int(job.repin),
            "cache_key": self.cache_key,
            "cache_hit": int(self.cache_hit),
        }
        if not self.outcome.HasField("result"):
            return arguments | {"outcome": self.outcome.SerializeToString()}

        # The identity tells whether the same result is saved already. So it is taken without the
        # fields that differ between two jobs with the same result.
        result = self.outcome.result
        result.dataset_version = job.dataset_version
        for field in ("name", "create_time", "labels", "reuse"):
            result.ClearField(field)
        identity = hashlib.sha256(result.SerializeToString(deterministic=True)).hexdigest()

        result.name = names.anchor_set_of(job.name)
        result.create_time.CopyFrom(origin.create_time)
        result.labels.update(job.labels)
        objects, reused = database.redis.hmget(key("job", job.name), "objects", "reused")
        if objects:
            result.reuse.objects = int(objects)
            result.reuse.reused = int(reused)
        return arguments | {
            "outcome": result.SerializeToString(),
            "result_name": result.name,
            "identity": identity,
        }
