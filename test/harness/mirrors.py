# SPDX-License-Identifier: LGPL-2.1-or-later
"""A volume with a mirrored cache, and where its legs are."""

from . import dm, volumes
from .guest import Guest
from .machine import PLAIN
from .writer import Writer

ORIGIN = PLAIN[0]


def make_volume(guest: Guest, size: str = "32M") -> Writer:
    """An active vg/data, with a writer that is not started. A size of "" fills the disk."""
    amount = f"-L {size}" if size else "-l 100%FREE"
    guest.run(f"vgcreate -q vg {ORIGIN}; lvcreate -q -Zn -n data {amount} vg")
    return Writer(guest, volumes.DATA, 64, stride=2, pause=0.02).fill()


def on(*devices: str) -> list[str]:
    return [word for device in devices for word in ("--cachedevice", device)]


def attach(*devices: str, size: str = "16M", volume: str = "vg/data") -> list[str]:
    """A size of "" takes the devices whole."""
    place = [*on(*devices), "--cachemirrors", str(len(devices) - 1)]
    sized = ["--cachesize", size] if size else []
    return ["lvconvert", "-y", "--type", "writecache", *place, *sized, volume]


def _cachevol(guest: Guest, volume: str) -> str:
    (row,) = volumes.lvs(guest, "pool_lv", volume)
    return row["pool_lv"].strip("[]")


def legs(guest: Guest, volume: str = "vg/data") -> list[str]:
    """The PV under each copy of the cache, sorted."""
    vg = volume.partition("/")[0]
    under = {
        row["lv_name"].strip("[]"): [each.partition("(")[0] for each in row["devices"].split(",")]
        for row in volumes.lvs(guest, "lv_name,devices", vg)
    }
    parts = under[_cachevol(guest, volume)]
    return sorted(under[part][0] if part in under else part for part in parts)


def state(guest: Guest, volume: str = "vg/data") -> str:
    """The kernel's letter for each leg, such as "AD"."""
    name = dm.name(f"{volume.partition('/')[0]}/{_cachevol(guest, volume)}")
    return guest.run(["dmsetup", "status", name]).stdout.split()[5]


def assert_on(guest: Guest, *devices: str) -> None:
    """vg/data caches on just these, in sync, and nothing is left over or out of order."""
    assert legs(guest) == sorted(devices)
    assert len(devices) == 1 or state(guest) == "A" * len(devices)
    rows = volumes.lvs(guest, "lv_name,lv_tags", "vg")
    assert len(rows) == 3 + (2 * len(devices) if len(devices) > 1 else 0), rows
    assert not any(row["lv_tags"] for row in rows), rows
    assert len(dm.devices(guest)) == len(rows) + ("faulty" in dm.devices(guest))
    dm.assert_settled(guest)
    volumes.assert_consistent(guest)
    assert "cleaner" not in dm.table(guest, "vg/data")
