"""Folders and files of this machine."""

import errno
import io
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError
from anchorsmith.storage.base import Kind, Storage, is_litter
from anchorsmith.storage.limits import Limits
from anchorsmith.storage.roots import Roots

FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
SMALL_FILE_BYTES = 16384


class Disk(Storage):
    def __init__(self, roots: Roots | None, limits: Limits) -> None:
        super().__init__(limits)
        self._roots = roots

    def kind(self, path: str) -> Kind | None:
        real = self._real(path)
        return "folder" if os.path.isdir(real) else "file" if os.path.isfile(real) else None

    def walk(self, folder: str) -> list[str]:
        files: list[str] = []
        seen: set[str] = set()
        # Links wait at the back, so a folder that has two names is listed once, under its own.
        waiting = deque([(folder, self._real(folder), 0)])
        while waiting:
            path, real, depth = waiting.popleft()
            if real in seen:
                continue
            seen.add(real)
            self.limits.check("max_depth", depth, f"the nesting of folders in {folder}")
            prefix = path.rstrip("/") + "/"
            names, others = self._scan(path, real)
            files += [prefix + name for name in names if name[0] != "."]
            for entry in others:
                child = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    waiting.appendleft((child, entry.path, depth + 1))
                elif entry.is_symlink() and os.path.isdir(entry.path):
                    target = self._real(child)
                    if not (real + os.sep).startswith(target.rstrip(os.sep) + os.sep):
                        waiting.append((child, target, depth + 1))
                elif entry.is_symlink():
                    files.append(child)
            self.limits.check("max_files", len(files), f"the number of files in {folder}")
        return sorted(files)

    def read(self, paths: Sequence[str], head: int | None = None) -> Iterator[bytes]:
        size = head or SMALL_FILE_BYTES
        for path, descriptor in self._opened(paths):
            try:
                held = [os.read(descriptor, size)]
                if len(held[0]) == size and not head:
                    held = [self._read_large(path, descriptor)]
            except OSError as error:
                raise _failure(path, error) from None
            finally:
                os.close(descriptor)
            # Not under a name, which would keep a large file in memory for as long as this waits.
            yield held.pop()

    def open(self, path: str) -> io.BufferedIOBase:
        ((_, descriptor),) = self._opened([path])
        return open(descriptor, "rb")

    @contextmanager
    def stream(self, path: str) -> Iterator[tuple[Any, int]]:
        try:
            with self.open(path) as file:
                yield file, os.fstat(file.fileno()).st_size
        except OSError as error:
            raise _failure(path, error) from None

    def _scan(self, path: str, real: str) -> tuple[list[str], list[os.DirEntry[str]]]:
        """The names of a folder's plain files, and its other entries, both sorted."""
        names, others = [], []
        try:
            with os.scandir(real) as entries:
                for entry in entries:
                    if entry.is_file() and not entry.is_symlink():
                        names.append(entry.name)
                    elif not is_litter(entry.name):
                        others.append(entry)
        except OSError as error:
            raise _failure(path, error) from None
        return sorted(names), sorted(others, key=lambda entry: entry.name)

    def _real(self, path: str) -> str:
        if "\0" in path:
            raise InputError(Reason.NOT_FOUND, f"{path} is not a path")
        return self._roots.check(path) if self._roots else os.path.realpath(path)

    def _opened(self, paths: Sequence[str]) -> Iterator[tuple[str, int]]:
        """Resolving a whole path costs as much as reading a small file. So a folder is resolved
        and checked once, and the kernel tells us when a file in it is a link."""
        flags = FLAGS | (os.O_NOFOLLOW if self._roots else 0)
        held: str | None = None
        at: int | None = None
        try:
            for path in paths:
                folder, _, name = path.rpartition("/")
                if folder != held and os.open in os.supports_dir_fd:
                    held, before = folder, at
                    at = os.open(self._real(folder + "/"), FLAGS)
                    if before is not None:
                        os.close(before)
                try:
                    descriptor = os.open(path if at is None else name, flags, dir_fd=at)
                except OSError as error:
                    if error.errno != errno.ELOOP:
                        raise
                    descriptor = os.open(self._real(path), flags)
                yield path, descriptor
        except OSError as error:
            raise _failure(path, error) from None
        finally:
            if at is not None:
                os.close(at)

    def _read_large(self, path: str, descriptor: int) -> bytes:
        size = os.fstat(descriptor).st_size
        self.limits.check("max_file_bytes", size, f"the size of {path}")
        with open(descriptor, "rb", closefd=False) as file:
            file.seek(0)
            return file.read(size)


def _failure(path: str, error: OSError) -> AnchorsmithError:
    message = f"cannot read {path}: {error.strerror}"
    if isinstance(error, PermissionError):
        return InputError(Reason.STORAGE_DENIED, message)
    if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG):
        return InputError(Reason.NOT_FOUND, message)
    return ServiceError(Reason.STORAGE_FAILED, message)
