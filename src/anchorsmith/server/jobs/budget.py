"""How much of Redis a project may hold, and what it is told when it holds that."""

from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError
from anchorsmith.server.jobs.database import Memory
from anchorsmith.server.settings import Settings

DEFAULT_SHARE = 0.25
FULL = "the service's Redis is nearly full; try again later, or delete results"
KINDS = {
    "results": ("results", "list them with `anchorsmith results`, and `delete` those not needed"),
    "versions": ("versions", "list them with `anchorsmith versions`, and `delete` old ones"),
    "jobs": ("jobs", "list them with `anchorsmith jobs`, and `delete` finished ones"),
    "uploads": (
        "uploads",
        "`anchorsmith delete` their jobs, or wait: one that no job needs goes in 15 minutes",
    ),
    "working": ("working data", "wait for its jobs to end, or cancel some"),
}


def budget_bytes(settings: Settings, memory: Memory) -> int:
    return settings.project_bytes or int(memory.limit_bytes * DEFAULT_SHARE)


def refusal(project: str, budget: int, usage: list[bytes]) -> AnchorsmithError:
    """`usage` has each kind and then its bytes. Working data goes by itself, so that is BUSY."""
    held = {kind.decode(): int(n) for kind, n in zip(usage[::2], usage[1::2], strict=True)}
    kinds = sorted(held, key=held.__getitem__, reverse=True)
    message = f"this would take {project} over its budget of {_size(budget)}"
    if kinds:
        listed = ", ".join(f"{_size(held[kind])} of {KINDS[kind][0]}" for kind in kinds)
        message += f". It holds {listed}. To make room, {KINDS[kinds[0]][1]}"
    message += ". ANCHORSMITH_PROJECT_BYTES raises the budget"
    if kinds[:1] == ["working"]:
        return ServiceError(Reason.BUSY, message)
    return InputError(Reason.OVER_BUDGET, message)


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e5 else f"{count / 1e3:.0f} kB"
