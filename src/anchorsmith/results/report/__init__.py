"""A result as one self-contained HTML page, or its main picture as PNG or SVG."""

from importlib.resources import files
from pathlib import Path

from anchorsmith import v1
from anchorsmith.errors import invalid
from anchorsmith.files import write_whole
from anchorsmith.results.phrases import contents, resizing, word_for_missed
from anchorsmith.results.report import pictures
from anchorsmith.results.report.training import by_level
from anchorsmith.results.saved import REPORT_SUFFIXES
from anchorsmith.results.story import story


def write_report(result: v1.AnchorSet, path: Path) -> None:
    """The suffix of `path` says what to write."""
    suffix = path.suffix.lower()
    if suffix not in REPORT_SUFFIXES:
        raise invalid(f"{path} must end in .html, .png or .svg")
    if not result.charts.density:
        raise invalid("this result has no charts; save it whole, with `anchorsmith fit --json`")
    if suffix == ".png":
        write_whole(path, pictures.density(result).png())
    else:
        text = pictures.density(result).svg() if suffix == ".svg" else page(result)
        write_whole(path, text.encode())


def page(result: v1.AnchorSet, is_whole: bool = True) -> str:
    """A whole document, or its first part for a notebook."""
    import jinja2

    template = files(__package__).joinpath("page.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(template).render(
        result=result,
        told=story(result),
        is_whole=is_whole,
        summary=f"{contents(result.dataset)}, {resizing(result.spec)}",
        missed=word_for_missed(result.spec),
        pictures=pictures,
        by_level=by_level,
    )
