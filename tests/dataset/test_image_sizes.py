import pytest

from support.datasets import Picture, image, read, refusal, write, write_voc

ROW = "0 0.5 0.5 0.5 0.25\n"


@pytest.mark.parametrize("suffix", ["jpg", "JPG", "png", "bmp", "webp", "tif", "gif", "ppm"])
def test_sizes_come_from_headers(tmp_path, suffix):
    write(tmp_path / "labels/a.txt", ROW)
    image(tmp_path / f"images/a.{suffix}", 200, 100)
    assert read(tmp_path)[0] == [[100, 25]]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientations_5_to_8_swap_the_sides(tmp_path, orientation):
    write(tmp_path / "a.txt", ROW)
    image(tmp_path / "a.jpg", 200, 100, orientation, icc_profile=b"long" * 30_000)
    assert read(tmp_path)[0] == [[50, 50] if orientation >= 5 else [100, 25]]


def test_a_declared_size_of_zero_yields_to_the_header(tmp_path):
    write_voc(tmp_path / "Annotations", [Picture(n, [("cat", 0, 0, 50, 50)], 0, 0) for n in "ab"])
    image(tmp_path / "JPEGImages/a.jpg", 320, 100)
    options = {"resize": "letterbox"}
    for source in (tmp_path, tmp_path / "Annotations"):
        sizes, dataset = read(source, **options)
        assert (sizes, dict(dataset.skipped)) == ([[100, 100]], {"no_image_size": 1})
    assert read(tmp_path, image_size="640x480", **options)[0] == [[50, 50], [100, 100]]


def test_images_of_the_same_name_stay_with_their_own_folder(tmp_path):
    for folder, width in (("one", 200), ("two", 400)):
        write(tmp_path / folder / "labels/1.txt", ROW)
        image(tmp_path / folder / "images/1.jpg", width, 100)
    assert read(tmp_path)[0] == [[100, 25], [200, 25]]


def test_a_table_gives_sizes_that_no_header_does(tmp_path):
    for name in "abc":
        write(tmp_path / f"set/{name}.txt", ROW)
    image(tmp_path / "set/a.jpg", 200, 100)
    table = write(tmp_path / "table.csv", "Height;Name;Width\n8;a.jpg;8\n400;x/b.jpg;40\n")
    expected = [[5, 5], [20, 100], [100, 25]]
    assert read(tmp_path / "set", image_sizes=table, image_size="10x20")[0] == expected
    table.rename(tmp_path / "set/sizes.csv")
    assert read(tmp_path / "set", image_size="10x20")[0] == expected


def test_images_may_be_elsewhere(tmp_path):
    write(tmp_path / "notes/a.txt", ROW)
    image(tmp_path / "photos/2020/a.jpg")
    message = str(refusal(tmp_path / "notes"))
    assert all(option in message for option in ("--images", "--image-size", "--resize stretch"))
    assert read(tmp_path / "notes", images=tmp_path / "photos")[0] == [[100, 25]]
    assert read(tmp_path / "notes", resize="stretch")[0] == [[320, 160]]
