"""anchorsmith-client, installed from a git URL into an environment of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import anchorsmith
from support import datasets
from support.configs import MODEL_YAML
from support.drift import write_version

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"
SCRIPT = """
import json, anchorsmith

def failure(call):
    try:
        call()
    except (anchorsmith.AnchorsmithError, ImportError) as error:
        return [type(error).__name__, getattr(error, "reason", str(error))]

client = anchorsmith.Client()
result = client.fit("set", config="model.yaml", timeout=60)
result.apply("model.yaml")
open("result.json", "w").write(result.to_json())
assert anchorsmith.Result.load("result.json") == result
print(json.dumps({
    "text": [str(result), repr(result), result.export("darknet").text],
    "errors": [failure(lambda: client.fit("set", anchors=0)), failure(lambda: client.fit("none"))],
    "lacks": [failure(call)[1] for call in (
        lambda: anchorsmith.fit("set"),
        lambda: client.fit("set", upload=True),
        lambda: result.anchors,
        lambda: result.report("report.html"),
    )],
}))
"""


@pytest.fixture(scope="module")
def requirement(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("client", "src"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    return f"git+{folder.as_uri()}#subdirectory=client"


def install(requirement, folder, *pins):
    """Returns the Python of a new environment that has the light client."""
    python = folder / "venv/bin/python"
    subprocess.run([UV, "venv", "-q", "--python", sys.executable, folder / "venv"], check=True)
    command = [UV, "pip", "install", "-q", "--compile-bytecode", "--python", python]
    subprocess.run([*command, requirement, *pins], check=True)
    return python


@pytest.mark.parametrize("pins", [["protobuf==4.25.8", "grpcio==1.65.5"], []], ids=["old", "new"])
def test_it_is_small_and_runs_a_job(service, requirement, tmp_path, pins):
    if pins and sys.version_info >= (3, 13):
        pytest.skip("that grpcio has no wheel for this Python")
    python = install(requirement, tmp_path, *pins)
    assert sum(file.stat().st_size for file in (tmp_path / "venv/lib").rglob("*")) < 35e6

    source = datasets.write_voc(tmp_path / "set", datasets.pictures())
    expected = anchorsmith.fit(source, config=datasets.write(tmp_path / "model.yaml", MODEL_YAML))
    environment = os.environ | {"ANCHORSMITH_SERVER": service.address}
    said = json.loads(
        subprocess.check_output([python, "-c", SCRIPT], cwd=tmp_path, env=environment)
    )
    assert said["text"] == [str(expected), repr(expected), expected.export("darknet").text]
    saved = json.loads((tmp_path / "result.json").read_text())
    assert saved.pop("create_time")
    assert saved | {"name": ""} == json.loads(expected.to_json())
    assert said["errors"] == [["InputError", "INVALID_REQUEST"], ["InputError", "NOT_FOUND"]]
    remedies = ["the full anchorsmith"] * 2 + ["pip install numpy", "pip install jinja2"]
    assert all(remedy in message for remedy, message in zip(remedies, said["lacks"], strict=True))


def test_the_example_step_passes_a_second_version_and_stops_on_a_third(
    service, requirement, tmp_path
):
    python = install(requirement, tmp_path)
    environment = os.environ | {
        "ANCHORSMITH_SERVER": service.address,
        "ANCHORSMITH_PROJECT": "step",
    }
    for version, cables, code in (("1", 0, 0), ("2", 0, 0), ("3", 100, 1)):
        source = write_version(tmp_path / f"{version}.csv", int(version), cables)
        step = [python, ROOT / "examples/anchors_hold.py", source, "streets", version, "1"]
        run = subprocess.run(step, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (run.returncode, run.stderr) == (code, "")
        assert run.stdout.startswith("Verdict: refit" if code else "Verdict: keep")
        assert json.loads((tmp_path / "metrics.json").read_text())["anchors.holds"] == 1 - code
