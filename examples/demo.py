"""Starts the stack, submits a generated dataset, streams its progress and prints the advice."""

import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from sample import IMAGES, generate

from anchorsmith import Client, Result, v1


def say(step: str) -> None:
    print(f"\n==> {step}", flush=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def fit(address: str) -> Result:
    stages: list[int] = []

    def show(progress: v1.Progress) -> None:
        if progress.stage not in stages:
            stages.append(progress.stage)
            print(v1.Progress.Stage.Name(progress.stage).lower(), flush=True)

    with Client(address, token="", tls=False, ca_cert="", project="demo") as client:
        return client.fit("streets", detector="yolov5", progress=show)


def main() -> int:
    port = free_port()
    up = [
        sys.executable,
        "-m",
        "anchorsmith",
        "up",
        f"--port={port}",
        "--root=.",
        "--data-dir=state",
    ]
    with tempfile.TemporaryDirectory() as folder:
        say(f"Generating {IMAGES} images of cars, signs and long, thin cables")
        generate(Path(folder, "streets"))
        say("Starting Redis, a worker and the gRPC front. The first time, this may fetch Valkey")
        log = Path(folder, "log")
        with (
            log.open("w") as errors,
            subprocess.Popen(up, cwd=folder, stdout=subprocess.PIPE, stderr=errors) as stack,
        ):
            try:
                if not (stack.stdout and stack.stdout.readline()):
                    print(log.read_text(), file=sys.stderr)
                    return stack.wait()
                say("Asking the service whether YOLOv5's stock anchors suit them")
                print("The first time, the worker compiles its numerical code before it begins.")
                result = fit(f"127.0.0.1:{port}")
            finally:
                stack.terminate()
    say(f"The answer\n\n{result}")
    say("Next, on your own data: .venv/bin/anchorsmith fit path/to/dataset --for yolov5")
    return 0


if __name__ == "__main__":
    sys.exit(main())
