import os
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from anchorsmith import Client, InputError
from support import datasets
from support.stack import cli, free_port, health, until


@contextmanager
def running(folder, port):
    """`anchorsmith up` in folder/root, and the temporary folder that it was given."""
    command = [sys.executable, "-m", "anchorsmith", "up", "--port", str(port), "--workers", "1"]
    with tempfile.TemporaryDirectory() as temporary:
        process = psutil.Popen(
            [*command, "--data-dir", folder / "data"],
            cwd=folder / "root",
            env=os.environ | {"TMPDIR": temporary},
            stdout=subprocess.PIPE,
        )
        try:
            assert process.stdout.readline().startswith(b"Ready on 127.0.0.1")
            yield process, Path(temporary)
        finally:
            if process.poll() is None:
                process.terminate()
            process.communicate()


def gone(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))


def test_up_is_private_restarts_children_keeps_results_and_leaves_nothing(tmp_path):
    port, root = free_port(), tmp_path / "root"
    voc = datasets.write_voc(root / "voc", datasets.pictures())
    with running(tmp_path, port) as (up, temporary), Client(f"127.0.0.1:{port}") as client:
        result = client.fit(voc)
        with pytest.raises(InputError, match="outside the roots"):
            client.submit(tmp_path)
        listening = [
            connection.laddr
            for child in up.children(recursive=True)
            for connection in child.net_connections("tcp")
            if connection.status == psutil.CONN_LISTEN
        ]
        assert [(ip.removeprefix("::ffff:"), p) for ip, p in listening] == [("127.0.0.1", port)]
        for private in (*temporary.glob("anchorsmith-*"), tmp_path / "data/redis"):
            assert stat.S_IMODE(private.stat().st_mode) == 0o700

        assert "is in use" in cli("up", "--port", port).stderr
        assert (
            "another stack"
            in cli("up", "--port", free_port(), "--data-dir", tmp_path / "data").stderr
        )

        first = up.children(recursive=True)
        for child in up.children():
            child.kill()
        until(lambda: gone(first) and health(f"127.0.0.1:{port}") == "SERVING")
        assert client.fit(voc, seed=1).metrics.mean_iou > 0.5

        second = up.children(recursive=True)
        up.send_signal(signal.SIGINT)
        assert up.wait(60) == 0
        assert gone(second)
        assert (list(temporary.iterdir()), list(root.iterdir())) == ([], [voc])

    with running(tmp_path, port) as (up, _), Client(f"127.0.0.1:{port}") as client:
        assert client.result(result.message.name) == result
        if sys.platform == "linux":
            third = up.children(recursive=True)
            up.kill()
            until(lambda: gone(third))
