"""The result of a fit, as Python callers see it."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from anchorsmith import v1
from anchorsmith.detectors.export import export
from anchorsmith.errors import needing_packages
from anchorsmith.results.outcome import Outcome
from anchorsmith.results.phrases import anchors_of
from anchorsmith.results.saved import load_result

if TYPE_CHECKING:
    from anchorsmith.arrays import F64

FINISHED = (v1.Job.SUCCEEDED, v1.Job.FAILED, v1.Job.CANCELLED)


class Result(Outcome[v1.AnchorSet]):
    @property
    def anchors(self) -> "F64":
        """(k, 2) widths and heights in input pixels, level by level from the finest."""
        with needing_packages("Result.anchors", "numpy"):
            import numpy as np

        return np.array([(a.width, a.height) for a in anchors_of(self.message)])

    @property
    def levels(self) -> list[v1.Level]:
        return list(self.message.levels)

    @property
    def metrics(self) -> v1.Metrics:
        return self.message.metrics

    @property
    def verdict(self) -> Literal["keep", "replace"] | None:
        """What to do with the anchors in use. None if the fit knew of none."""
        if self.holds is None:
            return None
        return "keep" if self.holds else "replace"

    @property
    def reasons(self) -> list[str]:
        """For the verdict, in sentences."""
        return list(self.message.verdict.reasons)

    @property
    def dataset(self) -> v1.Dataset:
        return self.message.dataset

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Result":
        """From a file of `to_json` or `fit --json`."""
        return cls(load_result(path))

    def export(self, detector: str = "", *, force: bool = False) -> v1.Export:
        """The anchors as a detector takes them; by default, the one that they were fitted for."""
        return export(self.message, detector, is_trained=force)

    def apply(
        self, config: str | os.PathLike[str], *, force: bool = False, strides: Sequence[int] = ()
    ) -> list[str]:
        """Write the anchors into a model's YAML or cfg. Returns advice for training."""
        from anchorsmith.detectors.config import Config

        file = Config(config)
        edit = file.edit(self.message, force, strides)
        file.save(edit)
        return edit.notes

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a .html page, or its main picture as .png or .svg."""
        from anchorsmith.results.report import write_report

        with needing_packages("a report", "jinja2", "pillow"):
            write_report(self.message, Path(path))

    def __repr__(self) -> str:
        pairs = [[a.width, a.height] for a in anchors_of(self.message)]
        return (
            f"Result(verdict={self.verdict!r}, anchors={pairs}, mean_iou={self.metrics.mean_iou})"
        )

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """For IPython."""
        printer.text(str(self))

    def _repr_html_(self) -> str | None:
        """For a notebook. Without Jinja2 it shows the text."""
        from anchorsmith.results.report import page

        return page(self.message, is_whole=False) if find_spec("jinja2") else None
