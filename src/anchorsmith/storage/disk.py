"""Folders and files of this machine."""

import errno
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from anchorsmith.errors import InputError, Reason, ServiceError
from anchorsmith.storage import paths
from anchorsmith.storage.base import Kind, OpenFile, Storage, is_litter
from anchorsmith.storage.roots import Roots

# Without O_NONBLOCK, opening a named pipe would wait for ever.
FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
SMALL_FILE_BYTES = 16384
"""A file is first asked for this much. Most label files then need no second call."""


class Disk(Storage):
    def __init__(self, roots: Roots | None) -> None:
        self._roots = roots

    def kind(self, path: str) -> Kind | None:
        real = self._real(path)
        if os.path.isdir(real):
            return "folder"
        return "file" if os.path.isfile(real) else None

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
            self.limits.check("max_depth", depth, folder)
            prefix = paths.inside(path)
            with _translated(path):
                names, others = _scan(real)
            files += [prefix + name for name in names if name[0] != "."]
            for entry in others:
                child = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    waiting.appendleft((child, entry.path, depth + 1))
                elif os.path.isdir(entry.path):
                    target = self._real(child)
                    leads_up = (real + os.sep).startswith(os.path.join(target, ""))
                    if not leads_up:
                        waiting.append((child, target, depth + 1))
                elif entry.is_symlink():
                    files.append(child)
            self.limits.check("max_files", len(files), folder)
        return sorted(files)

    def read(self, paths: Sequence[str], head: int | None = None) -> Iterator[bytes]:
        first_bytes = head or SMALL_FILE_BYTES
        for path, descriptor in self._open_each(paths):
            try:
                # In a list, since a name would hold on to a large file while this generator waits.
                held = [os.read(descriptor, first_bytes)]
                if len(held[0]) == first_bytes and not head:
                    held = [self._read_large(path, descriptor)]
            except OSError as error:
                raise _failure(path, error) from None
            finally:
                os.close(descriptor)
            yield held.pop()

    def open(self, path: str) -> BinaryIO:
        ((_, descriptor),) = self._open_each([path])
        return open(descriptor, "rb")

    @contextmanager
    def stream(self, path: str) -> Iterator[OpenFile]:
        with _translated(path), self.open(path) as file:
            yield file, os.fstat(file.fileno()).st_size

    def _real(self, path: str) -> str:
        """The path with its links followed. Raises if that lies outside the roots."""
        if "\0" in path:
            raise InputError(Reason.NOT_FOUND, f"{path} is not a path")
        return self._roots.check(path) if self._roots else os.path.realpath(path)

    def _open_each(self, paths: Sequence[str]) -> Iterator[tuple[str, int]]:
        """Yields each path with an open descriptor, which the caller closes.

        Resolving a whole path costs as much as reading a small file. So each folder is resolved
        and checked once, and the kernel tells us when a file in it is a link.
        """
        flags = FLAGS | (os.O_NOFOLLOW if self._roots else 0)
        open_folder = None
        folder_descriptor: int | None = None
        try:
            for path in paths:
                folder, _, name = path.rpartition("/")
                if os.open not in os.supports_dir_fd:
                    name = path
                elif folder != open_folder:
                    previous = folder_descriptor
                    folder_descriptor = os.open(self._real(folder + "/"), FLAGS)
                    open_folder = folder
                    if previous is not None:
                        os.close(previous)
                try:
                    descriptor = os.open(name, flags, dir_fd=folder_descriptor)
                except OSError as error:
                    if error.errno != errno.ELOOP:
                        raise
                    descriptor = os.open(self._real(path), flags)
                yield path, descriptor
        except OSError as error:
            raise _failure(path, error) from None
        finally:
            if folder_descriptor is not None:
                os.close(folder_descriptor)

    def _read_large(self, path: str, descriptor: int) -> bytes:
        size = os.fstat(descriptor).st_size
        self.limits.check("max_file_bytes", size, path)
        with open(descriptor, "rb", closefd=False) as file:
            file.seek(0)
            return file.read(size)


def _scan(folder: str) -> tuple[list[str], list[os.DirEntry[str]]]:
    """Returns the names of a folder's plain files, and its other entries, both sorted."""
    names = []
    others = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file() and not entry.is_symlink():
                names.append(entry.name)
            elif not is_litter(entry.name):
                others.append(entry)
    return sorted(names), sorted(others, key=os.fspath)


@contextmanager
def _translated(path: str) -> Iterator[None]:
    """Raises the system's errors as ours."""
    try:
        yield
    except OSError as error:
        raise _failure(path, error) from None


def _failure(path: str, error: OSError) -> Exception:
    message = f"cannot read {path}: {error.strerror}"
    if isinstance(error, PermissionError):
        return InputError(Reason.STORAGE_DENIED, message)
    if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG):
        return InputError(Reason.NOT_FOUND, message)
    return ServiceError(Reason.STORAGE_FAILED, message)
