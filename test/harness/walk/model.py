# SPDX-License-Identifier: LGPL-2.1-or-later
"""The volumes of a walk: what they must hold, and what LVM and the kernel say of them."""

import re
from dataclasses import dataclass

from .. import dm
from ..guest import Guest
from ..machine import PLAIN, PMEM
from ..writer import Generations, Writer

DISKS = PLAIN[:3]
SSD = PLAIN[3]
SHARED = PLAIN[4]
"""In no volume group: the striped volume's caches get partitions of it.

Another's partition leaves them 8 MiB, so that an old and a new one seldom fit side by side.
"""
SMALLEST_MIB = 4
"""The writers' blocks are spread over this much of each volume."""


@dataclass(frozen=True)
class Shape:
    name: str
    """Every LV that belongs to the volume has a name that starts with this."""
    options: str
    cache_devices: tuple[str, ...]


SHAPES = (
    Shape("linear", "", PMEM),
    Shape("striped", "-i2", (SSD,)),
    Shape("mirrored", "--type raid1 -m1", PMEM),
)

# One process does both, and no field makes it ask the kernel.
LOOK = """#!/usr/sbin/lvm
vgck vg
lvs -a --reportformat json --units b -o vg_seqno,pv_count,lv_name,segtype,lv_size,devices vg
"""


@dataclass(frozen=True)
class Lv:
    segtype: str
    size: int
    devices: tuple[str, ...]


class Volume:
    def __init__(self, guest: Guest, shape: Shape) -> None:
        self.shape, self.name = shape, shape.name
        self.writer = Writer(guest, self.path, 32, stride=SMALLEST_MIB * 8, pause=0.05)
        self.active = True
        """Whether the user has it active. A command may map an inactive one for its own ends."""
        self.frozen: Generations = []
        """What its snapshot holds."""
        self.lvs: dict[str, Lv] = {}
        self.devices: list[dm.Device] = []

    @property
    def suspended(self) -> bool:
        return any(device.suspended for device in self.devices)

    @property
    def has_table_loaded(self) -> bool:
        return any(device.has_inactive_table for device in self.devices)

    @property
    def runs_unnamed_cache(self) -> bool:
        """The kernel still uses an origin that the metadata no longer has."""
        origins = [device for device in self.devices if device.name.endswith("_wcorig")]
        return not self.cached and any(origin.open_count for origin in origins)

    @property
    def lv(self) -> str:
        return f"vg/{self.name}"

    @property
    def path(self) -> str:
        return f"/dev/{self.lv}"

    @property
    def size(self) -> int:
        return self.lvs[self.name].size

    @property
    def cached(self) -> bool:
        return self.lvs[self.name].segtype == "writecache"

    @property
    def snapshot(self) -> str:
        return f"{self.shape.name}.snap"

    @property
    def has_snapshot(self) -> bool:
        return self.snapshot in self.lvs

    @property
    def merging(self) -> bool:
        return f"[{self.snapshot}]" in self.lvs

    @property
    def spares(self) -> list[str]:
        """Cachevols that are not in use."""
        return [name for name in self.lvs if "_cache" in name and not name.startswith("[")]

    @property
    def is_on_partition(self) -> bool:
        return any(SHARED in "".join(lv.devices) for lv in self.lvs.values())

    @property
    def disks(self) -> list[str]:
        """Those under the origin."""
        parts = [lv for name, lv in self.lvs.items() if name != self.snapshot]
        return [disk for disk in DISKS if any(f"{disk}(" in "".join(lv.devices) for lv in parts)]


class Group:
    """Makes the volume group, with a running writer on each volume."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        guest.put("/etc/lvm/lvmlocal.conf", "global { use_lvmpolld = 0 }\n")
        guest.put("/tmp/look", LOOK)
        script = f"vgcreate -q -s 1M vg {' '.join([*DISKS, SSD, *PMEM])}\n"
        script += f"echo 1M,1014M | sfdisk -q --label gpt {SHARED}; udevadm settle\n"
        for shape in SHAPES:
            size = f"-L {SMALLEST_MIB + 2}M"
            script += f"lvcreate -q -n {shape.name} {shape.options} {size} vg {' '.join(DISKS)}\n"
        guest.run(script)
        self.volumes = [Volume(guest, shape) for shape in SHAPES]
        for volume in self.volumes:
            volume.writer.fill().start()
        self.seqno = self.pv_count = 0
        self.layout: dict[str, Lv] = {}
        self.devices: dict[str, dm.Device] = {}
        self.complaints = ""
        """What vgck said."""
        self.can_roll_back = False
        """Whether the newest archive file has the same PVs, and LVs on the same extents."""
        self.look()

    def look(self) -> None:
        result = self.guest.stock("/tmp/look")
        rows = result.json()["report"][0]["lv"]
        layout: dict[str, Lv] = {}
        for row in rows:
            earlier = layout[row["lv_name"]].devices if row["lv_name"] in layout else ()
            devices = (*earlier, row["devices"])
            layout[row["lv_name"]] = Lv(row["segtype"], int(row["lv_size"][:-1]), devices)
        seqno, pv_count = int(rows[0]["vg_seqno"]), int(rows[0]["pv_count"])
        if (seqno, layout) != (self.seqno, self.layout):
            self.can_roll_back = (seqno, layout) == (self.seqno + 1, self.layout)
            self.can_roll_back &= pv_count == self.pv_count
        self.pv_count = pv_count
        self.seqno, self.layout, self.complaints = seqno, layout, result.stderr
        self.devices = dm.devices(self.guest)
        for volume in self.volumes:
            stem = volume.shape.name
            volume.lvs = {name: lv for name, lv in layout.items() if re.match(rf"\[?{stem}", name)}
            volume.devices = [device for device in self.devices.values() if stem in device.name]

    def kernel_size(self, volume: Volume) -> int:
        device = self.devices.get(dm.name(volume.lv))
        assert device, f"{volume.lv} is no longer active"
        return int(self.guest.read(f"/sys/dev/block/{device.number}/size")) * 512

    def check_size(self, volume: Volume) -> None:
        size = self.kernel_size(volume)
        assert size == volume.size, f"{volume.lv} has {size} bytes in place of {volume.size}"

    def check_data(self, volume: Volume) -> None:
        if volume.writer.running:
            volume.writer.audit()
        else:
            volume.writer.verify()
