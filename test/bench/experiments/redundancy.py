# SPDX-License-Identifier: LGPL-2.1-or-later
"""md RAID1 over two cached volumes, beside an unmirrored cache and a mirrored cachevol."""

import contextlib
import random
from collections import defaultdict
from dataclasses import dataclass

from .. import fio, volumes
from ..results import Cell, Report, Samples, Table
from ..rig import VG, Rig
from ..schedule import Schedule

LOADS = {
    "Write, then flush": fio.SYNC_WRITE,
    "Write with FUA": f"{fio.SYNC_WRITE} --ioengine=libaio",
}
"""With O_DSYNC, the kernel follows a write by a flush, unless the write is asynchronous."""
PLAIN = "Unmirrored cache"


@dataclass(frozen=True)
class Array:
    metadata: str = "1.2"
    bitmap: str = "none"
    block_size: int = 4096
    iostats: int = 1
    write_through: bool = False


ARRAYS = {
    "md RAID1, as in the playbook": Array(),
    "... with an internal bitmap": Array(bitmap="internal"),
    "... with metadata 1.0": Array(metadata="1.0"),
    "... with blocks of 512 bytes": Array(block_size=512),
    "... without I/O statistics": Array(iostats=0),
    "... write-through": Array(write_through=True),
}


def _cache_bytes(rig: Rig) -> int:
    return rig.cache_bytes // 4


def _attach(rig: Rig, name: str, settings: str) -> str:
    path = volumes.create_lv(rig, name, rig.cache_bytes, rig.disk)
    rig.run(volumes.attach(settings=settings, lv=name, cachevol=f"{name}_fast"))
    return path


def _cached(rig: Rig, name: str, pmem: str, settings: str = "block_size=4096") -> str:
    volumes.create_lv(rig, f"{name}_fast", _cache_bytes(rig), pmem, active=False)
    return _attach(rig, name, settings)


def _mirrored_cachevol(rig: Rig) -> str:
    shape = ["--type", "raid1", "--nosync", "-L", f"{_cache_bytes(rig)}b"]
    rig.run(["lvm", "lvcreate", "-y", "-Zn", *shape, "-n", "legs_fast", VG, *rig.pmem])
    return _attach(rig, "legs", "block_size=4096")


def _array(rig: Rig, name: str, array: Array, cleanup: contextlib.ExitStack) -> str:
    settings = f"block_size={array.block_size}" + " autocommit_blocks=1" * array.write_through
    sides = [_cached(rig, f"{name}_{side}", pmem, settings) for side, pmem in enumerate(rig.pmem)]
    path = f"/dev/md/{VG}_{name}"
    shape = ["--level=1", "--raid-devices=2", f"--metadata={array.metadata}"]
    bitmap = f"--bitmap={array.bitmap}"
    rig.run(["mdadm", "--create", path, "--run", *shape, bitmap, "--assume-clean", *sides])
    cleanup.callback(rig.run, f"udevadm settle; mdadm --stop {path}")
    queue = f"/sys/block/$(basename $(realpath {path}))/queue"
    rig.run(f"echo {array.iostats} >{queue}/iostats")
    if array.write_through:
        rig.run(f"echo write through >{queue}/write_cache")
    return path


def _measure(rig: Rig, devices: dict[str, str], load: str, schedule: Schedule) -> dict[str, float]:
    """One short turn for each, so that the CPU's speed drifts little within a round."""
    # The load stays below the high watermark, so the disk that the sides share takes no part.
    turn = f"--size={_cache_bytes(rig) // 4} --time_based --runtime={200 * schedule.seconds(1)}ms"
    order = random.sample(list(devices), len(devices))
    jobs = (f"{load} {turn} --stonewall --filename={devices[label]}" for label in order)
    figures = fio.run(rig, devices[PLAIN], *jobs)
    return {label: each.iops for label, each in zip(order, figures, strict=True)}


def run(rig: Rig, schedule: Schedule) -> Report:
    if len(rig.pmem) < 2:
        return Report([], notes=["This needs a second --pmem."])
    rates: dict[tuple[str, str], Samples] = defaultdict(Samples)
    ratios: dict[tuple[str, str], Samples] = defaultdict(Samples)
    with contextlib.ExitStack() as cleanup:
        with rig.hurried():
            volumes.create_vg(rig)
            devices = {PLAIN: _cached(rig, "plain", rig.pmem[0])}
            for index, (label, array) in enumerate(ARRAYS.items()):
                devices[label] = _array(rig, f"array{index}", array, cleanup)
            devices["Mirrored cachevol"] = _mirrored_cachevol(rig)
            rig.run(["udevadm", "settle"])
            # udev would otherwise probe each device after its turn, during the next one's.
            rig.run(["udevadm", "control", "--stop-exec-queue"])
            cleanup.callback(rig.run, ["udevadm", "control", "--start-exec-queue"])
        for load in schedule.alternate(LOADS, 5):
            measured = _measure(rig, devices, LOADS[load], schedule)
            for label, rate in measured.items():
                rates[label, load].add(rate)
                ratios[label, load].add(rate / measured[PLAIN])

    table = Table(["Writes a second", *(name for load in LOADS for name in (load, "Ratio"))])
    for label in devices:
        cells: list[Cell] = [label]
        for load in LOADS:
            cells += rates[label, load].median, ratios[label, load]
        table.add(*cells)
    return Report([table])
