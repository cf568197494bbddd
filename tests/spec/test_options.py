import json

import pytest
from google.protobuf.descriptor import FieldDescriptor as Field

import anchorsmith
from anchorsmith import v1
from anchorsmith.cli import cli as commands
from anchorsmith.spec.keywords import FIELDS, set_option, to_spec
from anchorsmith.spec.options import AFTER_READING, OPTIONS, SERVICE_ONLY
from anchorsmith.spec.parsing import parse
from anchorsmith.spec.resolve import reading_key, resolve
from anchorsmith.spec.tasks import TASKS
from support import datasets
from support.stack import cli

TEXTS = {"columns": "x=1", "current": "2,2", "unmasked": "2,2", "hyperparameters": "scale=0.5"}


def text_for(name):
    """A value for an option, as text, from its field in the proto alone."""
    field = FIELDS[name]
    by_type = {Field.TYPE_BOOL: "true", Field.TYPE_DOUBLE: "0.5"}
    return (
        field.enum_type.values[-1].name
        if field.enum_type
        else TEXTS.get(name) or by_type.get(field.type, "2")
    )


def test_the_options_are_the_fields_of_the_proto():
    assert OPTIONS.keys() - {*SERVICE_ONLY, "config", "hyp"} == FIELDS.keys() - {"task", "source"}
    assert {*SERVICE_ONLY} == {*v1.CreateJobRequest.DESCRIPTOR.fields_by_name} - {
        "parent",
        "spec",
    }
    assert sorted(TASKS) == v1.Spec.Task.values()[1:]
    outcomes = {field.name for field in v1.Job.DESCRIPTOR.oneofs_by_name["outcome"].fields}
    assert {task.outcome for task in TASKS.values()} == outcomes - {"error"}


@pytest.mark.parametrize("name", sorted(OPTIONS.keys() & FIELDS.keys()))
def test_text_parses_into_the_type_of_its_field(name):
    spec = v1.Spec()
    set_option(spec, name, parse(name, text_for(name)))
    assert [field.name for field, _ in spec.ListFields()] == [name]


@pytest.mark.parametrize("task", TASKS.values(), ids=lambda task: task.name)
def test_a_command_has_the_options_of_its_task(task):
    flags = {parameter.name for parameter in commands.commands[task.name].params}
    assert flags & OPTIONS.keys() == task.options.keys() - {
        "problems",
        "other",
        "unmasked",
        "no_current",
    }


@pytest.mark.parametrize(
    ("verb", "options", "words"),
    [
        ("fit", {"task": "inspect"}, "no option 'task'"),
        ("fit", {"min_iou": 0.99}, "min_iou is not an option of fit, only of check"),
        ("fit", {"other": "b"}, "only of compare"),
        ("check", {"restarts": 2, "detector": "yolov5"}, "not an option of check"),
        ("inspect", {"anchors": 3}, "not an option of inspect"),
    ],
)
def test_an_option_that_the_task_does_not_take_is_refused(service, tmp_path, verb, options, words):
    for verbs in (anchorsmith, service.client):
        with pytest.raises(anchorsmith.InputError, match=words):
            getattr(verbs, verb)(tmp_path, **options)


def test_so_is_such_a_field_of_a_request():
    with pytest.raises(anchorsmith.InputError, match="min_iou is not an option of fit"):
        resolve(v1.Spec(source="a", min_iou=0.99))


@pytest.mark.parametrize("task", TASKS)
def test_a_resolved_spec_can_be_sent_again(task):
    second = {"other": "b"} if task == v1.Spec.COMPARE else {}
    spec = resolve(to_spec("a", {"detector": "yolov5", **second}, task))
    assert resolve(spec) == spec


@pytest.mark.parametrize("name", sorted(FIELDS.keys() & OPTIONS.keys()))
def test_boxes_are_read_again_unless_an_option_is_known_to_come_later(name):
    before, after = v1.Spec(max_size=9), v1.Spec(max_size=9)
    set_option(after, name, parse(name, text_for(name)))
    assert (reading_key(before) == reading_key(after)) == (name in AFTER_READING)


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_a_batch_parses_as_the_command_line_does(tmp_path, suffix):
    datasets.write_voc(tmp_path / "set", datasets.pictures())
    tried = [None, ["8", "16.0", "32"], "4 8", [8, 16.5], [[8]], {"a": 1}, True]
    entries = [{"source": "set", "strides": strides} for strides in tried]
    entries += [
        {"source": "set", "min-iou": 0.9},
        {"source": "set", "for": "yolov5", "by-level": False},
    ]
    done = cli("batch", datasets.write(tmp_path / f"b.{suffix}", entries))
    *lines, last = map(json.loads, done.stdout.splitlines())
    assert [line["result"]["spec"]["strides"] for line in lines[:3]] == [
        [8, 16, 32],
        [8, 16, 32],
        [4, 8],
    ]
    assert all(line["error"]["message"].startswith("strides cannot be") for line in lines[3:7])
    assert "not an option of fit" in lines[7]["error"]["message"]
    assert (last["result"]["spec"]["by_level"], done.returncode) == (False, 2)
