# SPDX-License-Identifier: LGPL-2.1-or-later
"""md RAID1 over two cached volumes, each with a volume group, a disk and a cache device."""

from collections.abc import Sequence
from typing import Any

from .guest import Guest
from .machine import PLAIN, PMEM

ARRAY = "/dev/md/pair"
GROUPS = ("side0", "side1")
VOLUMES = tuple(f"{group}/data" for group in GROUPS)
PATHS = tuple(f"/dev/{volume}" for volume in VOLUMES)
CREATE = f"mdadm -q --create {ARRAY} --run --level=1 --raid-devices=2 --assume-clean"


def make(
    guest: Guest,
    options: str = "--metadata=1.2 --bitmap=none",
    *,
    disks: Sequence[str] = PLAIN[:2],
    caches: Sequence[str] = PMEM,
    block_size: int = 4096,
) -> None:
    """The array is blank, and its superblocks are still only in the caches."""
    for group, disk, cache in zip(GROUPS, disks, caches, strict=True):
        guest.run(f"""
            vgcreate -q {group} {disk} {cache}
            lvcreate -q -Zn -n data -L 16M {group} {disk}
            lvwc lvconvert -y --type writecache --cachedevice {cache} --cachesize 8M \
                --cachesettings block_size={block_size} {group}/data
        """)
    guest.run(f"{CREATE} {options} {' '.join(PATHS)}; udevadm settle")


def flush(guest: Guest) -> None:
    guest.run("; ".join(f"lvwc flush {volume}" for volume in VOLUMES))


def stop(guest: Guest) -> None:
    guest.run("udevadm settle; mdadm -q --stop --scan; udevadm settle")


def wait(guest: Guest) -> None:
    """Until every side is in sync."""
    guest.run(f"""
        array=/sys/block/$(basename $(realpath {ARRAY}))/md
        until grep -qx 0 $array/degraded && grep -qx idle $array/sync_action; do sleep 0.1; done
    """)


def findings(guest: Guest, volume: str) -> dict[str, Any]:
    (cache,) = guest.lvwc("status", "--json", volume).json()["caches"]
    return {finding["code"]: finding for finding in cache["findings"]}
