"""The terminal, the report and a notebook tell one story."""

import inspect
import json
import re

import lxml.html
import numpy as np
import pytest
import yaml
from google.protobuf.json_format import MessageToJson

import anchorsmith
from anchorsmith import InputError, v1
from anchorsmith.results.story import story
from anchorsmith.spec.tasks import TASKS
from support import datasets
from support.datasets import write
from support.stack import cli

ORDINARY = np.random.default_rng(0).uniform(30, 120, (800, 2))
THIN = np.vstack((ORDINARY, np.random.default_rng(1).uniform((200, 6), (400, 9), (200, 2))))


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("detector", "note"),
    [("yolov5", "--noautoanchor"), ("darknet", "filters="), ("mmdet-retinanet", "_delete_=True")],
)
def test_advice_then_anchors_then_evidence_everywhere(tmp_path, detector, note):
    result = anchorsmith.fit(THIN, detector=detector)
    result.report(tmp_path / "r.html")
    pages = (tmp_path / "r.html").read_text("utf-8"), result._repr_html_()
    bodies = [lxml.html.fromstring(page).find_class("anchorsmith")[0] for page in pages]
    told = story(result.message)
    parts = ["Verdict: replace", *result.reasons, told.about_anchors, note, told.about_evidence]
    for text in map(words, (str(result), *(body.text_content() for body in bodies))):
        places = [text.index(part) for part in parts]
        assert (places[0], places) == (0, sorted(places))
    assert result.export().text in str(result)
    assert result.verdict == "replace"


def test_keep_has_nothing_to_paste():
    result = anchorsmith.fit(ORDINARY, detector="yolov5")
    assert (result.verdict, anchorsmith.fit(ORDINARY).verdict) == ("keep", None)
    assert str(result).startswith("Verdict: keep the stock anchors.")
    assert not re.search("paste|anchors:\n|->", str(result))
    assert "<pre" not in result._repr_html_()


def test_the_block_is_the_anchors():
    result = anchorsmith.fit(THIN, detector="yolov5")
    (block,) = (part for part in str(result).split("\n\n") if part.startswith("anchors:"))
    assert yaml.safe_load(block)["anchors"] == result.anchors.reshape(3, 6).tolist()


@pytest.mark.parametrize("detector", ["yolov5", "darknet", "darknet-v4-tiny", "torchvision"])
def test_table_and_picture_show_the_shares_that_the_verdict_names(detector):
    result = anchorsmith.fit(THIN, detector=detector)
    named, chart = re.findall(r"[\d.]+%", result.reasons[0]), result.message.charts.training
    assert [row[1] for row in story(result.message).scores[1:]] == named
    assert [f"{each.missed.share:.1%}" for each in (chart.current, chart.fitted)] == named
    assert float(named[0][:-1]) > 15


def test_the_picture_has_each_box_where_its_level_serves_it():
    sizes = [[12, 12]] * 50 + [[300, 300]] * 30 + [[300, 4]] * 20
    chart = anchorsmith.fit(sizes, detector="yolov5", augment=False).message.charts.training
    parts = [*chart.current.levels, chart.current.missed]
    assert [part.share for part in parts] == pytest.approx([0.5, 0, 0.3, 0.2], abs=0.001)
    # Cells go by rising height.
    assert [list(part.cells) for part in parts] == [
        [0, 255, 0],
        [0, 0, 0],
        [0, 0, 255],
        [255, 0, 0],
    ]


@pytest.fixture(scope="module")
def voc(tmp_path_factory):
    return datasets.write_voc(tmp_path_factory.mktemp("voc"), datasets.pictures(40))


@pytest.mark.parametrize("verb", ["inspect", "check", "sweep", "compare"])
def test_outcomes_print_as_the_command_does(voc, verb):
    sources = [voc] * (2 if verb == "compare" else 1)
    outcome = getattr(anchorsmith, verb)(*sources, detector="yolov5")
    assert f"{outcome!r}\n" == f"{outcome}\n" == cli(verb, *sources, "--for", "yolov5").stdout
    assert json.loads(MessageToJson(outcome))["spec"]["detector"] == "yolov5"


@pytest.mark.parametrize("task", TASKS.values(), ids=lambda task: task.name)
def test_help_and_completion_know_every_option(task):
    verb, options = getattr(anchorsmith, task.name), task.options.keys() - {"other"}
    assert task.name in dir(anchorsmith)
    assert options <= inspect.signature(verb).parameters.keys()
    assert options <= set(re.findall(r"^    (\w+): ", verb.__doc__, re.MULTILINE))


def test_an_array_of_fractions_is_refused():
    with pytest.raises(InputError, match="fractions of an image"):
        anchorsmith.fit(ORDINARY / 119)


@pytest.mark.parametrize("form", ["result", "job", "watch"])
def test_report_takes_what_grpcurl_prints(tmp_path, form):
    result = anchorsmith.fit(ORDINARY).message
    waiting = [v1.Job(resolved_spec=result.spec)] * 2 * (form == "watch")
    messages = [*waiting, result if form == "result" else v1.Job(result=result)]
    saved = write(tmp_path / "r.json", "".join(f"{MessageToJson(each)}\n" for each in messages))
    assert cli("report", saved, cwd=tmp_path).returncode == 0
    assert "800 boxes" in (tmp_path / "report.html").read_text("utf-8")


def test_a_check_is_true_only_if_it_passed_and_names_the_share_that_it_shows():
    failed = anchorsmith.check(THIN, detector="yolov5", min_bpr=0.9)
    assert (bool(anchorsmith.check(ORDINARY, detector="yolov5")), bool(failed)) == (True, False)
    share = f"{1 - failed.checked.metrics.matched:.2%}"
    assert failed.failures[0] == (
        f"{share} of the training boxes are missed, and --min-bpr 0.9 allows 10.00%"
    )
