"""What a Python caller gets from a task."""

import copy
import json
import pickle
import re

import pytest
from google.protobuf import json_format

import anchorsmith
from anchorsmith import v1
from support.datasets import write
from support.drift import write_version
from support.stack import cli


@pytest.fixture
def cables(tmp_path):
    return write_version(tmp_path / "a.csv", seed=0, cables=100)


def test_an_outcome_stands_for_its_message_and_leaves_its_class_alone(cables):
    check = anchorsmith.check(cables, detector="yolov5")
    for each in (check, copy.deepcopy(check), pickle.loads(pickle.dumps(check))):
        assert (bool(each), each.holds, each.dataset.boxes) == (False, False, 400)
    assert str(check).startswith("Failed")
    assert json_format.MessageToDict(check) == json_format.MessageToDict(check.message)
    assert str(v1.Check(passed=True)) == "passed: true\n"


def test_flat_metrics_are_numbers_under_names_that_trackers_take(cables):
    result = anchorsmith.fit(cables, detector="yolov5")
    flat = result.flat_metrics()
    assert all(type(number) is float for number in flat.values())
    assert all(re.fullmatch(r"anchors\.[a-z_.]+", name) for name in flat)
    assert (flat["anchors.holds"], flat["anchors.boxes"]) == (0, 400)
    assert flat["anchors.new.mean_iou"] == result.metrics.mean_iou
    assert flat["anchors.current.missed"] > 0.2 > flat["anchors.new.missed"]
    assert "anchors.holds" not in anchorsmith.fit(cables).flat_metrics()


def test_metrics_are_written_over_only_if_they_are_ours(cables, tmp_path):
    for _ in range(2):
        assert cli("fit", cables, "--metrics", tmp_path / "m.json").returncode == 0
    ours = json.loads((tmp_path / "m.json").read_text())
    assert ours == anchorsmith.fit(cables).flat_metrics()
    write(tmp_path / "m.json", json.dumps(ours | {"loss": 0.5}))
    assert "not from anchorsmith" in cli("fit", cables, "--metrics", tmp_path / "m.json").stderr
