"""What earlier releases stored opens whole. The files in tests/stored are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest

from anchorsmith import Client, InputError, Result, ServiceError, v1
from support.datasets import pictures, write_voc

STORED = Path(__file__).parents[1] / "stored"


def holds(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return all(holds(a, b) for a, b in zip(now, then, strict=True))
    return now == then


def test_a_saved_result_of_format_1(tmp_path):
    result = Result.load(STORED / "result-1.json")
    assert holds(json.loads(result.to_json()), json.loads((STORED / "result-1.json").read_text()))
    assert result.export().text.startswith("anchors:")
    result.report(tmp_path / "report.html")


def test_a_redis_file_of_layout_1(stack):
    shutil.copy(STORED / "layout-1.aof", stack.folder / "appendonly.aof")
    stack.start_redis()
    stack.start_front(job_seconds=1e10)
    saved, client = Result.load(STORED / "result-1.json"), stack.client
    assert list(client.results("generated", "1")) == [client.result(saved.message.name)] == [saved]
    assert [dict(version.digests) for version in client.versions()] == [{"": saved.dataset.digest}]
    assert [job.state for job in client.jobs()] == [v1.Job.QUEUED, v1.Job.FAILED, v1.Job.SUCCEEDED]
    assert client.get(list(client.jobs())[-1].name).result == saved.message


def test_the_same_content_keeps_its_digest(service, tmp_path):
    saved = Result.load(STORED / "result-1.json")
    assert (
        service.client.inspect(write_voc(tmp_path, pictures())).dataset.digest
        == saved.dataset.digest
    )


def test_what_a_newer_release_stored_is_refused(stack, tmp_path):
    (tmp_path / "r.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer"):
        Result.load(tmp_path / "r.json")
    stack.start(workers=0)
    stack.redis.set("anchorsmith:layout", 99)
    with pytest.raises(ServiceError), Client(stack.address, timeout=1) as client:
        client.submit(tmp_path)
    assert not stack.redis.keys("anchorsmith:job*")


def test_a_pin_of_an_earlier_reading_can_be_renewed_and_keeps_its_results(stack, tmp_path):
    shutil.copy(STORED / "layout-1.aof", stack.folder / "appendonly.aof")
    stack.start(job_seconds=1e10)
    client, version = stack.client, {"dataset": "generated", "version": "1"}
    source = write_voc(tmp_path / "a", pictures(seed=5))
    with pytest.raises(InputError, match=r"reading of some files has changed.*--repin"):
        client.fit(source, **version)
    renewed = client.fit(source, repin=True, **version)
    assert list(client.results(**version)) == [renewed, Result.load(STORED / "result-1.json")]
    with pytest.raises(InputError, match="give the changed data a new version"):
        client.fit(write_voc(tmp_path / "b", pictures(seed=6)), repin=True, **version)


def test_a_job_that_an_earlier_release_left_unfinished_is_taken_up(stack):
    shutil.copy(STORED / "layout-1.aof", stack.folder / "appendonly.aof")
    stack.start(job_seconds=1e10)
    with pytest.raises(InputError, match="outside the roots"):
        stack.client.wait(next(stack.client.jobs()).name)
    assert stack.redis.hget("anchorsmith:counts", "pending_units") == b"0"


def test_what_an_earlier_release_stored_can_be_cleared_out(stack):
    shutil.copy(STORED / "layout-1.aof", stack.folder / "appendonly.aof")
    stack.start(workers=0, job_seconds=1e10)
    client = stack.client
    result = next(client.results())
    stack.redis.set("anchorsmith:cache:projects/default:old", f"anchorsmith:result:{result.name}")
    client.cancel(next(client.jobs()).name)
    client.purge(older_than_days=0, force=True)
    assert list(client.results()) == [result]
    client.purge(everything=True, force=True)
    assert stack.redis.keys("*projects/*") == []
