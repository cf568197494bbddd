"""The settings of the front and the workers."""

import csv
import os
from typing import Annotated, Literal

import msgspec

from anchorsmith.environment import Count, FromEnvironment

Seconds = Annotated[float, msgspec.Meta(gt=0)]


class Settings(FromEnvironment, frozen=True):
    redis_url: str = "redis://127.0.0.1:6379/0"
    assume_noeviction: bool = False
    roots: str = ""
    host: str = "127.0.0.1"
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 50051
    concurrency: Count = os.cpu_count() or 1
    short_only: bool = False
    lease_seconds: Seconds = 5.0
    unit_seconds: Seconds = 1800.0
    job_seconds: Seconds = 7 * 24 * 3600.0
    tokens_file: str = ""
    tls_cert: str = ""
    tls_key: str = ""
    allow_anonymous: bool = False
    allow_plaintext: bool = False
    max_request_bytes: Count = 1 << 20
    max_upload_bytes: Annotated[int, msgspec.Meta(ge=0, le=500 << 20)] = 500 << 20
    max_active_jobs: Count = 10_000
    redis_bytes: Count = 2 << 30
    project_bytes: Annotated[int, msgspec.Meta(ge=0)] = 0
    kept_boxes_bytes: Annotated[int, msgspec.Meta(ge=0, le=500 << 20)] = 256 << 20
    metrics_port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 0
    heartbeat_file: str = ""
    log_format: Literal["json", "text"] = "json"

    @property
    def root_list(self) -> list[str]:
        """`roots` is one CSV row, so a path with a comma goes in double quotes."""
        return [root for root in next(csv.reader([self.roots], skipinitialspace=True)) if root]
