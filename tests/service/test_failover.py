"""Redis fails over or goes silent, and no process is restarted by hand."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import anchorsmith
from anchorsmith import Client, ServiceError
from anchorsmith.jobstore.database import RELEASE
from anchorsmith.jobstore.routing import pool_name
from support import relay
from support.datasets import pictures, write_voc
from support.replicas import PASSWORD, Managed, Watched
from support.stack import fetch, free_port, health, unnamed, until

RECOVERY_SECONDS = 15


@pytest.fixture(scope="module")
def voc(tmp_path_factory):
    return write_voc(tmp_path_factory.mktemp("voc"), pictures())


@pytest.fixture
def stack(stack):
    del stack.settings["lease_seconds"]
    return stack


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        (Managed, "planned_failover"),
        (Managed, "lose_primary"),
        (Managed, "move_address"),
        (Managed, "silence"),
        (Watched, "planned_failover"),
        (Watched, "lose_primary"),
    ],
)
def test_jobs_run_again_and_none_is_lost(stack, voc, kind, fault):
    servers, client, seen = kind(stack), stack.client, []
    worker, front = stack.start_worker(), stack.start_front()
    client.fit(voc, seed=10**6)
    is_over = False

    def keep_fitting():
        while not is_over:
            began = time.monotonic()
            seen.append((began, client.fit(voc, seed=len(seen))))

    with ThreadPoolExecutor() as pool:
        fitting = pool.submit(keep_fitting)
        try:
            time.sleep(0.5)
            getattr(servers, fault)()
            struck = time.monotonic()
            until(lambda: fitting.done() or seen[-1][0] > struck, RECOVERY_SECONDS)
            print(f"a new job was done {time.monotonic() - struck:.1f} s after the fault")
            time.sleep(2)
        finally:
            is_over = True
        fitting.result()
    for seed, (_, result) in enumerate(seen):
        assert client.result(result.message.name) == result
        assert seed % 10 or unnamed(result) == anchorsmith.fit(voc, seed=seed).message
    assert (worker.poll(), front.poll(), PASSWORD in stack.log) == (None, None, False)
    until(lambda: "pong" in stack.celery("inspect", "ping"), RECOVERY_SECONDS)


def test_an_idle_stack_gets_over_silent_connections(stack, voc):
    servers = Managed(stack)
    stack.start_worker()
    stack.start_front()
    stack.client.fit(voc)
    servers.silence()
    stack.client.fit(voc, seed=1, timeout=RECOVERY_SECONDS)


def test_no_job_is_accepted_that_a_replica_lacks_and_every_probe_agrees(stack, voc):
    servers, port = Managed(stack), free_port()
    stack.start_front(metrics_port=port)

    def probes():
        return health(stack.address), fetch(port, "/ready"), stack.metrics(port)["redis_up"]

    assert probes() == ("SERVING", "", 1)
    stack.send(servers.replica.process, signal.SIGSTOP)
    with pytest.raises(ServiceError), Client(stack.address, timeout=2) as client:
        client.submit(voc)
    until(lambda: probes() == ("NOT_SERVING", 503, 0), 5)
    until(lambda: probes() == ("SERVING", "", 1), RECOVERY_SECONDS)
    stack.client.submit(voc)


@pytest.mark.parametrize("options", ["?db=3", "?socket_timeout=5&db=3"])
def test_the_queue_is_where_the_store_is(stack, voc, options):
    stack.settings["redis_url"] += options
    stack.start()
    stack.client.fit(voc)
    assert list(stack.redis.info("keyspace")) == ["db3"]


@pytest.mark.parametrize("program", ["anchorsmith_service", "anchorsmith_worker"])
def test_a_redis_that_evicts_is_refused(stack, program):
    stack.start_redis("--maxmemory-policy", "allkeys-lru")
    settings = {"ANCHORSMITH_REDIS_URL": stack.url, "ANCHORSMITH_ROOTS": str(stack.root)}
    command, environment = [sys.executable, "-m", program], os.environ | settings
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (run.returncode, "set it to noeviction" in run.stderr) == (2, True)


def test_a_redis_that_hides_its_policy_must_be_vouched_for(stack, voc):
    stack.start_redis()
    hidden = stack.folder / "hidden.sock"
    stack.spawn([*relay.COMMAND, hidden, stack.folder / "redis.sock", "hide"])
    until(hidden.exists)
    stack.settings["redis_url"] = f"unix://{hidden}"
    for program in ("anchorsmith_service", "anchorsmith_worker"):
        assert stack.spawn([sys.executable, "-m", program]).wait(60) == 2
    assert stack.log.count("hides its maxmemory-policy") == 2
    stack.start_worker(assume_noeviction="true")
    stack.start_front(assume_noeviction="true")
    assert stack.client.fit(voc).levels


def test_a_redis_that_begins_to_evict_makes_the_front_unhealthy(stack):
    stack.start(workers=0)
    stack.redis.config_set("maxmemory-policy", "volatile-lru")
    until(lambda: health(stack.address) == "NOT_SERVING")
    assert "set it to noeviction" in stack.log


def test_malformed_messages_stop_nothing(stack, voc):
    _, front, (worker,) = stack.start()
    junk = [b"\xff", b"not json", b"[]", b"{}", b"7", b'{"body": "!", "properties": {}}']
    junk.append(b'{"body": "", "headers": 3, "properties": {"delivery_tag": "a"}}')
    envelope = {"body": "", "content-type": "application/json", "properties": {}}
    for number, headers in enumerate(
        [3, None, {}, {"task": "other"}, {"task": "anchorsmith.listing", "id": "a"}] * 4
    ):
        envelope["properties"] = {"delivery_tag": str(number), "delivery_info": {}}
        envelope["properties"]["body_encoding"] = "base64"
        junk.append(json.dumps({**envelope, "headers": headers}))
    stack.redis.lpush(f"anchorsmith:{RELEASE}:short:1:{pool_name((str(stack.root),))}", *junk * 4)
    stack.client.fit(voc, timeout=30)
    assert (worker.poll(), front.poll(), health(stack.address)) == (None, None, "SERVING")


def test_the_documented_acl_is_enough(stack, voc):
    manual = (Path(__file__).parents[2] / "docs/deploy.md").read_text()
    rule = re.search("^ACL SETUSER .*", manual, re.MULTILINE)[0].replace("PASSWORD", "dummy")
    servers, port = Managed(stack), free_port()
    servers.primary.redis.execute_command(*rule.split())
    url = f"redis://anchorsmith:dummy@127.0.0.1:{servers.primary.port}/1"
    stack.start_worker(redis_url=url, concurrency=2)
    stack.start_front(redis_url=url, metrics_port=port)
    job = stack.client.wait(stack.client.submit(voc, upload=True, dataset="d", version="1"))
    assert len(list(stack.client.results())) == stack.metrics(port)["live_workers"] == 1
    stack.client.delete(job.dataset_version, force=True)
    stack.client.delete(job.name)
    assert "pong" in stack.celery("inspect", "ping", redis_url=url)
    # Redis 6 refuses the optional CLIENT SETINFO.
    assert {entry["object"] for entry in servers.primary.redis.acl_log()} <= {"client"}


def test_results_can_be_read_and_deleted_in_a_full_redis_with_a_replica(stack, voc):
    servers = Managed(stack)
    stack.start_worker()
    stack.start_front()
    result = stack.client.fit(voc)
    servers.primary.redis.config_set("maxmemory", 1)
    assert stack.client.result(result.message.name) == result
    stack.client.delete(result.message.name)
    assert (list(stack.client.results()), health(stack.address)) == ([], "SERVING")


def test_sigterm_cancels_a_job_whose_creation_was_not_answered(stack, voc):
    servers = Managed(stack)
    stack.start_front()
    stack.send(servers.replica.process, signal.SIGSTOP)
    words = [sys.executable, "-m", "anchorsmith", "fit", voc, "--server", stack.address]
    with subprocess.Popen(words) as running:
        until(lambda: list(stack.client.jobs()))
        running.terminate()
        stack.send(servers.replica.process, signal.SIGCONT)
    assert [job.state for job in stack.client.jobs()] == [anchorsmith.v1.Job.CANCELLED]
