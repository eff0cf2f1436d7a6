# SPDX-License-Identifier: LGPL-2.1-or-later
"""fio on the bare disk, our cache with and without sorted passes, dm-cache and pmem."""

import statistics
from collections import defaultdict
from dataclasses import dataclass

from harness import MIB

from .. import fio, volumes
from ..results import Curve, Lines, Report, Samples, Table
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import DATA, VOLUME

SORTED = "lvwc, sorted"
RIVALS = ("disk", "dm-cache", "lvwc", SORTED, "pmem")
CACHES = RIVALS[1:-1]
ORIGIN_TO_CACHE = 4
LOG_STEPS = 24


@dataclass(frozen=True)
class Load:
    name: str
    job: str
    seconds: int
    writes: bool = True


# Reads come first: they find the caches empty, and leave nothing dirty.
LOADS = (
    Load("Random read", fio.RANDOM_READ, 1, writes=False),
    Load("Sequential read", f"{fio.RANDOM_READ} --rw=read", 1, writes=False),
    Load("Rereading 1 MiB", f"{fio.RANDOM_READ} --size={MIB}", 3, writes=False),
    Load("Random write", fio.RANDOM_WRITE, 30),
    Load("Sequential write", f"{fio.RANDOM_WRITE} --rw=write", 6),
    Load("Synchronous random write", fio.SYNC_WRITE, 30),
)


def _build(rig: Rig, rival: str) -> str:
    """Returns the device to load, with an empty cache."""
    cache_bytes = rig.cache_bytes // 2
    volumes.create_pair(rig, cache_bytes, ORIGIN_TO_CACHE * cache_bytes)
    if rival == "pmem":
        return volumes.create_lv(rig, "direct", ORIGIN_TO_CACHE * cache_bytes, rig.pmem[0])
    if rival in ("lvwc", SORTED):
        rig.run(volumes.attach("lvwc", "block_size=4096"))
    if rival == SORTED:
        rig.start(volumes.SERVICE)
    if rival == "dm-cache":
        kind = ["--type", "cache", "--cachemode", "writeback", "--cachevol", "fast"]
        rig.run(["lvm", "lvconvert", "-y", *kind, VOLUME])
    return DATA


def _even_out(log: Curve, step: float, seconds: int) -> Curve:
    """fio logs no step in which no request ended, so the next step's are spread over the gap."""
    curve, begun = [], 0.0
    for at, iops in log:
        curve.append((at, iops / max(1, round((at - begun) / step))))
        begun = at
    stalled = seconds - begun > 4 * step
    return [*curve, (begun + step, 0), (seconds, 0)] if stalled else curve


def _measure(rig: Rig, device: str, load: Load, seconds: int) -> tuple[float, Curve]:
    log, step = f"{rig.scratch}/peers", max(seconds * 1000 // LOG_STEPS, 250)
    # With its map, fio would never write a block twice, and a large cache would get no hit.
    job = f"{load.job} --norandommap --write_iops_log={log} --log_avg_msec={step}"
    rig.run(["udevadm", "settle"])
    (figures,) = fio.run(rig, device, job, seconds=seconds)
    return figures.iops, _even_out(fio.read_log(rig, f"{log}_iops.1.log"), step / 1e3, seconds)


def _sustained(curve: Curve) -> float:
    """The rate in the last third."""
    ends = [0.0, *(at for at, _ in curve)]
    start = ends[-1] * 2 / 3
    spans = zip(ends, curve, strict=False)
    requests = sum(iops * max(0, at - max(begun, start)) for begun, (at, iops) in spans)
    return requests / (ends[-1] - start)


def run(rig: Rig, schedule: Schedule) -> Report:
    runs: dict[tuple[Load, str], list[tuple[float, Curve]]] = defaultdict(list)
    for rival in schedule.alternate(RIVALS):
        device = ""
        for load in LOADS:
            with rig.hurried():
                device = device or _build(rig, rival)
            runs[load, rival].append(_measure(rig, device, load, schedule.seconds(load.seconds)))
            if load.writes and rival in CACHES:
                device = ""

    table, panels = Table(["IOPS", *RIVALS]), []
    for load in LOADS:
        whole = {rival: [iops for iops, _ in runs[load, rival]] for rival in RIVALS}
        table.add(load.name, *map(Samples, whole.values()))
        if load.seconds > 1:
            curves = {rival: [curve for _, curve in runs[load, rival]] for rival in RIVALS}
            late = ([_sustained(curve) for curve in each] for each in curves.values())
            table.add("... its last third", *map(Samples, late))
            middle = {
                rival: curves[rival][iops.index(statistics.median_low(iops))]
                for rival, iops in whole.items()
            }
            panels.append(Lines(load.name, "IOPS", middle, logarithmic=True))
    return Report([table], panels)
