"""The files that are read are those that the trainer would read."""

import pytest

from support import datasets
from support.datasets import Picture, image, pictures, read, refusal, sizes_of, write, write_yolo
from support.formats import write_as

MADE = pictures(9)


def test_a_listed_image_is_that_very_file(tmp_path):
    write_yolo(tmp_path, MADE)
    for picture in MADE:
        image(tmp_path / "images" / f"{picture.name}.jpg", 50, 900)
    write(tmp_path / "train.txt", "".join(f"images/{p.name}.png\n" for p in MADE))
    assert read(tmp_path)[0] == sizes_of(MADE)
    table = write_as("csv", tmp_path / "images", MADE) / "a.csv"
    assert read(table, resize="letterbox")[0] == read(tmp_path, resize="letterbox")[0]


def test_a_path_is_tried_as_written_first(tmp_path):
    write_yolo(tmp_path, MADE, "train")
    write_yolo(tmp_path / "sample", MADE[:2], "train")
    assert read(write(tmp_path / "sample/data.yaml", "train: ../images/train"))[0] == sizes_of(MADE)


def test_images_decide_what_is_in_a_split(tmp_path):
    write_yolo(tmp_path, MADE[:6], "train")
    write_yolo(tmp_path, MADE[6:8], "val")
    write_yolo(tmp_path, MADE[6:], "train", images=False)
    assert read(tmp_path)[0] == sizes_of(MADE[:6])
    assert dict(read(tmp_path, resize="stretch")[1].skipped) == {"other_split": 8, "no_image": 4}
    assert read(tmp_path, image_size=400)[0] == sizes_of(MADE[:6] + MADE[8:])


def test_darknets_eval_is_no_split(tmp_path):
    write_yolo(tmp_path, MADE, "val")
    write(tmp_path / "val.txt", "".join(f"images/val/{p.name}.png\n" for p in MADE))
    assert read(write(tmp_path / "a.data", "valid=val.txt\neval=coco\n"))[0] == sizes_of(MADE)


def test_two_folders_of_labels_for_the_same_images(tmp_path):
    (write_yolo(tmp_path, MADE) / "labels").rename(tmp_path / "tidy-labels")
    write_yolo(tmp_path, pictures(9, seed=1), images=False)
    assert "label the same image" in str(refusal(tmp_path))
    assert read(tmp_path / "tidy-labels")[0] == sizes_of(MADE)


def test_sequences_as_mot_has_them(tmp_path):
    for name, side in (("a", 100), ("b", 200)):
        image(tmp_path / name / "img1/000001.jpg", side, side)
        write(tmp_path / name / "gt/gt.txt", "1,1,5,5,10,20,1,1,1\n")
        write(tmp_path / name / "det/det.txt", "1,-1,5,5,11,21,0.4\n")
    columns = {"image": "1", "xmin": "3", "ymin": "4", "w": "5", "h": "6"}
    sizes, dataset = read(tmp_path, columns=columns, resize="letterbox", size=200)
    assert (sizes, "together" in dataset.notes[-1]) == ([[10, 20], [20, 40]], True)


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_a_column_of_splits(tmp_path, name):
    write(tmp_path / name, "a.png,5,5,15,25,train\nb.png,5,5,35,45,val\n")
    columns = dict(zip(("image", "xmin", "ymin", "xmax", "ymax", "split"), "123456", strict=True))
    assert [read(tmp_path, columns=columns, split=s)[0] for s in ("", "val")] == [
        [[10, 20]],
        [[30, 40]],
    ]


def test_images_of_one_name_in_many_folders(tmp_path):
    made = [
        Picture(f"clip{n}/000001", [("cat", 0, 0, 10, 10)], 100 * n, 100 * n) for n in (1, 2, 4)
    ]
    for picture in made:
        image(tmp_path / "frames" / f"{picture.name}.png", picture.width, picture.height)
    assert read(write_as("csv", tmp_path, made), resize="letterbox", size=400)[0] == [
        [10, 10],
        [20, 20],
        [40, 40],
    ]


def test_ultralytics_looks_for_its_path_among_datasets(tmp_path):
    mine, other = datasets.pictures(6), datasets.pictures(4, seed=1)
    datasets.write_yolo(tmp_path / "datasets/mine", mine, "train")
    datasets.write_yolo(tmp_path / "datasets/other", other, "train")
    write(tmp_path / "mine.yaml", "path: mine\ntrain: images/train")
    assert read(tmp_path)[0] == read(tmp_path / "mine.yaml")[0] == datasets.sizes_of(mine)


@pytest.mark.parametrize("ending", [".txt", "_list.txt"])
def test_paddles_lists_are_splits(tmp_path, ending):
    made = datasets.pictures(6)
    datasets.write_voc(tmp_path / "annotations", made)
    for split, members in (("train", made[:4]), ("val", made[4:])):
        pairs = (f"./images/{p.name}.png ./annotations/{p.name}.xml\n" for p in members)
        write(tmp_path / f"{split}{ending}", "".join(pairs))
    assert read(tmp_path)[0] == datasets.sizes_of(made[:4])
    assert read(tmp_path, split="val")[0] == datasets.sizes_of(made[4:])


def test_a_voc_root_tag_in_capitals(tmp_path):
    (picture,) = made = datasets.pictures(1)
    write(tmp_path / "a.xml", datasets.voc_text(picture).replace("annotation>", "Annotation>"))
    assert read(tmp_path)[0] == datasets.sizes_of(made)


@pytest.mark.parametrize("home", [".", "splits"])
@pytest.mark.parametrize("line", ["{0}", "images/{0}.png", "/mnt/{0}.png /mnt/{0}.xml"])
def test_other_lists_beside_voc_files_are_splits_too(tmp_path, home, line):
    datasets.write_voc(tmp_path / "annotations", MADE)
    for split, members in (("train", MADE[:4]), ("val", MADE[4:])):
        write(tmp_path / home / f"{split}.txt", "\n".join(line.format(p.name) for p in members))
    assert read(tmp_path)[0] == sizes_of(MADE[:4])


def test_a_listed_name_that_two_folders_have_decides_nothing(tmp_path):
    other = pictures(9, seed=1)
    datasets.write_voc(tmp_path / "train", MADE)
    datasets.write_voc(tmp_path / "val", other)
    write(tmp_path / "train.txt", "\n".join(f"train/{p.name}.png" for p in MADE))
    assert read(tmp_path)[0] == sizes_of(MADE)


def test_a_yaml_that_leads_nowhere_does_not_hide_pooling(tmp_path):
    write_yolo(tmp_path / "one", MADE)
    write_yolo(tmp_path / "two", pictures(5, seed=1))
    write(tmp_path / "data.yaml", "path: gone\ntrain: images/train\n")
    assert any("together" in note for note in read(tmp_path, resize="stretch")[1].notes)
