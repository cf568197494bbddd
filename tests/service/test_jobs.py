import os
from itertools import pairwise

import grpc
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import anchorsmith
from anchorsmith import Client, InputError, ServiceError, v1
from anchorsmith.v1.service_pb2_grpc import AnchorServiceStub
from support import datasets
from support.stack import unnamed, until


@pytest.fixture(scope="module")
def voc(tmp_path_factory):
    return datasets.write_voc(tmp_path_factory.mktemp("voc"), datasets.pictures(1600))


@pytest.fixture
def stub(service):
    with grpc.insecure_channel(service.address) as channel:
        yield AnchorServiceStub(channel)


@pytest.mark.parametrize("write", [datasets.write_voc, datasets.write_yolo, datasets.write_coco])
def test_the_service_gives_the_in_process_result(service, tmp_path, write):
    made = datasets.pictures(30)
    made[0].name = os.fsdecode(b"\xcd\xbc") if write is not datasets.write_coco else "图"
    made[0].boxes.append(made[0].boxes[0])
    options = {"anchors": 6, "objective": "ratio", "size": "512x256", "seed": 3}
    remote = service.client.fit(write(tmp_path, made), **options)
    assert service.client.result(remote.message.name) == remote
    assert unnamed(remote) == anchorsmith.fit(tmp_path, **options).message


def test_three_workers_give_the_same_result(stack, voc):
    stack.start_redis()
    for _ in range(3):
        stack.start_worker()
    stack.start_front()
    stack.wait_for_idle_workers(3)
    assert (
        unnamed(stack.client.fit(voc, restarts=200)) == anchorsmith.fit(voc, restarts=200).message
    )


def test_neu_det(service, public):
    result = service.client.fit(public("neu-det"))
    assert result.metrics.mean_iou >= 0.691
    assert (result.dataset.boxes, dict(result.dataset.skipped)) == (4186, {"duplicate": 3})
    assert unnamed(result) == anchorsmith.fit(public("neu-det")).message


def test_progress_rises_and_ends_with_the_result(service, stub, voc):
    snapshots = list(service.client.watch(service.client.submit(voc, restarts=600).name))
    steps = [(job.revision, job.progress.stage, job.progress.done) for job in snapshots]
    assert all(a[0] < b[0] and a[1:] <= b[1:] for a, b in pairwise(steps))
    searching = [job.progress for job in snapshots if job.progress.stage == v1.Progress.SEARCHING]
    last = snapshots[-1]
    assert searching[-1].best_score == pytest.approx(last.result.metrics.mean_iou, abs=0.005)
    assert (last.state, last) == (v1.Job.SUCCEEDED, service.client.get(last.name))
    assert (last.spec.HasField("anchors"), last.resolved_spec.anchors) == (False, 9)
    late = v1.WatchJobRequest(name=last.name, after_revision=last.revision + 5)
    assert list(stub.WatchJob(late, timeout=10)) == [last]


def test_cancelling_stops_a_job_and_spares_a_finished_one(service, voc):
    client = service.client
    job = client.submit(voc, anchors=60, restarts=10_000)
    until(lambda: client.get(job.name).progress.stage == v1.Progress.SEARCHING)
    assert client.cancel(job.name).state == v1.Job.CANCELLED
    with pytest.raises(ServiceError, match="cancelled"):
        client.wait(job.name)
    done = client.wait(client.submit(voc).name)
    assert client.cancel(done.name) == done
    assert not service.redis.keys("anchorsmith:scratch:*")


def test_listing_pages_newest_first(service, stub, tmp_path):
    with Client(service.address, project="paging") as client:
        names = [client.submit(tmp_path, seed=seed).name for seed in range(5)][::-1]
        assert [job.name for job in client.jobs()] == names
    request, pages = v1.ListJobsRequest(parent="projects/paging", page_size=2), []
    while not pages or request.page_token:
        page = stub.ListJobs(request)
        pages.append([job.name for job in page.jobs])
        request.page_token = page.next_page_token
    assert pages == [names[:2], names[2:4], names[4:]]


@pytest.mark.parametrize(
    ("method", "request_", "code"),
    [
        ("CreateJob", v1.CreateJobRequest(), "INVALID_ARGUMENT"),
        ("CreateJob", {"spec": {"source": "a", "anchors": 0}}, "INVALID_ARGUMENT"),
        ("CreateJob", {"spec": {"source": "a", "resize": 77}}, "INVALID_ARGUMENT"),
        ("CreateJob", {"spec": {"source": "a", "format": "图" * 4000}}, "INVALID_ARGUMENT"),
        ("CreateJob", {"spec": {"source": "a\0"}}, "INVALID_ARGUMENT"),
        ("CreateJob", {"parent": "projects/a b", "spec": {"source": "a"}}, "INVALID_ARGUMENT"),
        ("CreateJob", {"spec": {"source": "../outside"}}, "PERMISSION_DENIED"),
        ("GetJob", {"name": "projects/default/jobs/none"}, "NOT_FOUND"),
        ("GetJob", {"name": "projects/default/jobs/*"}, "INVALID_ARGUMENT"),
        ("WatchJob", {"name": "projects/default/jobs/none"}, "NOT_FOUND"),
        ("CancelJob", {"name": "projects/default/jobs/none"}, "NOT_FOUND"),
        ("ListJobs", {"page_token": "nonsense"}, "INVALID_ARGUMENT"),
        ("GetAnchorSet", {"name": "projects/default/anchorSets/none"}, "NOT_FOUND"),
    ],
)
def test_refusals_have_the_right_status(stub, method, request_, code):
    if isinstance(request_, dict):
        request_ = getattr(v1, f"{method}Request")(**request_)
    with pytest.raises(grpc.RpcError) as refused:
        list(getattr(stub, method)(request_, timeout=10))
    assert refused.value.code().name == code


def test_bad_data_fails_the_job_with_the_in_process_error(service, tmp_path):
    alike = datasets.write_voc(tmp_path / "alike", datasets.pictures(1))
    empty = datasets.write_voc(tmp_path / "empty", [datasets.Picture("a")])
    cases = (tmp_path / "absent", "NOT_FOUND"), (empty, "NO_BOXES"), (alike, "TOO_FEW_SIZES")
    for source, reason in cases:
        with pytest.raises(InputError) as refused:
            service.client.fit(source)
        assert (refused.value.reason, str(refused.value)) == (reason, str(datasets.refusal(source)))


def test_reflection_lists_the_service(service):
    with grpc.insecure_channel(service.address) as channel:
        services = ProtoReflectionDescriptorDatabase(channel).get_services()
    assert {"anchorsmith.v1.AnchorService", "grpc.health.v1.Health"} <= set(services)
