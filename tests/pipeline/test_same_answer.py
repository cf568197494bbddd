"""The same content gives the same answer, for every task."""

import random

import pytest

import anchorsmith
from anchorsmith.dataset.find import plan
from anchorsmith.formats import labels
from anchorsmith.pipeline.local import InProcess
from anchorsmith.spec import names
from anchorsmith.spec.tasks import TASKS
from support.datasets import Picture, pictures, write_csv, write_voc

LABELS = ("source", "other", "name", "image", "problems", "notes", "files", "format", "create_time")


def unlabelled(message):
    """Without what names files and places."""
    for field, value in message.ListFields():
        if field.name in LABELS and message.DESCRIPTOR.name not in ("Group", "Class"):
            message.ClearField(field.name)
        elif field.message_type and not field.message_type.GetOptions().map_entry:
            for each in [value] if hasattr(value, "ListFields") else value:
                unlabelled(each)
    return message


def shuffled(made, draw):
    return [
        Picture(f"{draw.random()}", draw.sample(p.boxes, len(p.boxes)), p.width, p.height)
        for p in draw.sample(made, len(made))
    ]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("seed", "options"), [(0, {}), (1, {"detector": "yolov5", "size": 96, "trim": 1})]
)
def test_order_names_sharding_and_the_cache_do_not_matter(
    service, tmp_path, monkeypatch, task, seed, options
):
    draw, made, kind = (
        random.Random(seed),
        (pictures(40, seed), pictures(25, seed + 9)),
        TASKS[task],
    )
    extras = (
        {"current": "10,10 50,50 99,99"}
        if kind.name == "check"
        else {"values": ["3-6"]}
        if kind.name == "sweep"
        else {}
    )

    def answer(verbs, write, sets, folder):
        a, b = (
            write(tmp_path / folder / name, each) for name, each in zip("ab", sets, strict=True)
        )
        job = verbs.run(
            task, a, options | extras | ({"other": b} if "other" in kind.options else {})
        )
        return job.cache_hit, unlabelled(getattr(job, kind.outcome))

    _, fresh = answer(InProcess(), write_csv, made, "first")
    with anchorsmith.Client(service.address, project=names.new_id()) as client:
        for turn in range(2):
            sets = [shuffled(each, draw) for each in made]
            assert answer(client, write_csv, sets, f"{turn}") == (bool(turn) and kind.fits, fresh)
    monkeypatch.setattr(plan, "SMALLEST_SHARD", 7)
    monkeypatch.setattr(labels, "BOXES_A_PIECE", 9)
    assert (
        answer(InProcess(), write_voc, [shuffled(each, draw) for each in made], "last")[1] == fresh
    )
