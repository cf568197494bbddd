"""Turns what units hand to each other into bytes and back. Nothing here can run code."""

import json
import zlib
from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


def encode(value: object) -> bytes:
    """For dataclasses and NumPy arrays."""
    return msgspec.msgpack.encode(value, enc_hook=_from_array)


def decode(data: bytes, shape: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=shape, dec_hook=_to_array)


def encode_paths(value: object) -> bytes:
    """For what holds many paths. Only the standard JSON keeps those that are not valid UTF-8."""
    return zlib.compress(json.dumps(msgspec.to_builtins(value)).encode(), 1)


def decode_paths(data: bytes, shape: type[T]) -> T:
    return msgspec.convert(json.loads(zlib.decompress(data)), shape, str_keys=True)


def _from_array(array: Any) -> object:
    return array.dtype.str, array.shape, array.tobytes()


def _to_array(_: type, encoded: Any) -> Any:
    dtype, shape, data = encoded
    if np.dtype(dtype).kind not in "fiub":
        raise ValueError("not an array of numbers")
    # A copy is writable and aligned, which the compiled kernels expect.
    return np.frombuffer(data, dtype).reshape(shape).copy()
