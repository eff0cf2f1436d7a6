# SPDX-License-Identifier: LGPL-2.1-or-later
"""The longest wait for one write during attach, tune and detach."""

from collections import defaultdict

from harness import MIB

from .. import fio, volumes
from ..held_writes import under_writer
from ..results import Report, Samples, Table
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import BLOCK, DATA, TOOLS

Waits = dict[str, dict[str, Samples]]

CACHE_BYTES = 4 * MIB
HOT, WIDE = 64, 65536
FILLING = CACHE_BYTES // BLOCK
# Settings, blocks that are dirty beforehand, and the writer's pace.
WIDE_DETACHES = {
    "below the high watermark": ("", 300, "--rate_iops=50"),
    "cache full": ("", FILLING, ""),
    "cache full, writeback_jobs=32": ("writeback_jobs=32", FILLING, ""),
}


def _add_waits(rig: Rig, waits: Waits, tool: str, job: str, work: dict[str, list[str]]) -> None:
    for name, outcome in under_writer(rig, job, work).items():
        waits[name][tool].add(outcome.longest_wait)


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig, CACHE_BYTES)
    waits: Waits = defaultdict(lambda: defaultdict(Samples))
    for tool in schedule.alternate(TOOLS):
        work = {
            "Attach, 64 hot blocks": volumes.attach(tool),
            "Tune, 64 hot blocks": volumes.tune(tool, 60),
            "Detach, 64 hot blocks": volumes.detach(tool),
        }
        _add_waits(rig, waits, tool, f"--size={HOT * BLOCK}", work)
        for name, (settings, dirty, pace) in WIDE_DETACHES.items():
            rig.run(volumes.attach(settings=f"block_size=4096 {settings}"))
            fio.run(rig, DATA, f"{fio.RANDOM_WRITE} --number_ios={dirty}")
            work = {f"Detach, 65,536 blocks, {name}": volumes.detach(tool)}
            _add_waits(rig, waits, tool, f"--size={WIDE * BLOCK} {pace}", work)
            volumes.expect_target(rig, "linear")

    table = Table(["Longest wait during", "lvwc, s", "Stock, s"])
    for name, by_tool in waits.items():
        table.add(name, by_tool["lvwc"], by_tool["stock"])
    return Report([table])
