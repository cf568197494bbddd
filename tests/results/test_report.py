import shutil

import lxml.html
import numpy as np
import pytest
from lxml import etree
from PIL import Image

import anchorsmith
from support import datasets, plain
from support.configs import ANCHOR_BLOCK, MODEL_YAML
from support.datasets import Picture, write
from support.stack import cli

HOSTILE = '<script>alert("x")</script>{{ 7 * 7 }}&amp;划痕'


def test_a_report_is_drawn_from_the_result_alone_and_names_stay_text(tmp_path):
    made = datasets.pictures(100)
    made.append(Picture("<img src=x>图", [(HOSTILE, 0, 0, 190, 1), (HOSTILE, 5, 5, 5, 9)]))
    source = datasets.write_csv(tmp_path / "set", made)
    model = write(tmp_path / "m.yaml", MODEL_YAML.replace(ANCHOR_BLOCK, "anchors: 3\n"))
    saved = write(tmp_path / "r.json", cli("fit", source, "--config", model, "--json").stdout)
    shutil.rmtree(source)
    outputs = [tmp_path / name for name in ("r.html", "r.png", "r.svg")]
    assert cli("report", saved, *(f"--output={path}" for path in outputs)).returncode == 0

    page = lxml.html.parse(outputs[0])
    assert not page.xpath("//script | //img | //link | //*[@src or @href]")
    cells = [cell.text_content() for cell in page.xpath("//td")]
    assert (cells.count(HOSTILE), cells.count("<img src=x>图.png")) == (2, 1)
    assert "no_area" in cells
    assert page.xpath("string(//pre)") == anchorsmith.Result.load(saved).export().text
    assert len(page.xpath("//svg")) == 4
    assert Image.open(outputs[1]).size == (1200, 1280)
    assert len(etree.parse(outputs[2]).xpath("//*[@rx]")) == 9 + 1


def test_charts_hold_every_box_and_the_worst_ones():
    sizes = plain.random_sizes(30_000)
    result = anchorsmith.fit(sizes)
    charts = result.message.charts
    best = plain.iou(sizes, result.anchors).max(axis=1)
    np.testing.assert_allclose(charts.fitted_iou, np.histogram(best, 20, (0, 1))[0], atol=2)
    assert [box.iou for box in charts.worst] == pytest.approx(np.sort(best)[:10], abs=1e-4)
    edges = np.geomspace(charts.low_px, charts.high_px, 65)
    counts = np.histogram2d(sizes[:, 1], sizes[:, 0], edges)[0]
    assert counts.sum() == len(sizes)
    shades = np.frombuffer(charts.density, np.uint8).reshape(64, 64)
    np.testing.assert_allclose((shades / 255) ** 2, counts / counts.max(), atol=0.02)


@pytest.mark.parametrize("options", [{}, {"detector": "torchvision-retinanet"}, {"anchors": 1}])
def test_every_kind_of_result_has_a_page(tmp_path, options):
    anchorsmith.fit(plain.random_sizes(200), **options).report(tmp_path / "r.html")
    assert "200 boxes" in (tmp_path / "r.html").read_text("utf-8")


def test_a_report_does_not_replace_a_file_that_was_not_named(tmp_path):
    datasets.write_voc(tmp_path, datasets.pictures())
    assert cli("report", ".", cwd=tmp_path).stdout == "report.html\n"
    assert cli("report", ".", cwd=tmp_path).returncode == 2
