"""Leases and completion, step by step, on a real server."""

import os
import time

import pytest

from anchorsmith import v1
from anchorsmith.errors import Reason, ServiceError
from anchorsmith.server.jobs.attempts import Attempts, JobOutput, UnitOutput
from anchorsmith.server.jobs.caches import ObjectCache
from anchorsmith.server.jobs.connection import Database
from anchorsmith.server.jobs.queue import celery_app, publish, without_message
from anchorsmith.server.jobs.store import JobStore
from anchorsmith.server.settings import Settings
from support.stack import until

JOB = "projects/default/jobs/one"


@pytest.fixture
def database(stack):
    stack.start_redis()
    return Database(stack.url)


@pytest.fixture
def store(database):
    return JobStore(database, Settings())


@pytest.fixture
def work(database):
    return Attempts(database)


@pytest.fixture
def unit(store):
    return store.create(v1.Job(name=JOB))[1][0]


def test_a_repeated_message_or_completion_changes_nothing(store, work, unit):
    attempt, _ = work.start(unit, 60)
    assert work.start(unit, 60) == (None, [])
    shards = work.finish(attempt, UnitOutput({"plan": b"first"}, 2, 2))
    assert [(shard.stage, shard.index) for shard in shards] == [(2, 0), (2, 1)]
    before = store.get(JOB)
    assert work.finish(attempt, UnitOutput({"plan": b"second"}, 2, 2)) == []
    assert work.start(unit, 60) == (None, [])
    assert (store.get(JOB), list(work.scratch(JOB, ["plan"]))) == (before, [b"first"])


def test_an_attempt_that_lost_its_lease_is_fenced_off(store, work, unit):
    old, _ = work.start(unit, 0.01)
    assert until(store.sweep) == [unit]
    new, _ = work.start(unit, 60)
    assert (work.renew(old, 60), work.renew(new, 60)) == (False, True)
    assert work.finish(old, UnitOutput({}, 2)) == []
    work.succeed(old, JobOutput(v1.Job()))
    assert store.get(JOB).state == v1.Job.RUNNING
    assert len(work.finish(new, UnitOutput({}, 2))) == 1


def test_a_renewed_lease_is_left_alone(store, work, unit):
    work.renew(work.start(unit, 0.05)[0], 60)
    time.sleep(0.1)
    assert store.sweep() == []


def test_five_attempts_fail_the_job_with_the_cause(store, work, unit):
    for _ in range(4):
        work.start(unit, 0.001)
        until(store.sweep)
    work.fail(work.start(unit, 60)[0], ServiceError(Reason.STORAGE_FAILED, "the disk broke"))
    error = store.get(JOB).error
    assert (error.reason, error.message) == ("STORAGE_FAILED", "the disk broke (tried 5 times)")


def test_a_large_stage_keeps_few_units_waiting(work, unit):
    waiting = work.finish(work.start(unit, 60)[0], UnitOutput({}, 2, 100))
    for index in range(100):
        assert len(waiting) <= 4
        attempt, released = work.start(waiting.pop(0), 60)
        assert attempt.unit.index == index
        waiting += released + work.finish(attempt, UnitOutput({}, 3))
    assert [each.stage for each in waiting] == [v1.Progress.COMPRESSING]


def test_a_backlog_does_not_multiply_messages(stack, unit):
    assert without_message(stack.redis, [unit]) == [unit]
    publish(celery_app(stack.url), [unit])
    assert without_message(stack.redis, [unit]) == []


def test_kept_objects_stay_within_their_budget_and_use_renews_them(database):
    settings = Settings(kept_boxes_bytes=5000)
    cache, keys = ObjectCache(database, "projects/a", settings), [b"%d" % n for n in range(9)]
    for key in keys:
        cache.keep({key: bytes(1000)})
        assert cache.get(keys[:1]) == [bytes(1000)]
    assert [key for key, data in zip(keys, cache.get(keys), strict=True) if data] == [
        b"0",
        b"7",
        b"8",
    ]
    assert ObjectCache(database, "projects/other", settings).get(keys) == [None] * 9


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
