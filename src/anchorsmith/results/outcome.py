"""What a task returns to a Python caller: its message, with a few things that messages lack."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message

from anchorsmith import v1
from anchorsmith.errors import invalid
from anchorsmith.results.phrases import missed
from anchorsmith.results.saved import to_json

M = TypeVar("M", bound=Message)


@dataclass(frozen=True, repr=False)
class Outcome(Generic[M]):
    """It has all the fields of its message, and prints as the command does."""

    message: M
    """The whole outcome, as the service returns it."""

    @property
    def holds(self) -> bool | None:
        """Whether the anchors in use can stay. None if the task gave no verdict on that."""
        message: Message = self.message
        if isinstance(message, v1.Check):
            return message.passed
        if isinstance(message, v1.Comparison):
            return message.decision == v1.Comparison.KEEP
        if isinstance(message, v1.AnchorSet) and message.verdict.decision:
            return message.verdict.decision == v1.Verdict.KEEP
        return None

    def flat_metrics(self) -> dict[str, float]:
        """The figures of a fit, a check or a comparison, as MLflow and DVC take them."""
        message: Message = self.message
        if isinstance(message, v1.AnchorSet):
            dataset = message.dataset
            scored = {"current": message.baseline.metrics, "new": message.metrics}
        elif isinstance(message, v1.Check):
            dataset = message.dataset
            scored = {"current": message.checked.metrics}
        elif isinstance(message, v1.Comparison):
            dataset = message.b.dataset
            scored = {"current": message.kept.metrics, "new": message.refitted.metrics}
        else:
            raise invalid("only a fit, a check and a comparison have metrics")

        figures = {"holds": self.holds, "boxes": dataset.boxes, "images": dataset.images}
        flat = {f"anchors.{name}": float(n) for name, n in figures.items() if n is not None}
        for whose, metrics in scored.items():
            flat[f"anchors.{whose}.missed"] = round(missed(metrics), 6)
            for field in v1.Metrics.DESCRIPTOR.fields:
                if not field.has_presence or metrics.HasField(field.name):
                    flat[f"anchors.{whose}.{field.name}"] = getattr(metrics, field.name)
        return flat

    def to_json(self) -> str:
        return to_json(self.message)

    def __getattr__(self, name: str) -> Any:
        # Copying and pickling look for special methods before there is a message.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.message, name)

    def __bool__(self) -> bool:
        """A check is true if it passed."""
        return getattr(self.message, "passed", True)

    def __str__(self) -> str:
        from anchorsmith.results.text import text

        return text(self.message)

    __repr__ = __str__
