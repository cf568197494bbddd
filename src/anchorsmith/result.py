"""The result of a fit, as Python callers see it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from google.protobuf import json_format
from google.protobuf.message import Message

from anchorsmith import v1

if TYPE_CHECKING:
    from anchorsmith.arrays import F64

FORMAT_VERSION = 1
FINISHED = (v1.Job.SUCCEEDED, v1.Job.FAILED, v1.Job.CANCELLED)


@dataclass(frozen=True, repr=False)
class Result:
    message: v1.AnchorSet
    """The whole result, as the service returns it."""

    @property
    def anchors(self) -> "F64":
        """(k, 2) widths and heights in input pixels, level by level from the finest."""
        import numpy as np

        return np.array([(a.width, a.height) for level in self.levels for a in level.anchors])

    @property
    def levels(self) -> list[v1.Level]:
        return list(self.message.levels)

    @property
    def metrics(self) -> v1.Metrics:
        return self.message.metrics

    @property
    def dataset(self) -> v1.Dataset:
        return self.message.dataset

    def to_json(self) -> str:
        return to_json(self.message)

    def __repr__(self) -> str:
        return f"Result(anchors={self.anchors.tolist()}, mean_iou={self.metrics.mean_iou})"


def to_json(message: Message, indent: int | None = 2) -> str:
    """Proto JSON with the proto's own field names, zeros included."""
    return json_format.MessageToJson(
        message,
        preserving_proto_field_name=True,
        always_print_fields_with_no_presence=True,
        sort_keys=True,
        indent=indent,
    )


def where(problem: v1.Problem) -> str:
    place = f"{problem.file}:{problem.line}" if problem.line else problem.file
    return f"{place}: {problem.detail}" if problem.detail else place
