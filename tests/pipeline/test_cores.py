"""A program with threads reads on all cores too, and its script is not run again."""

import os
import subprocess
import sys

import pytest

import anchorsmith
from support import datasets
from support.datasets import write

SCRIPT = """
import os, sys, threading, psutil, anchorsmith
from anchorsmith.pipeline import cores

print("started", flush=True)
cores.HELPERS_FROM_SECONDS = 0
threading.Thread(target=threading.Event().wait, daemon=True).start()
os.register_at_fork(before=lambda: print("forked", flush=True))
print(anchorsmith.fit(sys.argv[1]).anchors.tolist())
helpers = [each for each in psutil.Process().children() if "LokyProcess" in str(each.cmdline())]
print(len(helpers) > 1)
for each in helpers:
    each.kill()
try:
    anchorsmith.fit(sys.argv[1])
except anchorsmith.ServiceError as error:
    print(error.reason)
for limit in ("10", "10000"):
    os.environ["ANCHORSMITH_MAX_BOXES"] = limit
    try:
        print(anchorsmith.fit(sys.argv[1]).dataset.boxes)
    except anchorsmith.InputError as error:
        print(error.reason)
"""


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="there is one core")
def test_helpers_give_the_same_answer(tmp_path):
    voc = datasets.write_voc(tmp_path / "voc", datasets.pictures(2100, boxes=1))
    printed = subprocess.check_output([sys.executable, write(tmp_path / "s.py", SCRIPT), voc])
    anchors = str(anchorsmith.fit(voc).anchors.tolist())
    expected = ["started", anchors, "True", "WORK_FAILED", "LIMIT_EXCEEDED", "2100"]
    assert printed.decode().splitlines() == expected
