"""An operator can see the work: through Celery's tools, a job's own account, and the log."""

import json
import sys

import pytest

from anchorsmith import InputError, ServiceError
from support import faulty_worker
from support.datasets import pictures, write_voc
from support.stack import cli, until


@pytest.fixture(scope="module")
def voc(tmp_path_factory):
    return write_voc(tmp_path_factory.mktemp("voc"), pictures())


def lines_about(stack, job):
    return [line for line in stack.logged() if line.get("job") == job.name]


def test_celery_inspect_names_the_stage_and_the_job(stack, voc):
    stack.start(workers=0)
    stack.spawn(faulty_worker.COMMAND)
    job = stack.client.submit(voc, labels={"fault": "SCORING hang"})
    until(lambda: len(stack.client.get(job.name).stages) == 5)

    def inspected(what):
        (reply,) = json.loads(stack.celery("inspect", what, "--json")).values()
        return reply

    (task,) = inspected("active")
    assert (task["name"], task["kwargs"]["job"]) == ("anchorsmith.scoring", job.name)
    assert task["id"].startswith(job.name)
    assert inspected("stats")["total"]["anchorsmith.listing"] == 1
    assert "1 node online" in stack.celery("status")


def test_celerys_own_command_starts_a_worker(stack, voc):
    stack.start(workers=0)
    stack.spawn([sys.executable, "-m", "celery", "-A", "anchorsmith_worker", "worker", "-n", "a@b"])
    assert stack.client.wait(stack.client.submit(voc, timeout=60)).stages[0].workers == ["a@b"]


def test_a_job_tells_how_each_stage_went_and_names_a_lost_worker(stack, voc):
    stack.start(workers=0)
    lost = stack.spawn(faulty_worker.COMMAND)
    job = stack.client.submit(voc, labels={"fault": "READING hang"})
    until(lambda: any(each.workers for each in stack.client.get(job.name).stages[1:]))
    stack.send(lost)
    rescuer = stack.start_worker()
    job = stack.client.wait(job)

    reading = job.stages[1]
    assert [stage.retries for stage in job.stages] == [0, 1, 0, 0, 0]
    assert [name.split("@")[0] for name in reading.workers] == [
        f"worker-{process.pid}" for process in (lost, rescuer)
    ]
    assert reading.end_time.ToMilliseconds() - reading.start_time.ToMilliseconds() > 500
    setback = f"{reading.workers[0]}: the worker died or froze"
    printed = cli("get", job.name, "--server", stack.address).stdout
    assert f"reading: {setback}" in printed
    assert "Stage        Waited" in printed

    *_, warning, end = lines_about(stack, job)
    assert (warning["level"], warning["message"].startswith(setback)) == ("WARNING", True)
    assert (end["message"], end["history"].count("waited")) == ("done", 5)
    assert f"1 unit, 1 retry, on {', '.join(reading.workers)}" in end["history"]


def test_a_fault_of_ours_is_logged_above_info_and_bad_input_is_not(stack, voc):
    stack.start(workers=0)
    stack.spawn(faulty_worker.COMMAND)
    stack.wait_for_idle_workers(1)
    ours = stack.client.submit(voc, labels={"fault": "READING raise"})
    theirs = stack.client.submit(voc / "missing")
    with pytest.raises(ServiceError, match=r"reading hit MemoryError.*tried 5 times"):
        stack.client.wait(ours)
    with pytest.raises(InputError):
        stack.client.wait(theirs)
    until(lambda: "history" in lines_about(stack, ours)[-1])
    assert {line["level"] for line in lines_about(stack, ours)} == {"WARNING", "ERROR"}
    assert {line["level"] for line in lines_about(stack, theirs)} == {"INFO"}


def test_a_refusal_for_budget_is_a_warning(stack, voc):
    stack.start(workers=0, project_bytes=100)
    with pytest.raises(InputError, match="budget"):
        stack.client.submit(voc)
    assert [line["level"] for line in stack.logged() if "budget" in line["message"]] == ["WARNING"]
