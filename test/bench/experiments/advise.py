# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whether advise is right, for a load that it recommends a cache for and one that it does not."""

from collections import defaultdict

from .. import fio, volumes
from ..results import Report, Samples, Table
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import DATA, VOLUME

LOADS = {"Synchronous 4 KiB log writes": fio.LOG_WRITE, "Random 4 KiB reads": fio.RANDOM_READ}


def run(rig: Rig, schedule: Schedule) -> Report:
    table = Table(["Load", "Advice", "Bare disk, IOPS", "Cached, IOPS", "Ratio"])
    seconds = schedule.seconds(4)
    for name, job in LOADS.items():
        volumes.create_pair(rig)
        load = fio.start(rig, DATA, job)
        advice = rig.run(["lvwc", "advise", "--json", f"--duration={seconds}s", VOLUME]).json()
        fio.stop(load)

        preset = ["--preset", advice["preset"]] if advice["preset"] else []
        rig.run(volumes.attach() + preset)
        bare = volumes.create_lv(rig, "bare", 16 * rig.cache_bytes, rig.disk)
        rates: dict[str, Samples] = defaultdict(Samples)
        for device in schedule.alternate((bare, DATA)):
            rates[device].add(fio.run(rig, device, job, seconds=seconds)[0].iops)
        gain = rates[DATA] / rates[bare]
        said = {True: "a cache", False: "no cache", None: "none"}[advice["recommend"]]
        table.add(name, f"{said} (`{advice['pattern']}`)", rates[bare], rates[DATA], gain)
    return Report([table])
