from support import datasets
from support.datasets import coco_document, read, refusal, sizes_of, write, write_coco

MADE = datasets.pictures()


def test_ids_may_be_text_and_keys_in_any_order(tmp_path):
    document = dict(reversed(coco_document(MADE).items()))
    for annotation in document["annotations"][::2]:
        annotation["image_id"] = str(annotation["image_id"])
        annotation["bbox"] = [str(value) for value in annotation["bbox"]]
    assert read(write(tmp_path / "a.json", document)) == read(write_coco(tmp_path / "b", MADE))


def test_crowds_and_broken_annotations_are_counted(tmp_path):
    document = coco_document(MADE)
    document["annotations"] += [
        {"image_id": 0, "bbox": [0, 0, 5, 5], "iscrowd": 1},
        {"image_id": 99, "bbox": [0, 0, 5, 5]},
        {"image_id": 0, "bbox": []},
        {"image_id": 0},
    ]
    sizes, dataset = read(write(tmp_path / "a.json", document))
    assert sizes == sizes_of(MADE)
    assert dict(dataset.skipped) == {"crowd": 1, "unknown_image": 1, "malformed": 2}


def test_companion_files_are_not_more_boxes(tmp_path):
    for kind in ("instances", "person_keypoints", "captions"):
        write_coco(tmp_path / "annotations", MADE[:8], f"{kind}_train2017.json")
        write_coco(tmp_path / "annotations", MADE[8:], f"{kind}_val2017.json")
    assert read(tmp_path)[0] == sizes_of(MADE[:8])
    assert read(tmp_path, split="all")[0] == sizes_of(MADE)


def test_parts_add_up_but_a_subset_beside_its_whole_is_refused(tmp_path):
    write_coco(write_coco(tmp_path, MADE[:8], "one.json"), MADE[8:], "two.json")
    assert read(tmp_path)[0] == sizes_of(MADE)
    write_coco(tmp_path, MADE[:2], "mini.json")
    assert "mini.json and one.json" in str(refusal(tmp_path))


def test_two_images_with_one_id_are_refused(tmp_path):
    document = coco_document(MADE)
    document["images"][1]["id"] = 0
    assert "two different images have the id 0" in str(
        refusal(write(tmp_path / "a.json", document))
    )
