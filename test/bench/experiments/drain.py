# SPDX-License-Identifier: LGPL-2.1-or-later
"""A detach with 2,000 random dirty blocks, against stock and the disk's limit."""

from collections import defaultdict

from .. import fio, volumes
from ..results import Report, Samples, Table
from ..rig import BenchError, Rig
from ..schedule import Schedule
from ..volumes import DATA, TOOLS

BLOCKS = 2000
LOAD = f"{fio.RANDOM_WRITE} --number_ios={BLOCKS} --end_fsync=1"


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig)
    times: dict[str, Samples] = defaultdict(Samples)
    for rival in schedule.alternate(["disk", *TOOLS]):
        if rival == "disk":
            times[rival].add(fio.run(rig, DATA, LOAD)[0].seconds)
            continue
        rig.run(volumes.attach(rival, "block_size=4096"))
        fio.run(rig, DATA, LOAD)
        rig.run(["udevadm", "settle"])
        if (dirty := volumes.fill(rig).used) != BLOCKS:
            raise BenchError(f"{dirty} blocks are dirty, not {BLOCKS}")
        times[rival].add(rig.seconds(volumes.detach(rival)))
        volumes.expect_target(rig, "linear")

    table = Table(["Against", "Its time, s", "lvwc's whole detach, s", "Ratio"])
    for rival, label in (
        ("disk", "fio, writing the same blocks to the disk"),
        ("stock", "Stock's detach"),
    ):
        ratio = times["lvwc"] / times[rival]
        table.add(label, times[rival], times["lvwc"], ratio)
    return Report([table])
