"""Folders and files of this machine."""

import errno
import io
import os
from collections import deque
from collections.abc import Iterator, Sequence

from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError
from anchorsmith.settings import Limits
from anchorsmith.storage.base import Kind, Storage, is_litter
from anchorsmith.storage.roots import Roots

FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
SMALL_FILE_BYTES = 16384


class Disk(Storage):
    survives_fork = True

    def __init__(self, roots: Roots | None, limits: Limits) -> None:
        super().__init__(limits)
        self._roots = roots
        self._real_folders: dict[str, str] = {}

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
            for entry in self._others(path, real, files):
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
        for path in paths:
            try:
                descriptor = self._open(path)
                try:
                    data = os.read(descriptor, head or SMALL_FILE_BYTES)
                    if not head and len(data) == SMALL_FILE_BYTES:
                        data = self._read_large(path, descriptor)
                finally:
                    os.close(descriptor)
            except OSError as error:
                raise _failure(path, error) from None
            yield data

    def open(self, path: str) -> io.BufferedIOBase:
        try:
            return open(self._open(path), "rb")
        except OSError as error:
            raise _failure(path, error) from None

    def _others(self, path: str, real: str, files: list[str]) -> list[os.DirEntry[str]]:
        """Add a folder's plain files to `files`, and return its other entries by name."""
        prefix = path.rstrip("/") + "/"
        others = []
        try:
            with os.scandir(real) as entries:
                for entry in entries:
                    if is_litter(name := entry.name):
                        continue
                    if entry.is_file(follow_symlinks=False):
                        files.append(prefix + name)
                    else:
                        others.append(entry)
        except OSError as error:
            raise _failure(path, error) from None
        return sorted(others, key=lambda entry: entry.name)

    def _real(self, path: str) -> str:
        if "\0" in path:
            raise InputError(Reason.NOT_FOUND, f"{path} is not a path")
        return self._roots.check(path) if self._roots else os.path.realpath(path)

    def _open(self, path: str) -> int:
        if not self._roots:
            return os.open(path, FLAGS)
        # Resolving every path would cost more than reading it. Its folder is checked once, and
        # the kernel tells us when the last step is a link.
        folder, _, name = path.rpartition("/")
        if folder not in self._real_folders:
            self._real_folders[folder] = self._real(folder + "/")
        try:
            return os.open(f"{self._real_folders[folder]}/{name}", FLAGS | os.O_NOFOLLOW)
        except OSError as error:
            if error.errno != errno.ELOOP:
                raise
            return os.open(self._real(path), FLAGS | os.O_NOFOLLOW)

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
