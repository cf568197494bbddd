"""The ledger, step by step, on a real server. The tests take messages from Celery's queues."""

import base64
import json
import os
import time
from dataclasses import replace

import msgspec
import pytest

from anchorsmith import v1
from anchorsmith.errors import Reason, ServiceError
from anchorsmith.jobstore.broker import celery_app
from anchorsmith.jobstore.database import RELEASE, Database
from anchorsmith.jobstore.ledger import Ledger, celery_queue
from anchorsmith.jobstore.routing import Offer, pool_name
from anchorsmith.jobstore.unit import Unit
from anchorsmith.settings import Settings
from anchorsmith_service.jobs import JobStore
from anchorsmith_service.uploads import Draft
from anchorsmith_worker.caches import ProjectCache
from anchorsmith_worker.claims import Claims
from anchorsmith_worker.outputs import JobOutput, UnitOutput
from support.stack import until

JOB = "projects/default/jobs/one"


class Hands:
    """Does by hand what a worker of one release does."""

    def __init__(self, stack, release=RELEASE):
        self.stack, self.release, self.database = (
            stack,
            release,
            Database(Settings(redis_url=stack.url)),
        )
        self.ledger = Ledger(self.database, celery_app(self.database.primary))
        self.claims = Claims(self.ledger, Settings())
        self.beat()

    def beat(self):
        offer = msgspec.json.encode(Offer(self.release, ("/data",)))
        self.ledger.step("heartbeat", worker="hands", offer=offer, is_healthy=1)

    def take(self, seconds=60):
        """The claim for the next message that gives one. Short queues come first."""
        claims = Claims(self.ledger, Settings(lease_seconds=seconds))
        while queues := [q for q in self.stack.queues() if self.release.encode() in q]:
            message = json.loads(self.database.redis.rpop(max(queues)))
            _, given, _ = json.loads(base64.b64decode(message["body"]))
            stage = v1.Progress.Stage.Value(message["headers"]["task"].split(".")[1].upper())
            queue = message["properties"]["delivery_info"]["routing_key"]
            unit, task = Unit(stage=stage, **given), message["headers"]["id"]
            if claim := claims.claim(unit, queue, task, "hands"):
                return claim
        return None

    def scratch(self, field):
        return self.database.redis.hget(f"anchorsmith:scratch:{JOB}", field)


@pytest.fixture
def hands(stack):
    stack.start_redis()
    return Hands(stack)


@pytest.fixture
def store(hands):
    return JobStore(hands.ledger)


@pytest.fixture
def job(store):
    return store.create(v1.Job(name=JOB))


def messages(stack):
    return sum(map(stack.redis.llen, stack.queues()))


def test_a_repeated_completion_changes_nothing(store, hands, job):
    claim = hands.take()
    assert hands.take() is None
    hands.claims.finish(claim, UnitOutput({"plan": b"first"}, 2, 2))
    before = store.get(job)
    hands.claims.finish(claim, UnitOutput({"plan": b"second"}, 2, 2))
    assert (store.get(job), hands.scratch("plan")) == (before, b"first")
    assert [hands.take().unit for _ in range(2)] == [Unit(job, 2, 0, 2), Unit(job, 2, 1, 2)]
    assert hands.take() is None


def test_a_second_message_for_a_claimed_unit_is_dropped(stack, hands, job):
    (queue,) = stack.queues()
    stack.redis.lpush(queue, stack.redis.lindex(queue, 0))
    assert (hands.take().unit, hands.take()) == (Unit(job, 1, 0, 1), None)


def test_a_lapsed_claim_is_sent_again_and_the_first_to_finish_wins(store, hands, job):
    old = hands.take(0.01)
    new = until(lambda: store.sweep() or hands.take())
    assert (hands.claims.renew(old), hands.claims.renew(new)) == (False, True)
    hands.claims.finish(old, UnitOutput({"plan": b"old"}, 2))
    hands.claims.finish(new, JobOutput(v1.Job()))
    found = store.get(job)
    assert (found.state, found.progress.stage, hands.scratch("plan")) == (v1.Job.RUNNING, 2, b"old")
    assert [record.retries for record in found.stages] == [1, 0]
    assert found.setbacks[0].message.startswith("hands: the worker died or froze")


def test_a_renewed_claim_is_left_alone(store, hands, job):
    hands.claims.renew(replace(hands.take(0.05), lease_ms=60_000))
    time.sleep(0.1)
    store.sweep()
    assert hands.take() is None


def test_five_attempts_fail_the_job_with_the_cause(store, hands, job):
    for _ in range(4):
        until(lambda: store.sweep() or hands.take(0.001))
    last = until(lambda: store.sweep() or hands.take())
    broken = ServiceError(Reason.STORAGE_FAILED, "the disk broke")
    hands.claims.fail(last.unit, last.task_id, broken)
    error = store.get(job).error
    assert (error.reason, error.message) == ("STORAGE_FAILED", "the disk broke (tried 5 times)")


def test_nothing_that_an_unfinished_job_needs_expires(store, hands):
    database = hands.database
    draft = Draft(database, "projects/default", "")
    draft.append(b"boxes")
    store.create(v1.Job(name=JOB, upload=(upload := draft.commit())))
    hands.claims.finish(hands.take(), UnitOutput({"plan": b"kept"}, 2))
    database.redis.zadd("anchorsmith:uploads", {f"projects/default:{upload}": 1})
    store.sweep()
    assert database.redis.get(f"anchorsmith:upload:projects/default:{upload}") == b"boxes"
    expiring = [key for key in database.redis.scan_iter() if database.redis.ttl(key) != -1]
    assert expiring == [f"anchorsmith:{RELEASE}:reviewed".encode()]


def test_a_backlog_has_eight_messages_and_only_a_missing_one_is_sent_again(stack, store):
    for number in range(20):
        store.create(v1.Job(name=f"{JOB}{number}"))
    for sent in stack.redis.keys("*:sent:*"):
        stack.redis.zadd(sent, dict.fromkeys(stack.redis.zrange(sent, 0, -1), 1))
    store.sweep()
    assert messages(stack) == 8
    stack.redis.rpop(stack.queues()[0])
    store.sweep()
    assert messages(stack) == 8


def test_every_job_of_a_backlog_is_begun_in_order_if_there_are_processes_for_it(store, hands):
    names = [store.create(v1.Job(name=f"{JOB}{number}")) for number in range(30)]
    assert [hands.take().unit.job for _ in names] == names


def test_cancelled_jobs_make_room_and_leave_nothing_in_the_ledger(stack, store, hands):
    names = [store.create(v1.Job(name=f"{JOB}{number}")) for number in range(12)]
    for name in names[:-1]:
        store.cancel(name)
    claim = hands.take()
    assert claim.unit.job == names[-1]
    hands.claims.finish(claim, JobOutput(v1.Job()))
    store.sweep()
    assert stack.redis.keys(f"*{RELEASE}*") == []


def test_a_large_job_and_a_busy_project_go_to_the_long_queue(stack, store, hands, job):
    def lengths():
        return {key.split(b":")[2]: stack.redis.llen(key) for key in stack.queues()}

    hands.claims.finish(hands.take(), UnitOutput({}, 2, 100))
    assert lengths() == {b"long": 1}
    for number in range(20):
        store.create(v1.Job(name=f"projects/busy/jobs/{number}"))
    store.create(v1.Job(name="projects/light/jobs/1"))
    assert lengths() == {b"long": 1 + 4, b"short": 4 + 1}


def test_a_backlog_of_large_jobs_is_begun_a_few_at_a_time(store, hands):
    for number in range(30):
        store.create(v1.Job(name=f"{JOB}{number}"))
    begun = set()
    for _ in range(200):
        begun.add((claim := hands.take()).unit.job)
        hands.claims.finish(claim, UnitOutput({}, 2, 100))
    assert len(begun) == 8 + 1


def test_a_project_over_its_budget_begins_no_more_jobs(hands):
    hands.database.settings = Settings(project_bytes=30_000)
    store = JobStore(hands.ledger)
    names = [store.create(v1.Job(name=f"{JOB}{number}")) for number in range(20)]
    begun = set()
    for _ in range(8):
        begun.add((claim := hands.take()).unit.job)
        hands.claims.finish(claim, UnitOutput({"plan": bytes(40_000)}, 2, 100))
    for name in names[:6]:
        store.cancel(name)
    for _ in range(50):
        begun.add((claim := hands.take()).unit.job)
        hands.claims.finish(claim, UnitOutput({}, 2, 100))
    assert len(begun) == 8 + 1


def test_a_release_takes_over_a_job_once_the_other_has_no_workers(
    stack, store, hands, job, monkeypatch
):
    hands.claims.finish(hands.take(), UnitOutput({"plan": b"old"}, 2, 3))
    late = hands.take()
    with monkeypatch.context() as newer:
        for module in ("database", "ledger", "routing"):
            newer.setattr(f"anchorsmith.jobstore.{module}.RELEASE", "99.0.0")
        new = Hands(stack, "99.0.0")
        new.ledger.recover()
        assert new.take() is None
        stack.redis.delete("anchorsmith:workers", "anchorsmith:offers")
        new.beat()
        new.ledger.recover()
        listing = new.take()
        assert listing.unit == Unit(job, 1, 0, round=3)
        new.claims.finish(listing, UnitOutput({"plan": b"new"}, 2, 3))
    hands.claims.finish(late, UnitOutput({"plan": b"old"}, 3))
    store.sweep()
    found = store.get(job)
    assert (hands.take(), hands.scratch("plan"), found.obstacle) == (None, b"new", "")
    assert [record.stage for record in found.stages] == [1, 2, 1, 2]


def test_kept_objects_stay_within_their_budget_and_use_renews_them(hands):
    database = hands.database
    database.settings = Settings(kept_boxes_bytes=5000)
    cache, keys = ProjectCache(database, "projects/a"), [b"%d" % n for n in range(9)]
    for key in keys:
        cache.keep({key: bytes(1000)})
        assert cache.get(keys[:1]) == [bytes(1000)]
    kept = [key for key, data in zip(keys, cache.get(keys), strict=True) if data]
    assert kept == [b"0", b"7", b"8"]
    assert ProjectCache(database, "projects/other").get(keys) == [None] * 9


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_workers_accept_only_json(stack, hands, tmp_path):
    stack.start_worker()
    arguments = MakesAFolder(str(tmp_path / "made")), 0
    queue = celery_queue(f"{RELEASE}:long:{pool_name(())}")
    app = celery_app(hands.database.primary)
    app.send_task("anchorsmith.listing", arguments, serializer="pickle", queue=queue)
    until(lambda: "malformed message" in stack.log)
    assert not (tmp_path / "made").exists()
