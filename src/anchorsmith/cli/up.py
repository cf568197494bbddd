"""`anchorsmith up`."""

import os
from pathlib import Path

import click

from anchorsmith.cli.help import command
from anchorsmith.errors import invalid


@command("--root /data --workers 4")
@click.option(
    "--port", type=click.IntRange(1, 65535), default=50051, show_default=True, help="For clients."
)
@click.option(
    "--root",
    "roots",
    metavar="DIR",
    multiple=True,
    help="A place that the service may read; repeat for more. [default: the current folder]",
)
@click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where jobs and results are kept. [default: your user data folder]",
)
@click.option(
    "--workers",
    type=click.IntRange(1, 256),
    help="How many units to run at once. [default: the cores]",
)
def up(port: int, roots: tuple[str, ...], data_dir: Path | None, workers: int | None) -> None:
    """Run Redis, workers and the gRPC front on this machine, until stopped."""
    if os.name != "posix":
        raise invalid("`up` runs on Linux and macOS; on Windows use WSL or docker compose")
    import platformdirs

    from anchorsmith import logs
    from anchorsmith.environment import load
    from anchorsmith.settings import Settings
    from anchorsmith.stack.up import up as run
    from anchorsmith.storage.roots import Roots

    logs.configure("up", os.environ.setdefault("ANCHORSMITH_LOG_FORMAT", "text"))
    settings = load(Settings)
    places = Roots(roots or settings.root_list or ["."]).existing()
    run(
        port,
        places,
        data_dir or platformdirs.user_data_path("anchorsmith"),
        workers or settings.concurrency,
        lambda address: click.echo(f"Ready on {address}, reading under {', '.join(places)}"),
    )
