# SPDX-License-Identifier: GPL-3.0-or-later
"""Sizes the volumes of a group as if its cache devices were not in it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .description import Entry, percentage, size_in_bytes

# The storage role gives a volume less than its size if no more than this is missing.
TOLERATED_SHORTFALL = 0.02
LARGEST_LUKS_HEADER = 16 << 20


def is_vdo(volume: Entry) -> bool:
    return bool(volume.flag("compression") or volume.flag("deduplication"))


class Room:
    """The storage role counts every PV as room. This follows it through the volumes, in order."""

    def __init__(self, group: Mapping[str, Any], pvs: list[Any], *, may_gain: bool) -> None:
        self.extent = int(group["extent_size"])
        self.existing = group["volumes"]
        self.size = sum(int(pv["size"]) for pv in pvs)
        self.size_with_caches = sum(int(pv["size"]) for pv in group["pvs"])
        self.free = None if may_gain else sum(int(pv["free"]) for pv in pvs if pv["allocatable"])
        """None if it is unknown, as when this run adds a disk."""
        self.allocates = False
        """Whether the role may take free extents, as far as the volumes seen so far go."""

    def share(self, percent: int, total: int) -> int:
        return -(-total * percent // (100 * self.extent)) * self.extent

    def wanted(self, volume: Entry, current: int) -> int | None:
        percent = percentage(volume.word("size"))
        if percent is None:
            size: int | None = size_in_bytes(volume.word("size"))
            return size
        # A volume that got its share while the cache devices counted must not shrink now.
        whole_share = self.share(percent, self.size_with_caches)
        return max(self.share(percent, self.size), current if current <= whole_share else 0)

    def limit(self, volume: Entry, wanted: int, current: int) -> int:
        if self.free is None or 0 < wanted <= current + self.free or is_vdo(volume):
            return wanted
        most = current + self.free
        if most and wanted * (1 - TOLERATED_SHORTFALL) <= most:
            return wanted if volume.word("raid_level") and not wanted else most
        raise volume.problem(
            f"apart from the cache devices, the pool has room for {most >> 20} MiB of this "
            "volume; lower its size, or add to the pool's disks"
        )

    def take(self, volume: Entry, growth: int) -> None:
        if self.free is not None and growth:
            is_exact = not volume.word("raid_level") and not is_vdo(volume)
            self.free = self.free - growth if is_exact else None

    def fit(self, volume: Entry, *, encrypted: bool) -> dict[str, str | None]:
        """A size in place of the described one, if that does not serve. None keeps the volume's."""
        current = self.existing.get(volume.name, {}).get("size", 0)
        if volume.flag("thin"):
            self.allocates |= volume.get("thin_pool_name") not in self.existing
            return {}
        if not volume.present:
            self.take(volume, -current)
            return {}
        wanted = self.wanted(volume, current)
        if wanted is None:
            self.allocates, self.free = True, None
            return {}
        if current and not wanted:
            return {}

        size = self.limit(volume, wanted, current)
        # Once an encrypted volume exists, its size does not count its header.
        header = LARGEST_LUKS_HEADER if encrypted and current else 0
        if header and self.free is not None and size + header > current + self.free:
            size = current + self.free - header
            if size < current:
                return {"size": None}
        growth = size - size % self.extent + header - current
        self.allocates |= growth > 0 or not current
        self.take(volume, growth)
        is_described = size == wanted and percentage(volume.word("size")) is None
        return {} if is_described else {"size": f"{size} B"}
