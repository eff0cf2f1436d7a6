# SPDX-License-Identifier: LGPL-2.1-or-later
"""Volume groups and caches in sparse image files."""

import shutil
import struct
from array import array
from collections.abc import Sequence
from pathlib import Path

import lvm_image

from .rig import Rig
from .volumes import BLOCK

SUPERBLOCK = struct.Struct("<IIIIQQ32x")
MAGIC = 0x23489321
ENTRY_BYTES = 16
FREE = 2**64 - 1


def fresh_folder(rig: Rig, name: str) -> Path:
    folder = Path(rig.scratch, name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def slots(cache_bytes: int) -> int:
    return (cache_bytes - 2 * BLOCK) // (BLOCK + ENTRY_BYTES)


def cache_metadata(cache_bytes: int, blocks: Sequence[int], stride: int = 1) -> bytes:
    """All that lies before the data, for a cache with these origin blocks `stride` slots apart."""
    count = slots(cache_bytes)
    entries = array("Q", [FREE]) * (2 * count)
    step = 2 * stride
    entries[: step * len(blocks) : step] = array("Q", (block * (BLOCK // 512) for block in blocks))
    entries[1 : step * len(blocks) : step] = array("Q", (slot // 64 for slot in range(len(blocks))))
    metadata = SUPERBLOCK.pack(MAGIC, 1, BLOCK, 0, count, len(blocks)) + entries.tobytes()
    return metadata + bytes(-len(metadata) % BLOCK)


def scattered(count: int, origin_bytes: int) -> list[int]:
    """Different blocks of an origin whose size is a power of two, in no order."""
    blocks = origin_bytes // BLOCK
    mixed = (index * 2654435761 % blocks for index in range(count))
    return [(block ^ block >> 9) * 2246822519 % blocks for block in mixed]


def many_volumes(folder: Path, count: int, caches: int) -> str:
    """A VG of `count` LVs, of which data0 and the next are cached. Returns its devices."""
    extent = 4 * lvm_image.MIB
    size = (count + 64) * extent
    pvs = [lvm_image.Pv(folder / name, size, area_size=4 * extent) for name in ("slow", "fast")]
    vg = lvm_image.Vg(pvs)
    for index in range(count):
        vg.linear(f"data{index}", extent)
    for index in range(caches):
        vg.linear(f"fast{index}", extent, 1)
        vg.attach(f"data{index}", f"fast{index}")
    return str(vg.commit().devices)
