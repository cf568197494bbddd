"""What goes wrong around the command ends in a message, and never in the exit code of a check."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from support import datasets
from support.stack import cli, until

STUCK_READERS = """
import time
from anchorsmith.cli import main
from anchorsmith.pipeline import cores, reading
cores._workers, reading.read_shard = len, lambda *_, **__: time.sleep(600)
main()
"""
KERNEL = """
import sys
from anchorsmith.engine.kernel import kernel
print(kernel(lambda x: x + 1)(1))
"""


@pytest.fixture(scope="module")
def voc(tmp_path_factory):
    return datasets.write_voc(tmp_path_factory.mktemp("voc"), datasets.pictures(1100, boxes=1))


@pytest.mark.parametrize("redirection", ["exec >/dev/full", "exec >&-"])
def test_output_that_cannot_be_written(voc, redirection):
    run = cli("inspect", voc, before=redirection)
    assert (run.returncode, "Traceback" in run.stderr) == (3, False)
    assert run.stderr.splitlines()[-1].startswith("Error: cannot write the output")


def test_a_reader_that_has_gone_away_and_a_log_that_is_full(voc):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "anchorsmith", "inspect", voc]
    run = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (run.returncode, "Error" in run.stderr) == (141, False)
    assert cli("inspect", voc, before="exec 2>/dev/full").returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks readers")
@pytest.mark.parametrize("victim", ["reader", "command"])
def test_a_killed_process_leaves_none_behind(voc, victim):
    command = [sys.executable, "-c", STUCK_READERS, "inspect", voc]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        until(lambda: len(psutil.Process(run.pid).children()) == 2)
        if victim == "reader":
            psutil.Process(run.pid).children()[0].kill()
        else:
            run.terminate()
        # This returns only once no child holds the pipes.
        _, said = run.communicate(timeout=30)
    assert "Traceback" not in said
    assert (run.returncode, "was killed" in said) == (
        (3, True) if victim == "reader" else (-signal.SIGTERM, False)
    )


@pytest.mark.parametrize("trouble", ["nowhere to write", "a full disk"])
def test_kernels_run_without_their_cache(tmp_path, trouble):
    script, environment = datasets.write(tmp_path / "kernel.py", KERNEL), dict(os.environ)
    if trouble == "nowhere to write":
        # Files in the place of folders stop root too.
        blocked = str(datasets.write(tmp_path / "__pycache__", ""))
        environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), blocked)
    limit = "ulimit -f 0" if trouble == "a full disk" else "true"
    command = ["sh", "-c", f'{limit}; exec "$@"', "sh", sys.executable, "-B", script]
    assert subprocess.check_output(command, env=environment, text=True) == "2\n"
    assert not list(tmp_path.rglob("*.nbc"))
