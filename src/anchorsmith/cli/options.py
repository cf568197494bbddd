"""Flags that several commands share. Those of a job are made from `spec.options`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from anchorsmith import formats, v1
from anchorsmith.detectors.profiles import PROFILES
from anchorsmith.spec.keywords import choices
from anchorsmith.spec.names import DEFAULT_SERVER
from anchorsmith.spec.options import OPTIONS, Location
from anchorsmith.spec.parsing import parse
from anchorsmith.spec.tasks import TASKS

Decorator = Callable[[Any], Any]
PLACE = click.Path(readable=False)
"""Any text, which a shell completes as a path."""
FILE = click.Path(dir_okay=False, path_type=Path)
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
    values = {"detector": PROFILES, "format": formats.NAMES}.get(name) or choices(name)
    return click.option(
        flag_of(name),
        *ALIASES.get(name, ()),
        name,
        help=option.full_help,
        type=PLACE if option.type == Location else None,
        shell_complete=partial(_completions, values) if values else None,
        metavar=option.metavar or "|".join(choices(name)) or METAVARS.get(option.type),
        is_flag=option.type is bool,
        multiple=name == "labels",
        default=None,
        callback=partial(_parsed, name),
    )


def _completions(values: Any, _context: object, _flag: object, start: str) -> list[str]:
    return [value for value in values if value.startswith(start)]


def _parsed(name: str, context: click.Context, _flag: object, written: Any) -> Any:
    if context.resilient_parsing:
        # A shell is asking for completions, so the text may be unfinished.
        return None
    if name == "labels":
        written = {key: value for each in written for key, value in parse(name, each).items()}
        return written or None
    return parse(name, written)


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of text.")
limit = click.option(
    "--limit", type=click.IntRange(1), default=50, show_default=True, help="The most to list."
)


def remembered(*flags: str, **settings: Any) -> Decorator:
    """A flag that is not handed to the command. Its value goes into the context's `meta`."""

    def remember(context: click.Context, flag: click.Parameter, value: object) -> None:
        context.meta[str(flag.name)] = value

    return click.option(*flags, expose_value=False, callback=remember, **settings)


CONNECTION = ("server", "token", "tls", "ca_cert", "project")
"""The flags below, as `Client` takes them."""
server = together(
    remembered(
        "--server",
        metavar="HOST:PORT",
        envvar="ANCHORSMITH_SERVER",
        help="The service to use. [env: ANCHORSMITH_SERVER; default, if one is needed: "
        f"{DEFAULT_SERVER}]",
    ),
    remembered(
        "--token",
        help="Your token. Other users can see a command line, so prefer the variable. "
        "[env: ANCHORSMITH_TOKEN]",
    ),
    remembered(
        "--tls/--no-tls",
        default=None,
        help="Whether to use TLS. [env: ANCHORSMITH_TLS; default: if a token goes to another host]",
    ),
    remembered(
        "--ca-cert",
        metavar="FILE",
        help="Use TLS, trusting this PEM file. [env: ANCHORSMITH_CA_CERT]",
    ),
    remembered(
        "--project",
        help="The project to work in. [env: ANCHORSMITH_PROJECT; default: the token's, or default]",
    ),
)
on_server = together(
    server,
    remembered("--local", is_flag=True, help="Run in this process, though a service is named."),
)
