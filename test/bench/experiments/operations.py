# SPDX-License-Identifier: LGPL-2.1-or-later
"""Attach, tune and clean detach, which must stay faster than stock LVM's."""

from collections import defaultdict

from .. import volumes
from ..results import Bars, Report, Samples, Table
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import DATA, TOOLS


def _race(rig: Rig, schedule: Schedule) -> dict[str, dict[str, Samples]]:
    times: dict[str, dict[str, Samples]] = defaultdict(dict)
    for tool in schedule.alternate(TOOLS, factor=4):
        for work, argv, target in (
            ("Attach", volumes.attach(tool), "writecache"),
            ("Tune", volumes.tune(tool, 60), "writecache"),
            ("Clean detach", volumes.detach(tool), "linear"),
        ):
            rig.run(["udevadm", "settle"])
            times[work].setdefault(tool, Samples()).add(rig.seconds(argv))
            volumes.expect_target(rig, target)
    return dict(times)


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig)
    with rig.hurried():
        rig.run(["mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0", DATA])
    closed = _race(rig, schedule)
    rig.run(["mount", "-o", "X-mount.mkdir", DATA, f"{rig.scratch}/mnt/data"])
    mounted = _race(rig, schedule)

    table = Table(["Volume", "Work", "lvwc, s", "Stock, s", "Times faster"])
    panels = []
    for state, times in (("Mounted", mounted), ("Not open", closed)):
        for work, by_tool in times.items():
            ours, stock = by_tool["lvwc"], by_tool["stock"]
            table.add(state, work, ours, stock, stock / ours)
        panels.append(Bars(f"{state}; shorter is better", "seconds", times))
    return Report([table], panels)
