# SPDX-License-Identifier: LGPL-2.1-or-later
"""fio on the bare disk, our cache, dm-cache, bcache and the pmem itself."""

import statistics
from collections import defaultdict
from dataclasses import dataclass

from harness import MIB

from .. import fio, volumes
from ..results import Curve, Lines, Report, Samples, Table
from ..rig import VG, Rig
from ..schedule import Schedule
from ..volumes import DATA, VOLUME

RIVALS = ("bcache", "dm-cache", "disk", "lvwc", "pmem")
LOG_STEPS = 24
FAST = f"/dev/{VG}/fast"
# bcache would otherwise send sequential writes, and any that it finds slow, past its cache.
# It would also put off writeback for 30 s, and stop all writes meanwhile once the cache is full.
BCACHE = f"""
    lvm lvchange -ay {FAST}
    make-bcache --writeback --block 4k --bucket "$bucket" -B {DATA} -C {FAST} >&2
    udevadm settle
    modprobe bcache
    for device in {FAST} {DATA}; do
        control=/sys/block/$(basename "$(realpath $device)")/bcache
        [ -e "$control" ] || echo $device >/sys/fs/bcache/register
    done
    until [ -e "$control/cache" ]; do sleep 0.1; done
    echo 0 | tee "$control"/{{sequential_cutoff,cache/congested_{{read,write}}_threshold_us}} >&2
    echo 0 | tee "$control"/writeback_{{delay,percent}} >&2
    grep -F '[writeback]' "$control/cache_mode" >&2
    echo "/dev/$(basename "$(realpath "$control/dev")")"
"""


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
    Load("Random write", fio.RANDOM_WRITE, 5),
    Load("Sequential write", f"{fio.RANDOM_WRITE} --rw=write", 5),
    Load("Synchronous random write", fio.SYNC_WRITE, 5),
)


def _build(rig: Rig, rival: str) -> str:
    """Returns the device to load, with an empty cache."""
    cache_bytes = rig.cache_bytes // 2
    volumes.create_pair(rig, cache_bytes)
    if rival == "pmem":
        return volumes.create_lv(rig, "direct", 2 * rig.cache_bytes, rig.pmem[0])
    if rival == "bcache":
        # The kernel refuses a cache of 512 buckets or fewer.
        bucket = min(1 << (cache_bytes // 1024).bit_length() - 1, MIB // 2)
        return rig.run(f"bucket={bucket}{BCACHE}", timeout=120).stdout.strip()
    if rival == "lvwc":
        rig.run(volumes.attach("lvwc", "block_size=4096"))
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
    job = f"{load.job} --write_iops_log={log} --log_avg_msec={step}"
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
            if load.writes and rival not in ("disk", "pmem"):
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
