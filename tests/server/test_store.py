"""Leases and completion, step by step, on a real server."""

import os
import time
from dataclasses import replace

import pytest

from anchorsmith import v1
from anchorsmith.errors import Reason, ServiceError
from anchorsmith.server.jobs import attempts
from anchorsmith.server.jobs.attempts import Attempts, JobOutput, UnitOutput
from anchorsmith.server.jobs.caches import ObjectCache
from anchorsmith.server.jobs.database import Database
from anchorsmith.server.jobs.queue import TASK, celery_app, wake
from anchorsmith.server.jobs.store import JobStore
from anchorsmith.server.jobs.unit import Unit
from anchorsmith.server.jobs.uploads import Draft, read_upload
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
def job(store):
    return store.create(v1.Job(name=JOB))[0]


def taken(work, seconds=60, **how):
    return work.take(seconds, **how).attempt


def test_a_repeated_completion_changes_nothing(store, work, job):
    attempt = taken(work)
    assert taken(work) is None
    work.finish(attempt, UnitOutput({"plan": b"first"}, 2, 2))
    before = store.get(job)
    work.finish(attempt, UnitOutput({"plan": b"second"}, 2, 2))
    assert (store.get(job), list(work.scratch(job, ["plan"]))) == (before, [b"first"])
    assert [taken(work).unit for _ in range(2)] == [Unit(job, 2, 0), Unit(job, 2, 1)]
    assert taken(work) is None


def test_an_attempt_that_lost_its_lease_is_fenced_off(store, work, job):
    old = taken(work, 0.01)
    assert until(lambda: store.sweep()[1]) == [job]
    new = taken(work)
    assert (work.renew(old), work.renew(new)) == (False, True)
    work.finish(old, UnitOutput({}, 2))
    work.succeed(old, JobOutput(v1.Job()))
    assert (store.get(job).state, store.get(job).progress.stage) == (v1.Job.RUNNING, 1)


def test_a_renewed_lease_is_left_alone(store, work, job):
    work.renew(replace(taken(work, 0.05), lease_ms=60_000))
    time.sleep(0.1)
    assert store.sweep() == (0, [])


def test_five_attempts_fail_the_job_with_the_cause(store, work, job):
    for _ in range(4):
        taken(work, 0.001)
        until(lambda: store.sweep()[1])
    work.fail(taken(work), ServiceError(Reason.STORAGE_FAILED, "the disk broke"))
    error = store.get(job).error
    assert (error.reason, error.message) == ("STORAGE_FAILED", "the disk broke (tried 5 times)")


def test_nothing_that_an_unfinished_job_needs_expires(database, store, work):
    draft = Draft(database, Settings(), "projects/default", "")
    draft.append(b"boxes")
    store.create(v1.Job(name=JOB, upload=(upload := draft.commit())))
    work.finish(taken(work), UnitOutput({"plan": b"kept"}, 2))
    database.redis.zadd("anchorsmith:uploads", {f"projects/default:{upload}": 1})
    store.sweep()
    assert read_upload(database, "projects/default", upload) == b"boxes"
    assert {database.redis.ttl(key) for key in database.redis.scan_iter()} == {-1}


def test_a_backlog_does_not_multiply_messages(database, store):
    app = celery_app(database.primary)
    for number in range(20):
        wake(app, store.create(v1.Job(name=f"{JOB}{number}"))[1] + store.sweep()[0])
    assert 1 <= database.redis.llen("anchorsmith:wake") <= 2


def projects_of(attempts):
    return "".join(attempt.unit.job.split("/")[1] for attempt in attempts)


def test_projects_take_turns_and_one_alone_gets_every_worker(store, work):
    for project, jobs in (("a", 20), ("b", 2), ("c", 1)):
        for number in range(jobs):
            store.create(v1.Job(name=f"projects/{project}/jobs/{number}"))
    assert projects_of(taken(work) for _ in range(8)) == "abcabaaa"


def test_the_project_with_the_fewest_running_units_goes_first(store, work):
    for project in "ab":
        for number in range(5):
            store.create(v1.Job(name=f"projects/{project}/jobs/{number}"))
    assert projects_of([taken(work)]) == "a"
    for _ in range(5):
        attempt = taken(work)
        assert projects_of([attempt]) == "b"
        work.succeed(attempt, JobOutput(v1.Job()))


def test_a_spare_process_serves_only_a_project_that_others_keep_waiting(store, work):
    for name in ("a/jobs/1", "a/jobs/2"):
        store.create(v1.Job(name=f"projects/{name}"))
    assert taken(work, is_spare=True) is None
    taken(work)
    assert taken(work, is_spare=True) is None
    store.create(v1.Job(name="projects/b/jobs/1"))
    assert projects_of([taken(work, is_spare=True)]) == "b"


def test_a_backlog_of_large_jobs_is_begun_a_few_at_a_time(store, work):
    for number in range(30):
        store.create(v1.Job(name=f"{JOB}{number}"))
    begun = set()
    for _ in range(200):
        begun.add((attempt := taken(work)).unit.job)
        work.finish(attempt, UnitOutput({}, 2, 100))
    assert len(begun) == 8


def test_one_release_works_at_a_time_and_starts_anothers_job_again(store, work, job, monkeypatch):
    work.heartbeat("old", is_healthy=True)
    work.finish(taken(work), UnitOutput({"plan": b"old"}, 2, 3))
    late = taken(work)
    with monkeypatch.context() as newer:
        newer.setattr(attempts, "RELEASE", "99.0.0")
        work.heartbeat("new", is_healthy=True)
        listing = taken(work)
        assert listing.unit == Unit(job, 1, 0)
        work.finish(listing, UnitOutput({"plan": b"new"}, 2, 3))
        assert taken(work).unit == late.unit
    work.finish(late, UnitOutput({"plan": b"old"}, 3))
    assert (taken(work), list(work.scratch(job, ["plan"]))) == (None, [b"new"])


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


def test_workers_accept_only_json(stack, database, tmp_path):
    stack.start_worker()
    arguments = MakesAFolder(str(tmp_path / "made")), 0
    celery_app(database.primary).send_task(TASK, arguments, serializer="pickle")
    until(lambda: "malformed message" in stack.log)
    assert not (tmp_path / "made").exists()


def test_a_project_over_its_budget_begins_no_more_jobs(database, work):
    store = JobStore(database, Settings(project_bytes=10_000))
    for number in range(5):
        store.create(v1.Job(name=f"{JOB}{number}"))
    begun = set()
    for _ in range(50):
        attempt = taken(work)
        begun.add(attempt.unit.job)
        work.finish(attempt, UnitOutput({"plan": bytes(20_000)}, 2, 100))
    assert len(begun) == 1


def test_a_heartbeat_recovers_a_lost_unit_without_a_front(work, job):
    taken(work, 0.001)
    assert until(lambda: work.heartbeat("any", is_healthy=True)) == 1
    assert taken(work).unit == Unit(job, 1, 0)
