# SPDX-License-Identifier: LGPL-2.1-or-later
"""Attach, tune and clean detach, against stock LVM."""

from .. import volumes
from ..results import Bars, Report, Samples, Table, verdict
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import DATA, TOOLS


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig)
    with rig.hurried():
        rig.run(["mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0", DATA])
    times: dict[str, dict[str, Samples]] = {}
    for tool in schedule.alternate(TOOLS, factor=3):
        for work, argv, target in (
            ("Attach", volumes.attach(tool), "writecache"),
            ("Tune", volumes.tune(tool, 60), "writecache"),
            ("Clean detach", volumes.detach(tool), "linear"),
        ):
            rig.run(["udevadm", "settle"])
            times.setdefault(work, {}).setdefault(tool, Samples()).add(rig.seconds(argv))
            volumes.expect_target(rig, target)

    table = Table(["Work", "lvwc, s", "Stock, s", "Times faster", "Target"])
    for work, by_tool in times.items():
        gain = by_tool["stock"] / by_tool["lvwc"]
        table.add(work, by_tool["lvwc"], by_tool["stock"], gain, verdict("2", gain >= 2))
    return Report([table], [Bars("Time of one command; shorter is better", "seconds", times)])
