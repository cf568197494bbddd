"""Lists a task's options in the docstring and the signature of its function in the library."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from anchorsmith.spec.keywords import choices
from anchorsmith.spec.options import GROUPS
from anchorsmith.spec.tasks import TASKS

F = TypeVar("F", bound=Callable[..., Any])

PROGRESS = "progress: A function to call with a `v1.Progress` as the job goes on."


def with_options(task: int) -> Callable[[F], F]:
    """The function must end in `**options`. Then `help` shows them, and a prompt completes them."""

    def decorate(verb: Any) -> Any:
        options = TASKS[task].options
        lines = [inspect.getdoc(verb) or "", "", PROGRESS]
        *fixed, _ = inspect.signature(verb).parameters.values()
        parameters = [each.replace(annotation=each.empty) for each in fixed]
        for heading, names in GROUPS.items():
            own = [name for name in names if name in options]
            if own:
                lines += "", f"{heading}:"
            for name in own:
                line = f"    {name}: {options[name].full_help}"
                if values := choices(name):
                    line += f" One of {', '.join(values)}."
                lines.append(textwrap.fill(line, 92, subsequent_indent=" " * 8))
                keyword = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
                parameters.append(keyword)
        verb.__doc__ = "\n".join(lines)
        verb.__signature__ = inspect.Signature(parameters)
        return verb

    return decorate
