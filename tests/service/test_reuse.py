"""Versions, the cache, uploads and batches."""

import json
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import anchorsmith
from anchorsmith import Client, InputError, v1
from anchorsmith.dataset import upload
from anchorsmith.pipeline import reading
from anchorsmith.spec import names
from anchorsmith.spec.keywords import to_spec
from anchorsmith.spec.resolve import resolve
from support import datasets
from support.datasets import pictures, write, write_voc, write_yolo
from support.stack import cli, unnamed


@pytest.fixture
def client(service):
    with Client(service.address, project=names.new_id()) as client:
        yield client


def run(client, source, **options):
    return client.wait(client.submit(source, **options))


def test_a_version_is_pinned_split_by_split(client, tmp_path):
    write_voc(tmp_path / "train", pictures(seed=0))
    write_voc(tmp_path / "val", pictures(seed=1))
    version = {"dataset": "街道", "version": "1.10"}
    first = client.fit(tmp_path, **version)
    write_voc(tmp_path / "val", pictures(seed=2))
    on_val = client.fit(tmp_path, split="val", **version)
    (pinned,) = client.versions("街道")
    assert dict(pinned.digests) == {"train": first.dataset.digest, "val": on_val.dataset.digest}
    assert client.fit(tmp_path, classes=["cat"], resize="stretch", **version).dataset.boxes == 24

    write_voc(tmp_path / "train", pictures(seed=3))
    for source in (tmp_path, tmp_path / "train"):
        with pytest.raises(InputError, match="pinned to other content") as refused:
            client.fit(source, **version)
        assert refused.value.reason == "VERSION_CONFLICT"
    second = client.fit(tmp_path, dataset="街道", version="2")
    assert list(client.results(**version))[1:] == [on_val, first]
    assert (next(client.results("街道")), list(client.results("other"))) == (second, [])

    with pytest.raises(InputError, match="3 results"):
        client.delete(pinned.name)
    client.delete(pinned.name, force=True)
    assert list(client.results()) == [second]
    assert client.fit(tmp_path, **version).levels == second.levels


def test_the_same_content_is_a_hit_wherever_it_is_and_whatever_it_is_called(client, tmp_path):
    made = pictures(60)
    made[0].boxes += [made[0].boxes[0], ("cat", 0, 0, 150, 1)]
    first = run(client, write_voc(tmp_path / "a", made))
    again = run(client, tmp_path / "a")
    assert (first.cache_hit, again.cache_hit, again.result) == (False, True, first.result)
    assert client.result(again.name).message == first.result
    moved = run(client, write_voc(tmp_path / "b", [replace(p, name=p.name[::-1]) for p in made]))
    assert moved.cache_hit
    assert unnamed(moved.result) == anchorsmith.fit(tmp_path / "b").message
    assert not run(client, tmp_path / "a", seed=1).cache_hit
    for result in client.results():
        client.delete(result.message.name)
    assert not run(client, tmp_path / "a").cache_hit


def test_an_edit_that_keeps_size_and_time_gives_a_new_answer(client, tmp_path):
    before = run(client, write_yolo(tmp_path, pictures()))
    label = tmp_path / "labels/img00000.txt"
    stat, text = label.stat(), label.read_text()
    label.write_text(
        text[:-3] + "1" + text[-2:] if text[-3] != "1" else text[:-3] + "2" + text[-2:]
    )
    os.utime(label, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    edited = run(client, tmp_path)
    datasets.image(tmp_path / "images/img00000.png", 50, 400)
    resized = run(client, tmp_path)
    assert (label.stat().st_size, edited.cache_hit, resized.cache_hit) == (
        stat.st_size,
        False,
        False,
    )
    assert len({job.result.metrics.mean_iou for job in (before, edited, resized)}) == 3


@pytest.mark.parametrize("write_format", [write_yolo, datasets.write_coco])
def test_boxes_in_a_bucket_are_not_downloaded_twice_until_they_change(
    s3, stack, tmp_path, write_format
):
    url = s3.upload(write_format(tmp_path, pictures()), f"s3://reuse/{write_format.__name__}")
    stack.settings["roots"] = url
    stack.start()
    stack.client.fit(url)
    s3.requests.clear()
    other = stack.client.fit(url, size=320, anchors=6)
    assert {r["PATH_INFO"].rstrip("/") for r in s3.requests if r["REQUEST_METHOD"] == "GET"} == {
        "/reuse"
    }
    assert other.levels == anchorsmith.fit(tmp_path, size=320, anchors=6).levels
    s3.upload(write_format(tmp_path, pictures(seed=1)), url)
    assert stack.client.fit(url).levels == anchorsmith.fit(tmp_path).levels


def test_upload_only_when_asked(client, service):
    with tempfile.TemporaryDirectory() as elsewhere:
        source = datasets.write_coco(Path(elsewhere), pictures(15_000))
        with pytest.raises(InputError, match="outside the roots"):
            client.fit(source)
        assert not service.redis.keys(f"anchorsmith:upload:{client._parent}:*")
        assert (
            unnamed(client.fit(source, upload=True, trim=1))
            == anchorsmith.fit(source, trim=1).message
        )


@pytest.mark.parametrize(
    "damage",
    [{"sizes": np.full((2, 48), np.nan, np.float32)}, {"classes": np.full(48, 9, np.uint8)}],
)
def test_a_damaged_upload_is_refused(tmp_path, damage):
    spec = resolve(to_spec(write_voc(tmp_path, pictures()), {}))
    read = reading.read(spec.source, spec, lambda _: None)
    read.parts[0] = replace(read.parts[0], boxes=replace(read.parts[0].boxes, **damage))
    for data in (upload.pack([read], spec), b"nonsense"):
        with pytest.raises(InputError, match="damaged"):
            upload.unpack(data, spec)


def test_a_batch_of_300_with_two_broken(service, tmp_path):
    for number in range(300):
        datasets.write_coco(tmp_path / f"set{number}", pictures(4, number))
    write(tmp_path / "set7/instances.json", '{"images": [{"file_name": ')
    shutil.rmtree(tmp_path / "set200")
    entries = "".join(f"- {{source: set{n}, dataset: d{n}, version: 1.10}}\n" for n in range(300))
    file = write(
        tmp_path / "batch.yaml", f"defaults: {{anchors: 6, for: yolov5}}\ndatasets:\n{entries}"
    )

    def lines():
        done = cli("batch", file, "--server", service.address, "--project", "batch")
        assert done.returncode == 2
        return [json.loads(line) for line in done.stdout.splitlines()]

    first, second = lines(), lines()
    errors = [line["error"]["message"] for line in first if "error" in line]
    assert (len(first), "instances.json" in errors[0], "set200" in errors[1], len(errors)) == (
        300,
        True,
        True,
        2,
    )
    assert first[0]["result"]["dataset_version"] == "projects/batch/datasets/d0/versions/1.10"
    assert [len(level["anchors"]) for level in first[0]["result"]["levels"]] == [2, 2, 2]
    assert [sum(line.get("cache_hit", 0) for line in each) for each in (first, second)] == [0, 298]
    assert [line.get("result") for line in first] == [line.get("result") for line in second]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.txt", "\ufeff# sets\r\nmy set\r\n\r\n"),
        ("b.csv", "Source;seed\r\nmy set;0\r\n;\r\n"),
        ("b.jsonl", '{"source": "my set", "size": [640, 640], "min_size": 0.5}\n'),
        ("b.json", '["my set"]'),
    ],
)
def test_batch_files_in_process(tmp_path, name, text):
    source = write_voc(tmp_path / "my set", pictures())
    done = cli("batch", write(tmp_path / name, text))
    assert done.returncode == 0, done.stdout
    assert (
        json.loads(done.stdout)["result"]["metrics"]["mean_iou"]
        == anchorsmith.fit(source).metrics.mean_iou
    )


def test_sweeps_are_cached_too(client, tmp_path):
    write_voc(tmp_path, pictures())
    first, second = (run(client, tmp_path, task=v1.Spec.SWEEP, values=["2-4"]) for _ in range(2))
    assert (second.cache_hit, second.sweep) == (True, first.sweep)
