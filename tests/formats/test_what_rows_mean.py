"""What rows of text mean is settled once for a whole dataset."""

import shutil

import numpy as np
import pytest

from anchorsmith.dataset.find import plan
from support.datasets import read, refusal, write

BOX_FIRST = {"class": "1", "cx": "2", "cy": "3", "w": "4", "h": "5"}
CORNERS = {"class": "1", "xmin": "3", "ymin": "4", "xmax": "5", "ymax": "6"}


def faces(folder, least, most):
    """Writes a box and five landmarks in each file. Returns the sizes on an image of 100 px."""
    random = np.random.default_rng(0)
    sides = random.uniform(least, most, (23, 2)).round(2)
    for number, side in enumerate(sides):
        centre = random.uniform(side / 2, 1 - side / 2)
        points = centre + random.uniform(-0.3, 0.3, (5, 2)) * side
        write(folder / f"{number}.txt", " ".join(map(str, [0, *centre, *side, *points.ravel()])))
    return sorted((100 * sides).round(2).tolist())


def test_landmarks_are_read_alike_in_any_shard_and_from_a_zip(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "LARGEST_SHARD", 10)
    sizes = faces(tmp_path / "set", 0.02, 0.08)
    packed = shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set")
    assert read(tmp_path / "set", image_size=100)[0] == read(packed, image_size=100)[0] == sizes


def test_close_ups_could_be_polygons_so_the_user_is_asked(tmp_path):
    sizes = faces(tmp_path, 0.45, 0.6)
    assert "--columns class=1,points=2-15 or" in str(refusal(tmp_path, image_size=100))
    assert read(tmp_path, image_size=100, columns=BOX_FIRST)[0] == sizes


@pytest.mark.parametrize("span", [(0.1, 0.9), (0.4, 0.5)])
def test_small_oriented_boxes_are_polygons_wherever_they_lie(tmp_path, span):
    corners = np.random.default_rng(0).uniform(*span, (40, 2))
    rows = (f"0 {x} {y} {x + 0.02} {y} {x + 0.02} {y + 0.03} {x} {y + 0.03}" for x, y in corners)
    assert read(write(tmp_path / "a.txt", "\n".join(rows)), image_size=100)[0] == [[2, 3]] * 40


@pytest.mark.parametrize("named", [{}, {"image": "2"}])
@pytest.mark.parametrize(
    "row",
    [
        "traffic light,a,1,2,11.5,22",
        "traffic light, a, 1, 2, 11.5, 22",
        "traffic light;a;1;2;11,5;22,0",
        "traffic light\t\t1\t2\t11.5\t22",
        '"traffic light"  a 1 2 11,5 22',
        '"traffic light" a 1,2,11.5,22',
        "# a comment\ntraffic light,#a,1,2,11.5,22",
    ],
)
def test_cells_are_parted_as_they_were_written(tmp_path, row, named):
    write(tmp_path / "a.txt", row)
    sizes, dataset = read(tmp_path, columns=CORNERS | named, classes=["traffic light"])
    assert (sizes, dataset.skipped) == ([[10.5, 20]], {})


def test_a_row_may_start_with_a_hash_sign(tmp_path):
    write(tmp_path / "a.txt", "#1,a,1,2,11,22")
    assert read(tmp_path, columns=CORNERS, classes=["#1"])[0] == [[10, 20]]


def test_thousands_are_not_taken_for_decimals(tmp_path):
    write(tmp_path / "a.txt", "cat;a;1;2;1,024;22")
    assert "may be thousands" in str(refusal(tmp_path, columns=CORNERS, resize="none"))


def test_a_faulty_row_that_starts_with_a_hash_sign_is_counted(tmp_path):
    rows = "".join(f"#1,a,1,2,{10 + n},22\n" for n in range(20))
    write(tmp_path / "a.txt", f"# made on 2024-01-31\n#2,a,,2,11,22\n{rows}")
    assert read(tmp_path, columns=CORNERS)[1].skipped == {"not_a_number": 1}


def test_an_empty_cell_does_not_shift_visdrones_columns(tmp_path):
    write(tmp_path / "a.txt", "1,2,10,20,1,4,0,0\n5,6,10,20,1,4,0,0\n3,,10,20,1,1,1,0\n")
    assert read(tmp_path)[1].skipped == {"malformed": 1}
