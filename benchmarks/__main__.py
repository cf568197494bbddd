from pathlib import Path

import click

from benchmarks import fitting


@click.command()
@click.option("--sizes", multiple=True, type=click.Path(exists=True, path_type=Path))
def main(sizes: tuple[Path, ...]) -> None:
    """Print the timings as Markdown. --sizes fits .npz files in place of generated boxes."""
    fitting.run(list(sizes))


main()
