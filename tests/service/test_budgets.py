"""No project, request or upload takes more than its share."""

import tracemalloc
import zlib
from dataclasses import replace
from hashlib import sha256

import grpc
import numpy as np
import pytest

import anchorsmith
from anchorsmith import Client, InputError, v1
from anchorsmith.dataset import upload
from anchorsmith.dataset.boxes import from_array
from anchorsmith.pipeline import stages
from anchorsmith.pipeline.reading import read
from anchorsmith.spec.resolve import resolve
from anchorsmith.tasks.base import Inputs, next_searches
from anchorsmith.v1.service_pb2_grpc import AnchorServiceStub
from support.datasets import pictures, write, write_voc
from support.stack import free_port, until

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"


@pytest.fixture(scope="module")
def voc(tmp_path_factory):
    return write_voc(tmp_path_factory.mktemp("voc"), pictures())


def usage(stack, project="default"):
    held = stack.redis.hgetall(f"anchorsmith:usage:projects/{project}")
    return {kind.decode(): int(count) for kind, count in held.items()}


def test_a_project_at_its_budget_is_told_what_to_delete_and_others_go_on(stack, voc):
    stack.start(project_bytes=60_000)

    def fit_many():
        for seed in range(100):
            stack.client.fit(voc, seed=seed, dataset="d", version="1")

    with pytest.raises(InputError, match=r"kB of results.*`anchorsmith purge`") as refused:
        fit_many()
    assert refused.value.reason == "OVER_BUDGET"
    with Client(stack.address, project="other") as other:
        other.fit(voc)
    stack.client.delete("projects/default/datasets/d/versions/1", force=True)
    stack.client.delete(stack.client.fit(voc).message.name)
    stack.client.inspect(voc)
    for job in list(stack.client.jobs()):
        stack.client.delete(job.name)
    assert usage(stack) == {}


def test_uploads_alone_cannot_fill_redis(stack, voc):
    stack.start(redis_bytes=20 << 20)
    with grpc.insecure_channel(stack.address) as channel:

        def flood():
            for number in range(100):
                piece = v1.UploadBoxesRequest(parent="projects/a", data=bytes([number]) * 500_000)
                AnchorServiceStub(channel).UploadBoxes(iter([piece] * 3))

        with pytest.raises(grpc.RpcError, match=r"budget of 4\.\d MB.*MB of uploads"):
            flood()
    assert divmod(usage(stack, "a")["uploads"], 1_500_000 + 1024) in ((2, 0), (3, 0))
    stack.client.fit(voc, upload=True)

    for name in stack.redis.zrange("anchorsmith:uploads", 0, -1):
        stack.redis.zadd("anchorsmith:uploads", {name: 1})
    until(lambda: not stack.redis.keys("anchorsmith:upload*"))
    assert usage(stack, "a") == {}


def test_six_full_projects_leave_room_for_a_seventh(stack, voc):
    port = free_port()
    stack.start(redis_bytes=20 << 20, metrics_port=port)
    with grpc.insecure_channel(stack.address) as channel:

        def fill(project):
            for number in range(200):
                piece = v1.UploadBoxesRequest(parent=project, data=bytes([number]) * 100_000)
                AnchorServiceStub(channel).UploadBoxes(iter([piece]))

        for name in "abcdef":
            with pytest.raises(grpc.RpcError, match="over its budget"):
                fill(f"projects/{name}")
    assert stack.client.fit(voc).levels

    metrics = stack.metrics(port)
    for name in [*"abcdef", "default"]:
        held = metrics[f'project_bytes{{project="{name}"}}']
        assert held == sum(usage(stack, name).values())
        is_full = held > 0.8 * metrics[f'project_budget_bytes{{project="{name}"}}']
        assert is_full == (name != "default")


def test_an_upload_goes_with_the_last_job_that_needs_it(stack, voc):
    stack.start(workers=0)
    for job in [stack.client.submit(voc, upload=True, seed=seed) for seed in range(2)]:
        assert len(stack.redis.keys("anchorsmith:upload:*")) == 1
        stack.client.delete(job.name)
    assert (stack.redis.keys("anchorsmith:upload*"), usage(stack)) == ([], {})


def test_usage_is_counted_anew_where_there_is_no_count(stack, voc):
    stack.start()
    stack.client.fit(voc, dataset="d", version="1")
    stack.client.inspect(voc, upload=True)
    counted = usage(stack)
    stack.redis.delete("anchorsmith:usage:projects/default")
    stack.client.delete(stack.client.submit(voc / "missing").name)
    assert usage(stack) == counted != {}


def test_every_page_fits_a_default_grpc_client(stack, tmp_path):
    stack.start()
    rows = (f"{n}.jpg,640,640,{n:0200},0,0,{9 + n % 99},{9 + n % 77}\n" for n in range(1500))
    table = write(tmp_path / "t.csv", HEADER + "".join(rows))
    for seed in range(16):
        stack.client.fit(table, seed=seed, exclude_classes=[f"{0:0200}"] * 1000)
    with grpc.insecure_channel(stack.address) as channel:
        for method, field in (("ListAnchorSets", "anchor_sets"), ("ListJobs", "jobs")):
            request, pages = getattr(v1, f"{method}Request")(page_size=100), []
            while request.page_token or not pages:
                page = getattr(AnchorServiceStub(channel), method)(request)
                pages.append([each.name for each in getattr(page, field)])
                request.page_token = page.next_page_token
            listed = [name for page in pages for name in page]
            assert (len(listed), len(set(listed)), len(pages) > 1) == (16, 16, True)


def test_an_upload_cannot_unpack_to_much_more_than_itself(voc):
    spec = resolve(v1.Spec(source=str(voc)))
    reading = read(str(voc), spec, lambda _: None)
    for filler in (b"\0", b"a"):
        part = reading.parts[0]
        names = zlib.compress(filler * 10**8)
        bomb = replace(part, boxes=replace(part.boxes, packed_names=names))
        data = upload.pack([replace(reading, parts=[bomb])], spec)
        tracemalloc.start()
        with pytest.raises(InputError, match="damaged"):
            upload.unpack(data, spec)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < 400 * len(data)


def test_a_sweep_with_a_classic_method_holds_each_box_once(stack, tmp_path):
    sizes = np.random.default_rng(0).uniform(5, 600, (20_000, 2))
    rows = (f"{n // 50}.jpg,640,640,a,0,0,{w},{h}\n" for n, (w, h) in enumerate(sizes))
    table = write(tmp_path / "t.csv", HEADER + "".join(rows))
    stack.start()
    options, peak = {"method": "kmeans++", "values": ["1-30"]}, 0

    def measure(_):
        nonlocal peak
        peak = max(peak, usage(stack).get("working", 0))

    swept = stack.client.sweep(table, progress=measure, **options)
    assert swept == anchorsmith.sweep(table, **options)
    assert 8 < peak / len(sizes) < 16


@pytest.mark.parametrize(("anchors", "restarts", "most"), [(9, 10_000, 200), (256, 10_000, 1)])
def test_units_are_sized_by_their_cost(anchors, restarts, most):
    spec = resolve(v1.Spec(anchors=anchors, restarts=restarts))
    sizes = np.random.default_rng(0).uniform(5, 600, (5000, 2))
    inputs = Inputs(spec, [], from_array(sizes, spec))
    units = stages.units(next_searches(inputs, {}))
    counts = [sum(each.end - each.first for each in unit) for unit in units]
    assert sum(counts) == restarts
    assert most / 2 <= max(counts) <= most


def test_an_upload_that_is_repeated_or_cut_short_takes_no_room(stack):
    stack.start(workers=0, project_bytes=1_500_000)
    piece = v1.UploadBoxesRequest(data=bytes(500_000), sha256=sha256(bytes(10**6)).hexdigest())
    with grpc.insecure_channel(stack.address) as channel:
        send = AnchorServiceStub(channel).UploadBoxes
        with pytest.raises(grpc.RpcError, match="cut short"):
            send(iter([piece]))
        assert usage(stack) == {}
        assert [send(iter([piece] * 2)).upload for _ in range(2)] == [piece.sha256] * 2
    assert usage(stack) == {"uploads": 10**6 + 1024}
