"""A job goes only to workers that can read its source."""

import pytest

from anchorsmith import InputError, v1
from support.datasets import pictures, write_voc
from support.stack import cli, until


@pytest.fixture
def places(stack, tmp_path):
    """Two datasets that lie apart. The front has no roots, so it refuses neither."""
    stack.start(workers=0, roots="")
    return [write_voc(tmp_path / name / "voc", pictures(seed=len(name))) for name in ("a", "bb")]


def workers_of(stack, job):
    """The ids of the processes of the workers that ran it."""
    stages = stack.client.wait(job).stages
    return {int(name.split("@")[0].split("-")[1]) for stage in stages for name in stage.workers}


def test_two_workers_with_different_roots_each_get_their_own_jobs(stack, places):
    workers = [stack.start_worker(roots=place.parent) for place in places]
    jobs = [stack.client.submit(places[seed % 2], seed=seed) for seed in range(40)]
    for seed, job in enumerate(jobs):
        assert workers_of(stack, job) == {workers[seed % 2].pid}


def test_the_closest_root_wins_until_its_worker_is_gone(stack, places, tmp_path):
    general = stack.start_worker(roots=tmp_path)
    near = stack.start_worker(roots=places[0].parent)
    stack.wait_for_idle_workers(2)
    assert workers_of(stack, stack.client.submit(places[0])) == {near.pid}
    assert workers_of(stack, stack.client.submit("a/voc", seed=1)) == {near.pid}
    assert workers_of(stack, stack.client.submit(places[1])) == {general.pid}
    stack.send(near)
    assert workers_of(stack, stack.client.submit(places[0], seed=2, timeout=15)) == {general.pid}


def test_a_job_with_two_locations_goes_to_a_worker_that_has_both(stack, places):
    stack.start_worker(roots=places[0])
    both = stack.start_worker(roots=f"{places[1]},{places[0]}")
    job = stack.client.submit(places[0], v1.Spec.COMPARE, other=places[1])
    assert workers_of(stack, job) == {both.pid}


def test_a_job_that_no_worker_can_read_says_so_and_holds_up_no_other(stack, places):
    stack.start_worker(roots=places[0])
    stack.wait_for_idle_workers(1)
    waiting = [stack.client.submit(places[1], seed=seed) for seed in range(10)]
    stack.client.fit(places[0])
    said = f"no live worker can read {places[1]}"
    assert f"Waiting: {said}" in cli("get", waiting[0].name, "--server", stack.address).stdout
    assert any(line["level"] == "WARNING" and said in line["message"] for line in stack.logged())
    stack.start_worker(roots=places[1])
    assert {stack.client.wait(job).obstacle for job in waiting} == {""}


@pytest.mark.parametrize("was_offered", [False, True])
def test_only_a_job_for_a_root_that_no_worker_has_had_fails(stack, places, was_offered):
    if was_offered:
        gone = stack.start_worker(roots=places[1])
        stack.wait_for_idle_workers(1)
        stack.send(gone)
    stack.start_worker(roots=places[0])
    job = stack.client.submit(places[1])
    until(lambda: "no live worker" in stack.client.get(job.name).obstacle)
    record = f"anchorsmith:job:{job.name}"
    stack.redis.hset(record, "stray_since", 1)
    if was_offered:
        until(lambda: not stack.redis.hexists(record, "stray_since"))
        assert stack.client.get(job.name).state == v1.Job.QUEUED
    else:
        with pytest.raises(InputError, match="outside the roots") as refused:
            stack.client.wait(job)
        assert refused.value.reason == "OUTSIDE_ROOTS"


def test_a_root_that_is_a_link_takes_both_of_its_names(stack, places, tmp_path):
    (tmp_path / "link").symlink_to(places[0].parent)
    stack.start_worker(roots=tmp_path / "link")
    for source in (tmp_path / "link/voc", places[0], "voc"):
        stack.client.fit(source, timeout=20)
