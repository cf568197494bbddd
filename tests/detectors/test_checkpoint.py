"""Checkpoints laid out as PyTorch saves them. `make test-consumers` reads real ones."""

import io
import json
import os
import pickle
import random
import zipfile

import numpy as np
import pytest

import anchorsmith
from anchorsmith import InputError
from anchorsmith.detectors.config import Config
from support import plain
from support.datasets import write
from support.stack import cli

CELLS = np.arange(1, 13).reshape(2, 3, 2) / 4
PIXELS = (CELLS * np.reshape([16, 32], (2, 1, 1))).reshape(6, 2)


class Call:
    """Pickles as a call, with a state."""

    def __init__(self, function, *arguments, **state):
        self.reduced = function, arguments, state or None

    def __reduce__(self):
        return self.reduced


def checkpoint(path, cells=CELLS, extra=None, hyp=None):
    storages = []

    def tensor(values):
        # Transposed and after an offset, as a view may be.
        storages.append(np.append(0, values.T).astype("<f2"))
        steps = tuple(step // 8 for step in np.asfortranarray(values, float).strides)
        return Call(slice, storages[-1], 1, values.shape, steps)

    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            if isinstance(value, np.ndarray):
                key = next(n for n, each in enumerate(storages) if each is value)
                return "storage", complex, str(key), "cpu", len(value)
            return None

    def model(cells):
        buffers = {} if cells is None else {"anchors": tensor(cells)}
        head = Call(object, _buffers=buffers, stride=tensor(np.array([16, 32])))
        return Call(object, _modules={"model": Call(object, _modules={"0": head})}, hyp=hyp)

    data = io.BytesIO()
    Pickler(data, 2).dump(
        {"model": model(CELLS * 2), "ema": model(cells), "opt": {"imgsz": 320}, "x": extra}
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "best/data.pkl", data.getvalue().replace(b"__builtin__\ncomplex", b"torch\nHalfStorage")
        )
        for key, values in enumerate(storages):
            archive.writestr(f"best/data/{key}", values.tobytes())
    return path


def test_it_gives_the_anchors_strides_and_size_and_runs_nothing(tmp_path):
    path = checkpoint(tmp_path / "best.pt", extra=Call(os.mkdir, str(tmp_path / "made")))
    spec = anchorsmith.check(plain.random_sizes(100), config=path).spec
    assert [[a.width, a.height] for a in spec.current] == PIXELS.tolist()
    assert (spec.strides, spec.size.width, list(tmp_path.iterdir())) == ([16, 32], 320, [path])


def test_decoders_get_the_trained_anchors_and_no_others(tmp_path):
    path = checkpoint(tmp_path / "best.pt", CELLS + 1 / 64)
    exact = PIXELS + np.repeat([0.25, 0.5], 3)[:, None]
    assert (
        list(map(float, cli("export", path, "--for", "rknn").stdout.split()))
        == exact.ravel().tolist()
    )
    assert (
        json.loads(cli("export", path, "--for", "hailo").stdout)["bbox_decoders"][1]["w"]
        == exact[3:, 0].round().tolist()
    )
    result = anchorsmith.fit(plain.random_sizes(100), config=path)
    for refused in (lambda: result.export("rknn"), lambda: anchorsmith.fit(path, detector="hailo")):
        with pytest.raises(InputError, match=r"export MODEL\.pt"):
            refused()
    with pytest.raises(InputError, match="model's YAML"):
        result.apply(path)


def test_other_files_are_refused_with_the_cause(tmp_path):
    for path, words in [
        (checkpoint(tmp_path / "v8.pt", None), "anchor-free"),
        (write(tmp_path / "pointer.pt", "version https://git-lfs"), "not a whole"),
        (tmp_path / "absent.pt", "cannot read"),
    ]:
        with pytest.raises(InputError, match=words):
            Config(path)


def test_damage_gives_a_refusal_and_no_traceback(tmp_path):
    with zipfile.ZipFile(checkpoint(tmp_path / "best.pt")) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    draw, refused = random.Random(0), 0
    for _ in range(300):
        data = bytearray(members["best/data.pkl"])
        data[draw.randrange(len(data))] = draw.randrange(256)
        with zipfile.ZipFile(tmp_path / "bad.pt", "w") as archive:
            for name, content in (members | {"best/data.pkl": data}).items():
                archive.writestr(name, content)
        try:
            Config(tmp_path / "bad.pt")
        except InputError:
            refused += 1
    assert refused > 100


def test_its_own_hyperparameters_are_used(tmp_path):
    path = checkpoint(tmp_path / "best.pt", hyp={"anchor_t": 2.0, "scale": 0.9, "lr0": 0.01})
    sizes = plain.random_sizes(100)
    check = anchorsmith.check(sizes, config=path)
    assert (check.spec.anchor_t, dict(check.spec.hyperparameters)) == (2, {"scale": 0.9})
    assert "Assumes your scale=0.9, and otherwise YOLOv5's" in str(check)
    assert anchorsmith.check(sizes, config=path, anchor_t=3).spec.anchor_t == 3


def test_hailo_gets_whole_numbers_and_is_told_of_rounding(tmp_path):
    run = cli("export", checkpoint(tmp_path / "best.pt", CELLS + 0.02), "--for", "hailo")
    assert json.loads(run.stdout)["bbox_decoders"][0]["w"] == [4, 12, 20]
    assert "rounded" in run.stderr


@pytest.mark.parametrize(
    "steps",
    [
        pickle.EMPTY_TUPLE + pickle.TUPLE1 * 500_000,
        b")q\0" + b"h\0\x86q\0" * 60,
        b")q\0" + b"h\0\x86(eq\0" * 60,
        b")r\0\0\0\x06",
    ],
    ids=["deep", "shared", "shared and appended to", "far in the memo"],
)
def test_a_key_that_would_cost_much_is_refused_unbuilt(tmp_path, steps):
    with zipfile.ZipFile(tmp_path / "bad.pt", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("best/data.pkl", b"\x80\2}" + steps + b"Ns.")
    run = cli("export", tmp_path / "bad.pt", "--for", "rknn", before="ulimit -t 20")
    assert (run.returncode, "not a whole" in run.stderr) == (2, True)
