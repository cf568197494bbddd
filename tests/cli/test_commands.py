import json
import subprocess
import sys

import pytest

import anchorsmith
from support import datasets
from support.stack import cli, free_port


@pytest.fixture(scope="module")
def voc(tmp_path_factory):
    made = datasets.pictures(40)
    made[0].boxes.append(made[0].boxes[0])
    return datasets.write_voc(tmp_path_factory.mktemp("voc"), made)


def test_fit_prints_the_same_here_and_on_the_service(service, voc):
    here = cli("fit", ".", "--for", "yolov5", cwd=voc)
    there = cli("fit", ".", "--for", "yolov5", "--server", service.address, cwd=voc)
    assert (here.returncode, there.returncode, here.stdout) == (0, 0, there.stdout)
    assert here.stdout.startswith("Verdict: ")
    for words in (
        "160 boxes on 40 images",
        "YOLOv5 stock",
        "Skipped 1: duplicate",
        "img00000.xml:6",
    ):
        assert words in here.stdout


def test_json(voc):
    result = json.loads(cli("fit", voc, "--json").stdout)
    expected = anchorsmith.fit(voc)
    assert result["levels"][0]["stride"] == 8
    assert result["levels"][0]["anchors"][0]["width"] == expected.anchors[0, 0]
    assert result["metrics"]["mean_iou"] == expected.metrics.mean_iou
    assert (result["dataset"]["boxes"], result["dataset"]["skipped"]) == (160, {"duplicate": 1})


def test_the_life_of_a_job(service, voc):
    server = "--server", service.address
    name = cli("submit", voc, *server).stdout.strip()
    assert "Mean IoU" in cli("watch", name, *server).stdout
    job = json.loads(cli("get", name.split("/")[-1], "--json", *server).stdout)
    assert (job["name"], job["state"], len(job["result"]["levels"])) == (name, "SUCCEEDED", 3)
    slow = cli("submit", voc, "--anchors", 90, "--restarts", 10_000, *server).stdout.strip()
    assert cli("cancel", slow, *server).stdout == f"{slow}: cancelled\n"
    assert cli("watch", slow, *server).returncode == 3
    listing = cli("jobs", *server).stdout.splitlines()
    assert [line.split()[:2] for line in listing[1:3]] == [[slow, "cancelled"], [name, "succeeded"]]


def test_exit_codes(service, voc, monkeypatch):
    monkeypatch.setenv("ANCHORSMITH_CALL_SECONDS", "1")
    nobody = f"127.0.0.1:{free_port()}"
    for arguments, code, words in [
        (["fit", voc / "absent"], 2, "no file or folder"),
        (["fit", voc / "absent", "--server", service.address], 2, "no file or folder"),
        (["fit", voc, "--anchors", "-3"], 2, "anchors must be"),
        (["submit", voc, "--size", "big", "--server", service.address], 2, "640x384"),
        (["get", "none", "--server", service.address], 2, "no job"),
        (["fit", voc, "--server", nobody], 3, nobody),
        (["watch", "any", "--server", nobody], 3, nobody),
    ]:
        run = cli(*arguments)
        assert (run.returncode, run.stdout) == (code, "")
        assert words in run.stderr
        assert "Traceback" not in run.stderr


@pytest.mark.parametrize("start", ["anchorsmith.Client", "from anchorsmith.cli import main"])
def test_the_client_and_the_help_load_nothing_heavy(start):
    script = f"import sys, anchorsmith\n{start}\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "numpy", "celery", "redis"} & set(loaded)


def test_fit_needs_nothing_that_only_unix_has(tmp_path):
    datasets.write_voc(tmp_path, datasets.pictures(2100, boxes=1))
    script = """
import os, sys, numba
for name in ("fork", "O_NOFOLLOW", "O_NONBLOCK", "sched_getaffinity", "killpg"):
    delattr(os, name)
sys.modules.update(dict.fromkeys(("fcntl", "resource", "pwd", "termios")))
from anchorsmith.cli import main
main()
"""
    printed = subprocess.check_output([sys.executable, "-c", script, "fit", tmp_path, "--json"])
    assert json.loads(printed) == json.loads(anchorsmith.fit(tmp_path).to_json())
