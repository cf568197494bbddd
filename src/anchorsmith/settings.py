"""Settings, each read from the environment variable ANCHORSMITH_<ITS NAME>."""

import csv
import os
from typing import Annotated, Literal, TypeVar

import msgspec

from anchorsmith.errors import InputError, Reason, invalid

PREFIX = "ANCHORSMITH_"
Count = Annotated[int, msgspec.Meta(gt=0)]
Seconds = Annotated[float, msgspec.Meta(gt=0)]


class FromEnvironment(msgspec.Struct, frozen=True, rename=lambda name: PREFIX + name.upper()):
    pass


class Limits(FromEnvironment, frozen=True):
    """Bounds on one dataset. They hold in-process as well as on the service."""

    max_files: Count = 20_000_000
    max_depth: Count = 64
    max_file_bytes: Count = 8 << 30
    max_boxes: Count = 100_000_000
    max_expansion: Count = 200

    def check_expansion(self, expanded_bytes: int, stored_bytes: int, what: str) -> None:
        """Small files may expand as much as they like."""
        if expanded_bytes > 128 << 20:
            times = expanded_bytes // max(stored_bytes, 1)
            self.check("max_expansion", times, f"the expansion of {what}, {times:,} times,")

    def check(self, limit: str, amount: int, what: str) -> None:
        """Refuse an `amount` above the limit of that name."""
        most = getattr(self, limit)
        if amount > most:
            raise InputError(
                Reason.LIMIT_EXCEEDED,
                f"{what} is over the limit of {most:,}; {PREFIX}{limit.upper()} raises it",
            )


class Settings(FromEnvironment, frozen=True):
    """Settings of the front and the workers."""

    redis_url: str = "redis://127.0.0.1:6379/0"
    roots: str = ""
    host: str = "127.0.0.1"
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 50051
    concurrency: Count = os.cpu_count() or 1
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
    kept_boxes_bytes: Annotated[int, msgspec.Meta(ge=0, le=500 << 20)] = 256 << 20
    metrics_port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 0
    heartbeat_file: str = ""
    log_format: Literal["json", "text"] = "json"

    @property
    def root_list(self) -> list[str]:
        """`roots` is one CSV row, so a path with a comma goes in double quotes."""
        return [root for root in next(csv.reader([self.roots], skipinitialspace=True)) if root]


S = TypeVar("S", bound=FromEnvironment)


def load(kind: type[S]) -> S:
    given = {name: value for name, value in os.environ.items() if value}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise invalid(f"bad setting: {str(error).replace('$.', '')}") from None
