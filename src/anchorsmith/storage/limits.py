"""How large a dataset may be."""

from anchorsmith.environment import PREFIX, Count, FromEnvironment
from anchorsmith.errors import InputError, Reason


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
