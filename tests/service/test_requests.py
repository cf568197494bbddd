"""Idempotency, filters, deadlines, expiry and limits."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from anchorsmith import Client, InputError, ServiceError, v1
from support.datasets import pictures, write_voc
from support.stack import until


def test_twenty_concurrent_requests_with_one_id_make_one_job(service, tmp_path):
    with Client(service.address, project="once") as client, ThreadPoolExecutor(20) as pool:
        options = {"request_id": "run 7: *", "labels": {"a": "1", "b": "2"}}
        made = set(pool.map(lambda _: client.submit(tmp_path, **options).name, range(20)))
        assert made == {job.name for job in client.jobs()}
        assert len(made) == 1
        with pytest.raises(InputError) as refused:
            client.submit(tmp_path, seed=1, **options)
        assert refused.value.reason == "REQUEST_ID_REUSED"


def test_filters_across_pages(stack, tmp_path):
    stack.start(workers=0)
    client = stack.client
    made = [
        client.submit(
            tmp_path, labels={"third": str(n % 3)}, dataset=f"d{n % 2}", version=f"{n}"
        ).name
        for n in range(200)
    ][::-1]
    client.cancel(made[5])
    assert [job.name for job in client.jobs(labels={"third": "1"})] == made[::3]
    assert [job.name for job in client.jobs(dataset="d1")] == made[::2]
    assert [job.name for job in client.jobs(dataset="d1", version="1")] == [made[-2]]
    assert [job.name for job in client.jobs(states=["cancelled"])] == [made[5]]
    listing = client.jobs()
    seen = [next(listing).name for _ in range(50)]
    client.delete(made[49])
    client.submit(tmp_path)
    assert seen + [job.name for job in listing] == made


def test_a_deadline_fails_a_job_that_nobody_takes(stack, tmp_path):
    stack.start(workers=0)
    with pytest.raises(ServiceError) as failed:
        stack.client.fit(tmp_path, timeout=0.2)
    assert failed.value.reason == "DEADLINE_EXCEEDED"


def test_finished_jobs_expire_and_results_stay(stack, tmp_path):
    stack.start(job_seconds=0.5)
    job = stack.client.wait(stack.client.submit(write_voc(tmp_path, pictures()), request_id="x"))
    until(lambda: not list(stack.client.jobs()))
    assert stack.client.result(job.name).message == job.result
    stack.client.delete(job.result_name)
    lasting = {key.decode() for key in stack.redis.scan_iter() if stack.redis.ttl(key) < 0}
    assert {key for key in lasting if "_kombu" not in key} == {
        f"anchorsmith:{name}" for name in ("layout", "sequence", "counts", "workers", "offers")
    }


def test_limits_answer_resource_exhausted(stack, tmp_path):
    stack.start(workers=0, max_active_jobs=2, max_upload_bytes=100)
    client = stack.client

    def refusal(kind=InputError, **options):
        with pytest.raises(kind) as refused:
            client.submit(tmp_path, **options)
        assert refused.value.reason.status == "RESOURCE_EXHAUSTED"
        return str(refused.value)

    write_voc(tmp_path, pictures())
    assert "too large" in refusal(classes=["x" * 1000] * 2000)
    assert "100 bytes" in refusal(upload=True)
    first, _ = client.submit(tmp_path, request_id="first"), client.submit(tmp_path)
    assert "2 unfinished jobs" in refusal(ServiceError)
    assert client.submit(tmp_path, request_id="first").name == first.name
    assert client.cancel(first.name).state == v1.Job.CANCELLED
    assert client.submit(tmp_path).state == v1.Job.QUEUED
    assert not stack.redis.keys("anchorsmith:upload:*")
