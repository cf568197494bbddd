"""Stores as they really are: odd keys, limits on rate, objects that change."""

import asyncio

import pytest

import anchorsmith
from anchorsmith.errors import printable
from anchorsmith.storage.locate import Locator
from support.datasets import pictures, read, refusal, write_voc, write_yolo


@pytest.fixture(params=["s3", "distant"])
def put(request, tmp_path):
    """Stores a dataset and more keys, in moto and in our stand-in, and gives its URL."""
    store = request.getfixturevalue(request.param)

    def put(*keys):
        prefix = f"{tmp_path.name}/"
        write_yolo(tmp_path, pictures())
        if request.param == "s3":
            store.upload(tmp_path, f"s3://sets/{tmp_path.name}")
            for key in keys:
                store.client.put_object(Bucket="sets", Key=prefix + key, Body=b"")
        else:
            store.put_folder(tmp_path, prefix)
            for key in keys:
                store.put(prefix + key, b"")
        return f"s3://sets/{prefix}"

    return put


@pytest.mark.parametrize("more_folders", [0, 70])
def test_unrelated_keys_and_folder_markers_change_nothing(put, tmp_path, more_folders):
    odd = ["logs//run.log", "logs/b.log", "labels/", "labels/old.txt/", "labels/old.txt/a.md"]
    odd += ["labels/older.txt/", "out//stdout"]
    assert read(put(*odd, *(f"docs/{n}/a.md" for n in range(more_folders)))) == read(tmp_path)


@pytest.mark.parametrize("key", ["labels//run.log", "more//a.txt", "more//", "logs/a\tb.log"])
def test_an_odd_key_among_data_is_named(put, key):
    assert f"{printable(key)} is not a plain path" in str(refusal(put(key)))


def test_urls_that_are_not_read_are_refused_as_such(distant):
    assert "?versionId=, is not read" in str(refusal("s3://sets/a.json?versionId=secret"))
    assert "runs:/ URLs are not read" in str(refusal("runs:/0123/labels"))


def test_the_environment_s_client_options_hold(distant, tmp_path, monkeypatch):
    url = distant.put_folder(write_voc(tmp_path, pictures()))
    monkeypatch.setenv("AWS_USER_AGENT", "ours")
    monkeypatch.setenv("AWS_REQUEST_PAYER", "true")
    read(url)
    assert distant.headers["user-agent"] == "ours"
    assert distant.headers["x-amz-request-payer"] == "requester"
    monkeypatch.delenv("AWS_REQUEST_PAYER")
    monkeypatch.setenv("AWS_SKIP_SIGNATURE", "true")
    read(url)
    assert "authorization" not in distant.headers


def test_a_store_that_says_to_slow_down_fails_no_job(distant, tmp_path):
    url = distant.put_folder(write_voc(tmp_path, pictures(500, boxes=1)))
    distant.per_second = 150
    assert read(url) == read(tmp_path)
    assert distant.counts["refused"] > 500


@pytest.mark.parametrize("key", ["labels/img00007.txt", "images/img00007.png"])
@pytest.mark.parametrize("change", ["edit", "empty", "remove"])
def test_an_object_that_changes_after_the_listing_fails_the_job(distant, tmp_path, key, change):
    url = distant.put_folder(write_yolo(tmp_path, pictures()))
    data = {"edit": distant.objects[key][0][::-1], "empty": b""}.get(change)

    def meanwhile(_):
        distant.before_get = lambda _: None
        distant.remove(key) if data is None else distant.put(key, data)

    distant.before_get = meanwhile
    error = refusal(url)
    assert (error.reason, key in str(error)) == ("DATASET_CHANGED", True)


def test_a_fit_works_inside_a_running_event_loop(distant, tmp_path):
    async def fit():
        return anchorsmith.fit(distant.put_folder(write_voc(tmp_path, pictures())))

    assert asyncio.run(fit()).levels == anchorsmith.fit(tmp_path).levels


def test_large_and_many_folders_are_listed_whole(distant):
    keys = [f"{'aab'[n % 3]}/{n % 3 and n % 70}/{n}.md" for n in range(9000)]
    for key in keys:
        distant.put(key, b"text")
    storage, path = Locator(None).locate("s3://sets")
    assert storage.walk(path) == sorted(f"s3://sets/{key}" for key in keys)
    assert distant.counts["listings"] < 20
