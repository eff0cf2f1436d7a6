# SPDX-License-Identifier: LGPL-2.1-or-later
"""Time and memory in a VG of 1,000 LVs, and with ten times the running caches."""

from collections import defaultdict

import lvm_image

from harness import MIB

from .. import volumes
from ..results import Report, Samples, Table
from ..rig import VG, Rig
from ..schedule import Schedule
from ..volumes import TOOLS, VOLUME

LVS = 1000
FEW, MANY = 2, 20


def _populate(rig: Rig) -> None:
    """Through a backup file, since a thousand lvcreate commands take too long."""
    volumes.create_vg(rig, "--metadatasize", "4m", "-s", "1m")
    backup = f"{rig.scratch}/vg.txt"
    rig.run(["lvm", "vgcfgbackup", "-f", backup, VG])
    text = lvm_image.parse_text(rig.read(backup))
    lvs = text[VG].setdefault("logical_volumes", {})
    on_disk = ["data", *(f"data{index}" for index in range(1, LVS))]
    on_pmem = ["fast", *(f"fast{index}" for index in range(1, MANY))]
    for pv, names in (("pv0", on_disk), ("pv1", on_pmem)):
        for extent, name in enumerate(names):
            segment = {"start_extent": 0, "extent_count": 1, "type": "striped", "stripe_count": 1}
            lvs[name] = {
                "id": lvm_image.uuid(name),
                "status": ["READ", "WRITE", "VISIBLE"],
                "flags": [],
                "segment_count": 1,
                "segment1": dict(segment, stripes=[pv, extent]),
            }
    rig.put(backup, lvm_image.format_tree(text))
    with rig.hurried():
        rig.run(["lvm", "vgcfgrestore", "-f", backup, VG])
        for device in rig.devices:
            zeros = ["if=/dev/zero", f"of={device}", f"bs={MIB}", "seek=5", f"count={MANY}"]
            rig.run(["dd", *zeros, "oflag=direct", "conv=nocreat"])
        rig.run(["lvm", "lvchange", "-ay", VOLUME])


def _memory(rig: Rig) -> Table:
    devices = ["--devices", ",".join(rig.devices)]
    table = Table([f"With {LVS:,} LVs", "Peak memory, MiB"])
    for name, argv in {
        "Attach": volumes.attach() + devices,
        "Tune": volumes.tune("lvwc", 55) + devices,
        "`lvs`": ["lvwc", "lvs", *devices],
        "`status`": ["lvwc", "status"],
        "`metrics`": ["lvwc", "metrics"],
        "`flush`": ["lvwc", "flush", VOLUME, *devices],
        "Detach": volumes.detach() + devices,
    }.items():
        table.add(name, rig.peak_mib(argv))
    return table


def _tuning(rig: Rig, schedule: Schedule) -> Table:
    times: dict[str, Samples] = defaultdict(Samples)
    for turn, tool in enumerate(schedule.alternate(TOOLS)):
        rig.run(["udevadm", "settle"])
        times[tool].add(rig.seconds(volumes.tune(tool, 60 + turn % 2)))
    gain = times["stock"] / times["lvwc"]
    table = Table([f"With {LVS:,} LVs", "lvwc, s", "Stock, s", "Times faster"])
    table.add("Tune", times["lvwc"], times["stock"], gain)
    return table


def _running_caches(rig: Rig, schedule: Schedule) -> Table:
    commands = ("status", "metrics")
    times: dict[tuple[str, int], Samples] = defaultdict(Samples)
    for first, count in ((1, FEW), (FEW, MANY)):
        with rig.hurried():
            for index in range(first, count):
                devices = ["--devices", ",".join(rig.devices)]
                rig.run(["lvwc", "lvchange", "-ay", f"{VOLUME}{index}", *devices])
                rig.run(volumes.attach(lv=f"data{index}", cachevol=f"fast{index}") + devices)
        rig.run(["udevadm", "settle"])
        for command in schedule.alternate(commands, factor=2):
            times[command, count].add(1e3 * rig.seconds(["lvwc", command], 3))
    table = Table(["Command", f"{FEW} running caches, ms", f"{MANY}, ms", "Growth"])
    for command in commands:
        few, many = times[command, FEW], times[command, MANY]
        table.add(f"`{command}`", few, many, many / few)
    return table


def run(rig: Rig, schedule: Schedule) -> Report:
    _populate(rig)
    memory = _memory(rig)
    rig.run(volumes.attach())
    return Report([_tuning(rig, schedule), memory, _running_caches(rig, schedule)])
