"""Whether anchors still hold, asked with the names of versions."""

import json
import os

import pytest

import anchorsmith
from anchorsmith import Client, InputError, v1
from anchorsmith.spec import names
from support.datasets import write
from support.drift import write_version
from support.stack import cli, unnamed

YOLO = {"detector": "yolov5"}


@pytest.fixture
def project():
    return names.new_id()


@pytest.fixture
def client(service, project, tmp_path):
    """It has three versions of `org/streets`. The third has cables."""
    with Client(service.address, project=project) as client:
        for version, cables in (("1", 0), ("2", 0), ("3", 100)):
            source = write_version(tmp_path / f"{version}.csv", int(version), cables)
            client.fit(source, dataset="org/streets", version=version, **YOLO)
        yield client


@pytest.fixture
def command(service, project, tmp_path):
    variables = {"ANCHORSMITH_SERVER": service.address, "ANCHORSMITH_PROJECT": project}
    return lambda *words: cli(*words, env=os.environ | variables, cwd=tmp_path)


def full(project, version):
    return f"projects/{project}/datasets/org%2Fstreets/versions/{version}"


@pytest.mark.parametrize("upload", [False, True])
def test_versions_compare_as_their_sources_do(client, project, tmp_path, upload):
    expected = anchorsmith.compare(tmp_path / "1.csv", tmp_path / "3.csv", **YOLO)
    options = YOLO | {"upload": upload}
    assert expected.holds is False
    assert client.compare("1", "3", dataset="org/streets", **options) == expected
    assert client.compare(full(project, 1), tmp_path / "3.csv", **options) == expected
    assert client.compare("1", "2", dataset="org/streets", **options).holds is True


@pytest.mark.parametrize("changed", ["1", "2"])
def test_a_source_that_has_changed_is_refused_even_from_the_cache(client, tmp_path, changed):
    write_version(tmp_path / f"{changed}.csv", seed=9)
    client.compare(tmp_path / "1.csv", tmp_path / "2.csv", **YOLO)
    with pytest.raises(InputError, match=rf"versions/{changed} is pinned.*{changed}\.csv has chan"):
        client.compare("1", "2", dataset="org/streets", **YOLO)


def test_a_version_that_is_not_there_is_named(client):
    with pytest.raises(InputError, match=r"there is no version .*versions/4"):
        client.compare("1", "4", dataset="org/streets")
    with pytest.raises(InputError, match=r"there is no version .*versions/4"):
        client.check("any", dataset="org/streets", result="4")


def test_any_task_takes_a_version_for_its_source(client, project, tmp_path):
    result = client.fit(full(project, 2), anchors=6)
    assert result.dataset_version == full(project, 2)
    result.message.ClearField("dataset_version")
    assert unnamed(result) == anchorsmith.fit(tmp_path / "2.csv", anchors=6).message


def test_check_takes_a_version_without_reading_its_source(client, project, tmp_path):
    (tmp_path / "1.csv").unlink()
    assert client.check(tmp_path / "2.csv", result=full(project, 1))
    assert not client.check(tmp_path / "3.csv", dataset="org/streets", result="1")
    assert client.check(tmp_path / "3.csv", dataset="org/streets", version="3", result="3")


def test_of_a_version_check_takes_the_result_for_its_detector(client, project, tmp_path):
    for_yolo = client.result(full(project, 3))
    newest = client.fit(full(project, 3), detector="torchvision-retinanet")
    assert client.result(full(project, 3)) == newest
    check = client.check(tmp_path / "3.csv", result=full(project, 3), **YOLO)
    assert check == anchorsmith.check(tmp_path / "3.csv", result=for_yolo, **YOLO)


def test_the_commands_can_fail_a_pipeline(client, command, tmp_path):
    streets = "--dataset", "org/streets"
    compare = *streets, "--for", "yolov5", "--metrics", "metrics.json"
    assert command("compare", "1", "3", *compare).returncode == 0
    for version, code in (("2", 0), ("3", 1)):
        assert command("compare", "1", version, *compare, "--fail-on-refit").returncode == code
        assert json.loads((tmp_path / "metrics.json").read_text())["anchors.holds"] == 1 - code
        assert command("check", f"{version}.csv", *streets, "--result", "1").returncode == code


def test_the_variable_sends_every_command_to_the_service(client, command, tmp_path):
    write(tmp_path / "list.yaml", "- {source: 2.csv, dataset: listed, version: 1}")
    refused = command("batch", "list.yaml", "--local")
    assert (refused.returncode, "for a job on a service" in refused.stdout) == (2, True)
    assert not list(client.versions("listed"))
    assert command("batch", "list.yaml").returncode == 0
    assert len(list(client.versions("listed"))) == 1
    for words, is_stored in (((), True), (("--local",), False)):
        assert (
            bool(json.loads(command("fit", "1.csv", "--json", *words).stdout)["name"]) == is_stored
        )


def test_versions_marks_the_figures_of_another_algorithm(client, command, service, project):
    assert "*" not in command("versions").stdout
    result = client.result(full(project, 2)).message
    result.MergeFrom(v1.AnchorSet(algorithm_revision=1))
    service.redis.set(f"anchorsmith:result:{result.name}", result.SerializeToString())
    _, *rows, note, _ = command("versions").stdout.splitlines()
    assert [row.endswith("*") for row in rows] == [False, True, False]
    assert note.startswith("* Another revision")
