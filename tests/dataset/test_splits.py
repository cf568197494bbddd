import pytest

from support import datasets
from support.datasets import read, refusal, sizes_of, write, write_voc, write_yolo

MADE = datasets.pictures(9)
TRAIN, VAL = MADE[:6], MADE[6:]


@pytest.mark.parametrize(
    ("train", "val"), [("train", "valid"), ("a_test_set/train2017", "a_test_set/val2017")]
)
def test_folders_declare_splits(tmp_path, train, val):
    write_voc(tmp_path / train, TRAIN)
    write_voc(tmp_path / val, VAL)
    sizes, dataset = read(tmp_path)
    assert (sizes, dataset.splits) == (sizes_of(TRAIN), ["train"])
    assert "--split" in dataset.notes[0]
    assert read(tmp_path, split="valid")[0] == sizes_of(VAL)
    assert read(tmp_path, split="all")[0] == read(tmp_path, split="train,val")[0] == sizes_of(MADE)
    assert "declares the splits train, val" in str(refusal(tmp_path, split="test"))


def test_train_is_a_split_beside_one_folder_and_a_class_among_more(tmp_path):
    write_voc(tmp_path / "train", TRAIN)
    write_voc(tmp_path / "bus", VAL[:1])
    sizes, dataset = read(tmp_path)
    assert (sizes, "not other (1 files)" in dataset.notes[0]) == (sizes_of(TRAIN), True)
    write_voc(tmp_path / "car", VAL[1:])
    sizes, dataset = read(tmp_path)
    assert (sizes, "together with bus, car" in dataset.notes[0]) == (sizes_of(MADE), True)


def test_image_sets_declare_splits_that_may_overlap(tmp_path):
    write_voc(tmp_path / "Annotations", MADE)
    for name, members in (("train", TRAIN), ("trainval", MADE), ("cat_train", VAL)):
        write(tmp_path / f"ImageSets/Main/{name}.txt", "\r\n".join(p.name for p in members))
    assert read(tmp_path)[0] == sizes_of(TRAIN)
    assert read(tmp_path, split="all")[0] == sizes_of(MADE)


@pytest.mark.parametrize(
    "entries",
    [
        "train: images/a",
        "train: [images/a]",
        "train: ../images/a",
        "train: ./images/a/",
        "path: ../datasets/elsewhere\ntrain: images/a",
        "path:\ntrain: /home/someone/set/images/a",
        r"train: C:\Users\someone\set\images\a",
        "train: list.txt",
        "train: [/content/list.txt, images/a]",
    ],
)
def test_data_yaml(tmp_path, entries):
    write_yolo(write_yolo(tmp_path, TRAIN, "a"), VAL, "b")
    write(tmp_path / "list.txt", "".join(f"/mnt/set/images/a/{p.name}.png\n" for p in TRAIN))
    marker = tmp_path / "ran"
    write(tmp_path / "data.yaml", f"{entries}\nval: images/b\ntest:\ndownload: touch {marker}\n")
    assert read(tmp_path)[0] == read(tmp_path / "data.yaml")[0] == sizes_of(TRAIN)
    assert read(tmp_path, split="val")[0] == sizes_of(VAL)
    assert not marker.exists()


def test_data_yaml_may_stand_apart_from_its_dataset(tmp_path):
    write_yolo(tmp_path / "datasets/set", TRAIN, "train")
    yaml = write(tmp_path / "yolov5/data/set.yaml", "path: ../datasets/set\ntrain: images/train")
    assert read(yaml)[0] == sizes_of(TRAIN)


def test_a_path_that_stands_in_for_another_is_said(tmp_path):
    write(write_yolo(tmp_path, TRAIN, "a") / "data.yaml", "train: /gone/images/a")
    assert read(tmp_path)[1].notes == [
        "/gone/images/a cannot be reached; labels/a stands in for it"
    ]


def test_a_missing_part_of_the_training_split_is_an_error(tmp_path):
    write(write_yolo(tmp_path, TRAIN, "a") / "data.yaml", "train: [images/a, images/gone]")
    assert "images/gone" in str(refusal(tmp_path))
    assert "images/gone" in str(refusal(tmp_path / "data.yaml"))


def test_broken_yaml_is_named(tmp_path):
    write(write_yolo(tmp_path, TRAIN) / "data.yaml", "train: [images\nval: x")
    assert "data.yaml is not valid YAML" in str(refusal(tmp_path))


def test_darknet_data_and_lists(tmp_path):
    for picture in MADE:
        write(tmp_path / f"obj/{picture.name}.txt", datasets.yolo_text(picture))
    datasets.write_images(tmp_path / "obj", MADE)
    write(tmp_path / "train.txt", "".join(f"data/obj/{p.name}.png\n" for p in TRAIN))
    assert read(tmp_path)[0] == sizes_of(TRAIN)
    write(tmp_path / "obj.data", "classes= 3\ntrain  = data/train.txt\nvalid = data/gone.txt\n")
    for source in (tmp_path, tmp_path / "obj.data", tmp_path / "train.txt"):
        assert read(source)[0] == sizes_of(TRAIN)
