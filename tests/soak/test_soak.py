"""Long runs against real processes: `make test-soak`."""

import asyncio
import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle

import grpc
import pytest

import anchorsmith
from anchorsmith import Client, v1
from anchorsmith.jobstore.database import RELEASE, Database
from anchorsmith.settings import Settings
from anchorsmith.v1.service_pb2_grpc import AnchorServiceStub
from support import relay
from support.datasets import pictures, write_coco, write_voc, yolo_text
from support.replicas import Managed, Watched
from support.stack import free_port, unnamed, until


@pytest.mark.parametrize("kind", [None, Managed, Watched], ids=["one", "managed", "sentinel"])
def test_500_jobs_under_random_kills_and_failovers(stack, tmp_path, kind):
    sources = [write_voc(tmp_path / f"{n}", pictures(600 if n else 20, n)) for n in range(5)]
    servers = kind and kind(stack)
    starters = [stack.start_redis] * (not kind) + [stack.start_front, *[stack.start_worker] * 3]
    running, draw, jobs, blows = [start() for start in starters], random.Random(0), [], Counter()
    names = ("planned_failover", "lose_primary", "silence")
    faults = cycle(name for name in names if hasattr(servers, name))

    def strike():
        if servers and blows.total() % 3 == 0:
            blows[fault := next(faults)] += 1
            getattr(servers, fault)()
            return
        place = draw.randrange(len(running))
        blows["kill"] += 1
        stack.send(running[place])
        running[place] = starters[place]()

    for seed in range(500):
        jobs.append(stack.client.submit(sources[seed % 5], seed=seed))
        if seed % 25 == 0:
            strike()
    for _ in range(40):
        if next(stack.client.jobs(states=["queued", "running"]), None):
            time.sleep(draw.uniform(0.3, 1.5))
            strike()
    until(lambda: not next(stack.client.jobs(states=["queued", "running"]), None), 120)
    stack.redis = Database(Settings(redis_url=stack.settings["redis_url"])).redis
    print(blows, stack.redis.hget("anchorsmith:counts", "retries"), "units tried again")

    assert len(list(stack.client.jobs())) == 500
    for seed, job in enumerate(jobs):
        result = stack.client.wait(job.name).result
        assert unnamed(result) == anchorsmith.fit(sources[seed % 5], seed=seed).message
    until(lambda: not stack.queues() and not stack.redis.keys(f"*:{RELEASE}:*"))
    keys = [key.decode() for key in stack.redis.scan_iter() if b"_kombu" not in key]
    kinds = {key.split(":")[1] for key in keys}
    lasting = {"job", "jobs", "request", "finished", "result", "results", "identities", "cache"}
    assert kinds - {"workers", "offers", "replicated"} == lasting | {
        "layout",
        "sequence",
        "counts",
        "usage",
    }
    assert stack.redis.hget("anchorsmith:counts", "pending_units") == b"0"


def test_1000_watchers_all_get_the_end_and_get_job_stays_quick(stack, tmp_path):
    stack.start(workers=0)
    write_voc(tmp_path, pictures(600))
    jobs = [stack.client.submit(tmp_path, seed=seed, restarts=100).name for seed in range(100)]

    async def watch_all():
        async with grpc.aio.insecure_channel(stack.address) as channel:
            stub, waits = AnchorServiceStub(channel), []
            streams = [stub.WatchJob(v1.WatchJobRequest(name=name)) for name in jobs * 10]
            await asyncio.gather(*(stream.read() for stream in streams))
            stack.start_worker()

            async def last_state(stream):
                while (job := await stream.read()) is not grpc.aio.EOF:
                    state = job.state
                return state

            ends = asyncio.gather(*map(last_state, streams))
            while not ends.done():
                start = time.perf_counter()
                await asyncio.to_thread(stack.client.get, jobs[0])
                waits.append(time.perf_counter() - start)
                await asyncio.sleep(0.05)
            return await ends, sorted(waits)

    ends, waits = asyncio.run(watch_all())
    print(f"GetJob: median {waits[len(waits) // 2]:.4f} s, longest {waits[-1]:.4f} s")
    assert ends == [v1.Job.SUCCEEDED] * 1000
    assert waits[-1] < 2


def test_a_small_job_passes_one_of_a_million_files(stack, tmp_path):
    texts = [yolo_text(picture).encode() for picture in pictures(1000, boxes=2)]
    for folder in range(100):
        (tmp_path / f"huge/{folder}").mkdir(parents=True)
        for number in range(10_000):
            with open(f"{tmp_path}/huge/{folder}/{number}.txt", "wb") as file:
                file.write(texts[number % 1000])
    small = write_voc(tmp_path / "small", pictures())
    stack.start()
    stack.start_worker(short_only=True)
    stack.wait_for_idle_workers(2)
    huge, waits = stack.client.submit(tmp_path / "huge", resize="stretch"), []
    while stack.client.get(huge.name).state < v1.Job.SUCCEEDED:
        start = time.perf_counter()
        stack.client.fit(small, seed=len(waits))
        waits.append(time.perf_counter() - start)
    shutil.rmtree(tmp_path / "huge")
    print(f"{len(waits)} small jobs; the longest took {max(waits):.2f} s")
    assert stack.client.wait(huge.name).result.dataset.files == 1_000_000
    assert len(waits) > 10
    assert max(waits) < 5


@pytest.fixture
def namespaces():
    """The command prefixes of two network namespaces, each with nothing but its own loopback."""
    if os.geteuid() or not shutil.which("ip"):
        pytest.skip("network namespaces need root and iproute2")
    names = [f"anchorsmith{os.getpid()}{side}" for side in "ab"]
    try:
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True)
            subprocess.run(["ip", "-n", name, "link", "set", "lo", "up"], check=True)
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_two_fronts_and_workers_that_share_only_redis_and_s3(namespaces, s3, stack, tmp_path):
    for part in range(16):
        write_coco(tmp_path / f"{part}", pictures(200, part))
    url, second_port = s3.upload(tmp_path, "s3://sets/parts"), free_port()
    s3_port, s3_socket = s3.environment["AWS_ENDPOINT_URL"].rpartition(":")[2], stack.folder / "s3"
    stack.settings["roots"] = url
    stack.start(workers=0)
    stack.start_front(second_port)
    stack.spawn([*relay.COMMAND, s3_socket, s3_port])
    for inside in namespaces:
        stack.spawn([*inside, *relay.COMMAND, s3_port, s3_socket])
        stack.spawn([*inside, sys.executable, "-m", "anchorsmith_worker"])
    stack.wait_for_idle_workers(2)
    with Client(f"127.0.0.1:{second_port}") as second:
        result = second.wait(stack.client.submit(url, restarts=100).name).result
    assert unnamed(result) == unnamed(anchorsmith.fit(url, restarts=100))
