"""Help in groups, an example for each command, and completion in a shell."""

from collections.abc import Callable
from typing import Any

import click

from anchorsmith.cli.options import CONNECTION
from anchorsmith.spec.options import GROUPS

HEADING_OF = {name: heading for heading, names in GROUPS.items() for name in names}
HEADING_OF |= dict.fromkeys((*CONNECTION, "local"), "On a service")


class Command(click.Command):
    """Its `epilog` holds examples, one on each line. They come before the options."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            for example in (self.epilog or "").split("\n"):
                formatter.write(f"  anchorsmith {self.name} {example}".rstrip() + "\n")
        groups: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Options", *GROUPS)}
        order = {name: place for place, name in enumerate(HEADING_OF)}
        for option in sorted(self.get_params(ctx), key=lambda each: order.get(str(each.name), 0)):
            # An argument has no record.
            if record := option.get_help_record(ctx):
                groups[HEADING_OF.get(str(option.name), "Options")].append(record)
        for heading, records in groups.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=28)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        pass


def command(*examples: str, name: str | None = None) -> Callable[[Any], click.Command]:
    """Each example is what follows the command's name."""
    return click.command(name, cls=Command, epilog="\n".join(examples))


@command(
    "bash >> ~/.bashrc", "zsh >> ~/.zshrc", "fish > ~/.config/fish/completions/anchorsmith.fish"
)
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish")))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes SHELL complete commands, options and their values."""
    from click.shell_completion import shell_complete

    root = context.find_root().command
    shell_complete(root, {}, "anchorsmith", "_ANCHORSMITH_COMPLETE", f"{shell}_source")
