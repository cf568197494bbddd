import pyarrow as pa
import pytest
from pyarrow import parquet

from support.datasets import image, read, refusal, write

SIZES = [[40.5, 20], [60, 70]]
LETTERBOXED = {"resize": "letterbox", "size": 200}


@pytest.mark.parametrize(
    "text",
    [
        "filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,50,30,90.5,50\na.jpg,dog,0,0,60,70",
        ",YMAX,XMax,Y Min,x_min,File Name\n0,50,90.5,30,50,a.jpg\n1,70,60,0,0,a.jpg",
        "image;x1;y1;x2;y2\na.jpg;50;30;90,5;50\n;;;;\n\na.jpg;0;0;60;70\n",
        'image,x0,y0,x1,y1\na.jpg,50,30,"90,5",50\na.jpg, 0, 0, 60, 70\n',
        "My boxes\n\nimage\tleft\ttop\twidth\theight\na\t50\t30\t40.5\t20\na\t0\t0\t60\t70",
        "sep=;\nimage;cx;cy;w;h;note\na.jpg;70;40;40.5;20\na.jpg;30;35;60;70;x;\n",
        "image,x,y,w,h\na.jpg,150,80,40.5,20\na.jpg,0,0,60,70",
        "image,x,y,w,h\na.jpg,179,90,40.5,20\na.jpg,170,65,60,70",
        "image,width,height,xmin,ymin,xmax,ymax\na.jpg,40.5,20,50,30,90.5,50\na.jpg,60,70,0,0,60,70",
        'image_id,width,height,bbox\nb,200,100,"[50, 30, 40.5, 20]"\nb,200,100,"[0, 0, 60, 70]"',
        "ImageID,LabelName,XMin,XMax,YMin,YMax\na,/m/1,0.25,0.4525,0.3,0.5\na,/m/2,0,0.3,0,0.7",
        "filename,xmin,ymin,xmax,ymax\nempty.jpg,,,,\na.jpg,50,30,90.5,50\na.jpg,0,0,60,70",
    ],
)
def test_tables_as_people_keep_them(tmp_path, text):
    image(tmp_path / "a.jpg")
    write(tmp_path / "boxes.csv", text)
    sizes, dataset = read(tmp_path, **LETTERBOXED)
    assert (sizes, dict(dataset.skipped), dataset.clipped) == (SIZES, {}, 0)


def test_a_mapping_serves_the_rest(tmp_path):
    rows = "a.jpg,50,30,90.5,50,cat\na.jpg,0,0,60,70,dog\n"
    roles = ["image", "xmin", "ymin", "xmax", "ymax", "class"]
    write(tmp_path / "boxes.csv", rows)
    assert read(tmp_path, columns=dict(zip(roles, "123456", strict=True)))[0] == SIZES
    write(tmp_path / "boxes.csv", "p,q,r,s,t,u\n" + rows)
    assert "--columns" in str(refusal(tmp_path))
    for columns in ("123456", "pqrstu"):
        sizes, dataset = read(tmp_path, columns=dict(zip(roles, columns, strict=True)))
        assert (sizes, dict(dataset.skipped)) == (SIZES, {})


def test_bad_rows_keep_their_lines(tmp_path):
    good = "".join(f"a,0,0,{5 + i},5,0\n" for i in range(4))
    write(
        tmp_path / "a.csv",
        f"title\nimage,x1,y1,x2,y2,IsGroupOf\n\na,1,2\na,0,0,x,5,0\na,0,0,3,3,1\n{good}",
    )
    found = {(p.reason, p.line) for p in read(tmp_path)[1].problems}
    assert found == {("malformed", 4), ("not_a_number", 5), ("crowd", 6)}


@pytest.mark.parametrize("row", ['a,0,0,"1,024",5', "a;0;0;1.024;5"])
def test_thousands_or_decimals_is_not_guessed(tmp_path, row):
    write(tmp_path / "a.csv", row[1].join(["image", "x1", "y1", "x2", "y2"]) + "\n" + row)
    assert "thousands" in str(refusal(tmp_path, resize="none"))


@pytest.mark.parametrize("number", ["1,024.5", "1.024,5", "1 024,5", "1\u00a0024,5", "1'024.5"])
def test_thousands_that_leave_no_doubt(tmp_path, number):
    write(tmp_path / "a.csv", f"image;x1;y1;x2;y2\na;0;0;{number};5")
    assert read(tmp_path)[0] == [[1024.5, 5]]


def test_a_column_may_declare_splits(tmp_path):
    write(tmp_path / "a.csv", "split,image,x1,y1,x2,y2\ntrain,a,0,0,60,70\ntest,b,0,0,5,5\n")
    assert (read(tmp_path)[0], read(tmp_path, split="all")[1].images) == ([[60, 70]], 2)


def test_parquet_with_a_box_a_row(tmp_path):
    columns = {"image_id": [7, 7], "x1": [50, 0], "y1": [30, 0], "x2": [90.5, 60], "y2": [50, 70]}
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    sizes, dataset = read(tmp_path)
    assert (sizes, dataset.format, dataset.images) == (SIZES, "parquet", 1)


def test_parquet_as_on_the_hub(tmp_path):
    record = {
        "image": {"bytes": image(tmp_path / "elsewhere/x.jpg").read_bytes()},
        "objects": {"bbox": [[50, 30, 40.5, 20], [0, 0, 60, 70]], "category": [0, 1]},
    }
    parquet.write_table(pa.Table.from_pylist([record]), tmp_path / "train-00000-of-00001.parquet")
    assert read(tmp_path, **LETTERBOXED)[0] == SIZES
