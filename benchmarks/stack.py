"""A running stack for the benchmarks."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from anchorsmith import Client
from anchorsmith.spec import names
from benchmarks import generate
from benchmarks.measure import ANCHORSMITH


@dataclass(frozen=True)
class Running:
    address: str
    pid: int
    redis_url: str

    def client(self) -> Client:
        """In a new project, so that nothing comes from the cache."""
        return Client(self.address, project=names.new_id())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(workers: int = 2, roots: tuple[str, ...] = ()) -> Iterator[Running]:
    port, warm_up = free_port(), generate.yolo(570)
    with tempfile.TemporaryDirectory() as folder:
        words = ["up", f"--port={port}", f"--workers={workers}", f"--data-dir={folder}"]
        words += [f"--root={root}" for root in (generate.FOLDER, *roots)]
        with subprocess.Popen(
            [*ANCHORSMITH, *words],
            env=os.environ | {"TMPDIR": folder},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as up:
            try:
                up.stdout.readline()
                (redis_socket,) = Path(folder).glob("*/redis.sock")
                stack = Running(f"127.0.0.1:{port}", up.pid, f"unix://{redis_socket}")
                for _ in range(4):
                    stack.client().fit(warm_up, resize="stretch")
                yield stack
            finally:
                up.terminate()
