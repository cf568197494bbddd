import pytest

from support.datasets import read, write

OPTIONS = {"resize": "stretch", "size": 100}


@pytest.mark.parametrize(
    "row",
    [
        "0 0.5 0.5 0.2 0.4",
        "0.0 .5 5e-1 0.2 0.4",
        "  0\t0.5\t0.5  0.2\t0.4 ",
        "0,0.5,0.5,0.2,0.4",
        "0, 0.5, 0.5, 0.2, 0.4",
        "0 0,5 0,5 0,2 0,4",
        "0;0,5;0,5;0,2;0,4",
        "0 0.5 0.5 0.2 0.4 0.93",
        "0 0.5 0.5 0.2 0.4 80 175 1 35 1",
        "0 0.4 0.3 0.6 0.3 0.5 0.7",
        "0 0.5 0.3 0.6 0.5 0.5 0.7 0.4 0.5",
        "0 0.5 0.3 0.6 0.5 0.5 0.7 0.4 0.5 0.93",
        "0 0 0 0.2 0 0.2 0.4 0 0.4",
        "0 0.5 0.5 0.2 0.4 0.45 0.5 2 0 0 0",
        "0 0.5 0.5 0.2 0.4 0.45 0.5 1",
    ],
)
def test_each_kind_of_row_gives_its_box(tmp_path, row):
    assert read(write(tmp_path / "a.txt", row), **OPTIONS)[0] == [[20, 40]]


def test_kinds_mix_in_one_file(tmp_path):
    write(tmp_path / "a.txt", "0 .1 .1 .3 .1 .2 .2\n1 .5 .5 .2 .4\n2 0 0 .5 0 .5 .5 0 .6\n")
    assert read(tmp_path, **OPTIONS)[0] == [[20, 10], [20, 40], [50, 60]]


def test_kpt_shape_tells_keypoints_from_a_polygon(tmp_path):
    write(tmp_path / "labels/a.txt", "0 0.5 0.5 0.2 0.4 0.45 0.5 0.55 0.6")
    write(tmp_path / "data.yaml", "train: images\nkpt_shape: [2, 2]")
    assert read(tmp_path, **OPTIONS)[0] == [[20, 40]]


def test_bad_rows_are_counted_with_their_lines(tmp_path):
    good = "".join(f"{i} .5 .5 .2 .4\n" for i in range(4))
    write(tmp_path / "a.txt", good)
    write(tmp_path / "b.txt", "\n0 .5 .5\ncat .5 .5 .2 .4\n0 .5 x .2 .4")
    found = [(p.reason, p.file, p.line) for p in read(tmp_path, **OPTIONS)[1].problems]
    assert found == [
        ("malformed", "b.txt", 2),
        ("malformed", "b.txt", 3),
        ("not_a_number", "b.txt", 4),
    ]


@pytest.mark.parametrize("count", [2, 100])
def test_other_text_files_are_not_labels_and_empty_ones_are_backgrounds(tmp_path, count):
    for number in range(count):
        write(tmp_path / f"{number}.txt", "0 .5 .5 .2 .4" if number else "")
    for name in ("classes.txt", "labels.txt", "README.roboflow.txt"):
        write(tmp_path / name, "cat\ndog\n")
    write(tmp_path / "all.txt", "0.jpg\n1.jpg\n")
    dataset = read(tmp_path, **OPTIONS)[1]
    assert (dataset.images, dataset.boxes, dict(dataset.skipped)) == (count, count - 1, {})
