"""A real Redis-compatible server, real workers and real fronts, as separate processes."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import grpc
import redis
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from anchorsmith import Client
from anchorsmith.stack import redis_server


def until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def health(address, certificate=None):
    trusted = certificate and grpc.ssl_channel_credentials(
        certificate.with_name("ca.pem").read_bytes()
    )
    channel = grpc.secure_channel(address, trusted) if trusted else grpc.insecure_channel(address)
    with channel, suppress(grpc.RpcError):
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), 2)
        return health_pb2.HealthCheckResponse.ServingStatus.Name(reply.status)


def fetch(port, path):
    """The page, or the status of a failure."""
    try:
        return urllib.request.urlopen(f"http://127.0.0.1:{port}{path}").read().decode()
    except urllib.error.HTTPError as error:
        return error.code


def certificates(folder):
    """Paths of a new authority's certificate, and of a certificate and key for loopback."""
    authority, paths = trustme.CA(), [folder / f"{name}.pem" for name in ("ca", "cert", "key")]
    issued = authority.issue_cert("127.0.0.1", "localhost")
    for blob, path in zip(
        (authority.cert_pem, *issued.cert_chain_pems, issued.private_key_pem), paths, strict=True
    ):
        blob.write_to_path(path)
    return paths


def unnamed(result):
    """A result of the service, as a fit in-process gives it."""
    message = getattr(result, "message", result)
    for own in ("name", "create_time", "labels", "reuse"):
        message.ClearField(own)
    return message


def cli(*arguments, before="", **options):
    """`before` is for a shell that then runs the command, as in `ulimit -d 1024`."""
    command = [sys.executable, "-m", "anchorsmith", *map(str, arguments)]
    command = ["sh", "-c", f'{before}; exec "$@"', "sh", *command] if before else command
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


class Stack:
    def __init__(self, root, **settings):
        self.root = root
        self.folder = Path(tempfile.mkdtemp(prefix="stack-"))
        self.url = f"unix://{self.folder}/redis.sock"
        self.redis = redis.Redis.from_url(self.url)
        self.settings = {"redis_url": self.url, "roots": root, "concurrency": 1, **settings}
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.client = Client(self.address)
        self.processes = []
        (self.folder / "log").touch()

    def start_redis(self, *options):
        process = self.spawn(
            [*redis_server.command(self.folder, self.folder / "redis.sock"), *options]
        )

        def answers():
            with suppress(redis.RedisError):
                return self.redis.ping()

        until(answers)
        return process

    def start_front(self, port=None, **settings):
        port = port or self.port
        process = self.spawn([sys.executable, "-m", "anchorsmith_service"], port=port, **settings)
        until(lambda: health(f"127.0.0.1:{port}", settings.get("tls_cert")) == "SERVING")
        return process

    def start_worker(self, **settings):
        return self.spawn([sys.executable, "-m", "anchorsmith_worker"], **settings)

    def start(self, workers=1, **front_settings):
        redis_process = self.start_redis()
        started = [self.start_worker() for _ in range(workers)]
        return redis_process, self.start_front(**front_settings), started

    def metrics(self, port):
        page = fetch(port, "/metrics")
        lines = (line.rpartition(" ") for line in page.splitlines() if line.startswith("anchors"))
        return {name.removeprefix("anchorsmith_"): float(value) for name, _, value in lines}

    def logged(self):
        return [json.loads(line) for line in self.log.splitlines() if line.startswith("{")]

    def wait_for_idle_workers(self, count):
        until(lambda: sum(c["cmd"] == "brpop" for c in self.redis.client_list()) >= count)

    def queues(self):
        """The keys of Celery's queues that hold a message."""
        return [
            key
            for kind in ("short", "long")
            for key in self.redis.keys(f"*:{kind}:*")
            if self.redis.type(key) == b"list"
        ]

    def environment(self, **settings):
        ours = {f"ANCHORSMITH_{k.upper()}": str(v) for k, v in (self.settings | settings).items()}
        return os.environ | ours

    def celery(self, *words, **settings):
        """What Celery's own command prints, in the service's environment."""
        command = [sys.executable, "-m", "celery", "-A", "anchorsmith_worker", *words]
        environment = self.environment(**settings)
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    def spawn(self, command, **settings):
        environment = self.environment(**settings)
        with open(self.folder / "log", "ab") as log:
            process = subprocess.Popen(
                command, env=environment, stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(process)
        return process

    def send(self, process, number=signal.SIGKILL):
        """To the process and its children."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)
        if number == signal.SIGKILL:
            process.wait()
            self.processes.remove(process)

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        for process in self.processes[::-1]:
            self.send(process)
        print(self.log[-1500:])
        shutil.rmtree(self.folder)
