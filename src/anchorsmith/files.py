"""Reading and writing the user's own files."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from anchorsmith.errors import InputError, Reason, invalid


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
