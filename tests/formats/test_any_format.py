"""The rules that hold whatever the format."""

import os

import pytest

import anchorsmith
from support import datasets
from support.datasets import Picture, read, refusal, voc_text, write, write_voc

GOOD = [("cat", 10, 10, 30, 40), ("dog", 50, 20, 100, 80), ("cat", 0, 0, 8, 6)]
GOOD_SIZES = [[8, 6], [20, 30], [50, 60]]
WRITERS = [write_voc, datasets.write_yolo, datasets.write_coco, datasets.write_csv]
each_format = pytest.mark.parametrize("write_format", WRITERS, ids=lambda f: f.__name__[6:])


@each_format
@pytest.mark.parametrize(
    ("box", "reason"),
    [
        ((5, 5, 5, 20), "no_area"),
        ((30, 5, 10, 20), "no_area"),
        ((5, 5, float("nan"), 20), "not_a_number"),
        ((5, 5, float("inf"), 20), "not_a_number"),
        ((210, 5, 230, 20), "outside_image"),
        ((10, 10, 30, 40), "duplicate"),
    ],
)
def test_a_bad_box_is_skipped_alone(tmp_path, write_format, box, reason):
    sizes, dataset = read(write_format(tmp_path, [Picture("a", [*GOOD, ("cat", *box)])]))
    assert (sizes, dict(dataset.skipped)) == (GOOD_SIZES, {reason: 1})
    assert [problem.reason for problem in dataset.problems] == [reason]


@each_format
def test_a_box_partly_outside_is_clipped(tmp_path, write_format):
    sizes, dataset = read(write_format(tmp_path, [Picture("a", [("cat", -10, 60, 30, 120)])]))
    assert (sizes, dataset.clipped, dict(dataset.skipped)) == ([[30, 40]], 1, {})


@each_format
def test_the_same_box_in_another_class_or_image_is_kept(tmp_path, write_format):
    box = (10, 10, 30, 40)
    made = [Picture("a", [("cat", *box), ("dog", *box)]), Picture("b", [("cat", *box)])]
    assert read(write_format(tmp_path, made))[1].boxes == 3


@each_format
@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"resize": "letterbox"}, [160, 192]),
        ({"resize": "letterbox", "size": "640x160"}, [80, 96]),
        ({"resize": "stretch"}, [160, 384]),
        ({"resize": "stretch", "size": (400, 50)}, [100, 30]),
        ({"resize": "none"}, [50, 60]),
    ],
)
def test_resizing(tmp_path, write_format, options, size):
    assert read(write_format(tmp_path, [Picture("a", GOOD[1:2])]), **options)[0] == [size]


@each_format
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"\n{text}\n".replace("\n", "\n\n").encode(),
        lambda text: text.rstrip().encode(),
    ],
    ids=["bom", "utf-16", "crlf", "cr", "blank lines", "no last newline"],
)
def test_files_saved_another_way_give_the_same_result(tmp_path, write_format, save):
    clean = read(write_format(tmp_path, datasets.pictures()))
    for path in tmp_path.rglob("*.*"):
        if path.suffix != ".png":
            path.write_bytes(save(path.read_text()))
    assert read(tmp_path) == clean


def test_a_problem_names_its_file_and_line(tmp_path):
    write(tmp_path / "sub/a.xml", voc_text(Picture("a", [*GOOD, ("cat", 1, "two", 3, 4)])))
    (problem,) = read(tmp_path)[1].problems
    assert (problem.reason, problem.file, problem.line) == ("not_a_number", "sub/a.xml", 5)


@pytest.mark.parametrize("count", [5, 100])
@pytest.mark.parametrize("content", ["<annotation><obj", "", "\0\1\2", "<html></html>"])
def test_an_unreadable_file_is_named_and_the_rest_are_read(tmp_path, content, count):
    made = datasets.pictures(count)
    write(write_voc(tmp_path, made) / "img00002x.xml", content)
    sizes, dataset = read(tmp_path)
    assert (sizes, dataset.unreadable_files) == (datasets.sizes_of(made), 1)
    assert dataset.problems[0].file == "img00002x.xml"


def test_a_storage_error_gives_no_result_from_part_of_the_data(tmp_path):
    (write_voc(tmp_path, datasets.pictures()) / "gone.xml").symlink_to(tmp_path / "nowhere")
    assert "gone.xml" in str(refusal(tmp_path))


def test_mostly_bad_boxes_fail_with_the_main_cause(tmp_path):
    write(tmp_path / "a.txt", "0 .5 .5 .1 .1\n0 120 80 40 30\n0 20 50 10 10\n")
    message = str(refusal(tmp_path, resize="stretch"))
    assert "2 of 3 boxes" in message
    assert "pixel values" in message
    assert "a.txt:2" in message


def test_fractions_where_pixels_belong_are_refused(tmp_path):
    write_voc(tmp_path, [Picture("a", [("cat", 0.1, 0.1, 0.5, 0.6)])])
    assert "wants pixels" in str(refusal(tmp_path))


def test_mostly_bad_files_fail(tmp_path):
    write_voc(tmp_path, datasets.pictures(1))
    for name in "ab":
        write(tmp_path / f"{name}.xml", "<annotation><")
    assert "2 of 3 files" in str(refusal(tmp_path))


def test_no_boxes_says_where_it_looked_and_what_it_found(tmp_path):
    datasets.image(tmp_path / "a.jpg")
    assert f"{tmp_path}; files there: 1 .jpg" in str(refusal(tmp_path))
    write_voc(tmp_path, [Picture("a")])
    assert f"no boxes at {tmp_path}: read 1 voc files" in str(refusal(tmp_path))
    assert refusal(tmp_path / "absent").reason == "NOT_FOUND"


def test_one_constant_side_is_fine(tmp_path):
    write_voc(tmp_path, [Picture("a", [("cat", 0, 0, 10 + 5 * i, 20) for i in range(30)])])
    assert anchorsmith.fit(tmp_path, resize="none").anchors[:, 1].tolist() == [20] * 9


def test_odd_names_are_read_and_litter_is_not(tmp_path):
    text = voc_text(Picture("a", GOOD))
    for name in ("my set/a b.xml", "数据/图.XML", os.fsdecode(b"\xcd\xbc.xml")):
        write(tmp_path / name, text)
    for name in ("__MACOSX/a.xml", "._a.xml", ".ipynb_checkpoints/a-checkpoint.xml"):
        write(tmp_path / name, text)
    assert read(tmp_path)[1].files == 3


def test_links_that_loop_or_repeat_add_nothing(tmp_path):
    write_voc(tmp_path / "data" / "voc", datasets.pictures(3))
    (tmp_path / "data/again").symlink_to(tmp_path / "data/voc")
    (tmp_path / "data/voc/up").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "data/pipe.xml")
    assert read(tmp_path / "data")[1].files == 3


def test_the_same_boxes_in_two_formats_are_read_once(tmp_path):
    made = datasets.pictures()
    for write_format in WRITERS:
        write_format(tmp_path, made)
    sizes, dataset = read(tmp_path)
    assert (sizes, dataset.format) == (datasets.sizes_of(made), "voc")
    assert "not the coco, yolo, csv ones" in dataset.notes[0]
    assert read(tmp_path, format="yolo")[1].format == "yolo"


def test_formats_that_differ_ask_which(tmp_path):
    made = datasets.pictures()
    datasets.write_coco(write_voc(tmp_path, made[:8]), made[4:])
    assert "--format" in str(refusal(tmp_path))


def test_the_digest_follows_content(tmp_path):
    made = datasets.pictures()
    before = read(write_voc(tmp_path, made))[1].digest
    assert read(tmp_path, resize="stretch", size=320)[1].digest == before
    made[3].boxes[0] = ("dog", *made[3].boxes[0][1:])
    assert read(write_voc(tmp_path, made))[1].digest != before


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MAX_FILES", 5), ("MAX_BOXES", 20), ("MAX_DEPTH", 1), ("MAX_FILE_BYTES", 20_000)],
)
def test_limits_refuse_and_name_their_setting(tmp_path, monkeypatch, limit, value):
    write(
        write_voc(tmp_path, datasets.pictures()) / "a/b/c.xml", voc_text(Picture("c"), " " * 10**5)
    )
    monkeypatch.setenv(f"ANCHORSMITH_{limit}", str(value))
    assert f"ANCHORSMITH_{limit}" in str(refusal(tmp_path))
