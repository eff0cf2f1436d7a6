# SPDX-License-Identifier: LGPL-2.1-or-later
"""A server with one volume group on each disk, whose caches share an NVDIMM."""

from .guest import Guest
from .machine import PLAIN, PMEM
from .writer import Writer

CACHE_SIZE = "8M"


def volume(index: int) -> str:
    return f"osd{index}/block"


def attach(index: int, device: str = PMEM[0], size: str = CACHE_SIZE) -> tuple[str, ...]:
    place = ("--cachedevice", device, "--cachesize", size, "--partition")
    return ("lvconvert", "-y", "--type", "writecache", *place, volume(index))


def make_server(guest: Guest, count: int, cached: int = 0) -> None:
    """Make `count` active volumes on blank devices. The first `cached` get a cache each."""
    script = ""
    for index in range(count):
        script += f"vgcreate -q osd{index} {PLAIN[index]}\n"
        script += f"lvcreate -q -an -Zn -n block -L 32M osd{index}\n"
    for index in range(cached):
        script += f"lvwc {' '.join(attach(index))} --cachesettings high_watermark={60 + index}\n"
    guest.template(script, lambda: guest.run(script))
    activate(guest)


def activate(guest: Guest) -> None:
    """Do what a boot does: the kernel reads the tables, and stock LVM activates all that it can."""
    # The kernel refuses while udev has a partition open.
    guest.run(f"udevadm settle; blockdev --rereadpt {' '.join(PMEM)}; udevadm settle")
    guest.stock("vgchange", "-ay")


def writer(guest: Guest, index: int) -> Writer:
    return Writer(guest, f"/dev/{volume(index)}", 32, stride=2, pause=0.05).fill()


def pvs(guest: Guest) -> dict[str, str]:
    """The volume group of each PV on an NVDIMM. Stock must have no complaint."""
    listing = guest.stock("pvs", "--reportformat", "json", "-o", "pv_name,vg_name")
    assert not listing.stderr, listing
    rows = listing.json()["report"][0]["pv"]
    return {row["pv_name"]: row["vg_name"] for row in rows if row["pv_name"] not in guest.disks}


def partitions(guest: Guest, device: str) -> list[str]:
    """Those in the device's table, which must be sound and agree with the kernel."""
    name = device.removeprefix("/dev/")
    known = [f"/dev/{each}" for each in guest.listdir(f"/sys/block/{name}") if name in each]
    if not guest.run(["wipefs", device]).stdout:
        assert not known, known
        return []
    listing = guest.run(["sfdisk", "--json", device])
    assert not listing.stderr, listing
    stored = [entry["node"] for entry in listing.json()["partitiontable"]["partitions"]]
    assert stored == sorted(known)
    return stored


def assert_layout(guest: Guest, **groups: list[str]) -> None:
    """As in pmem0=["osd0"]: an NVDIMM has a partition for each of these groups, and no more."""
    found = pvs(guest)
    for device in PMEM:
        owners = [found.pop(partition, "no PV") for partition in partitions(guest, device)]
        assert sorted(owners) == sorted(groups.get(device.removeprefix("/dev/"), [])), device
    assert not found, f"PVs are left over: {found}"
    tags = guest.stock("lvs", "-a", "--noheadings", "-o", "lv_tags").stdout
    assert "lvwc_" not in tags, tags
