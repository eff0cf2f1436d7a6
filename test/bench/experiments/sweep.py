# SPDX-License-Identifier: LGPL-2.1-or-later
"""Watermarks, writeback_jobs, autocommit_blocks and nofua, for a log and for random writes."""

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
    "writeback_jobs=1024",
    "autocommit_blocks=1",
    "autocommit_blocks=1024",
    "nofua=1",
)
# The reader shows what writeback costs everything else on the disk.
READER = "--rw=randread --randseed=1 --rate_iops=10"
COLUMNS = (
    "Log, IOPS",
    "Log, longest write, ms",
    "Random writes, IOPS",
    "Random, longest write, ms",
    "Random, longest read, ms",
)


def _start_empty(rig: Rig, settings: str) -> None:
    with rig.hurried():
        rig.run(volumes.detach())
        rig.run(volumes.attach(settings=f"block_size=4096 {settings}"))
        rig.run(["udevadm", "settle"])


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig, rig.cache_bytes // 4)
    seconds = schedule.seconds(3)
    figures: dict[str, list[Samples]] = defaultdict(lambda: [Samples() for _ in COLUMNS])
    for settings in schedule.alternate(SETTINGS):
        _start_empty(rig, settings)
        (log,) = fio.run(rig, DATA, fio.LOG_WRITE, seconds=seconds)
        _start_empty(rig, settings)
        writes, reads = fio.run(rig, DATA, fio.RANDOM_WRITE, READER, seconds=seconds)
        values = (log.iops, log.longest_ms, writes.iops, writes.longest_ms, reads.longest_ms)
        for samples, value in zip(figures[settings], values, strict=True):
            samples.add(value)

    table = Table(["Settings", *COLUMNS])
    for settings, samples_by_column in figures.items():
        table.add(f"`{settings}`" if settings else "The defaults", *samples_by_column)
    return Report([table])
