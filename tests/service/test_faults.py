"""The stack is broken on purpose, with its default timings. The long cases are in tests/soak."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import redis

import anchorsmith
from anchorsmith import InputError, ServiceError, v1
from support import faulty_worker
from support.datasets import pictures, write_voc
from support.stack import certificates, fetch, free_port, health, unnamed, until

RECOVERY_SECONDS = 15


@pytest.fixture(scope="module")
def voc(tmp_path_factory):
    return write_voc(tmp_path_factory.mktemp("voc"), pictures(1600))


@pytest.fixture(scope="module")
def expected(voc):
    return anchorsmith.fit(voc).message


@pytest.fixture
def stack(stack):
    del stack.settings["lease_seconds"]
    return stack


def paused_in(stack, stage, source, **labels):
    """A job that a worker is holding in that stage."""
    marker = stack.folder / "marker"
    job = stack.client.submit(
        source, labels={"fault": f"{stage} pause", "marker": str(marker), **labels}
    )
    until(lambda: marker.exists() and marker.read_text())
    return job, psutil.Process(int(marker.read_text()))


def recovers(stack, job, expected):
    until(lambda: stack.client.get(job.name).state >= v1.Job.SUCCEEDED, RECOVERY_SECONDS)
    assert unnamed(stack.client.wait(job.name).result) == expected


@pytest.mark.parametrize(
    ("stage", "blow"),
    [
        *((name, signal.SIGKILL) for name in v1.Progress.Stage.keys()[1:]),
        ("READING", signal.SIGSTOP),
    ],
)
def test_a_worker_is_killed_or_frozen(stack, voc, expected, stage, blow):
    stack.start(workers=0)
    victim = stack.spawn(faulty_worker.COMMAND)
    job, _ = paused_in(stack, stage, voc, seconds="3")
    stack.send(victim, blow)
    stack.start_worker()
    recovers(stack, job, expected)
    if blow == signal.SIGSTOP:
        finished = stack.client.get(job.name)
        stack.send(victim, signal.SIGCONT)
        stack.wait_for_idle_workers(2)
        assert stack.client.get(job.name) == finished


def test_a_worker_dies_with_a_task_that_it_has_not_begun(stack, voc, expected):
    *_, (victim,) = stack.start()
    stack.wait_for_idle_workers(1)
    stack.send(victim, signal.SIGSTOP)
    job = stack.client.submit(voc)
    assert (job.state, stack.queues()) == (v1.Job.QUEUED, [])
    stack.send(victim)
    stack.start_worker()
    recovers(stack, job, expected)


def test_the_queue_is_deleted(stack, voc, expected):
    *_, (worker,) = stack.start()
    stack.wait_for_idle_workers(1)
    worker.terminate()
    worker.wait()
    job = stack.client.submit(voc)
    assert stack.redis.delete(*stack.queues()) == 1
    stack.start_worker()
    recovers(stack, job, expected)


@pytest.mark.parametrize("victim", ["front", "redis"])
def test_a_restart_under_a_watching_client(stack, voc, expected, victim):
    database, front, _ = stack.start(workers=0)
    stack.spawn(faulty_worker.COMMAND)
    job, _ = paused_in(stack, "SEARCHING", voc, seconds="1")
    with ThreadPoolExecutor() as pool:
        watching = pool.submit(stack.client.wait, job.name)
        stack.send(front if victim == "front" else database)
        time.sleep(1.5)
        stack.start_front() if victim == "front" else stack.start_redis()
        assert unnamed(watching.result(RECOVERY_SECONDS).result) == expected


@pytest.mark.parametrize(
    ("action", "cause"), [("crash", "died or froze"), ("hang", "past its limit")]
)
def test_a_unit_that_always_fails_harms_only_its_job(stack, voc, expected, action, cause):
    stack.start(workers=0)
    stack.spawn(faulty_worker.COMMAND, lease_seconds=0.3, unit_seconds=1, concurrency=2)
    bad = stack.client.submit(voc, seed=1, labels={"fault": f"SCORING {action}"})
    recovers(stack, stack.client.submit(voc), expected)
    with pytest.raises(ServiceError, match=f"{cause}.*tried 5 times"):
        stack.client.wait(bad)
    assert stack.client.fit(voc, seed=2).metrics.mean_iou > 0.5


def test_cancelling_stops_the_work_within_two_seconds(stack, voc):
    stack.start(workers=0)
    stack.spawn(faulty_worker.COMMAND)
    job, child = paused_in(stack, "SEARCHING", voc)
    stack.client.cancel(job.name)
    until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 2)


def test_sigterm_lets_a_worker_finish_its_unit(stack, voc, expected):
    stack.start(workers=0)
    worker = stack.spawn(faulty_worker.COMMAND, heartbeat_file=stack.folder / "alive")
    job, _ = paused_in(stack, "SCORING", voc, seconds="1")
    worker.terminate()
    assert worker.wait(30) == 0
    assert unnamed(stack.client.get(job.name).result) == expected
    assert (stack.folder / "alive").exists()
    assert {"process": "worker", "job": job.name, "message": "done"}.items() <= stack.logged()[
        -1
    ].items()


def test_a_full_redis_refuses_new_jobs_and_finishes_the_accepted(stack, voc, expected):
    stack.start(workers=0)
    accepted = [stack.client.submit(voc, seed=seed) for seed in range(5)]
    stack.redis.config_set("maxmemory", 1)
    with pytest.raises(redis.OutOfMemoryError):
        stack.redis.set("any", "thing")
    with pytest.raises(ServiceError, match="nearly full"):
        stack.client.submit(voc)
    stack.start_worker()
    until(lambda: all(stack.client.get(job.name).state == v1.Job.SUCCEEDED for job in accepted))
    recovers(stack, accepted[0], expected)


def test_readiness_and_metrics_follow_redis(stack, voc):
    port = free_port()
    database, *_ = stack.start(workers=0, metrics_port=port)
    job = stack.client.submit(voc)
    until(lambda: stack.metrics(port)["oldest_waiting_seconds"] > 0.2)
    assert {"pending_units": 1, "live_workers": 0}.items() <= stack.metrics(port).items()
    stack.send(database)
    until(lambda: health(stack.address) == "NOT_SERVING")
    assert (fetch(port, "/ready"), stack.metrics(port)["redis_up"]) == (503, 0)
    assert (fetch(port, "/healthz"), fetch(port, "/anything")) == (503, 404)
    stack.start_redis()
    stack.start_worker()
    job = stack.client.wait(job)
    until(lambda: fetch(port, "/ready") == "")
    metrics = stack.metrics(port)
    assert {
        "pending_units": 0,
        "oldest_waiting_seconds": 0,
        "live_workers": 1,
        'jobs_total{state="succeeded"}': 1,
        'job_seconds_bucket{le="0.128"}': 0,
        'job_seconds_bucket{le="131.072"}': 1,
        'call_seconds_count{code="OK",method="CreateJob"}': 1,
    }.items() <= metrics.items()
    took = job.update_time.ToMilliseconds() - job.create_time.ToMilliseconds()
    assert metrics["job_seconds_sum"] == pytest.approx(took / 1000, abs=0.2)


def test_a_worker_whose_root_is_not_mounted_is_unhealthy_and_stands_aside(stack, voc):
    mount, alive, port = stack.folder / "mount", stack.folder / "alive", free_port()
    mount.mkdir()
    stack.start(workers=0, metrics_port=port, roots=voc)
    stack.start_worker(roots=mount, heartbeat_file=alive)
    with pytest.raises(InputError, match="is it mounted"):
        stack.client.fit("missing")
    stack.start_worker(roots=voc)
    until(lambda: stack.metrics(port)["live_workers"] == 1)
    for seed in range(10):
        stack.client.fit(voc, seed=seed)
    assert not alive.exists()
    (mount / "something").touch()
    until(alive.exists)


def test_redis_with_tls_and_a_password(stack, voc, expected):
    (ca, cert, key), port = certificates(stack.folder), free_port()
    tls = {"tls-port": port, "tls-cert-file": cert, "tls-key-file": key, "tls-auth-clients": "no"}
    stack.start_redis(
        "--bind", "127.0.0.1", *(str(w) for k, v in tls.items() for w in (f"--{k}", v))
    )
    stack.redis.config_set("requirepass", "dummy-password")
    url = f"rediss://:dummy-password@127.0.0.1:{port}/0"
    stack.start_worker(redis_url=url)
    until(lambda: "CERTIFICATE_VERIFY_FAILED" in stack.log)
    stack.settings["redis_url"] = f"{url}?ssl_ca_certs={ca}"
    stack.start_worker()
    stack.start_front()
    assert unnamed(stack.client.fit(voc)) == expected
    assert "dummy-password" not in stack.log
