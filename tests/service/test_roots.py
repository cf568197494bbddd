"""The service reads under its roots alone, however a path comes to it."""

import tempfile
from pathlib import Path

import pytest

import anchorsmith
from support import datasets
from support.datasets import write

MADE = datasets.pictures()


@pytest.fixture(scope="module")
def outside(service):
    # The name starts with the root's, which a careless test of prefixes would let through.
    with tempfile.TemporaryDirectory(prefix=service.root.name, dir=service.root.parent) as folder:
        yield datasets.write_yolo(Path(folder), MADE, "secret")


def by_request(inside, outside):
    return outside


def by_link_to_a_folder(inside, outside):
    for name in ("labels", "images"):
        (inside / name).symlink_to(outside / name)
    return inside


def by_link_to_a_label(inside, outside):
    label = datasets.write_yolo(inside, MADE) / "labels/img00003.txt"
    label.unlink()
    label.symlink_to(outside / "labels/secret/img00003.txt")
    return inside


def by_link_to_an_image(inside, outside):
    image = datasets.write_yolo(inside, MADE) / "images/img00003.png"
    image.unlink()
    image.symlink_to(outside / "images/secret/img00003.png")
    return inside


def by_data_yaml(inside, outside):
    return write(inside / "data.yaml", f"path: {outside}\ntrain: images/secret")


def by_list(inside, outside):
    write(inside / "list.txt", "".join(f"{outside}/images/secret/{p.name}.png\n" for p in MADE))
    return write(inside / "data.yaml", "train: list.txt")


@pytest.mark.parametrize(
    "lead_out",
    [
        by_request,
        by_link_to_a_folder,
        by_link_to_a_label,
        by_link_to_an_image,
        by_data_yaml,
        by_list,
    ],
)
def test_the_service_refuses_what_the_user_may_read(service, tmp_path, outside, lead_out):
    source = lead_out(tmp_path, outside)
    assert anchorsmith.fit(source).dataset.boxes == 48
    with pytest.raises(anchorsmith.InputError) as refused:
        service.client.fit(source)
    assert refused.value.reason == "OUTSIDE_ROOTS"


def test_links_within_the_roots_and_relative_paths_work(service, tmp_path):
    (tmp_path / "links").mkdir()
    by_link_to_a_label(tmp_path / "links", datasets.write_yolo(tmp_path / "real", MADE, "secret"))
    assert service.client.fit(f"{tmp_path.name}/links").dataset.boxes == 48
