import re

import pytest
import yaml

import anchorsmith
from anchorsmith import InputError, v1
from anchorsmith.detectors.config import Config
from support import datasets, plain
from support.configs import ANCHOR_BLOCK, DARKNET_CFG, MODEL_YAML, REGION_CFG
from support.datasets import write
from support.stack import cli

SIZES = plain.random_sizes(2000)


def current(result):
    return [[anchor.width, anchor.height] for anchor in result.message.spec.current]


def test_a_model_yaml_gives_strides_and_current_anchors(tmp_path):
    result = anchorsmith.fit(SIZES, config=write(tmp_path / "m.yaml", MODEL_YAML))
    assert [level.stride for level in result.levels] == [8, 16, 32]
    assert (current(result)[0], current(result)[-1]) == ([10, 13], [373, 326])
    assert (result.message.spec.detector, result.message.baseline.title) == ("yolov5", "Current")


def test_a_darknet_cfg_gives_its_input_and_goes_by_masks(tmp_path):
    result = anchorsmith.fit(SIZES, config=write(tmp_path / "m.cfg", DARKNET_CFG))
    spec = result.message.spec
    assert (spec.strides, spec.size.width, spec.size.height) == ([16, 32], 416, 320)
    assert spec.resize == v1.Spec.STRETCH
    assert current(result) == [[23, 27], [37, 58], [81, 82], [81, 82], [135, 169], [344, 319]]
    boxed = write(tmp_path / "b.cfg", DARKNET_CFG.replace("channels", "letter_box=1\nchannels"))
    assert anchorsmith.fit(SIZES, config=boxed).message.spec.resize == v1.Spec.LETTERBOX


def test_an_auxiliary_head_and_yolov7s_modules(tmp_path):
    text = MODEL_YAML.replace("Focus, [8, 3]", "ReOrg, []").replace(
        "nn.MaxPool2d, [2, 2, 0]", "MP, []"
    )
    text = text.replace("[2, 6, 4], 1, Detect", "[2, 6, 4, 2, 3, 4], 1, IAuxDetect")
    model = Config(write(tmp_path / "m.yaml", text)).model
    assert (model.detector, model.strides) == ("yolov7", [8, 16, 32])


@pytest.mark.parametrize(
    ("text", "strides"),
    [
        (MODEL_YAML.replace("Focus, [8, 3]", "MyFocus, [8, 3]"), [8, 16, 32]),
        (DARKNET_CFG.replace("[maxpool]", "[mine]"), [16, 32]),
    ],
    ids=["yaml", "cfg"],
)
def test_unknown_layers_ask_for_the_strides(tmp_path, text, strides):
    config = write(tmp_path / "model", text)
    assert "--strides" in str(datasets.refusal(SIZES, config=config))
    own = anchorsmith.fit(SIZES, config=config, strides=strides, refit=True)
    other = anchorsmith.fit(
        SIZES, detector="darknet", strides=strides, size="416x320" if len(strides) == 2 else 640
    )
    saved = write(tmp_path / "r.json", other.to_json())
    assert "--strides" in cli("apply", saved, config).stderr
    assert (
        "has the strides"
        in cli("apply", saved, config, "--strides", ",".join(str(2 * s) for s in strides)).stderr
    )
    own.apply(config)
    assert [[a.width, a.height] for a in Config(config).model.current] == own.anchors.tolist()
    assert cli("apply", saved, config, "--strides", ",".join(map(str, strides))).returncode == 0
    assert [[a.width, a.height] for a in Config(config).model.current] == other.anchors.tolist()


def test_the_layers_of_forks(tmp_path):
    face = MODEL_YAML.replace("Focus, [8, 3]", "StemBlock, [8, 3, 2]")
    assert Config(write(tmp_path / "m.yaml", face)).model.strides == [16, 32, 64]
    yolor = (
        DARKNET_CFG.replace("[maxpool]\nsize=2\nstride=2", "[reorg]")
        .replace("[yolo]", "[control_channels]\n[yolo]")
        .replace("layers = -3", "layers = -4")
    )
    config = write(tmp_path / "m.cfg", yolor)
    result = anchorsmith.fit(SIZES, config=config, refit=True)
    result.apply(config)
    assert (
        Config(config).model.strides,
        [[a.width, a.height] for a in Config(config).model.current],
    ) == (
        [16, 32],
        result.anchors.tolist(),
    )


def test_yolov5_scales_by_the_long_side_alone(tmp_path):
    source, config = (
        datasets.write_voc(tmp_path / "set", datasets.pictures()),
        write(tmp_path / "m.yaml", MODEL_YAML),
    )
    assert anchorsmith.fit(source, config=config, size="640x384") == anchorsmith.fit(
        source, config=config
    )
    within = anchorsmith.fit(source, size="640x384")
    assert "long side alone" in within.export("yolov5").notes[-1]
    with pytest.raises(InputError, match="640x384"):
        within.apply(config)


@pytest.mark.parametrize(
    ("detector", "written"),
    [
        ("detectron2", "sizes=32,64,128,256,512 ratios=2,1,0.5"),
        (
            "torchvision",
            {"sizes": ((32,), (64,), (128,), (256,), (512,)), "aspect_ratios": (0.5, 1, 2)},
        ),
        ("mmdet-rpn", "scales=[8], ratios=[0.5, 1.0, 2.0]"),
        ("mmdet-retinanet", "octave_base_scale=4, scales_per_octave=3, ratios=[0.5, 1, 2]"),
        ("tensorflow", "anchor_scale: 4 aspect_ratios: [1, 2, 0.5] scales_per_octave: 2"),
        (
            "yolov5",
            "cells=1.25,1.625 2,3.75 4.125,2.875 1.875,3.8125 3.875,2.8125 3.6875,7.4375 "
            "3.625,2.8125 4.875,6.1875 11.65625,10.1875",
        ),
    ],
)
def test_current_anchors_as_their_detector_writes_them(detector, written):
    stock, given = (anchorsmith.fit(SIZES, detector=detector, current=c) for c in (None, written))
    assert given.message.baseline.anchors == stock.message.baseline.anchors
    assert given.levels == stock.levels


def test_tensorflows_ratios_are_of_width_to_height_and_cells_are_noticed():
    wide = anchorsmith.fit(
        SIZES, detector="tensorflow", current="anchor_scale=4 aspect_ratios=4"
    ).message
    assert (wide.baseline.anchors[0], len(wide.aspect_ratios)) == (
        v1.Anchor(width=64, height=16),
        1,
    )
    cells = "0.57,0.68 1.87,2.06 3.34,5.47 7.88,3.53 9.77,9.17"
    assert "cells=" in str(datasets.refusal(SIZES, detector="darknet-v2", current=cells))
    assert (
        anchorsmith.check(SIZES, detector="darknet-v2", current=f"pixels={cells}")
        .spec.current[0]
        .width
        == 0.57
    )
    assert "sizes=32" in str(
        datasets.refusal(SIZES, detector="torchvision", current="scales=4 ratios=1")
    )


@pytest.mark.parametrize(
    "text", [MODEL_YAML, DARKNET_CFG, REGION_CFG], ids=["yaml", "cfg", "region"]
)
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gbk", "\n")]
)
@pytest.mark.parametrize("more", [0, 1])
def test_apply_writes_exactly_the_result_and_keeps_the_rest(tmp_path, text, encoding, end, more):
    before = text.replace("\n", end)
    config = write(tmp_path / "model", before.encode(encoding))
    config.chmod(0o640)
    model = Config(config).model
    result = anchorsmith.fit(SIZES, config=config, anchors=model.anchors + model.levels * more)
    result.apply(config)
    assert [[a.width, a.height] for a in Config(config).model.current] == result.anchors.tolist()
    after = config.read_bytes().decode(encoding)
    assert re.sub(r"[\d., ]", "", after) == re.sub(r"[\d., ]", "", before)
    assert (config.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o640, [config])


def test_darknet_masks_num_and_filters_follow(tmp_path):
    config = write(tmp_path / "m.cfg", DARKNET_CFG)
    anchorsmith.fit(SIZES, config=config, anchors=8).apply(config)
    assert re.findall(r"(?:mask = |num=|filters=)(.*)", config.read_text())[4:] == [
        *("28", "4,5,6,7", "8"),
        *("28", "0,1,2,3", "8"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        MODEL_YAML.replace(ANCHOR_BLOCK, "anchors: 3  # a count\n"),
        yaml.safe_dump(yaml.safe_load(MODEL_YAML)),
        yaml.safe_dump(yaml.safe_load(MODEL_YAML), default_flow_style=True),
        yaml.safe_dump(yaml.safe_load(MODEL_YAML) | {"anchors": 3}, default_flow_style=True),
    ],
    ids=["count", "block", "flow", "count in flow"],
)
def test_other_ways_to_write_the_anchors(tmp_path, text):
    config = write(tmp_path / "m.yaml", text)
    result = anchorsmith.fit(SIZES, config=config, anchors=12)
    result.apply(config)
    expected = yaml.safe_load(text) | {"anchors": result.anchors.reshape(3, 8).tolist()}
    assert yaml.safe_load(config.read_text()) == expected
    assert ("# a count" in config.read_text()) == ("# a count" in text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("lr0: 0.01\nanchor_t: 4.0\nanchors: 3\n", "hyperparameters"),
        (MODEL_YAML.replace(ANCHOR_BLOCK, ""), "anchor-free"),
        ("train: images\nnames: [a]\n", "no `head`"),
        ("a: [", "not valid YAML"),
        ("[net]\nwidth=32\n[convolutional]\n", "no [yolo]"),
        (DARKNET_CFG, "strides [16, 32]"),
    ],
)
def test_apply_refuses_and_leaves_the_file(tmp_path, text, words):
    config = write(tmp_path / "file", text)
    with pytest.raises(InputError, match=re.escape(words)):
        anchorsmith.fit(SIZES, detector="yolov5").apply(config)
    assert config.read_text() == text


@pytest.mark.parametrize("options", [{"size": 1280}, {"resize": "none"}])
def test_apply_refuses_anchors_for_another_input(tmp_path, options):
    config = write(tmp_path / "m.cfg", DARKNET_CFG)
    result = anchorsmith.fit(SIZES, config=config, **options)
    with pytest.raises(InputError, match="--force"):
        result.apply(config)
    assert config.read_text() == DARKNET_CFG
    result.apply(config, force=True)
    assert [[a.width, a.height] for a in Config(config).model.current] == result.anchors.tolist()


def test_from_fit_to_a_checked_config_on_the_command_line(service, tmp_path):
    lines = [datasets.Picture(f"{i}", [("cat", 0, 0, 100 + i, 1 + i % 3)]) for i in range(60)]
    source, config = (
        datasets.write_voc(tmp_path / "text", lines),
        write(tmp_path / "m.yaml", MODEL_YAML),
    )
    server = "--server", service.address
    failed = cli("check", source, "--config", config, *server)
    assert (failed.returncode, "training boxes are missed" in failed.stdout) == (1, True)

    saved = write(
        tmp_path / "r.json", cli("fit", source, "--config", config, "--json", *server).stdout
    )
    name = anchorsmith.Result.load(saved).message.name
    assert str(config) not in saved.read_text()
    assert cli("check", source, "--result", saved).returncode == 0
    assert "\n+  - [" in cli("apply", saved, config, "--diff").stdout
    assert config.read_text() == MODEL_YAML
    advice = cli("apply", name, config, *server).stdout
    assert all(words in advice for words in (f"--cfg {config}", "--noautoanchor", "warm-up"))
    assert cli("check", source, "--config", config).returncode == 0
    assert cli("check", source, "--config", config, "--min-iou", 0.99).returncode == 1

    exported = service.client.export(name).text
    assert exported == cli("export", saved).stdout == cli("export", name, *server).stdout
    assert yaml.safe_load(exported)["anchors"] == yaml.safe_load(config.read_text())["anchors"]


def test_a_count_of_anchors_is_not_anchors_in_use(tmp_path):
    config = write(tmp_path / "m.yaml", MODEL_YAML.replace(ANCHOR_BLOCK, "anchors: 3\n"))
    assert not anchorsmith.fit(SIZES, config=config).message.HasField("verdict")
    with pytest.raises(InputError, match="no anchors to check"):
        anchorsmith.check(SIZES, config=config)


@pytest.mark.parametrize(
    ("written", "words"), [("", "cannot be"), ("99,99 40,40 9,9", "finest level first")]
)
def test_current_anchors_that_are_missing_or_upside_down(written, words):
    assert words in str(datasets.refusal(SIZES, detector="yolov5", current=written))


def test_a_result_with_new_masks_says_so_and_passes_its_check(tmp_path):
    source = datasets.write_voc(
        tmp_path / "set", [datasets.Picture(f"{n}", [("cat", 0, 0, 5, 3)]) for n in range(40)]
    )
    result = anchorsmith.fit(source, detector="yolov4-tiny")
    assert any("change the masks" in reason for reason in result.message.verdict.reasons)
    assert (
        cli("check", source, "--result", write(tmp_path / "r.json", result.to_json())).returncode
        == 0
    )


@pytest.mark.parametrize("width", ["nan", "inf", "1e30"])
def test_a_number_that_no_model_has_is_refused_with_its_file(tmp_path, width):
    with pytest.raises(InputError, match=r"m\.cfg"):
        Config(write(tmp_path / "m.cfg", DARKNET_CFG.replace("width=416", f"width={width}")))
