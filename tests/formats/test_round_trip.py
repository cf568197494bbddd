"""Random boxes, written in each format and read back."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

import anchorsmith
from anchorsmith import formats
from anchorsmith.dataset.find import plan
from anchorsmith.formats import collector, labels
from anchorsmith.formats.tables import sheet
from anchorsmith.pipeline import cores
from support.datasets import pictures, read, refusal, sizes_of, write_images
from support.formats import OPTIONS, WRITERS, write_as

every_kind = pytest.mark.parametrize("kind", WRITERS)


def test_every_format_has_a_writer():
    assert {kind.split()[0] for kind in WRITERS} == set(formats.NAMES)


@every_kind
@pytest.mark.parametrize("seed", range(2))
def test_a_folder_its_zip_and_its_tar_give_the_boxes_back(tmp_path, kind, seed):
    made, options = pictures(9, seed, boxes=seed + 2), OPTIONS.get(kind, {})
    write_images(folder := write_as(kind, tmp_path / "set", made), made)
    sizes, dataset = read(folder, **options)
    np.testing.assert_allclose(sizes, sizes_of(made), atol=0.011)
    assert (dataset.format, dataset.images, dict(dataset.skipped)) == (kind.split()[0], 9, {})
    described = anchorsmith.inspect(folder, **options)
    assert kind == "visdrone" or {entry.name for entry in described.classes} == {
        b[0] for b in made[0].boxes
    }
    for archive in ("zip", "gztar"):
        inside = (tmp_path, "set") if seed else (folder,)
        packed = anchorsmith.inspect(
            shutil.make_archive(tmp_path / "packed", archive, *inside), **options
        )
        assert (packed.dataset, packed.spread) == (described.dataset, described.spread)


@every_kind
def test_the_size_of_the_pieces_does_not_matter(tmp_path, monkeypatch, kind):
    made, options = pictures(60), {"image_size": 400, **OPTIONS.get(kind, {})}
    made[7].boxes.append(made[7].boxes[0])
    whole = read(write_as(kind, tmp_path, made), **options)
    monkeypatch.setattr(labels, "BOXES_A_PIECE", 10)
    monkeypatch.setattr(collector, "BOXES_A_FLUSH", 7)
    monkeypatch.setattr(sheet, "BLOCK_BYTES", 2048)
    assert read(tmp_path, **options) == whole


@every_kind
@pytest.mark.parametrize("seed", range(2))
def test_names_order_container_and_shards_leave_the_digest(tmp_path, monkeypatch, kind, seed):
    made, options = pictures(12, seed), {"image_size": 400, **OPTIONS.get(kind, {})}
    draw = random.Random(seed)
    renamed = [replace(p, name=f"n{draw.getrandbits(40)}") for p in draw.sample(made, len(made))]
    folder = write_as(kind, tmp_path / "set", made)
    sources = [
        folder,
        shutil.make_archive(tmp_path / "set", "zip", folder),
        write_as(kind, tmp_path / "renamed", renamed),
    ]
    digests = {read(source, **options)[1].digest for source in sources}
    monkeypatch.setattr(plan, "LARGEST_SHARD", 1 + seed)
    monkeypatch.setattr(cores, "MOST_WORKERS", 1)
    assert digests == {read(folder, **options)[1].digest}


@every_kind
def test_too_many_boxes_are_refused(tmp_path, monkeypatch, kind):
    monkeypatch.setenv("ANCHORSMITH_MAX_BOXES", "20")
    error = refusal(write_as(kind, tmp_path, pictures(9)), image_size=400, **OPTIONS.get(kind, {}))
    assert error.reason == "LIMIT_EXCEEDED"


@every_kind
def test_damage_gives_boxes_or_a_refusal(tmp_path, kind):
    draw, options = random.Random(0), {"image_size": 400, **OPTIONS.get(kind, {})}
    path = max(write_as(kind, tmp_path, pictures(3)).iterdir())
    clean, outcomes = path.read_bytes(), set()
    for _ in range(40):
        at, data = draw.randrange(len(clean)), bytearray(clean)
        data[at : at + draw.choice((0, 1, 9))] = draw.choice(
            (b"", b",", b'"', b"\n", b"\xff", b"[]", b"1e999", b"\0")
        )
        path.write_bytes(data)
        try:
            outcomes.add(anchorsmith.inspect(tmp_path, **options).dataset.digest)
        except anchorsmith.InputError as error:
            outcomes.add(error.message)
    assert len(outcomes) > 1
