# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scattered writes before a rotating disk: sorted passes against stock's writeback."""

from collections import defaultdict

from .. import fio, volumes
from ..results import Bars, Report, Samples, Table
from ..rig import BenchError, Rig
from ..schedule import Schedule
from ..volumes import DATA, TOOLS

DRAINED_BLOCKS = 10000
READER = "--rw=randread --rate_iops=5"
SUSTAINED, DRAIN = "Scattered writes a second, cache full", "Drain of 10,000 blocks, s"


def _turn(rig: Rig, tool: str, schedule: Schedule) -> dict[str, float]:
    figures = {}
    rig.run(volumes.attach(tool, "block_size=4096"))
    if tool == "lvwc":
        rig.start(volumes.SERVICE)
    fio.run(rig, DATA, fio.scattered(f"--number_ios={volumes.fill(rig).total}"))
    before = volumes.fill(rig).used
    (load,) = fio.run(rig, DATA, fio.scattered(), seconds=schedule.seconds(70))
    figures[SUSTAINED] = volumes.sustained(rig, load, before)
    for name, pace in (("flat out", ""), ("100 a second", "--rate_iops=100")):
        _, reads = fio.run(rig, DATA, fio.scattered(pace), READER, seconds=schedule.seconds(20))
        figures[f"One read, ms, beside writes {name}"] = reads.mean_ms
    volumes.drop_cache(rig)

    rig.run(volumes.attach(tool, "block_size=4096"))
    fio.run(rig, DATA, fio.scattered(f"--number_ios={DRAINED_BLOCKS} --end_fsync=1"))
    rig.run(["udevadm", "settle"])
    if (dirty := volumes.fill(rig).used) != DRAINED_BLOCKS:
        raise BenchError(f"{dirty} blocks are dirty, not {DRAINED_BLOCKS}")
    figures[DRAIN] = rig.seconds([*volumes.detach(tool), *(["--sorted"] * (tool == "lvwc"))])
    volumes.expect_target(rig, "linear")
    return figures


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig, 2 * rig.cache_bytes, rig.largest_volume_bytes)
    figures: dict[str, dict[str, Samples]] = defaultdict(lambda: defaultdict(Samples))
    for rival in schedule.alternate(["disk", *TOOLS]):
        if rival == "disk":
            (load,) = fio.run(rig, DATA, fio.scattered(), seconds=schedule.seconds(10))
            figures[SUSTAINED][rival].add(load.iops)
            continue
        for name, value in _turn(rig, rival, schedule).items():
            figures[name][rival].add(value)

    table = Table(["Load", "Bare disk", "Stock", "lvwc, sorted", "lvwc / stock"])
    for name, rivals in figures.items():
        ours, stock = rivals["lvwc"], rivals["stock"]
        table.add(name, rivals.get("disk", ""), stock, ours, ours / stock)
    panels = [
        Bars("Scattered writes, cache full", "IOPS", {"": dict(figures[SUSTAINED])}),
        Bars("Drain of 10,000 blocks; shorter is better", "seconds", {"": dict(figures[DRAIN])}),
    ]
    return Report([table], panels)
