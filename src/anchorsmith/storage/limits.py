"""How large a dataset may be."""

from anchorsmith.environment import PREFIX, Count, FromEnvironment, load
from anchorsmith.errors import InputError, Reason

FREE_EXPANSION_BYTES = 128 << 20
"""Up to this size, a compressed file may expand as many times as it likes."""
MEASURES = {
    "max_files": "the number of files in",
    "max_depth": "the nesting of folders in",
    "max_file_bytes": "the size of",
    "max_boxes": "the number of boxes in",
    "max_expansion": "the expansion of",
}


class Limits(FromEnvironment, frozen=True):
    """Bounds on one dataset. They hold in-process as well as on the service."""

    max_files: Count = 20_000_000
    max_depth: Count = 64
    max_file_bytes: Count = 8 << 30
    max_boxes: Count = 100_000_000
    max_expansion: Count = 200

    def check_expansion(self, expanded_bytes: int, stored_bytes: int, place: str) -> None:
        if expanded_bytes > FREE_EXPANSION_BYTES:
            times = expanded_bytes // max(stored_bytes, 1)
            self.check("max_expansion", times, f"{place}, {times:,} times,")

    def check(self, limit: str, amount: int, place: str = "the dataset") -> None:
        """Refuses an `amount` above the limit of that name."""
        most = getattr(self, limit)
        if amount > most:
            raise InputError(
                Reason.LIMIT_EXCEEDED,
                f"{MEASURES[limit]} {place} is over the limit of {most:,}; "
                f"{PREFIX}{limit.upper()} raises it",
            )


def check_box_count(count: int) -> None:
    load(Limits).check("max_boxes", count)
