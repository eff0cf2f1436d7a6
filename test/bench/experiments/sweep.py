# SPDX-License-Identifier: LGPL-2.1-or-later
"""Watermarks, writeback_jobs, autocommit_blocks and nofua, with and without sorted passes."""

from collections import defaultdict

from .. import fio, volumes
from ..results import Report, Samples, Table
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import DATA

SETTINGS = (
    "",
    "high_watermark=10 low_watermark=5",
    "high_watermark=50 low_watermark=25",
    "high_watermark=90 low_watermark=85",
    "writeback_jobs=32",
    "writeback_jobs=128",
    "writeback_jobs=4096",
    "autocommit_blocks=1024",
    "nofua=1",
)
STREAM = "--rw=write --bs=1m --ioengine=libaio --iodepth=4"
# The reader shows what writeback costs everything else on the disk.
READER = "--rw=randread --randseed=1 --rate_iops=5"


def _turn(rig: Rig, settings: str, schedule: Schedule, *, served: bool) -> dict[str, float]:
    with rig.hurried():
        rig.run(volumes.attach(settings=f"block_size=4096 {settings}"))
        rig.run(["udevadm", "settle"])
    if served:
        rig.start(volumes.SERVICE)
    (stream,) = fio.run(rig, DATA, STREAM, seconds=schedule.seconds(3))
    fio.run(rig, DATA, fio.scattered(f"--number_ios={volumes.fill(rig).total}"))
    before = volumes.fill(rig).used
    writes, reads = fio.run(rig, DATA, fio.scattered(), READER, seconds=schedule.seconds(12))
    figures = {
        "Sequential, MiB/s": stream.iops,
        "Scattered writes a second": volumes.sustained(rig, writes, before),
        "Longest write, ms": writes.longest_ms,
        "Mean read, ms": reads.mean_ms,
    }
    volumes.drop_cache(rig)
    return figures


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig, rig.cache_bytes // 4, rig.largest_volume_bytes)
    cases = [(settings, served) for served in (False, True) for settings in SETTINGS]
    figures: dict[tuple[str, bool], dict[str, Samples]] = defaultdict(lambda: defaultdict(Samples))
    for settings, served in schedule.alternate(cases):
        for name, value in _turn(rig, settings, schedule, served=served).items():
            figures[settings, served][name].add(value)

    table = Table(["Settings", "Writeback", *figures[cases[0]]])
    for settings, served in cases:
        name = f"`{settings}`" if settings else "The defaults"
        table.add(name, "sorted" if served else "the kernel's", *figures[settings, served].values())
    return Report([table])
