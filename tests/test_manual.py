"""The commands in the README and the tutorial run, and print what those pages show."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.stack import free_port

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_commands(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    text = (ROOT / page).read_text("utf-8").replace("50051", str(free_port()))
    here, printed, shown = {"cwd": tmp_path, "env": ENVIRONMENT, "text": True}, "", 0
    with ExitStack() as running:
        for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if block.startswith("anchorsmith up"):
                up = subprocess.Popen(block.split(), stdout=subprocess.PIPE, **here)
                running.enter_context(up)
                running.callback(up.terminate)
                assert up.stdout.readline().startswith("Ready")
            elif kind in ("sh", "python"):
                script = block.replace("pip install .\n", "")
                command = ["bash", "-ec", script] if kind == "sh" else ["python", "-c", script]
                run = subprocess.run(command, capture_output=True, timeout=120, **here)
                printed = run.stdout + run.stderr
                assert run.returncode == (2 if "# fails" in block else 0), printed
            elif kind == "text":
                for excerpt in block.split("...\n"):
                    assert excerpt.rstrip() in printed
                shown += 1
    assert shown
    assert "148,7" in (tmp_path / "my-model.yaml").read_text()


def test_the_demo_shows_a_change_that_matters():
    demo = [sys.executable, ROOT / "examples/demo.py"]
    assert "Verdict: replace" in subprocess.check_output(demo, text=True, timeout=300)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
