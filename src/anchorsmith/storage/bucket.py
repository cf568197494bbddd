"""S3 and compatible stores, Google Cloud Storage and Azure, through obstore.

Endpoints and credentials come from this process's environment. A store's error text can hold
keys, signatures and signed URLs, so only its status and code are passed on.
"""

import hashlib
import io
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

import obstore
from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError

from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError
from anchorsmith.storage import paths
from anchorsmith.storage.base import Kind, Storage, StoreAnswers, is_litter
from anchorsmith.storage.image_header import image_size
from anchorsmith.storage.limits import Limits
from anchorsmith.storage.roots import Roots

AT_ONCE = 32
BLOCK_BYTES, STREAM_BLOCK_BYTES = 256 << 10, 8 << 20
FETCHED_WHOLE_BYTES = 256 << 20
"""An archive up to this size takes one request, and not one for each of its members."""


class Bucket(Storage):
    def __init__(self, url: str, roots: Roots | None, limits: Limits) -> None:
        """`url` is the bucket alone, such as s3://name."""
        super().__init__(limits)
        self._url, self._roots = url, roots
        self.answers: StoreAnswers = {}
        with _translated(url):
            self._store = _store(url)

    def kind(self, path: str) -> Kind | None:
        if not (path + "/").startswith(self._url + "/"):
            return None
        key, tag = self._key(path), ""
        kind: Kind | None = None
        with _translated(path):
            if not key or next(iter(obstore.list(self._store, key, chunk_size=1)), None):
                kind = "folder"
            else:
                with suppress(FileNotFoundError):
                    tag, kind = _tag(obstore.head(self._store, key)), "file"
        self.answers[f"kind {path}"] = f"{kind} {tag}"
        return kind

    def walk(self, folder: str) -> list[str]:
        prefix, files, tags = self._key(folder), [], hashlib.sha256()
        with _translated(folder):
            for page in obstore.list(self._store, prefix or None, chunk_size=1000):
                for entry in page:
                    tags.update(f"{(key := entry['path'])}\0{_tag(entry)}\0".encode())
                    if not any(map(is_litter, key[len(prefix) :].split("/"))):
                        files.append(f"{self._url}/{key}")
                self.limits.check("max_files", len(files), f"the number of files in {folder}")
        self.answers[f"walk {folder}"] = tags.hexdigest()
        return sorted(files)

    def read(self, paths: Sequence[str], head: int | None = None) -> Iterator[bytes]:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            for start in range(0, len(paths), 8 * AT_ONCE):
                yield from pool.map(
                    lambda p: self._get(p, head), paths[start : start + 8 * AT_ONCE]
                )

    def open(self, path: str) -> io.BufferedIOBase:
        ranges = self._ranges(path)
        if ranges.size <= FETCHED_WHOLE_BYTES:
            return io.BytesIO(self._get(path, None))
        return io.BufferedReader(ranges, BLOCK_BYTES)

    @contextmanager
    def stream(self, path: str) -> Iterator[tuple[Any, int]]:
        ranges = self._ranges(path)
        yield io.BufferedReader(ranges, STREAM_BLOCK_BYTES), ranges.size

    def _long_header_sizes(self, paths: Sequence[str]) -> list[tuple[int, int]]:
        def measure(path: str) -> tuple[int, int]:
            ranges = self._ranges(path)
            size = image_size(io.BufferedReader(ranges, BLOCK_BYTES // 4))
            # The header's parser swallows every error, and this one must fail the job.
            if ranges.failure:
                raise ranges.failure
            return size

        with ThreadPoolExecutor(AT_ONCE) as pool:
            return list(pool.map(measure, paths))

    def _ranges(self, path: str) -> "_Ranges":
        return _Ranges(self._store, self._key(path), path)

    def _get(self, path: str, head: int | None) -> bytes:
        key = self._key(path)
        with _translated(path):
            if head:
                try:
                    return bytes(obstore.get_range(self._store, key, start=0, length=head))
                except BaseError:
                    # An empty object has no range to give.
                    if obstore.head(self._store, key)["size"]:
                        raise
                    return b""
            answer = obstore.get(self._store, key)
            self.limits.check("max_file_bytes", answer.meta["size"], f"the size of {path}")
            return bytes(answer.bytes())

    def _key(self, path: str) -> str:
        if self._roots:
            self._roots.check(path)
        return paths.relative(path + "/", self._url).rstrip("/")


class _Ranges(io.RawIOBase):
    """An object as a seekable file."""

    def __init__(self, store: Any, key: str, path: str) -> None:
        self._store, self._key, self._path, self._at = store, key, path, 0
        self.failure: AnchorsmithError | None = None
        with _translated(path):
            self.size: int = obstore.head(store, key)["size"]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max((0, self._at, self.size)[whence] + offset, 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        if (length := min(len(buffer), self.size - self._at)) <= 0:
            return 0
        try:
            with _translated(self._path):
                data = obstore.get_range(self._store, self._key, start=self._at, length=length)
        except AnchorsmithError as error:
            self.failure = error
            raise
        buffer[:length] = bytes(data)
        self._at += length
        return length


def _tag(entry: Any) -> str:
    """Without an ETag nothing shows that an object is unchanged, so it never seems to be."""
    return f"{entry['e_tag'] or os.urandom(8).hex()} {entry['size']}"


def _store(url: str) -> Any:
    return obstore.store.from_url(
        url,
        # Plain HTTP is used only where the environment names such an endpoint.
        client_options={
            "allow_http": True,
            "timeout": timedelta(minutes=30),
            "read_timeout": "30s",
        },
        retry_config={"max_retries": 5, "retry_timeout": timedelta(seconds=30)},
    )


@contextmanager
def _translated(path: str) -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError, UnicodeError) as error:
        status = re.search(r"status code: (\d{3})", str(error))
        code = re.search(r"<Code>(\w{1,40})</Code>", str(error))
        cause = " ".join(found[1] for found in (status, code) if found)
        denied = isinstance(error, PermissionDeniedError | UnauthenticatedError)
        if denied or cause.startswith(("401", "403")):
            message = f"access to {path} was denied ({cause}); check the credentials"
            raise InputError(Reason.STORAGE_DENIED, message) from None
        if isinstance(error, FileNotFoundError) or cause.startswith("404"):
            raise InputError(Reason.NOT_FOUND, f"there is nothing at {path} ({cause})") from None
        cause = cause or "no usable answer; check the endpoint, region and credentials"
        raise ServiceError(Reason.STORAGE_FAILED, f"cannot read {path}: {cause}") from None
