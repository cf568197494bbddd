"""Options that several commands share. Those of a spec default to None: `spec.py` has defaults."""

import csv
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from anchorsmith import formats
from anchorsmith.detectors.profiles import PROFILES
from anchorsmith.names import DEFAULT_SERVER
from anchorsmith.options import METHODS
from anchorsmith.spec import DEFAULTS, RESTARTS

if TYPE_CHECKING:
    from anchorsmith.client import Client

F = TypeVar("F", bound=Callable[..., Any])
Decorator = Callable[[F], F]


def together(*options: Decorator[Any]) -> Decorator[Any]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def integers(text: str) -> list[int]:
    return [int(word) for word in text.replace(",", " ").split()]


def words(text: str) -> list[str]:
    """A word that holds a comma goes in double quotes."""
    return [word.strip() for word in next(csv.reader([text], skipinitialspace=True))]


def pairs(text: str) -> dict[str, str]:
    if not all("=" in word for word in words(text)):
        raise ValueError("give NAME=VALUE, with commas between")
    return dict(word.split("=", 1) for word in words(text))


reading = together(
    click.option("--format", metavar="NAME", help=f"One of {', '.join(formats.NAMES)}."),
    click.option("--split", metavar="NAME", help="Splits to read, or all. [default: train]"),
    click.option("--images", metavar="DIR", help="Where the images are, for their sizes."),
    click.option("--image-sizes", metavar="FILE", help="A CSV table of name, width and height."),
    click.option("--image-size", metavar="WxH", help="For images whose size is found nowhere."),
    click.option("--columns", type=pairs, metavar="ROLE=COLUMN,...", help="A table's columns."),
    click.option("--box-layout", metavar="xyxy|xywh|cxcywh", help="Where a format leaves it open."),
    click.option("--classes", type=words, metavar="A,B", help="Keep only these classes."),
    click.option("--exclude-classes", type=words, metavar="A,B", help="Leave these classes out."),
    click.option(
        "--min-size", type=float, metavar="PX", help="The least for a box's shorter side."
    ),
    click.option("--max-size", type=float, metavar="PX", help="The most for a box's longer side."),
    click.option("--trim", type=float, metavar="PERCENT", help="Drop this much at each extreme."),
    click.option("--skip-difficult", is_flag=True, help="Leave out boxes marked difficult."),
    click.option("--size", metavar="640|WxH", help="Input size. [default: 640]"),
    click.option(
        "--resize", metavar="letterbox|stretch|none", help="Or short-side. [default: letterbox]"
    ),
)

for_detector = click.option("--for", "detector", metavar="DETECTOR", help=", ".join(PROFILES) + ".")

detector = together(
    for_detector,
    click.option(
        "--config", metavar="FILE", help="A YOLOv5 or YOLOv7 model YAML, or a Darknet cfg."
    ),
    click.option(
        "--current", metavar='"W,H W,H ..."', help="The anchors in use, in pixels, finest first."
    ),
    click.option("--strides", type=integers, metavar="8,16,32", help="One a level, finest first."),
    click.option("--anchor-t", type=float, help=f"Match factor. [default: {DEFAULTS.anchor_t:g}]"),
    click.option("--match-iou", type=float, help="Match by this IoU, and not by --anchor-t."),
)

fitting = together(
    click.option("--anchors", type=int, help="How many. [default: 9, or as the detector has]"),
    detector,
    click.option("--levels", type=int, help="[default: 3 where that divides the anchors, else 1]"),
    click.option("--by-level/--no-by-level", default=None, help="Suit anchors to their strides."),
    click.option(
        "--level-floor", type=float, help=f"In strides. [default: {DEFAULTS.level_floor:g}]"
    ),
    click.option("--ratios", type=int, help="For detectors that take aspect ratios. [default: 3]"),
    click.option("--objective", metavar="iou|ratio", help="Mean IoU or fitness. [default: iou]"),
    click.option("--weight", metavar="class|scale", help="Make each class or scale count equally."),
    click.option("--scale-jitter", type=float, help="Allow for scale augmentation, such as 0.5."),
    click.option("--method", metavar="NAME", help=f"{', '.join(METHODS)}. [default: climb]"),
    click.option("--ceiling", is_flag=True, help="Prove how well any anchors could score."),
    click.option("--seed", type=int, help=f"[default: {DEFAULTS.seed}]"),
    click.option("--restarts", type=int, help=f"[default: {RESTARTS}; 1 for a classic method]"),
)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
limit = click.option("--limit", type=click.IntRange(1), default=50, show_default=True)


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None:
        context.meta.setdefault("connection", {})[option.name] = value


def _connection_option(flag: str, name: str, **more: Any) -> Decorator[Any]:
    variable = f"ANCHORSMITH_{name.upper()}"
    return click.option(
        flag,
        name,
        envvar=variable,
        show_envvar=True,
        expose_value=False,
        callback=_remember,
        **more,
    )


def _labels(_context: click.Context, _option: click.Parameter, given: Any) -> dict[str, str] | None:
    return {name: value for some in given for name, value in some.items()} or None


_connection = together(
    _connection_option("--token", "token", help="A bearer token; the variable is the safer place."),
    _connection_option(
        "--tls/--no-tls", "tls", default=None, help="[default: if a token leaves this machine]"
    ),
    _connection_option(
        "--ca-cert", "ca_cert", metavar="FILE", help="Use TLS, trusting this PEM file."
    ),
    _connection_option("--project", "project", help="[default: the token's, or default]"),
)
dataset_and_version = together(
    click.option("--dataset", metavar="NAME"), click.option("--version", metavar="NAME")
)
labels = click.option(
    "--label", "labels", type=pairs, multiple=True, callback=_labels, metavar="NAME=VALUE"
)
job = together(
    dataset_and_version,
    labels,
    click.option(
        "--request-id", metavar="ID", help="A repeat with the same id gives the same job."
    ),
    click.option(
        "--timeout", type=float, metavar="SECONDS", help="Fail the job if it takes longer."
    ),
    click.option(
        "--upload", is_flag=True, help="Read the boxes here and send them to the service."
    ),
)
on_server = together(
    click.option("--server", metavar="HOST:PORT", help="Run on a service, not here."),
    _connection,
    job,
)
server = together(
    click.option(
        "--server",
        metavar="HOST:PORT",
        envvar="ANCHORSMITH_SERVER",
        show_envvar=True,
        default=DEFAULT_SERVER,
        show_default=True,
    ),
    _connection,
)


def connect(address: str) -> "Client":
    from anchorsmith.client import Client

    context = click.get_current_context()
    return context.with_resource(Client(address, **context.meta.get("connection", {})))
