"""What is kept of objects is used again, and is never stale."""

import random
import shutil
from collections import Counter
from functools import partial

import pytest

import anchorsmith
from anchorsmith import Client
from anchorsmith.storage.user_cache import UserCache
from support import datasets
from support.datasets import pictures, write, write_yolo
from support.stack import cli


@pytest.fixture(params=["here", "service"])
def fit(request, distant):
    if request.param == "here":
        return anchorsmith.fit
    stack = request.getfixturevalue("stack")
    stack.settings["roots"] = "s3://sets"
    stack.start()
    return stack.client.fit


def counted(distant, fit, url, **options):
    distant.counts.clear()
    reuse = fit(url, **options).message.reuse
    return distant.counts["fetches"], reuse.reused, reuse.objects


def test_only_what_changed_is_fetched(distant, fit, tmp_path):
    fetches = partial(counted, distant, fit)
    (write_yolo(tmp_path, pictures(40)) / "classes.txt").unlink(missing_ok=True)
    first = fetches(distant.put_folder(tmp_path, "v1/"))
    assert first == (first[2], 0, first[2])
    assert fetches("s3://sets/v1", min_size=9, size=320, detector="yolov5") == (0, *first[2:] * 2)
    write(tmp_path / "labels/new.txt", "0 .5 .5 .3 .3")
    datasets.image(tmp_path / "images/new.png", 77, 99)
    assert fetches(distant.put_folder(tmp_path, "v2/")) == (2, first[2], first[2] + 2)


@pytest.mark.parametrize("tags", ["md5", "count", "count like md5"])
def test_after_any_changes_the_answer_is_that_of_a_fresh_read(distant, fit, tmp_path, tags):
    """Counted ETags repeat from key to key, on objects of the same size."""
    chance, writes, stored = random.Random(0), Counter(), {}
    if tags != "md5":
        distant.tag = lambda key, _: f"{writes[key]:0{32 if 'md5' in tags else 1}x}"

    def label(name):
        rows = (
            f"0 .5 .5 {chance.uniform(0.1, 0.9):.3f} {chance.uniform(0.1, 0.9):.3f}\n"
            for _ in "abc"
        )
        write(tmp_path / f"labels/{name}.txt", "".join(rows))

    def image(name):
        datasets.image(
            tmp_path / f"images/{name}.bmp", *chance.choice([(40, 80), (80, 40), (20, 160)])
        )

    for name in range(10):
        label(name), image(name)
    for step in range(12):
        one, other = chance.sample(sorted(p.stem for p in (tmp_path / "labels").iterdir()), 2)
        label(other), image(chance.choice([one, other]))
        change, target = (
            chance.choice([shutil.copy, shutil.move]),
            chance.choice([f"n{step}", other]),
        )
        for form in ("labels/{}.txt", "images/{}.bmp"):
            change(tmp_path / form.format(one), tmp_path / form.format(target))

        prefix = f"v{chance.randrange(3)}/"
        now = {
            f"{prefix}{p.parent.name}/{p.name}": p.read_bytes() for p in tmp_path.glob("[li]*s/*")
        }
        for key in [key for key in stored if key.startswith(prefix) and key not in now]:
            distant.remove(key), stored.pop(key)
        for key, data in now.items() - stored.items():
            writes[key] += 1
            distant.put(key, stored.update({key: data}) or data)
        kept, fresh = fit(f"s3://sets/{prefix}"), anchorsmith.fit(tmp_path)
        assert (kept.levels, kept.metrics, kept.dataset) == (
            fresh.levels,
            fresh.metrics,
            fresh.dataset,
        )
    assert kept.message.reuse.reused


def test_projects_share_nothing(distant, stack, tmp_path):
    url = stack.settings["roots"] = distant.put_folder(write_yolo(tmp_path, pictures()))
    stack.start()
    with Client(stack.address, project="other") as other:
        assert counted(distant, stack.client.fit, url) == counted(distant, other.fit, url)
        job = other.wait(other.submit(url))
    assert job.progress.reuse.reused == job.progress.reuse.objects > 0


def test_the_cache_can_be_cleared_turned_off_or_broken(distant, tmp_path, monkeypatch):
    url = distant.put_folder(write_yolo(tmp_path, pictures()))
    first = counted(distant, anchorsmith.fit, url)
    assert f"Reused {first[2]} of {first[2]} objects" in cli("fit", url).stdout
    assert UserCache().file.stat().st_mode & 0o077 == 0
    assert cli("clear-cache").returncode == 0
    assert counted(distant, anchorsmith.fit, url) == first
    with monkeypatch.context() as changed:
        changed.setenv("ANCHORSMITH_CACHE_BYTES", "0")
        assert counted(distant, anchorsmith.fit, url)[1] == 0
    UserCache().file.write_text("no database" * 100)
    assert [counted(distant, anchorsmith.fit, url)[1] for _ in "ab"] == [0, first[2]]


def test_the_user_s_cache_drops_the_oldest_to_stay_within_its_budget(distant, monkeypatch):
    monkeypatch.setenv("ANCHORSMITH_CACHE_BYTES", "200000")
    cache, keys = UserCache(), [b"%d" % n for n in range(60)]
    for key in keys:
        cache.keep({key: bytes(10_000)})
    assert [bool(data) for data in cache.get([keys[0], *keys[-10:]])] == [False] + [True] * 10
    assert cache.file.stat().st_size < 220_000


def test_a_changed_byte_in_the_cache_is_noticed(distant, tmp_path):
    url = distant.put_folder(datasets.write_csv(tmp_path, pictures(40)), "v1/")
    fresh = anchorsmith.fit(url)
    file = UserCache().file
    kept = file.read_bytes()
    assert b"cat" in kept
    file.write_bytes(kept.replace(b"cat", b"cot"))
    assert anchorsmith.fit(url).dataset.digest == fresh.dataset.digest
    assert counted(distant, anchorsmith.fit, url)[0] == 0
