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
from itertools import product
from operator import mul
from pathlib import Path
from typing import Any

from anchorsmith import v1
from anchorsmith.detectors import numbers
from anchorsmith.detectors.yolov5 import hyperparameter_spec
from anchorsmith.detectors.yolov5_layers import detector_of
from anchorsmith.errors import InputError, Reason, invalid

SUFFIXES = (".pt", ".pth")
LARGEST_PICKLE_BYTES = 16 << 20
LARGEST_TENSOR_BYTES = 1 << 20
MOST_VALUES = 4096
"""In a tensor that is read, or in a tuple."""
NUMBER_FORMATS = {"HalfStorage": "<e", "FloatStorage": "<f", "DoubleStorage": "<d"}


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


def read(path: Path) -> v1.Spec:
    """Returns what the checkpoint says of its model, as `Config` wants it."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _model(archive)
    except OSError as error:
        raise InputError(Reason.NOT_FOUND, f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise invalid(f"{path}: {error}") from None
    except Exception:
        # A damaged pickle can fail in any way, as it is loaded or as its objects are used.
        raise invalid(
            f"{path} is not a whole YOLOv5 or YOLOv7 checkpoint as train.py saves it with PyTorch "
            "1.6 or later, such as best.pt"
        ) from None


def _model(archive: zipfile.ZipFile) -> v1.Spec:
    (name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
    pickled = _member(archive, name, LARGEST_PICKLE_BYTES)
    _refuse_costly(pickled)
    saved = _Unpickler(io.BytesIO(pickled)).load()
    model = saved
    if type(saved) is dict:
        # The moving average is the model that is deployed.
        model = saved["model" if saved.get("ema") is None else "ema"]
    *_, last = layers = model.state["_modules"]["model"].state["_modules"].values()
    buffers = last.state["_buffers"]
    if "anchors" not in buffers:
        raise invalid("the model is anchor-free; it has no anchors to fit or to set")

    folder = name.removesuffix("data.pkl")
    strides = _values(archive, folder, last.state["stride"])
    cells = _values(archive, folder, buffers["anchors"])
    sides_a_level = len(cells) // len(strides)
    stride_of_side = [stride for stride in strides for _ in range(sides_a_level)]
    sides = list(map(mul, cells, stride_of_side))
    # Where the head keeps them in pixels too, as YOLOv7's does, it decodes with those.
    in_pixels = buffers.get("anchor_grid")
    if in_pixels is not None and math.prod(in_pixels.arguments[2]) == len(cells):
        sides = _values(archive, folder, in_pixels)
    if not all(0 < number < 1e6 for number in sides + strides):
        raise ValueError("not sizes")
    finest_first = sorted(range(len(cells)), key=stride_of_side.__getitem__)

    spec = hyperparameter_spec(model.state.get("hyp") or {})
    spec.strides[:] = sorted(map(int, strides))
    spec.detector = detector_of((type(layer).__name__ for layer in layers), spec.strides[:])
    spec.levels = len(strides)
    spec.current.extend(numbers.as_anchors(numbers.paired([sides[at] for at in finest_first])))
    spec.anchors = len(spec.current)
    match saved.get("opt"):
        case {"imgsz": int(side)} if 0 < side < 1e6:
            spec.size.width = spec.size.height = side
    return spec


def _refuse_costly(pickled: bytes) -> None:
    """Follows the pickle's stack without building anything.

    Hashing a tuple visits everything within it, however deep or often shared, and the unpickler
    makes room for the highest place in its memo. So a few bytes could cost hours or gigabytes.
    """
    sizes: list[int] = []
    """For each object on the stack: how many things the largest tuple in it holds."""
    marks: list[int] = []
    """The places on the stack where a run of items starts."""
    memo: dict[Any, int] = {}
    for step, argument, _ in pickletools.genops(pickled):
        name = step.name
        if name in ("POP", "POP_MARK"):
            raise ValueError("only a tuple that holds itself needs these")
        if name == "MARK":
            marks.append(len(sizes))
        elif name.endswith(("PUT", "MEMOIZE")):
            place = len(memo) if argument is None else argument
            if place > len(memo) + 1:
                raise ValueError("a gap in the memo")
            memo[place] = sizes[-1]
        elif name.endswith("GET"):
            sizes.append(memo[argument])
        else:
            # Any other step takes some objects off the stack, and builds one from them.
            taken = step.stack_before
            first = len(sizes) - len(taken)
            if pickletools.markobject in taken:
                first = marks.pop() - taken.index(pickletools.markobject)
            parts = sizes[first:]
            size = 1 + sum(parts) if "TUPLE" in name else max(parts, default=1)
            if size > MOST_VALUES:
                raise ValueError("too large a tuple")
            sizes[first:] = [size] * len(step.stack_after)


def _values(archive: zipfile.ZipFile, folder: str, tensor: Any) -> list[float]:
    """Returns a tensor's numbers in one flat list.

    A tensor is a view of a storage: an offset, a shape, and a step along each axis.
    """
    storage, offset, shape, steps, *_ = tensor.arguments
    _, kind, key, *_ = storage
    if not all(0 < length <= MOST_VALUES for length in (*shape, math.prod(shape))):
        raise ValueError("not the anchors")
    data = _member(archive, f"{folder}data/{key}", LARGEST_TENSOR_BYTES)
    stored = [number for (number,) in struct.iter_unpack(NUMBER_FORMATS[kind.__name__], data)]
    indices = product(*map(range, shape))
    return [stored[offset + sum(map(mul, index, steps))] for index in indices]


def _member(archive: zipfile.ZipFile, name: str, largest_bytes: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("zipfile cannot bound the output of other methods")
    with archive.open(entry) as member:
        return member.read(largest_bytes)
