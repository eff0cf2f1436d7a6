# SPDX-License-Identifier: LGPL-2.1-or-later
"""The longest wait for one write during attach, tune and detach."""

import time
from collections import defaultdict

from harness import MIB

from .. import fio, volumes
from ..results import Bars, Report, Samples, Table, verdict
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import BLOCK, DATA, TOOLS

CACHE_BYTES = 8 * MIB
HOT, WIDE = 64, 65536
SETTINGS = "block_size=4096"


class Watch:
    """Runs commands under a writer that never stops, and keeps their figures."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.waits: dict[str, dict[str, Samples]] = defaultdict(lambda: defaultdict(Samples))
        self.times: dict[str, dict[str, Samples]] = defaultdict(lambda: defaultdict(Samples))

    def _now(self) -> float:
        return float(self.rig.run("echo $EPOCHREALTIME").stdout)

    def under_writer(self, tool: str, blocks: int, lead: int, work: dict[str, list[str]]) -> None:
        """The first command starts after `lead` writes."""
        log = f"{self.rig.scratch}/waits"
        logging = f"--write_lat_log={log} --log_avg_msec=50 --log_max_value=1 --log_unix_epoch=1"
        job = f"{fio.SYNC_WRITE} --size={blocks * BLOCK} --norandommap {logging}"
        load = fio.start(self.rig, DATA, job, lead)
        spans = {}
        for name, argv in work.items():
            start = self._now()
            self.times[name][tool].add(self.rig.seconds(argv))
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
        watch.under_writer(tool, HOT, HOT, work)
        # A synchronous write counts twice, with its flush.
        for name, lead in (("cache full", 2 * CACHE_BYTES // BLOCK + 400),):
            rig.run(volumes.attach(tool, SETTINGS))
            work = {f"Detach, 65,536 blocks, {name}": volumes.detach(tool)}
            watch.under_writer(tool, WIDE, lead, work)
            volumes.expect_target(rig, "linear")

    columns = ["lvwc: longest wait, s", "Stock: longest wait, s", "lvwc: command, s"]
    table = Table(["Work", *columns, "Stock: command, s", "Target"])
    for name, waits in watch.waits.items():
        ours, stock, times = waits["lvwc"], waits["stock"], watch.times[name]
        target = verdict("under 1 s and stock's", ours.median <= min(1, stock.median))
        table.add(name, ours, stock, times["lvwc"], times["stock"], target)
    groups = {name: dict(waits) for name, waits in watch.waits.items()}
    return Report([table], [Bars("Longest wait for one write", "seconds", groups)])
