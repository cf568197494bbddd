"""A client among other projects, proxies and restarts."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from anchorsmith import Client, ServiceError, v1
from support import faulty_worker
from support.datasets import pictures, write, write_voc
from support.stack import cli, free_port, health, until


@pytest.fixture(scope="module")
def voc(tmp_path_factory):
    return write_voc(tmp_path_factory.mktemp("voc"), pictures())


def test_a_small_job_passes_another_projects_backlog(stack, voc):
    stack.start(workers=0)
    for seed in range(100):
        stack.client.submit(voc, seed=seed)
    with Client(stack.address, project="other") as other:
        job = other.submit(voc)
        stack.start_worker()
        ended = other.wait(job).update_time.ToMilliseconds()
    done = stack.client.jobs(states=["succeeded"])
    assert sum(job.update_time.ToMilliseconds() < ended for job in done) < 10


@pytest.mark.parametrize("project", ["default", "other"])
def test_a_short_worker_takes_a_small_job_past_units_that_never_end(stack, voc, project):
    stack.start(workers=0)
    stack.spawn(faulty_worker.COMMAND)
    stack.spawn(faulty_worker.COMMAND, short_only=True)
    hung = [stack.client.submit(voc, labels={"fault": "LISTING hang"}) for _ in range(2)]
    until(lambda: all(stack.client.get(job.name).state == v1.Job.RUNNING for job in hung))
    with Client(stack.address, project=project) as client:
        client.fit(voc, timeout=10)
    setbacks = [each.message for job in hung for each in stack.client.get(job.name).setbacks]
    assert [text.partition(" short-")[0] for text in setbacks] == [
        "a unit took too long for the short worker"
    ]


def test_a_batch_queues_all_its_jobs_at_once(stack, voc):
    port = free_port()
    stack.start(workers=0, metrics_port=port)
    entries = [{"source": str(voc), "seed": seed} for seed in range(60)]
    listed = write(stack.folder / "batch.json", json.dumps({"datasets": entries}))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(cli, "batch", listed, "--server", stack.address)
        until(lambda: stack.metrics(port)["pending_units"] == 60)
        stack.start_worker()
        lines = running.result().stdout.splitlines()
    assert [json.loads(line)["result"]["spec"].get("seed", 0) for line in lines] == list(range(60))


def behind_nginx(stack, idle_seconds):
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("nginx is not installed")
    port, kinds = free_port(), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {stack.folder};" for kind in kinds)
    config = f"""
        daemon off; master_process off; pid {stack.folder}/pid; error_log stderr; events {{}}
        http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port} http2;
            location / {{ grpc_pass {stack.address}; grpc_read_timeout {idle_seconds}s; }} }} }}
    """
    stack.spawn([nginx, "-c", write(stack.folder / "nginx.conf", config)])
    until(lambda: health(f"127.0.0.1:{port}") == "SERVING")
    return f"127.0.0.1:{port}"


@pytest.mark.parametrize(("idle_seconds", "is_cut"), [(6, False), (1, True)])
def test_a_watch_outlasts_the_idle_timeout_of_nginx(stack, voc, monkeypatch, idle_seconds, is_cut):
    monkeypatch.setattr("anchorsmith.client.channel.OUTAGE_SECONDS", 2)
    stack.start(workers=0)
    with Client(behind_nginx(stack, idle_seconds), timeout=2) as client:
        job = client.submit(voc)
        with ThreadPoolExecutor() as pool:
            watching = pool.submit(list, client.watch(job))
            time.sleep(idle_seconds + 3)
            stack.start_worker()
            snapshots = watching.result(30)
    revisions = [each.revision for each in snapshots]
    assert (snapshots[-1].state, revisions) == (v1.Job.SUCCEEDED, sorted(set(revisions)))
    assert ("upstream timed out" in stack.log) == is_cut


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "dns:///localhost"])
def test_a_call_to_this_machine_goes_past_http_proxy(service, host):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = dict.fromkeys(("http_proxy", "https_proxy", "grpc_proxy"), url)
        environment = os.environ | proxies | {"no_proxy": "", "ANCHORSMITH_TOKEN": "dummy"}
        assert cli("jobs", "--server", f"{host}:{service.port}", env=environment).returncode == 0
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_a_new_client_waits_for_a_front_that_is_starting(stack, voc):
    stack.start_redis()
    with ThreadPoolExecutor() as pool:
        submitting = pool.submit(stack.client.submit, voc)
        time.sleep(2)
        stack.start_front()
        assert submitting.result().state == v1.Job.QUEUED
    with pytest.raises(ServiceError), Client(f"127.0.0.1:{free_port()}", timeout=0.3) as client:
        client.submit(voc)


@pytest.mark.parametrize(
    ("command", "options", "states"),
    [
        ("fit", [], [v1.Job.CANCELLED]),
        ("fit", ["--request-id=again"], []),
        ("batch", [], [v1.Job.CANCELLED]),
    ],
)
def test_sigterm_cancels_the_job(stack, voc, command, options, states):
    stack.start(workers=0)
    source = voc if command == "fit" else write(stack.folder / "list.txt", f"{voc}\n")
    words = [sys.executable, "-m", "anchorsmith", command, source, "--server", stack.address]
    with subprocess.Popen([*words, *options]) as running:
        until(lambda: list(stack.client.jobs()))
        time.sleep(0.3)
        running.terminate()
        assert running.wait(10) == 128 + signal.SIGTERM
    assert [job.state for job in stack.client.jobs()] == states
