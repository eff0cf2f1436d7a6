# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scattered writes into a full cache before a rotating disk: the service against stock."""

import time
from collections import defaultdict
from collections.abc import Sequence

from harness import MIB

from .. import fio, volumes
from ..results import Bars, Report, Samples, Table
from ..rig import BenchError, Rig
from ..schedule import Schedule
from ..volumes import DATA, TOOLS, VOLUME

DRAINED_BLOCKS = 10000
READER = "--rw=randread --rate_iops=3"
WRITES, BESIDE_READER = "Writes a second", "... with a reader"
Figures = dict[str, dict[str, Samples]]


def _pace(rig: Rig, seconds: int) -> float:
    """The blocks a second that the disk takes, which is what a full cache passes on."""
    first, start = rig.io_counters(rig.disk)[6], time.monotonic()
    time.sleep(seconds)
    return (rig.io_counters(rig.disk)[6] - first) * 512 / volumes.BLOCK / (time.monotonic() - start)


def _turn(rig: Rig, tool: str, schedule: Schedule) -> dict[str, float]:
    load = fio.start(rig, DATA, fio.scattered())
    if tool == "lvwc":
        service = rig.start(volumes.SERVICE)
        time.sleep(25)
    figures = {WRITES: _pace(rig, schedule.seconds(15))}
    figures["Longest write, s"] = fio.stop(load)[0].longest_ms / 1000
    load = fio.start(rig, DATA, fio.scattered())
    figures["Stock lvextend, s"] = rig.seconds(["lvm", "lvextend", "-L+4M", VOLUME, rig.disk])
    reader = rig.start(fio.command(DATA, fio.scattered(READER, ""), seconds=schedule.seconds(20)))
    figures[BESIDE_READER] = _pace(rig, schedule.seconds(20))
    figures["One read, ms"] = fio.parse(reader.wait().stdout)[0].mean_ms
    fio.stop(load)
    if tool == "lvwc":
        service.signal()
        print(service.wait().stderr, flush=True)
    return figures


def measure(rig: Rig, schedule: Schedule, caches: Sequence[tuple[str, int]]) -> dict[str, Figures]:
    """Both take turns on one full cache, which stock has attached with its defaults."""
    results = {}
    for device, size in caches:
        volumes.create_pair(rig, size, rig.largest_volume_bytes, device)
        rig.run(volumes.attach("stock"))
        while (fill := volumes.fill(rig)).used < fill.total * 0.97:
            fio.run(rig, DATA, fio.scattered(f"--number_ios={fill.total - fill.used}"))
        figures: Figures = defaultdict(lambda: defaultdict(Samples))
        for tool in schedule.alternate(["stock", "lvwc"]):
            for name, value in _turn(rig, tool, schedule).items():
                figures[name][tool].add(value)
        results[f"{'pmem' if device in rig.pmem else 'ssd'}, {size // MIB:,} MiB"] = figures
        volumes.drop_cache(rig)
    return results


def tabulate(results: dict[str, Figures]) -> Table:
    table = Table(["Cache", "Figure", "Stock", "lvwc", "lvwc / stock"])
    for cache, figures in results.items():
        for name, by in figures.items():
            table.add(cache, name, by["stock"], by["lvwc"], by["lvwc"] / by["stock"])
    return table


def _drain(rig: Rig, tool: str) -> float:
    rig.run(volumes.attach(tool, "block_size=4096"))
    fio.run(rig, DATA, fio.scattered(f"--number_ios={DRAINED_BLOCKS} --end_fsync=1"))
    rig.run(["udevadm", "settle"])
    if (dirty := volumes.fill(rig).used) < DRAINED_BLOCKS * 0.99:
        raise BenchError(f"{dirty} blocks are dirty, not {DRAINED_BLOCKS}")
    seconds = rig.seconds([*volumes.detach(tool), *(["--sorted"] * (tool == "lvwc"))])
    volumes.expect_target(rig, "linear")
    return seconds


def run(rig: Rig, schedule: Schedule) -> Report:
    sizes = [mib * MIB for mib in (32, 128, 1024) if mib * MIB <= rig.largest_cache_bytes]
    caches = [(rig.pmem[0], size) for size in sizes] + [(ssd, 128 * MIB) for ssd in rig.ssds]
    results = measure(rig, schedule, caches)
    volumes.create_pair(rig, 2 * rig.cache_bytes, rig.largest_volume_bytes)
    drains: dict[str, Samples] = defaultdict(Samples)
    for tool in schedule.alternate(TOOLS):
        drains[tool].add(_drain(rig, tool))
    table = tabulate(results | {"pmem, --sorted": {"Drain of 10,000 blocks, s": drains}})
    rates = {cache: dict(figures[WRITES]) for cache, figures in results.items()}
    panels = [
        Bars("Scattered writes, cache full", "IOPS", rates),
        Bars("Drain of 10,000 blocks; shorter is better", "seconds", {"": dict(drains)}),
    ]
    return Report([table], panels)
