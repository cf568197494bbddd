"""Clearing out deletes what was asked for, and nothing else."""

import time

import grpc
import pytest

from anchorsmith import Client, InputError, v1
from anchorsmith.spec import names
from anchorsmith.v1.service_pb2_grpc import AnchorServiceStub
from support.drift import write_version
from support.stack import cli, until

DAY_SECONDS = 24 * 3600


@pytest.fixture
def table(tmp_path):
    return write_version(tmp_path / "a.csv", seed=0)


@pytest.fixture
def project():
    return names.new_id()


@pytest.fixture
def client(service, project, table):
    """It has versions 1 to 3 of the datasets `a` and `ab`, and a result without a version."""
    with Client(service.address, project=project) as client:
        for version in "123":
            for dataset in ("a", "ab"):
                client.fit(table, dataset=dataset, version=version, labels={"night": version})
        client.fit(table)
        yield client


def held(client):
    """The versions, and the version of each result and of each job."""
    lists = (
        [version.name for version in client.versions()],
        [result.dataset_version for result in client.results()],
        [job.dataset_version for job in client.jobs()],
    )
    return [sorted("".join(names.dataset_and_version(name)) for name in each) for each in lists]


@pytest.mark.parametrize(
    ("filters", "left"),
    [
        ({"dataset": "a"}, ["ab1", "ab2", "ab3"]),
        ({"keep": 1}, ["a3", "ab3"]),
        ({"keep": 2, "dataset": "ab"}, ["a1", "a2", "a3", "ab2", "ab3"]),
        ({"labels": {"night": "2"}}, ["a1", "a3", "ab1", "ab3"]),
        ({"labels": {"night": "3"}, "keep": 1}, ["a1", "a2", "a3", "ab1", "ab2", "ab3"]),
        ({"older_than_days": 1}, ["a1", "a2", "a3", "ab1", "ab2", "ab3"]),
    ],
)
def test_it_lists_first_and_then_deletes_just_that(client, filters, left):
    before = held(client)
    listed = client.purge(**filters)
    assert held(client) == before
    assert client.purge(**filters, force=True) == listed
    assert len(listed) == 3 * (6 - len(left))
    assert held(client) == [left, ["", *left], ["", *left]]


def test_an_old_version_stays_while_it_has_a_newer_result(client, table):
    time.sleep(1)
    moment = time.time() - 0.5
    client.fit(table, dataset="a", version="1", anchors=6)
    age = (time.time() - moment) / DAY_SECONDS
    listed = client.purge(older_than_days=age)
    assert not any(name.endswith("/a/versions/1") for name in listed)
    client.purge(older_than_days=(time.time() - moment) / DAY_SECONDS, force=True)
    assert held(client) == [["a1"]] * 3
    assert next(client.results()).spec.anchors == 6


def test_nothing_is_deleted_unless_something_is_chosen(client, service, project):
    before = held(client)
    for filters in ({}, {"keep": 0}, {"labels": {}}, {"older_than_days": -1}):
        with pytest.raises(InputError):
            client.purge(force=True, **filters)
    with grpc.insecure_channel(service.address) as channel, pytest.raises(grpc.RpcError):
        list(AnchorServiceStub(channel).Purge(v1.PurgeRequest(force=True)))
    listing = cli("purge", "--all", "--server", service.address, "--project", project)
    assert listing.stderr == "--force would delete 7 results, 6 versions and 7 jobs.\n"
    assert (len(listing.stdout.splitlines()), held(client)) == (20, before)


def test_deleting_everything_leaves_no_key_and_spares_other_projects(distant, stack, table):
    distant.put("a.csv", table.read_bytes())
    stack.settings["roots"] = f"{stack.root},s3://sets"
    stack.start()

    def keys():
        return set(stack.redis.keys()) - set(stack.redis.keys("*:reviewed"))

    with Client(stack.address, project="other") as other:
        other.fit("s3://sets/a.csv", dataset="a", version="1")
        until(lambda: not stack.redis.keys("*:queues"))
        before = keys()
        objects = stack.redis.hgetall("anchorsmith:objects:new")
        for seed in range(250):
            stack.client.submit(table, seed=seed, dataset="a", version=str(seed % 3))
        stack.client.fit("s3://sets/a.csv", request_id="mine")
        stack.client.sweep(table, values=[3, 6], upload=True)
        stack.client.compare("1", "2", dataset="a")
        until(lambda: not list(stack.client.jobs(states=["queued", "running"])))
        assert stack.redis.hgetall("anchorsmith:objects:new") != objects

        stack.client.purge(everything=True, force=True)
        until(lambda: not stack.redis.keys("*:queues"))
        assert keys() == before
        assert stack.redis.hgetall("anchorsmith:objects:new") == objects
        other.purge(everything=True, force=True)
    lasting = {key.split(b":")[1] for key in keys() if b"_kombu" not in key}
    assert lasting == {b"layout", b"sequence", b"counts", b"workers", b"offers"}
    assert stack.redis.hget("anchorsmith:counts", "new_objects_bytes") == b"0"


def test_an_unfinished_job_is_left_to_run(stack, table):
    stack.start(workers=0)
    job = stack.client.submit(table)
    assert stack.client.purge(everything=True, force=True) == []
    stack.start_worker()
    assert stack.client.wait(job).result.levels


def test_the_newest_version_is_the_last_submitted_and_not_the_last_finished(stack, table):
    stack.start(workers=0)
    client = stack.client
    fit = client.submit(table, dataset="a", version="1", restarts=2000)
    inspection = client.submit(table, v1.Spec.INSPECT, dataset="a", version="2")
    stack.start_worker()
    ends = [client.wait(job).update_time.ToNanoseconds() for job in (inspection, fit)]
    assert ends == sorted(ends)
    client.purge(keep=1, force=True)
    assert [version.name[-1] for version in client.versions()] == ["2"]
