"""Data that is incomplete, or that would be misread, is refused with its cause."""

import gzip

import numpy as np
import pytest

import anchorsmith
from support import datasets
from support.datasets import (
    Picture,
    coco_document,
    image,
    pictures,
    read,
    refusal,
    sizes_of,
    write,
    write_images,
    write_voc,
    write_yolo,
)
from support.formats import OPTIONS, example, record, tfrecord, write_as
from support.stack import cli

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 512\n"
MADE = pictures(40)


@pytest.mark.parametrize("name", ["img00003.xml", "more/a.xml"])
def test_one_pointer_among_labels_fails_the_job(tmp_path, name):
    write(write_voc(tmp_path, pictures(400)) / name, POINTER)
    assert f"{name} is a Git LFS pointer" in str(refusal(tmp_path, max_unreadable=100))


@pytest.mark.parametrize(
    ("kind", "name"),
    [("coco", "b.json"), ("parquet", "b.parquet"), ("yolo", "data.yaml"), ("yolo", "train.txt")],
)
def test_so_does_a_pointer_for_another_file(tmp_path, kind, name):
    write(write_as(kind, tmp_path, MADE) / name, POINTER)
    assert "Git LFS pointer" in str(refusal(tmp_path, image_size=400))


def test_and_one_for_an_image_whose_size_is_needed(tmp_path):
    write(write_yolo(tmp_path, MADE) / "images/img00003.png", POINTER)
    assert "img00003.png is a Git LFS pointer" in str(refusal(tmp_path))
    assert read(tmp_path, image_size="200x100")[0] == sizes_of(MADE)


def test_a_parser_out_of_memory_is_no_bad_file(tmp_path):
    write_voc(tmp_path, MADE)
    write(tmp_path / "z.xml", datasets.voc_text(Picture("z", MADE[0].boxes * 150_000)))
    run = cli("inspect", tmp_path, "--max-unreadable", 100, before="ulimit -d 500000")
    assert (run.returncode, run.stderr.splitlines()[-1]) == (3, "Error: out of memory")


def test_unreadable_files_are_tolerated_up_to_a_share_of_the_bytes(service, tmp_path):
    write(write_voc(tmp_path, MADE) / "short.xml", "<annotation><obj")
    assert read(tmp_path)[1].unreadable_files == 1
    write(tmp_path / "cut.xml", datasets.voc_text(MADE[0])[:-20])
    assert all(
        words in str(refusal(tmp_path)) for words in ("cut.xml, short.xml", "--max-unreadable 3")
    )
    assert read(tmp_path, max_unreadable=3)[0] == sizes_of(MADE)
    assert (
        service.client.inspect(tmp_path, dataset="cut", version="1").fault.reason == "BAD_DATASET"
    )
    assert not list(service.client.versions("cut"))


@pytest.mark.parametrize("kind", ["csv", "coco", "kitti", "voc"])
def test_classes_in_another_encoding_are_not_merged(tmp_path, kind):
    for path in write_as(kind, tmp_path, MADE).iterdir():
        path.write_bytes(
            path.read_bytes()
            .replace(b"cat", "猫".encode("gbk") + b"cat")
            .replace("猫".encode("gbk") + b"categor", b"categor")
            .replace(b"dog", b"d" + "狗".encode("gbk"))
        )
    assert "encoding" in str(refusal(tmp_path, image_size=400)).lower()


def as_corners(made, **more):
    document = coco_document(made)
    for each in document["annotations"]:
        x, y, w, h = each["bbox"]
        each |= {"bbox": [x, y, x + w, y + h], **{key: value(w, h) for key, value in more.items()}}
    return document


@pytest.mark.parametrize("evidence", [{"area": lambda w, h: w * h}, {"bbox_mode": lambda w, h: 0}])
def test_coco_in_corners_is_corrected_where_it_says_so(tmp_path, evidence):
    assert read(write(tmp_path / "a.json", as_corners(MADE, **evidence)))[0] == sizes_of(MADE)


def test_other_layouts_that_the_boxes_contradict_are_refused_with_advice_that_works(tmp_path):
    far = [Picture(p.name, [("cat", 150 + n % 9, 70, 160 + n, 90)]) for n, p in enumerate(MADE)]
    fractions = {
        f"y/{p.name}.txt": "0 {} {} {} {}\n".format(*np.divide(p.boxes[0][1:], (200, 100) * 2))
        for p in far
    }
    rows = "".join(
        f"{p.name}.png,{x},{y},{r - x},{b - y},cat\n" for p in far for _, x, y, r, b in p.boxes
    )
    for name, content in {"c/a.json": as_corners(far), "t/a.csv": rows, **fractions}.items():
        write(tmp_path / name, content)
    for folder, layout in (("c", "xyxy"), ("t", "xywh"), ("y", "xyxy")):
        assert f"--box-layout {layout}" in str(refusal(tmp_path / folder, image_size="200x100"))
        assert read(tmp_path / folder, image_size="200x100", box_layout=layout)[0] == sizes_of(far)
    assert read(write_yolo(tmp_path / "true", MADE), box_layout="cxcywh")[0] == sizes_of(MADE)


@pytest.mark.parametrize("kind", ["voc", "coco"])
def test_declared_sizes_are_held_against_the_images(tmp_path, kind):
    stale = [Picture(p.name, p.boxes, p.width * 3, p.height * 3) for p in MADE]
    write_images(write_as(kind, tmp_path / "stale", stale), MADE)
    assert "--sizes-from images" in str(refusal(tmp_path / "stale"))
    right = read(write_as(kind, tmp_path / "right", MADE), resize="letterbox")[0]
    assert read(tmp_path / "stale", resize="letterbox", sizes_from="images")[0] == right
    assert read(tmp_path / "stale", resize="letterbox", sizes_from="annotations")[0] != right
    # Images that were made smaller after labelling change nothing.
    for picture in MADE:
        image(tmp_path / "right" / f"{picture.name}.png", picture.width // 2, picture.height // 2)
    assert read(tmp_path / "right", resize="letterbox")[0] == right


def test_yolo_rows_with_more_columns(tmp_path):
    def sizes(text, **options):
        write(tmp_path / "a.txt", text)
        return read(tmp_path, image_size=100, **options)[0]

    tracked = "0 7 .5 .5 .2 .1\n0 0 .5 .5 .3 .1\n"
    with pytest.raises(anchorsmith.InputError, match="after an identity, class=1,cx=3"):
        sizes(tracked)
    after_identity = {"class": "1", "cx": "3", "cy": "4", "w": "5", "h": "6"}
    assert sizes(tracked, columns=after_identity) == [[20, 10], [30, 10]]
    with pytest.raises(anchorsmith.InputError, match="are not one box"):
        sizes("0 .5 .5 .2 .1 1 .4 .4 .3 .1\n")
    turned = "0 .5 .5 .2 .1 0\n0  0.50 .5 .3 .1 90\n0 .5 .5 .4 .1 45\n"
    with pytest.raises(
        anchorsmith.InputError, match=r"a\.txt:2: 0  0\.50 \.5 \.3 \.1 90.*--columns"
    ):
        sizes(turned)
    assert sizes(turned, columns={"class": "1", "cx": "2", "cy": "3", "w": "4", "h": "5"}) == [
        [20, 10],
        [30, 10],
        [40, 10],
    ]


@pytest.mark.parametrize(
    ("bad", "words"),
    [(("cat", 50, 10, 20, 30), "zero or less"), (("cat", 10, 10, 30, 3000), "mostly outside")],
)
def test_faults_in_over_a_twentieth_of_the_boxes_are_refused(tmp_path, bad, words):
    def with_faults(count):
        return write_voc(tmp_path, [*MADE, *(Picture(f"b{n}", [bad]) for n in range(count))])

    assert read(with_faults(8))[0] == sizes_of(MADE)
    message = str(refusal(with_faults(9)))
    assert words in message
    assert "--max-faults 6" in message
    assert read(tmp_path, max_faults=6)[0] == sizes_of(MADE)


def test_fewer_than_five_faults_are_let_pass(tmp_path):
    bad = [Picture(f"b{n}", [("cat", 50, 10, 20, 30)]) for n in range(4)]
    assert read(write_voc(tmp_path, [*MADE[:3], *bad]))[1].skipped == {"no_area": 4}


@pytest.mark.parametrize("name", ["north.json", "elsewhere/part2.json"])
@pytest.mark.parametrize(
    "content", [b"", bytes(900), b"<!DOCTYPE html><h1>502</h1>", gzip.compress(b"{}")]
)
def test_a_damaged_file_of_many_images_is_not_passed_over(tmp_path, name, content):
    write(datasets.write_coco(tmp_path, MADE, "part1.json") / name, content)
    assert all(words in str(refusal(tmp_path)) for words in (name, "--max-unreadable 50"))
    assert read(tmp_path, max_unreadable=50)[0] == sizes_of(MADE)


def test_nor_is_any_other_that_is_numbered_like_the_rest(tmp_path):
    write(datasets.write_coco(tmp_path, MADE, "part1.json") / "part2.json", "Not Found")
    assert "part2.json" in str(refusal(tmp_path))


@pytest.mark.parametrize("name", ["part2.json.gz", "part2.json.GZ"])
def test_nor_is_one_whose_name_says_that_it_is_compressed(tmp_path, name):
    write(datasets.write_coco(tmp_path, MADE, "part1.json") / name, gzip.compress(b"{}"))
    assert all(words in str(refusal(tmp_path)) for words in (name, "compressed"))
    assert read(tmp_path, max_unreadable=50)[0] == sizes_of(MADE)


@pytest.mark.parametrize(("writer", "pattern"), [(write_voc, "*.xml"), (write_yolo, "*[0-9].txt")])
def test_compressed_labels_of_single_images_are_unreadable(tmp_path, writer, pattern):
    for file in sorted(writer(tmp_path, MADE).rglob(pattern))[:5]:
        write(file.with_name(f"{file.name}.gz"), gzip.compress(file.read_bytes()))
        file.unlink()
    assert "5 of 40 files" in str(refusal(tmp_path))


def test_compressed_copies_and_archives_beside_the_labels_do_no_harm(tmp_path):
    datasets.write_coco(tmp_path, MADE, "part1.json")
    for name in ("part1.json.gz", "captions_1.json.gz", "images.zip", "set.tar.gz"):
        write(tmp_path / name, gzip.compress(b"{}"))
    assert read(tmp_path)[0] == sizes_of(MADE)
    assert not any("passed over" in note for note in read(tmp_path)[1].notes)


@pytest.mark.parametrize("name", ["log.json.gz", "download/part1.json.gz"])
def test_a_compressed_file_with_another_name_or_place_is_noted(tmp_path, name):
    write(datasets.write_coco(tmp_path, MADE, "part1.json") / name, gzip.compress(b"{}"))
    assert f"passed over {name}, not recognised as coco" in read(tmp_path)[1].notes


def test_many_empty_files_count_though_they_have_no_bytes(tmp_path):
    for number in range(5):
        write(write_voc(tmp_path, MADE) / f"empty{number}.xml", "")
    assert "5 of 45 files" in str(refusal(tmp_path))


@pytest.mark.parametrize("first", [0, 1])
def test_a_gap_in_numbered_shards(tmp_path, first):
    names = [f"a.record-{first + n:05}-of-00003" for n in range(3)]
    write(tmp_path / names[0], tfrecord(MADE))
    write(tmp_path / names[2], tfrecord([Picture("background", [])]))
    assert f"are missing or cannot be read as tfrecord: {names[1]}." in str(refusal(tmp_path))
    assert read(tmp_path, max_unreadable=34)[1].notes[-1] == f"missing: {names[1]}"
    assert read(tmp_path / names[0])[1].images == 40
    write(tmp_path / names[1], "")
    assert "it is empty" in str(refusal(tmp_path))
    write(tmp_path / names[1], record(example({"image/width": [9], "image/height": [9]})))
    assert read(tmp_path)[1].images == 42


@pytest.mark.parametrize("kind", ["sagemaker", "huggingface", "keras", "text-table", "via", "csv"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: bytes(len(data)),
        lambda data: data[: len(data) // 2] + bytes(100),
        lambda data: b"<!DOCTYPE html><h1>502</h1>",
        lambda data: b"404: Not Found",
        lambda data: b'{"error": "too many requests"}',
    ],
    ids=["empty", "zeros", "broken off", "html", "status", "json"],
)
def test_a_damaged_file_of_lines_is_more_than_one_bad_row(tmp_path, kind, damage):
    write_as(kind, tmp_path / "north", MADE[:20])
    (file,) = write_as(kind, tmp_path / "south", MADE[20:]).iterdir()
    file.write_bytes(damage(file.read_bytes()))
    message = str(refusal(tmp_path, image_size=400, **OPTIONS.get(kind, {})))
    assert f"south/{file.name}" in message
    assert "--max-unreadable" in message


def test_error_pages_among_label_files_are_unreadable(tmp_path):
    for file in sorted(write_as("kitti", tmp_path, MADE).iterdir())[:5]:
        file.write_text("404: Not Found")
    assert "5 of 40 files" in str(refusal(tmp_path, image_size=400))


def test_a_damaged_file_without_a_suffix_is_known_by_its_name(tmp_path):
    write(write_as("label-studio storage", tmp_path, MADE[:12]) / "_SUCCESS", "")
    assert read(tmp_path)[0] == sizes_of(MADE[:12])
    write(tmp_path / "7", bytes(500))
    assert "1 of 12 files" in str(refusal(tmp_path))
