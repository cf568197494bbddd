"""Flags that several commands share. Those of a job are made from `spec.options`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from anchorsmith import formats, v1
from anchorsmith.detectors.profiles import PROFILES
from anchorsmith.spec.keywords import choices
from anchorsmith.spec.names import DEFAULT_SERVER
from anchorsmith.spec.options import OPTIONS, Location
from anchorsmith.spec.parsing import parse
from anchorsmith.spec.tasks import TASKS

if TYPE_CHECKING:
    from anchorsmith.client.client import Client

Decorator = Callable[[Any], Any]
PLACE = click.Path(readable=False)
"""Any text, which a shell completes as a path."""
ALIASES = {"size": ("--img", "--imgsz")}
"""As YOLOv5 spells them."""
METAVARS = {int: "INTEGER", float: "NUMBER"}


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def flag_of(name: str) -> str:
    return OPTIONS[name].flag or "--" + name.replace("_", "-")


def named(*names: str) -> Decorator:
    """Each is None unless it is given: `spec.resolve` has the defaults."""
    return together(*map(_flag, names))


def of_task(task: v1.Spec.Task) -> Decorator:
    return named(*(name for name, option in TASKS[task].options.items() if option.flag is not None))


def _flag(name: str) -> Decorator:
    option = OPTIONS[name]
    values = {"detector": list(PROFILES), "format": list(formats.NAMES)}.get(name) or choices(name)
    is_place = option.type == Location
    return click.option(
        flag_of(name),
        *ALIASES.get(name, ()),
        name,
        help=option.full_help,
        type=PLACE if is_place else None,
        shell_complete=partial(_completions, values) if values else None,
        metavar=option.metavar or "|".join(choices(name)) or METAVARS.get(option.type),
        is_flag=option.type is bool,
        multiple=name == "labels",
        default=None,
        callback=lambda context, _, written: (
            None if context.resilient_parsing else _parsed(name, written)
        ),
    )


def _completions(values: list[str], _context: object, _flag: object, start: str) -> list[str]:
    return [value for value in values if value.startswith(start)]


def _parsed(name: str, written: Any) -> Any:
    if isinstance(written, tuple):
        return {key: value for each in written for key, value in parse(name, each).items()} or None
    return parse(name, written)


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of text.")
limit = click.option(
    "--limit", type=click.IntRange(1), default=50, show_default=True, help="The most to list."
)


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    context.meta.setdefault("connection", {})[option.name] = value


def _connection_option(flag: str, name: str, help: str, **more: Any) -> Decorator:
    help = f"{help} [env: ANCHORSMITH_{name.upper()}]"
    return click.option(flag, name, help=help, expose_value=False, callback=_remember, **more)


_connection = together(
    _connection_option(
        "--token",
        "token",
        "Your token. Other users can see a command line, so prefer the variable.",
    ),
    _connection_option(
        "--tls/--no-tls",
        "tls",
        "Whether to use TLS. [default: on when a token goes to another host]",
        default=None,
    ),
    _connection_option("--ca-cert", "ca_cert", "Use TLS, trusting this PEM file.", metavar="FILE"),
    _connection_option(
        "--project", "project", "The project to work in. [default: the token's, or default]"
    ),
)
on_server = together(
    click.option("--server", metavar="HOST:PORT", help="Run on a service, not here."), _connection
)
server = together(
    click.option(
        "--server",
        metavar="HOST:PORT",
        help=f"The service's address. [env: ANCHORSMITH_SERVER; default: {DEFAULT_SERVER}]",
    ),
    _connection,
)


def connect(address: str | None) -> "Client":
    from anchorsmith.client.client import Client

    context = click.get_current_context()
    return context.with_resource(Client(address, **context.meta.get("connection", {})))
