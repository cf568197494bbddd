"""Help, completion, --output and progress."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

import anchorsmith
from anchorsmith import v1
from anchorsmith.cli import cli as commands
from anchorsmith.cli import progress
from support import datasets
from support.datasets import write
from support.stack import cli


@pytest.mark.parametrize("name", commands.commands)
def test_every_command_has_examples_that_parse_and_help_for_each_option(
    name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    command = commands.commands[name]
    text = command.get_help(click.Context(command, info_name=name))
    examples = [line.split(" >")[0] for line in text.splitlines() if line.startswith("  anchorsm")]
    assert examples
    for example in examples:
        command.make_context(name, shlex.split(example)[2:])
    for option in command.params:
        assert isinstance(option, click.Argument) or (option.help and option.opts[-1] in text)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("fi", ["fit"]),
        ("fit . --anchors x --ex", ["--exclude-classes"]),
        ("fit . --for yolov5", ["yolov5", "yolov5-p6"]),
        ("fit . --resize s", ["stretch", "short-side"]),
    ],
)
def test_bash_completes(typed, offered):
    script = f"""
        eval "$(anchorsmith completion bash 2>/dev/null)"
        COMP_WORDS=(anchorsmith {typed}); COMP_CWORD={len(typed.split())}
        _anchorsmith_completion anchorsmith; echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    printed = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
    assert printed.decode().split() == offered


def test_output_saves_and_still_prints_and_replaces_only_its_own_files(tmp_path):
    voc = datasets.write_voc(tmp_path / "voc", datasets.pictures())
    for _ in range(2):
        run = cli("fit", voc, "-o", "r.json", "-o", "r.html", cwd=tmp_path)
        assert run.stdout == f"{anchorsmith.Result.load(tmp_path / 'r.json')}\n"
    assert "<svg" in (tmp_path / "r.html").read_text("utf-8")
    for name in ("model.yaml", "annotations.json"):
        precious = write(tmp_path / name, "{}")
        assert (cli("fit", voc, "-o", precious).returncode, precious.read_text()) == (2, "{}")


def test_a_log_gets_progress_only_from_a_long_job(capfd, monkeypatch):
    clock = iter([0, 0.1, 0.4, 3, 4, 4.5, 20])
    with monkeypatch.context() as patched:
        patched.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
        with progress.show_progress() as show:
            for stage, done in ((1, 0), (2, 0), (2, 1), (2, 2), (4, 0), (4, 1)):
                show(v1.Progress(stage=stage, done=done, total=3))
    assert capfd.readouterr().err == "reading 1/3\nsearching 0/3\nsearching 1/3\n"
