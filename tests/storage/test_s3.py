import gzip
import itertools
import re
import shutil
from urllib.parse import unquote

import pytest

import anchorsmith
from anchorsmith.storage.stores import bucket, connection
from support import datasets
from support.datasets import read, refusal, write
from support.s3 import KEY, SECRET

MADE = datasets.pictures()


def test_a_prefix_reads_like_its_folder_and_images_only_in_part(s3, tmp_path):
    made = datasets.pictures()
    made[0].name, made[1].name = "a b+c%20#图", "[x]~&="
    write(datasets.write_yolo(tmp_path, made, "train") / "data.yaml", "train: images/train")
    write(tmp_path / "labels/train/empty.txt", "")
    write(tmp_path / "labels/train/long.txt", "0 .5 .5 .5 .5")
    datasets.image(tmp_path / "images/train/long.jpg", icc_profile=b"long" * 30_000)
    url = s3.upload(tmp_path, "s3://sets/v1")
    assert read(url) == read(f"{url}/") == read(f"{url}/data.yaml") == read(tmp_path)
    images = [
        r for r in s3.requests if "/images/" in r["PATH_INFO"] and r["REQUEST_METHOD"] == "GET"
    ]
    assert images
    assert all("HTTP_RANGE" in request for request in images)


def test_listings_of_several_pages(s3, tmp_path):
    datasets.write_voc(tmp_path, datasets.pictures(1050, boxes=1))
    assert read(s3.upload(tmp_path, "s3://sets/paged")) == read(tmp_path)
    assert any("continuation-token" in request["QUERY_STRING"] for request in s3.requests)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
@pytest.mark.parametrize("fetched_whole", [0, 1 << 20])
def test_an_archive_in_a_bucket(s3, tmp_path, monkeypatch, kind, fetched_whole):
    monkeypatch.setattr(bucket, "FETCHED_WHOLE_BYTES", fetched_whole)
    folder = datasets.write_yolo(tmp_path / "yolo", MADE)
    name = shutil.make_archive(tmp_path / "up/set", kind, folder).rpartition("/")[2]
    assert read(f"{s3.upload(tmp_path / 'up', 's3://sets/archives')}/{name}") == read(folder)


def test_passing_errors_are_retried_and_lasting_ones_fail(s3, tmp_path, monkeypatch):
    monkeypatch.setenv("ANCHORSMITH_CACHE_BYTES", "0")
    url = s3.upload(datasets.write_voc(tmp_path, MADE), "s3://sets/flaky")
    seen, turn = set(), itertools.count()

    def every_first_try(request):
        asked = request["REQUEST_METHOD"], request["RAW_URI"], request.get("HTTP_RANGE")
        if asked not in seen:
            seen.add(asked)
            return ("503 Slow Down", "500 Internal Server Error")[next(turn) % 2]
        return None

    s3.fault = every_first_try
    assert read(url) == read(tmp_path)
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 1)
    s3.fault = lambda request: request["PATH_INFO"].endswith("7.xml") and "503 Slow Down"
    with pytest.raises(anchorsmith.ServiceError, match=r"img00007\.xml: 503"):
        anchorsmith.fit(url)


def test_missing_places_and_endpoints_in_a_request_are_refused(s3, tmp_path):
    s3.upload(datasets.write_voc(tmp_path, MADE), "s3://sets/here")
    assert refusal("s3://sets/her").reason == refusal("s3://no-bucket/a").reason == "NOT_FOUND"
    for url in (f"s3://{KEY}:{SECRET}@sets/here", s3.environment["AWS_ENDPOINT_URL"] + "/sets"):
        assert "come from the environment" in str(refusal(url))
        assert SECRET not in str(refusal(url))


def test_roots_cover_prefixes_and_credentials_stay_out_of_logs(s3, stack, tmp_path):
    datasets.write_yolo(tmp_path / "team/set", MADE)
    datasets.write_yolo(tmp_path / "team2/set", MADE, "b")
    write(tmp_path / "team/out.yaml", "train: ../../team2/set/images/b")
    write(tmp_path / "team/sub/out.yaml", "train: s3://sets/all/team2/set/images/b")
    url = s3.upload(tmp_path, "s3://sets/all")
    stack.settings["roots"] = f"{url}/team"
    stack.start_redis()
    stack.start_worker()
    stack.start_front()
    assert (
        stack.client.fit(f"{url}/team/set").levels == anchorsmith.fit(tmp_path / "team/set").levels
    )
    for outside in ("team2/set", "team/../team2/set", "team/out.yaml", "team/sub/out.yaml"):
        with pytest.raises(anchorsmith.InputError, match="outside the roots"):
            stack.client.fit(f"{url}/{outside}")
    assert not any(
        re.search("(^/sets/|=)all/team2", unquote(request["RAW_URI"])) for request in s3.requests
    )

    s3.fault = lambda request: "403 Forbidden"
    with pytest.raises(anchorsmith.InputError, match="denied") as refused:
        stack.client.fit(f"{url}/team/set", seed=1)
    assert not any(secret in stack.log + str(refused.value) for secret in (KEY, SECRET))


def test_an_object_with_a_content_encoding_is_refused_by_that_name(s3, tmp_path):
    url = s3.upload(datasets.write_coco(tmp_path, MADE, "a.json"), "s3://sets/packed")
    packed = gzip.compress((tmp_path / "a.json").read_bytes())
    s3.client.put_object(Bucket="sets", Key="packed/a.json", Body=packed, ContentEncoding="gzip")
    assert "a.json is stored with Content-Encoding: gzip" in str(refusal(url))
