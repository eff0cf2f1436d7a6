# SPDX-License-Identifier: LGPL-2.1-or-later
"""The latencies that lvwc shows, against those that fio sees."""

import json

from .. import fio, volumes
from ..results import Report, Table
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import DATA, VOLUME

# The writes leave the cache room, and the reads miss it.
WRITES, READS = "--rw=randwrite --size=16m", "--rw=randread --offset=32m"
DEEP = "--ioengine=libaio --iodepth=8"


def _compare(rig: Rig, job: str, argv: list[str], seconds: int) -> tuple[float, str]:
    """fio's mean in ms, and the output of the command that ran beside it."""
    load = fio.start(rig, DATA, job)
    shown = rig.run([*argv, f"{seconds}s", VOLUME]).stdout
    return fio.stop(load)[0].mean_ms, shown


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig)
    seconds = schedule.seconds(4)
    table = Table(["Volume", "Load", "fio, ms", "lvwc, ms", "At the origin, ms"])
    for kind, job in (("write", WRITES), ("read", READS)):
        seen, shown = _compare(rig, job, ["lvwc", "advise", "--json", "--duration"], seconds)
        table.add(
            "No cache (advise)", f"{kind}s", seen, json.loads(shown)["measured"][f"{kind}_ms"], ""
        )

    watch = ["lvwc", "status", "--json", "--count=2", "--interval"]
    for volume, settings in (("Cached", "cleaner=0"), ("Past the cache", "cleaner=1")):
        with rig.hurried():
            rig.run(volumes.attach(settings=f"block_size=4096 {settings}"))
        loads = {"writes": WRITES, "writes, 8 deep": f"{WRITES} {DEEP}"}
        for name, job in (loads | ({"reads": READS} if volume == "Cached" else {})).items():
            seen, shown = _compare(rig, job, watch, seconds)
            rates = json.loads(shown.splitlines()[-1])["caches"][0]["rates"]
            key = "read_latency_us" if job == READS else "write_latency_us"
            origin = rates[f"origin_{key}"]
            table.add(volume, name, seen, rates[key] / 1e3, "" if origin is None else origin / 1e3)
        volumes.drop_cache(rig)
    return Report([table])
