import gzip
import io
import shutil
import tarfile
import zipfile

import pytest

from support import datasets
from support.datasets import read, refusal, sizes_of, write
from support.stack import cli

MADE = datasets.pictures()
XML = datasets.voc_text(MADE[0]).encode()


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_reads_like_its_folder(service, tmp_path, kind):
    folder = datasets.write_yolo(
        datasets.write_yolo(tmp_path / "all/数据", MADE, "train"), MADE[:2], "val"
    )
    write(folder / "data.yaml", "train: ../images/train\nval: images/val")
    write(tmp_path / "all/__MACOSX/数据/labels/train/._a.txt", b"\0\5")
    archive = shutil.make_archive(tmp_path / "set", kind, tmp_path / "all")
    assert read(archive) == read(f"{archive}/数据/data.yaml") == read(folder)
    assert service.client.inspect(archive, resize="none").dataset == read(folder)[1]


def tar_of(path, *members):
    with tarfile.open(path, "w") as archive:
        for name, content in members:
            member = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
            else:
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
                archive.addfile(member)
    return path


def test_no_member_leads_out_of_its_archive(tmp_path):
    outside = datasets.write_voc(tmp_path / "outside", MADE)
    archive = tar_of(tmp_path / "a.tar", ("../../up.xml", XML), ("/root.xml", XML))
    assert read(archive)[0] == sizes_of(MADE[:1] * 2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tar", "outside"]
    tar_of(archive, ("a.xml", XML), ("link.xml", outside / "img00001.xml"))
    assert "link to no file of the archive" in str(refusal(archive))
    datasets.write_yolo(outside, MADE)
    tar_of(archive, ("data.yaml", b"train: ../outside/images"))
    assert "no YOLO label files" in str(refusal(f"{archive}/data.yaml"))


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
@pytest.mark.parametrize("length", [100, 2048, 2100])
def test_a_cut_archive_gives_no_result(tmp_path, kind, length):
    datasets.write_voc(tmp_path / "voc", datasets.pictures(200))
    archive = shutil.make_archive(tmp_path / "set", kind, tmp_path / "voc")
    with open(archive, "r+b") as file:
        file.truncate(length)
    assert "cannot read the archive" in str(refusal(archive))


def zip_bomb(folder):
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", bytes(150 << 20))
    return folder / "a.zip", "MAX_EXPANSION"


def tar_bomb(folder, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo("a.json")
    member.size, member.type = 4 << 30, kind
    data = gzip.compress(member.tobuf()) + gzip.compress(bytes(16 << 20)) * 256
    return write(folder / "a.tar.gz", data), "MAX_EXPANSION"


def header_bomb(folder):
    return tar_bomb(folder, tarfile.XHDTYPE)


def deep_folders(folder):
    return tar_of(folder / "a.tar", ("d/" * 500 + "a.xml", XML)), "MAX_DEPTH"


def deep_json(folder):
    return write(
        folder / "a.json", '{"images": [{"file_name": "", "x": ' + "[" * 10**6
    ), "recursion"


def deep_xml(folder):
    return write(folder / "a.xml", "<annotation>" * 10**5), "depth"


def entities(folder):
    levels = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    text = f'<!DOCTYPE annotation [<!ENTITY e0 "ha">{levels}]><annotation>&e12;</annotation>'
    return write(folder / "a.xml", text), "entit"


@pytest.mark.parametrize(
    "make", [zip_bomb, tar_bomb, header_bomb, deep_folders, deep_json, deep_xml, entities]
)
def test_refusal_under_a_cap_on_memory(tmp_path, make):
    source, words = make(tmp_path)
    run = cli("inspect", source, before="ulimit -d 1048576")
    assert (run.returncode, words in run.stderr) == (2, True), run.stderr
