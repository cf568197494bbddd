"""Any program can read on all cores. Its script is not run again, and nothing is left behind."""

import os
import subprocess
import sys

import pytest

import anchorsmith
from support import datasets
from support.datasets import write

pytestmark = pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="there is one core")

START = """
import multiprocessing, os, sys, threading, time, anchorsmith
from anchorsmith.pipeline import cores

readers = multiprocessing.active_children

def fit(progress=lambda _: None):
    print(anchorsmith.fit(sys.argv[1], progress=progress).anchors.tolist(), flush=True)

def with_a_thread(progress=lambda _: None):
    thread = threading.Thread(target=fit, args=(progress,))
    thread.start()
    thread.join()

print("started", flush=True)
cores.NEW_PROCESSES_FROM_SECONDS = 0
"""


def printed(tmp_path, script):
    """Its lines, with "anchors" for the right ones."""
    voc = datasets.write_voc(tmp_path / "voc", datasets.pictures(3100, boxes=1))
    command = [sys.executable, write(tmp_path / "s.py", START + script), voc]
    text = subprocess.check_output(command, text=True, timeout=100)
    return text.replace(str(anchorsmith.fit(voc).anchors.tolist()), "anchors").splitlines()


def test_a_program_with_threads_does_not_fork_and_its_children_can_fit(tmp_path):
    script = """
os.register_at_fork(before=lambda: print("forked", flush=True))
seen = set()
with_a_thread(lambda _: seen.update(readers()))
print(len(seen) > 1, readers())
child = multiprocessing.get_context("fork").Process(target=with_a_thread)
child.start()
child.join()
"""
    assert printed(tmp_path, script) == ["started", "anchors", "True []", "forked", "anchors"]


def test_a_reader_that_is_killed_fails_that_fit_alone(tmp_path):
    script = """
def kill_the_first():
    while not (found := readers()):
        time.sleep(0.01)
    os.kill(found[0].pid, 9)

threading.Thread(target=kill_the_first).start()
try:
    fit()
except anchorsmith.ServiceError as error:
    print(error.reason)
fit()
"""
    assert printed(tmp_path, script) == ["started", "WORK_FAILED", "anchors"]
