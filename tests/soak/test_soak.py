"""Long runs against real processes: `make test-soak`."""

import asyncio
import os
import random
import shutil
import subprocess
import sys
import time

import grpc
import pytest

import anchorsmith
from anchorsmith import Client, v1
from anchorsmith.v1.service_pb2_grpc import AnchorServiceStub
from support.datasets import pictures, write_coco, write_voc, yolo_text
from support.s3 import serving
from support.stack import free_port, unnamed, until


def test_500_jobs_under_random_kills(stack, tmp_path):
    sources = [write_voc(tmp_path / f"{n}", pictures(600 if n else 20, n)) for n in range(5)]
    starters = [stack.start_redis, stack.start_front, *[stack.start_worker] * 3]
    running, draw, jobs, kills = [start() for start in starters], random.Random(0), [], 0

    def strike():
        nonlocal kills
        place, kills = draw.randrange(len(running)), kills + 1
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
    print(kills, "kills;", stack.redis.hget("anchorsmith:counts", "retries"), "units tried again")

    assert len(list(stack.client.jobs())) == 500
    for seed, job in enumerate(jobs):
        result = stack.client.wait(job.name).result
        assert unnamed(result) == anchorsmith.fit(sources[seed % 5], seed=seed).message
    until(lambda: not stack.redis.exists("anchorsmith:queue"))
    kinds = {key.decode().split(":")[1] for key in stack.redis.scan_iter() if b"_kombu" not in key}
    lasting = {"job", "jobs", "request", "finished", "result", "results", "cache"}
    assert kinds == lasting | {"layout", "sequence", "counts"}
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
    stack.wait_for_idle_workers(1)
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
    """Two network namespaces, each joined to this one alone. Yields this side's address."""
    if os.geteuid() or not shutil.which("ip"):
        pytest.skip("network namespaces need root and iproute2")
    names = [f"as{os.getpid()}{side}" for side in "ab"]
    commands = []
    for number, name in enumerate(names):
        here, there = f"198.18.{number}.1", f"198.18.{number}.2"
        commands += [
            f"netns add {name}",
            f"link add {name} type veth peer name eth0 netns {name}",
            f"addr add {here}/24 dev {name}",
            f"link set {name} up",
            f"-n {name} addr add {there}/24 dev eth0",
            f"-n {name} link set eth0 up",
            f"-n {name} route add 198.18.0.1/32 via {here}",
        ]
    try:
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)
        yield names, "198.18.0.1"
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_two_fronts_and_workers_that_share_only_redis_and_s3(
    stack, namespaces, tmp_path, monkeypatch
):
    (names, host), port, second_port = namespaces, free_port(), free_port()
    for part in range(8):
        made = pictures(200, part)
        write_coco(tmp_path / f"{part}", made)
    with serving(host) as s3:
        for name, value in s3.environment.items():
            monkeypatch.setenv(name, value)
        url = s3.upload(tmp_path, "s3://sets/parts")
        stack.start_redis("--bind", host, "--port", str(port), "--protected-mode", "no")
        stack.settings |= {"redis_url": f"redis://{host}:{port}/0", "roots": url}
        for name in names:
            stack.spawn(["ip", "netns", "exec", name, sys.executable, "-m", "anchorsmith_worker"])
        stack.start_front()
        stack.start_front(second_port)
        stack.wait_for_idle_workers(2)
        with Client(f"127.0.0.1:{second_port}") as second:
            result = second.wait(stack.client.submit(url, restarts=100).name).result
        assert {request["REMOTE_ADDR"] for request in s3.requests} == {"198.18.0.2", "198.18.1.2"}
        assert unnamed(result) == anchorsmith.fit(url, restarts=100).message
