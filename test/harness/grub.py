# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whether GRUB's own parser, run on the host, finds the LVs on a guest's disks."""

import re
import struct

from .cache import HarnessError, host
from .guest import Guest
from .media import Medium

AREA = 4096
SECTOR = 512
LV = re.compile(r"^(\S+) \{\nid = [^{}]*(?:\{[^{}]*\}[^{}]*)+\}", re.M)


def _metadata(disk: Medium) -> str:
    """The committed text in the usual place of a PV's first area, or ""."""
    header = disk.read(AREA, SECTOR)
    if disk.read(SECTOR, 8) != b"LABELONE" or header[4:9] != b" LVM2":
        return ""
    area_size, offset, size = struct.unpack_from("<QQQ", header, 32)
    first = min(size, area_size - offset)
    return (disk.read(AREA + offset, first) + disk.read(AREA + SECTOR, size - first)).decode()


def read(disk: Medium, name: str) -> None:
    host("grub-fstest", disk.file, "crc", f"(lvm/{name})0+1")


def assert_readable(guest: Guest) -> list[str]:
    """GRUB reads each linear LV that lies on one disk, hidden ones too. Returns their names."""
    found = []
    for disk in map(guest.medium, guest.disks):
        text = _metadata(disk)
        # Such a group is beyond GRUB whoever wrote it, as test_integrity.py shows.
        if 'type = "integrity"' in text:
            continue
        head, _, volumes = text.partition("\nlogical_volumes {")
        pv_id = disk.read(SECTOR + 32, 32).decode(errors="replace")
        own = re.findall(rf"^(pv\d+) \{{\nid = \"{re.escape(pv_id)}\"", head.replace("-", ""), re.M)
        for lv in LV.finditer(volumes):
            types = set(re.findall(r'^type = "(.*)"', lv[0], re.M))
            if types != {"striped"} or set(re.findall(r'"(pv\d+)", ', lv[0])) != set(own):
                continue
            name = "-".join(part.replace("-", "--") for part in (text.split()[0], lv[1]))
            try:
                read(disk, name)
            except HarnessError as error:
                raise AssertionError(f"GRUB does not find {name}: {error}\n{text}") from None
            found.append(name)
    return found
