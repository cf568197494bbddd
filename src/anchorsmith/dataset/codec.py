"""Turns what units hand to each other into bytes and back. Nothing here can run code."""

import json
import zlib
from typing import Any, TypeVar

import msgspec
import numpy as np

from anchorsmith.dataset.find.plan import Shard

T = TypeVar("T")


def encode(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_from_array)


def decode(data: bytes, shape: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=shape, dec_hook=_to_array)


def encode_shard(shard: Shard) -> bytes:
    """Only the standard JSON keeps paths that are not valid UTF-8.

    The folder that they all start with is written once, which leaves little to compress. JSON never
    holds the control character that stands for it.
    """
    folder = json.dumps(shard.folder)[:-1]
    text = json.dumps(msgspec.to_builtins(shard)).replace(folder, "\1")
    return zlib.compress(f"{folder}\n{text}".encode(), 1)


def decode_shard(data: bytes) -> Shard:
    folder, text = zlib.decompress(data).decode().split("\n")
    return msgspec.convert(json.loads(text.replace("\1", folder)), Shard, str_keys=True)


def _from_array(array: Any) -> object:
    return array.dtype.str, array.shape, array.tobytes()


def _to_array(_: type, encoded: Any) -> Any:
    dtype, shape, data = encoded
    if np.dtype(dtype).kind not in "fiub":
        raise ValueError("not an array of numbers")
    # A copy is writable and aligned, which the compiled kernels expect.
    return np.frombuffer(data, dtype).reshape(shape).copy()
