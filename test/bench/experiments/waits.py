# SPDX-License-Identifier: LGPL-2.1-or-later
"""The longest wait for one write during attach, tune and detach."""

import time
from collections import defaultdict

from harness import MIB

from .. import fio, volumes
from ..results import Report, Samples, Table
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import BLOCK, DATA, TOOLS

CACHE_BYTES = 4 * MIB
HOT, WIDE = 64, 65536
FILLING = CACHE_BYTES // BLOCK
# Settings, blocks that are dirty beforehand, and the writer's pace.
WIDE_DETACHES = {
    "below the high watermark": ("", 300, "--rate_iops=50"),
    "cache full": ("", FILLING, ""),
    "cache full, writeback_jobs=32": ("writeback_jobs=32", FILLING, ""),
}


class Watch:
    """Runs commands under a writer that never stops, and keeps their figures."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.waits: dict[str, dict[str, Samples]] = defaultdict(lambda: defaultdict(Samples))

    def _now(self) -> float:
        return float(self.rig.run("echo $EPOCHREALTIME").stdout)

    def under_writer(self, tool: str, job: str, work: dict[str, list[str]]) -> None:
        log = f"{self.rig.scratch}/waits"
        logging = f"--write_lat_log={log} --log_avg_msec=50 --log_max_value=1 --log_unix_epoch=1"
        load = fio.start(self.rig, DATA, f"{fio.SYNC_WRITE} {job} --norandommap {logging}", 16)
        spans = {}
        for name, argv in work.items():
            start = self._now()
            self.rig.run(argv)
            # A write that the command held up is logged only when it ends.
            time.sleep(0.5)
            spans[name] = (start, self._now())
        fio.stop(load)
        peaks = fio.read_log(self.rig, f"{log}_lat.1.log")
        for name, (start, end) in spans.items():
            overlapping = (ns for at, ns in peaks if at >= start and at - ns / 1e9 <= end)
            self.waits[name][tool].add(max(overlapping) / 1e9)


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig, CACHE_BYTES)
    watch = Watch(rig)
    for tool in schedule.alternate(TOOLS):
        work = {
            "Attach, 64 hot blocks": volumes.attach(tool),
            "Tune, 64 hot blocks": volumes.tune(tool, 60),
            "Detach, 64 hot blocks": volumes.detach(tool),
        }
        watch.under_writer(tool, f"--size={HOT * BLOCK}", work)
        for name, (settings, dirty, pace) in WIDE_DETACHES.items():
            rig.run(volumes.attach(settings=f"block_size=4096 {settings}"))
            fio.run(rig, DATA, f"{fio.RANDOM_WRITE} --number_ios={dirty}")
            work = {f"Detach, 65,536 blocks, {name}": volumes.detach(tool)}
            watch.under_writer(tool, f"--size={WIDE * BLOCK} {pace}", work)
            volumes.expect_target(rig, "linear")

    table = Table(["Longest wait during", "lvwc, s", "Stock, s"])
    for name, waits in watch.waits.items():
        ours, stock = waits["lvwc"], waits["stock"]
        table.add(name, ours, stock)
    return Report([table])
