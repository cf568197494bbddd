"""Reads the anchors and strides of a YOLOv5 or YOLOv7 checkpoint, without PyTorch.

A checkpoint is a zip of a pickle and the bytes of its tensors. Every class or function that the
pickle names is replaced by an empty stand-in, so nothing is imported and nothing in it runs.
"""

import io
import math
import pickle
import pickletools
import struct
import zipfile
import zlib
from itertools import product
from pathlib import Path
from typing import Any

from anchorsmith.detectors.model import Model
from anchorsmith.detectors.yolov5 import HYPERPARAMETERS
from anchorsmith.detectors.yolov5_layers import detector_of
from anchorsmith.errors import InputError, Reason, invalid

SUFFIXES = (".pt", ".pth")
LARGEST_PICKLE_BYTES, LARGEST_TENSOR_BYTES, MOST_VALUES = 16 << 20, 1 << 20, 4096
NUMBER_FORMATS = {"HalfStorage": "<e", "FloatStorage": "<f", "DoubleStorage": "<d"}
DAMAGE = (
    *(pickle.UnpicklingError, zipfile.BadZipFile, zlib.error, struct.error, EOFError, MemoryError),
    *(ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError),
)


class _StandIn(dict[Any, Any]):
    """Keeps what the real object would have been given: its arguments, state and items."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def extend(self, items: Any) -> None:
        pass

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return type(name, (_StandIn,), {})

    def persistent_load(self, reference: Any) -> Any:
        return reference


def read(path: Path) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            return _model(archive)
    except OSError as error:
        raise InputError(Reason.NOT_FOUND, f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise invalid(f"{path}: {error}") from None
    except DAMAGE:
        raise invalid(
            f"{path} is not a whole YOLOv5 or YOLOv7 checkpoint as train.py saves it with PyTorch "
            "1.6 or later, such as best.pt"
        ) from None


def _model(archive: zipfile.ZipFile) -> Model:
    (name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
    pickled = _member(archive, name, LARGEST_PICKLE_BYTES)
    _refuse_costly(pickled)
    saved = _Unpickler(io.BytesIO(pickled)).load()
    # The moving average is the model that is deployed.
    model = (
        saved
        if saved.__class__ is not dict
        else saved["ema" if saved.get("ema") is not None else "model"]
    )
    layers = list(model.state["_modules"]["model"].state["_modules"].values())
    buffers = layers[-1].state["_buffers"]
    if "anchors" not in buffers:
        raise invalid("the model is anchor-free; it has no anchors to fit or to set")

    def values(tensor: Any) -> list[float]:
        return _values(archive, name.removesuffix("data.pkl"), tensor)

    strides, cells = values(layers[-1].state["stride"]), values(buffers["anchors"])
    each = len(cells) // len(strides)
    sides = [cell * strides[place // each] for place, cell in enumerate(cells)]
    # Where the head keeps them in pixels too, as YOLOv7's does, it decodes with those.
    if "anchor_grid" in buffers and math.prod(buffers["anchor_grid"].arguments[2]) == len(cells):
        sides = values(buffers["anchor_grid"])
    if not all(0 < number < 1e6 for number in sides + strides):
        raise ValueError("not sizes")
    rows = sorted((stride, sides[n * each : (n + 1) * each]) for n, stride in enumerate(strides))
    options = saved.get("opt")
    side = options.get("imgsz") if isinstance(options, dict) else None
    trained_with = dict(model.state.get("hyp") or {})
    return Model(
        detector=detector_of({type(layer).__name__ for layer in layers}, list(map(int, strides))),
        levels=len(strides),
        strides=list(map(int, strides)),
        anchors_a_level=each // 2,
        anchors=[pair for _, row in rows for pair in zip(row[::2], row[1::2], strict=True)],
        size=(side, side) if isinstance(side, int) and 0 < side < 1e6 else None,
        hyperparameters={n: float(trained_with[n]) for n in HYPERPARAMETERS if n in trained_with},
    )


def _refuse_costly(pickled: bytes) -> None:
    """Follows the pickle's stack without building anything.

    Hashing a tuple visits everything within it, however deep or often shared, and the unpickler
    makes room for the highest place in its memo. So a few bytes could cost hours or gigabytes.
    """
    sizes: list[int] = []
    """For each object on the stack: how many things the largest tuple in it holds."""
    marks: list[int] = []
    memo: dict[Any, int] = {}
    for step, argument, _ in pickletools.genops(pickled):
        if step.name in ("POP", "POP_MARK"):
            raise ValueError("only a tuple that holds itself needs these")
        if step.name == "MARK":
            marks.append(len(sizes))
        elif step.name.endswith(("PUT", "MEMOIZE")):
            place = len(memo) if argument is None else argument
            if place > len(memo) + 1:
                raise ValueError("a gap in the memo")
            memo[place] = sizes[-1]
        elif step.name.endswith("GET"):
            sizes.append(memo[argument])
        else:
            taken, first = step.stack_before, len(sizes) - len(step.stack_before)
            if pickletools.markobject in taken:
                first = marks.pop() - taken.index(pickletools.markobject)
            parts = sizes[first:]
            size = 1 + sum(parts) if "TUPLE" in step.name else max(parts, default=1)
            if size > MOST_VALUES:
                raise ValueError("too large a tuple")
            sizes[first:] = [size] * len(step.stack_after)


def _values(archive: zipfile.ZipFile, folder: str, tensor: Any) -> list[float]:
    """A tensor is a view of a storage: an offset, a shape, and a step along each axis."""
    (_, kind, key, *_), offset, shape, steps = tensor.arguments[:4]
    if not all(0 < length <= MOST_VALUES for length in (*shape, math.prod(shape))):
        raise ValueError("not the anchors")
    data = _member(archive, f"{folder}data/{key}", LARGEST_TENSOR_BYTES)
    stored = [number for (number,) in struct.iter_unpack(NUMBER_FORMATS[kind.__name__], data)]
    places = product(*(range(length) for length in shape))
    return [stored[offset + sum(i * s for i, s in zip(at, steps, strict=True))] for at in places]


def _member(archive: zipfile.ZipFile, name: str, largest_bytes: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("zipfile cannot bound the output of other methods")
    with archive.open(entry) as member:
        return member.read(largest_bytes)
