# SPDX-License-Identifier: LGPL-2.1-or-later
"""A storage node with many running caches. Its metadata is written whole, to save minutes."""

import base64
import tempfile
from collections.abc import Sequence
from pathlib import Path

import lvm_image

from harness import MIB

from .rig import VG, Rig

CACHE_BYTES = MIB
VOLUME_BYTES = 4 * MIB
PV_OVERHEAD = MIB
CACHE_PARTITION_TYPE = "108fb24f-ae25-4cce-92bd-795c41fb8b94"


def _partition(disk: str, number: int) -> str:
    return f"{disk}{'p' * disk[-1].isdigit()}{number}"


def _group(name: str, devices: Sequence[str], count: int) -> tuple[lvm_image.Tree, str]:
    """A VG with `count` cached volumes, and the script that writes it on a disk and a cache."""
    with tempfile.TemporaryDirectory() as folder:
        sizes = (PV_OVERHEAD + (count + 1) * VOLUME_BYTES, PV_OVERHEAD + count * CACHE_BYTES)
        pvs = [lvm_image.Pv(Path(folder, str(at)), size) for at, size in enumerate(sizes)]
        vg = lvm_image.Vg(pvs, name, CACHE_BYTES)
        for pv, device in zip(vg.tree["physical_volumes"].values(), devices, strict=True):
            pv["device"] = device
        for index in range(count):
            vg.linear(f"data{index}", VOLUME_BYTES)
            vg.linear(f"fast{index}", CACHE_BYTES, 1)
            vg.attach(f"data{index}", f"fast{index}")
        vg.commit()
        script = ""
        for pv, device in zip(pvs, devices, strict=True):
            head = lvm_image.read_at(pv.path, 0, PV_OVERHEAD).rstrip(b"\0") + b"\0"
            script += f"base64 -d >{device} <<<{base64.b64encode(head).decode()}\n"
    return vg.tree, script


def _start(rig: Rig, script: str) -> None:
    rig.clear()
    rig.put(f"{rig.scratch}/node.sh", script)
    with rig.hurried():
        for device in rig.pmem:
            rig.run(["blkdiscard", "-z", "-l", 224 * MIB, device])
        rig.run(["bash", "-e", f"{rig.scratch}/node.sh"])
        rig.run("sync; udevadm settle; lvm pvscan --cache; lvm vgchange -ay; udevadm settle")


def one_group(rig: Rig, count: int) -> list[str]:
    """All the volumes are in one VG, with their caches on the first pmem. Returns their names."""
    _start(rig, _group(VG, (rig.disk, rig.pmem[0]), count)[1])
    return [f"{VG}/data{index}" for index in range(count)]


def many_groups(rig: Rig, count: int) -> list[str]:
    """Each volume has a VG of its own, and a partition of the first pmem as its cache."""
    disks = caches = script = ""
    for index in range(count):
        devices = [_partition(disk, index + 1) for disk in (rig.disk, rig.pmem[0])]
        tree, writes = _group(f"{VG}{index}", devices, 1)
        owner = tree["logical_volumes"]["data0"]["id"].replace("-", "")
        disks += f"size={(PV_OVERHEAD + 2 * VOLUME_BYTES) // MIB}MiB\n"
        caches += f"size={(PV_OVERHEAD + CACHE_BYTES) // MIB}MiB, "
        caches += f"type={CACHE_PARTITION_TYPE}, name=lvwc{owner}\n"
        script += writes
    tables = "".join(
        f"sfdisk -q --lock {disk} <<END\nlabel: gpt\n{table}END\n"
        for disk, table in ((rig.disk, disks), (rig.pmem[0], caches))
    )
    _start(rig, f"{tables}udevadm settle\n{script}")
    return [f"{VG}{index}/data0" for index in range(count)]


SHAPES = {"one VG": one_group, "a VG each": many_groups}


def yardstick(rig: Rig) -> float:
    """The time of a fixed piece of work. Two sizes cannot take turns, so it corrects for drift."""
    rig.run(["udevadm", "settle"])
    return rig.seconds(["lvm", "formats"], 8)
