import pytest

from support.datasets import Picture, read, refusal, voc_object, voc_text, write


def test_fractions_in_any_order_of_tags(tmp_path):
    box = "<ymax> 30.5 </ymax><xmax>20.25</xmax><ymin>10</ymin><xmin>10</xmin>"
    extra = f"<object><bndbox>{box}</bndbox><name>cat</name></object>"
    write(tmp_path / "a.xml", voc_text(Picture("a"), extra))
    assert read(tmp_path)[0] == [[10.25, 20.5]]


def test_parts_are_not_objects_and_difficult_ones_are_kept(tmp_path):
    part = voc_object("head", 1, 1, 5, 5).replace("object>", "part>")
    extra = voc_object("person", 0, 0, 40, 80, f"<difficult>1</difficult>{part}")
    write(tmp_path / "a.xml", voc_text(Picture("a"), extra))
    assert read(tmp_path)[0] == [[40, 80]]


def test_a_missing_tag_does_not_shift_the_others(tmp_path):
    short = voc_object("cat", 0, 0, 9, 9).replace("<xmax>9</xmax>", "")
    extra = short + voc_object("cat", 0, 0, 20, 30) + voc_object("cat", 0, 0, 40, 50)
    write(tmp_path / "a.xml", voc_text(Picture("a"), extra))
    sizes, dataset = read(tmp_path)
    assert (sizes, dict(dataset.skipped)) == ([[20, 30], [40, 50]], {"not_a_number": 1})


@pytest.mark.parametrize(
    ("declared", "saved"), [("GBK", "gbk"), ("gb2312", "gbk"), ("utf-8", "utf-16")]
)
def test_declared_encodings(tmp_path, declared, saved):
    text = voc_text(Picture("a", [("猫", 0, 0, 20, 30)]))
    clean = read(write(tmp_path / "a.xml", text))
    declaration = f'<?xml version="1.0" encoding="{declared}"?>'
    assert read(write(tmp_path / "a.xml", (declaration + text).encode(saved))) == clean


@pytest.mark.parametrize("value", ['"20"', 'SYSTEM "number.txt"'])
def test_entities_are_neither_expanded_nor_fetched(tmp_path, value):
    write(tmp_path / "number.txt", "20")
    text = voc_text(Picture("a", [("cat", 0, 0, "1&n;", 30)]))
    write(tmp_path / "a.xml", f"<!DOCTYPE annotation [<!ENTITY n {value}>]>{text}")
    assert "entities" in str(refusal(tmp_path))
