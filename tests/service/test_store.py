"""Leases and completion, step by step, on a real server."""

import os
import time

import pytest

from anchorsmith import v1
from anchorsmith.errors import Reason, ServiceError
from anchorsmith.jobs.queue import celery_app, publish, without_message
from anchorsmith.jobs.store import JobStore
from support.stack import until

JOB = "projects/default/jobs/one"


@pytest.fixture
def store(stack):
    stack.start_redis()
    return JobStore(stack.url)


@pytest.fixture
def unit(store):
    return store.create(v1.Job(name=JOB))[0]


def test_a_repeated_message_or_completion_changes_nothing(store, unit):
    attempt, _ = store.start(unit, 60)
    assert store.start(unit, 60) == (None, [])
    shards = store.finish(attempt, {"plan": b"first"}, 2, None)
    assert [(shard.stage, shard.index) for shard in shards] == [(2, 0), (2, 1)]
    before = store.get(JOB)
    assert store.finish(attempt, {"plan": b"second"}, 2, None) == []
    assert store.start(unit, 60) == (None, [])
    assert (store.get(JOB), list(store.scratch(JOB, ["plan"]))) == (before, [b"first"])


def test_an_attempt_that_lost_its_lease_is_fenced_off(store, unit):
    old, _ = store.start(unit, 0.01)
    assert until(store.sweep) == [unit]
    new, _ = store.start(unit, 60)
    assert (store.renew(old, 60), store.renew(new, 60)) == (False, True)
    assert store.finish(old, {}, 1, None) == []
    store.succeed(old, v1.Job())
    assert store.get(JOB).state == v1.Job.RUNNING
    assert len(store.finish(new, {}, 1, None)) == 1


def test_a_renewed_lease_is_left_alone(store, unit):
    attempt, _ = store.start(unit, 0.05)
    store.renew(attempt, 60)
    time.sleep(0.1)
    assert store.sweep() == []


def test_five_attempts_fail_the_job_with_the_cause(store, unit):
    for _ in range(4):
        store.start(unit, 0.001)
        until(store.sweep)
    store.fail(store.start(unit, 60)[0], ServiceError(Reason.STORAGE_FAILED, "the disk broke"))
    error = store.get(JOB).error
    assert (error.reason, error.message) == ("STORAGE_FAILED", "the disk broke (tried 5 times)")


def test_a_large_stage_keeps_few_units_waiting(store, unit):
    waiting = store.finish(store.start(unit, 60)[0], {}, 100, None)
    for index in range(100):
        assert len(waiting) <= 4
        attempt, released = store.start(waiting.pop(0), 60)
        assert attempt.unit.index == index
        waiting += released + store.finish(attempt, {}, 1, None)
    assert [each.stage for each in waiting] == [v1.Progress.COMPRESSING]


def test_a_backlog_does_not_multiply_messages(stack, store, unit):
    assert without_message(store.redis, [unit]) == [unit]
    publish(celery_app(stack.url), [unit])
    assert without_message(store.redis, [unit]) == []


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_workers_accept_only_json(stack, store, tmp_path):
    stack.start_worker()
    arguments = MakesAFolder(str(tmp_path / "made")), 0
    celery_app(stack.url).send_task("anchorsmith.listing", arguments, serializer="pickle")
    until(lambda: "ContentDisallowed" in stack.log)
    assert not (tmp_path / "made").exists()
