# SPDX-License-Identifier: LGPL-2.1-or-later
"""The host files behind a guest's disks and NVDIMMs. Working on them costs no emulation."""

import ctypes
import errno
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CHUNK = 1 << 16
PUNCH_HOLE_KEEP_SIZE = 0x3
_libc = ctypes.CDLL(None, use_errno=True)
_libc.fallocate.argtypes = (ctypes.c_int, ctypes.c_int, ctypes.c_int64, ctypes.c_int64)

Contents = dict[int, bytes]
"""The chunks that are not all zero, by offset."""


@dataclass(frozen=True)
class Medium:
    """A device's bytes: those of `file` from `start` on."""

    file: Path
    start: int = 0

    def read(self, offset: int, size: int) -> bytes:
        with self.file.open("rb", buffering=0) as file:
            return os.pread(file.fileno(), size, self.start + offset)

    def write(self, offset: int, data: bytes) -> None:
        with self.file.open("r+b") as file:
            file.seek(self.start + offset)
            file.write(data)

    def erase(self, offset: int = 0, size: int = 0) -> None:
        """Zero a range, by default all."""
        size = size or self.file.stat().st_size
        with self.file.open("r+b") as file:
            if _libc.fallocate(file.fileno(), PUNCH_HOLE_KEEP_SIZE, self.start + offset, size):
                raise OSError(ctypes.get_errno(), f"cannot punch a hole in {self.file}")

    def _chunks(self, fd: int) -> Iterator[tuple[int, bytes]]:
        offset = 0
        while True:
            try:
                offset = os.lseek(fd, self.start + offset, os.SEEK_DATA) - self.start
            except OSError as error:
                if error.errno == errno.ENXIO:
                    return
                raise
            offset -= offset % CHUNK
            yield offset, os.pread(fd, CHUNK, self.start + offset)
            offset += CHUNK

    def save(self) -> Contents:
        zeros = bytes(CHUNK)
        with self.file.open("rb", buffering=0) as file:
            return {at: data for at, data in self._chunks(file.fileno()) if data != zeros}

    def restore(self, contents: Contents) -> None:
        self.erase()
        with self.file.open("r+b", buffering=0) as file:
            for offset, data in contents.items():
                os.pwrite(file.fileno(), data, self.start + offset)
