# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc's estimate of each pause, against what a writer sees."""

import itertools
import re

from harness import GIB, MIB

from .. import fio, volumes
from ..held_writes import Outcome, under_writer
from ..results import Report, Table
from ..rig import BenchError, Rig
from ..schedule import Schedule
from ..volumes import DATA, VOLUME

WRITER = "--size=256k --rate_iops=190"
ESTIMATE = ["-v", "--max-pause", "1h"]
# The kernel then writes nothing back by itself.
WATERMARKS = "high_watermark=100 low_watermark=80"
UNITS = {"ms": 0.001, "s": 1, "min": 60}


def _estimate(outcome: Outcome) -> float:
    said = re.findall(r"held for about ([\d.]+) (\w+)", outcome.messages)
    if not said:
        raise BenchError(f"lvwc gave no estimate:\n{outcome.messages}")
    return max(float(number) * UNITS[unit] for number, unit in said)


def _measure(rig: Rig, device: str, size: int, block_size: int) -> dict[str, Outcome]:
    volumes.create_vg(rig)
    volumes.create_lv(rig, "fast", size, device, active=False)
    volumes.create_lv(rig, "small", 64 * MIB, device, active=False)
    volumes.create_lv(rig, "data", rig.largest_volume_bytes, rig.disk)
    settings = f"block_size={block_size} {WATERMARKS}"
    with rig.hurried():
        rig.run(volumes.attach(settings=settings, cachevol="small"))
        work = {
            "replace": ["lvwc", "replace", "-y", "--cachevol", "fast", VOLUME, *ESTIMATE],
            "detach": [*volumes.detach(), *ESTIMATE],
            "attach": [*volumes.attach(settings=settings), *ESTIMATE],
            "tune, empty": [*volumes.tune("lvwc", 99), *ESTIMATE],
        }
        outcomes = under_writer(rig, WRITER, work)
        fio.run(rig, DATA, f"{fio.RANDOM_WRITE} --bs=64k --io_size={size // 2}")
        work = {"tune, half full": [*volumes.tune("lvwc", 98), *ESTIMATE]}
        return outcomes | under_writer(rig, WRITER, work)


def run(rig: Rig, schedule: Schedule) -> Report:
    del schedule
    largest = rig.largest_cache_bytes
    sizes = sorted({64 * MIB, min(GIB, largest), largest})
    devices = dict(zip(("pmem", "ssd"), (rig.pmem[0], *rig.ssds), strict=False))
    table = Table(["Mode", "MiB", "Block size", "Work", "Estimate, s", "Longest write, s", "Ratio"])
    for mode, size, block_size in itertools.product(devices, sizes, (4096, 512)):
        for work, outcome in _measure(rig, devices[mode], size, block_size).items():
            estimate, seen = _estimate(outcome), outcome.longest_wait
            table.add(mode, size // MIB, str(block_size), work, estimate, seen, estimate / seen)
    return Report([table])
