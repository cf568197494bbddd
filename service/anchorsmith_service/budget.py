"""What a project is told when it holds its share of Redis. `jobstore/lua/usage.lua` counts it."""

from typing import Any

from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError

FULL = (
    "the service's Redis is nearly full; try again later, or ask its operator to make room or to "
    "raise ANCHORSMITH_REDIS_BYTES"
)
REMEDIES = {
    "results": "clear out old ones with `anchorsmith purge`",
    "versions": "clear out old ones with `anchorsmith purge`",
    "jobs": "clear out finished ones with `anchorsmith purge`",
    "uploads": "`anchorsmith delete` their jobs, or wait: one that no job needs goes in 15 minutes",
    "working": "wait for its jobs to end, or cancel some",
}


def refusal(project: str, account: list[Any]) -> AnchorsmithError:
    """`account` has the budget, and then each kind of thing that is held, followed by its bytes."""
    budget, *usage = account
    held = {kind.decode(): int(count) for kind, count in zip(usage[::2], usage[1::2], strict=True)}
    largest_first = sorted(held, key=held.__getitem__, reverse=True)

    message = f"this would take {project} over its budget of {_size(budget)}"
    if held:
        listed = ", ".join(f"{_size(held[kind])} of {kind}" for kind in largest_first)
        listed = listed.replace("working", "working data")
        message += f". It holds {listed}. To make room, {REMEDIES[largest_first[0]]}"
    message += ". ANCHORSMITH_PROJECT_BYTES raises the budget"

    # Working data goes by itself, so it is worth trying again.
    if largest_first[:1] == ["working"]:
        return ServiceError(Reason.BUSY, message)
    return InputError(Reason.OVER_BUDGET, message)


def _size(count: int) -> str:
    if count < 1e5:
        return f"{count / 1e3:.0f} kB"
    return f"{count / 1e6:,.1f} MB"
