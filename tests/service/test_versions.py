"""A version means one content, and has a history."""

import pytest

from anchorsmith import Client, InputError, v1
from anchorsmith.spec import names
from support.datasets import pictures, write, write_voc, write_yolo
from support.drift import write_version
from support.stack import cli

STREETS = {"dataset": "streets", "version": "7"}


@pytest.fixture
def client(service):
    with Client(service.address, project=names.new_id()) as client:
        yield client


def assert_conflict(client, source, **options):
    with pytest.raises(InputError) as refused:
        client.fit(source, **STREETS, **options)
    assert refused.value.reason == "VERSION_CONFLICT"


@pytest.mark.parametrize("first", range(3))
@pytest.mark.parametrize("upload", [False, True])
def test_other_content_is_refused_whatever_its_splits_are_called(client, tmp_path, first, upload):
    for seed, split in enumerate(("train", "trainval", "")):
        write_voc(tmp_path / str(seed) / split, pictures(seed=seed))
        if split:
            write_voc(tmp_path / str(seed) / "val", pictures(seed=9))
    client.fit(tmp_path / str(first), **STREETS)
    for other in {0, 1, 2} - {first}:
        assert_conflict(client, tmp_path / str(other), upload=upload)


def test_the_same_choice_of_splits_must_give_the_same_content(client, tmp_path):
    write_voc(tmp_path / "train", pictures(seed=0))
    client.fit(tmp_path, split="all", **STREETS)
    write_voc(tmp_path / "val", pictures(seed=1))
    assert_conflict(client, tmp_path, split="all")
    for source in (tmp_path, tmp_path / "train"):
        client.fit(source, **STREETS)
    assert_conflict(client, tmp_path, split="val")
    assert_conflict(client, tmp_path / "val")


@pytest.mark.parametrize("first_splits", [["train"], ["train", "val"]])
def test_a_split_cannot_be_added_to_a_version(client, tmp_path, first_splits):
    for seed, split in enumerate(("train", "val")):
        write_version(tmp_path / f"{split}.csv", seed)
    for split in first_splits:
        client.fit(tmp_path, split=split, **STREETS)
    added = write_version(tmp_path / "test.csv", seed=2)
    for split in ("all", "test"):
        with pytest.raises(InputError, match="had no such split"):
            client.fit(tmp_path, split=split, **STREETS)
    added.unlink()
    client.fit(tmp_path, split="all", **STREETS)


def test_jobs_on_two_splits_of_a_new_version_may_race(stack, tmp_path):
    for seed, split in enumerate(("train", "val")):
        write_voc(tmp_path / split, pictures(seed=seed))
    stack.start(workers=0)
    jobs = [stack.client.submit(tmp_path, split=s, **STREETS) for s in ("train", "val") * 2]
    stack.start_worker()
    assert len({stack.client.wait(job).result_name for job in jobs}) == 2
    assert next(stack.client.versions()).digests.keys() == {"train", "val"}


def test_other_image_sizes_are_other_content(client, tmp_path):
    made = pictures()
    labels = write_yolo(tmp_path, made) / "labels"
    for image in (tmp_path / "images").iterdir():
        image.unlink()

    def table(height):
        rows = "".join(f"{picture.name}.png,640,{height}\n" for picture in made)
        return write(tmp_path / "t.csv", "name,width,height\n" + rows)

    client.fit(labels, image_sizes=table(480), **STREETS)
    for options in ({"resize": "stretch"}, {"image_size": 99}, {"image_sizes": table(480)}):
        client.fit(labels, min_size=9, **options, **STREETS)
    assert_conflict(client, labels, image_sizes=table(64))
    assert_conflict(client, labels, image_sizes=table(64), min_size=1, size=320)


def test_repeating_a_fit_adds_no_result(client, tmp_path):
    write_voc(tmp_path, pictures())
    for run in "abc":
        for version in "12":
            client.fit(tmp_path, dataset="d", version=version, labels={"run": run})
    assert [dict(result.message.labels) for result in client.results()] == [{"run": "a"}] * 2


def test_a_repeated_request_whose_result_was_deleted_fits_again(client, tmp_path):
    first = client.wait(client.submit(write_voc(tmp_path, pictures()), request_id="x"))
    client.delete(first.result_name)
    with pytest.raises(InputError, match="was deleted"):
        client.wait(first.name)
    again = client.wait(client.submit(tmp_path, request_id="x"))
    assert again.result.levels == first.result.levels
    client.delete(first.name)
    assert client.submit(tmp_path, request_id="x").name == again.name


@pytest.mark.parametrize("version", ["sha256:ab12", "2027-01-02T19:00:00+01:00", "release/1.2"])
def test_a_version_keeps_its_origin_under_the_names_that_platforms_use(
    client, service, tmp_path, version
):
    named = {"dataset": "org/name", "version": version}
    result = client.fit(write_voc(tmp_path, pictures()), labels={"by": "ci"}, **named).message
    client.fit(tmp_path, labels={"by": "another"}, detector="yolov5", **named)
    client.fit(tmp_path, dataset="org", version="name")
    for job in client.jobs():
        client.delete(job.name)
    dataset = result.dataset_version.partition("/versions/")[0]
    page = client._call("ListDatasetVersions", v1.ListDatasetVersionsRequest(parent=dataset))
    (found,) = page.dataset_versions
    assert (found.source, dict(found.labels)) == (str(tmp_path), {"by": "ci"})
    assert found.create_time == result.create_time
    assert result.create_time.seconds
    project = dataset.split("/")[1]
    shown = cli("versions", "org/name", "--server", service.address, "--project", project).stdout
    heading, row = shown.splitlines()
    assert ("Boxes" in heading, found.name in row, "yolov5" in row, " 48 " in row) == (True,) * 4
