"""No command writes over a file that is not its own, unless it is told to."""

import pytest
from click.testing import CliRunner

from anchorsmith.cli import cli
from anchorsmith.errors import InputError
from support import datasets


def run(line):
    return CliRunner().invoke(cli, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    "line",
    [
        "inspect set --problems mine.csv",
        "inspect set -o mine.json",
        "fit set -o mine.png",
        "fit set -o mine.svg",
        "report result.json -o mine.html",
        "export result.json --for darknet -o mine.txt",
    ],
)
def test_it_takes_force_and_its_own_file_does_not(tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    datasets.write_csv(tmp_path / "set", datasets.pictures())
    run("fit set -o result.json")
    mine = datasets.write(tmp_path / line.split()[-1], "about anchorsmith")
    with pytest.raises(InputError, match="--force"):
        run(line)
    assert mine.read_text() == "about anchorsmith"
    assert run(f"{line} --force").exit_code == run(line).exit_code == 0
    assert mine.read_bytes() != b"about anchorsmith"
