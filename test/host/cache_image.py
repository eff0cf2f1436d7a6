# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lays out a cache in an image's cachevol, as the kernel would have left it."""

import struct
from collections.abc import Mapping

from lvm_image import SECTOR, Vg

SUPERBLOCK = struct.Struct("<IIIIQQ32x")
ENTRY = struct.Struct("<QQ")
MAGIC = 0x23489321
COMMITTED = 100
"""The superblock's sequence number."""


class Cache:
    """Formats the cachevol of a cached LV, by the metadata in `vg.tree`."""

    def __init__(self, vg: Vg, name: str = "data") -> None:
        segment = vg.lvs[name]["segment1"]
        self.vg, self.cachevol = vg, segment["writecache"]
        self.block_size: int = segment["writecache_block_size"]
        skips = segment.get("writecache_setting_key") == "start_sector"
        self.start = int(segment["writecache_setting_val"]) * SECTOR if skips else 0
        parts = [part for part in vg.lvs[self.cachevol].values() if isinstance(part, dict)]
        room = sum(part["extent_count"] for part in parts) * vg.extent_size - self.start
        self.slots: int = room // (self.block_size + ENTRY.size)
        while self._data_offset + self.slots * self.block_size > room:
            self.slots -= 1
        superblock = SUPERBLOCK.pack(MAGIC, 1, self.block_size, 0, self.slots, COMMITTED)
        self.write(0, superblock + b"\xff" * ENTRY.size * self.slots)

    @property
    def _data_offset(self) -> int:
        table = SUPERBLOCK.size + ENTRY.size * self.slots
        return -(-table // self.block_size) * self.block_size

    def write(self, offset: int, data: bytes) -> None:
        """The offset counts from the superblock."""
        self.vg.write_lv(self.cachevol, self.start + offset, data)

    def put(self, slot: int, sector: int, data: bytes, sequence: int = 1) -> None:
        self.write(SUPERBLOCK.size + ENTRY.size * slot, ENTRY.pack(sector, sequence))
        self.write(self._data_offset + slot * self.block_size, data)

    def fill(self, blocks: Mapping[int, bytes]) -> None:
        """Cache blocks, given by their origin offset, in slots spread over the whole cachevol."""
        for index, (offset, data) in enumerate(blocks.items()):
            self.put(index * (self.slots // len(blocks)), offset // SECTOR, data)
