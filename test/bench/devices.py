# SPDX-License-Identifier: LGPL-2.1-or-later
"""Decides whether real devices may be erased. Nothing here writes."""

import errno
import os
import re
import stat
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness import GIB, MIB

from .rig import VG, BenchError

WRITECACHE_MAGIC = bytes.fromhex("21934823")
LARGEST_CACHE = 4 * GIB
SMALLEST_CACHE = 64 * MIB
SMALLEST_DISK = 3 * GIB


def _signatures(path: str) -> list[str]:
    argv = ["wipefs", "--no-act", "--noheadings", "--output", "TYPE", path]
    done = subprocess.run(argv, capture_output=True, text=True)
    if done.returncode:
        raise BenchError(f"cannot look for signatures on {path}: {done.stderr.strip()}")
    with open(path, "rb") as device:
        # libblkid does not know this one, and it may be the only copy of someone's data.
        is_cache = device.read(len(WRITECACHE_MAGIC)) == WRITECACHE_MAGIC
    return sorted(set(done.stdout.split())) + ["dm-writecache"] * is_cache


def _vet_one(path: str) -> int:
    """Returns the size of a device that is unused and blank."""
    try:
        # On a block device, O_EXCL fails if it or a partition of it is mounted, swap or held.
        with open(os.open(path, os.O_RDONLY | os.O_EXCL | os.O_NONBLOCK), "rb") as device:
            status = os.fstat(device.fileno())
            is_block = stat.S_ISBLK(status.st_mode)
            size = device.seek(0, os.SEEK_END) if is_block else 0
        found = _signatures(path) if is_block or stat.S_ISREG(status.st_mode) else []
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise BenchError(f"{path} is mounted or otherwise in use; see lsblk {path}") from None
        raise BenchError(f"cannot open {path}: {error.strerror}") from None
    if found:
        raise BenchError(
            f"{path} has a signature ({', '.join(found)}). If nothing on it is wanted, remove "
            "that yourself first, with wipefs or by zeroing the device's start"
        )
    if not is_block:
        raise BenchError(f"{path} is not a block device")
    folder = Path(f"/sys/dev/block/{os.major(status.st_rdev)}:{os.minor(status.st_rdev)}")
    if any(folder.glob("*/partition")):
        raise BenchError(f"{path} has partitions")
    return size


def vet(names: Sequence[str]) -> tuple[list[str], int]:
    """Takes the disk, then the pmem. Returns their real paths, and the cache size that fits."""
    paths = [os.path.realpath(name) for name in names]
    sizes = [_vet_one(path) for path in paths]
    if len({os.stat(path).st_rdev for path in paths}) < len(paths):
        raise BenchError("one device is named twice")
    for path, size in zip(paths, sizes, strict=True):
        least = SMALLEST_DISK if path == paths[0] else 3 * SMALLEST_CACHE + 32 * MIB
        if size < least:
            raise BenchError(f"{path} is too small: it needs {least // MIB} MiB")
    for name in Path("/sys/block").glob("dm-*/dm/name"):
        if re.match(rf"{VG}\d*-", name.read_text()):
            raise BenchError(f"a volume group {VG} is active: is another benchmark running?")
    room = min(LARGEST_CACHE, sizes[0] // 40, *((size - 32 * MIB) // 3 for size in sizes[1:]))
    return paths, room // SMALLEST_CACHE * SMALLEST_CACHE
