"""For using the library at a prompt: help that lists options, and readable outcomes."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from google.protobuf.message import Message

from anchorsmith.spec.keywords import choices
from anchorsmith.spec.options import GROUPS
from anchorsmith.spec.tasks import TASKS

F = TypeVar("F", bound=Callable[..., Any])

PROGRESS = "progress: A function to call with a `v1.Progress` as the job goes on."


def with_options(task: int) -> Callable[[F], F]:
    """Adds the task's options to a verb's docstring, and to its signature for completion."""

    def decorate(verb: Any) -> Any:
        options, lines = TASKS[task].options, [inspect.getdoc(verb) or "", "", PROGRESS]
        for heading, names in GROUPS.items():
            if own := [name for name in names if name in options]:
                lines += ["", f"{heading}:"]
            for name in own:
                among = f" One of {', '.join(values)}." if (values := choices(name)) else ""
                lines.append(f"    {name}: {options[name].full_help}{among}")
        verb.__doc__ = "\n".join(
            textwrap.fill(line, 92, subsequent_indent=" " * 8) if len(line) > 92 else line
            for line in "\n".join(lines).splitlines()
        )
        *fixed, _ = inspect.signature(verb).parameters.values()
        keyword = inspect.Parameter.KEYWORD_ONLY
        named = [name for names in GROUPS.values() for name in names if name in options]
        verb.__signature__ = inspect.Signature(
            [each.replace(annotation=each.empty) for each in fixed]
            + [inspect.Parameter(name, keyword, default=None) for name in named]
        )
        return verb

    return decorate


def print_as_text(*kinds: type[Message]) -> None:
    """They stay protobuf messages, and print as the commands print them."""

    def as_text(message: Message) -> str:
        from anchorsmith.results.text import text

        return text(message)

    for kind in kinds:
        for method in ("__str__", "__repr__"):
            setattr(kind, method, as_text)
