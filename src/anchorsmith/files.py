"""Reading and writing the user's own files, and turning any file's bytes into text."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from anchorsmith.errors import InputError, Reason, invalid


def encoding_of(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32."""
    return json.detect_encoding(data)


def to_text(data: bytes, errors: str = "replace") -> str:
    return data.decode(encoding_of(data), errors)


def to_utf8(data: bytes) -> bytes:
    """For parsers that take bytes. What is already UTF-8 is not copied."""
    return data if encoding_of(data) == "utf-8" else to_text(data).encode()


def read_whole(path: str | os.PathLike[str], largest_bytes: int) -> bytes:
    try:
        if os.path.getsize(path) > largest_bytes:
            raise invalid(f"{path} is over {largest_bytes:,} bytes, too large to be the right file")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(Reason.NOT_FOUND, f"cannot read {path}: {error.strerror}") from None


def write_whole(path: Path, data: bytes) -> None:
    """The file has its old content or the new, never a part. Links and permissions are kept."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            return
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise invalid(f"cannot write {path}: {error.strerror}") from None
