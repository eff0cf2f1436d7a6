# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the writeback service costs: a log, its estimates, and the waits that a pass causes."""

import re
from collections import defaultdict

from harness import GIB

from .. import fio, volumes
from ..held_writes import under_writer
from ..results import Report, Samples, Table
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import DATA, VOLUME
from .rotating import READER

WRITER = "--size=256k --rate_iops=50"
BACKLOG = 4000
# The backlog is then due for a pass, and the kernel has not begun by itself.
SETTINGS = "block_size=4096 high_watermark=27 low_watermark=20"


def _log_rates(rig: Rig, schedule: Schedule) -> dict[str, Samples]:
    rates: dict[str, Samples] = defaultdict(Samples)
    rig.run(volumes.attach(settings="block_size=4096"))
    for rival in schedule.alternate(["with", "without"], factor=4):
        if rival == "with":
            rig.start(volumes.SERVICE).wait_for_output("serving")
        rates[rival].add(fio.run(rig, DATA, fio.LOG_WRITE, seconds=schedule.seconds(4))[0].iops)
        rig.end_jobs()
    volumes.drop_cache(rig)
    return rates


def _arrive_in_mid_pass(rig: Rig, argv: list[str], *, flooded: bool) -> tuple[float, float]:
    rig.run(volumes.attach(settings=SETTINGS))
    fio.run(rig, DATA, fio.scattered(f"--number_ios={BACKLOG}"))
    rig.start(volumes.SERVICE).wait_for_output("starting a pass")
    if flooded:
        # So much arrives during the pass that the kernel may add a second sweep.
        fio.run(rig, DATA, fio.scattered(f"--number_ios={2 * BACKLOG}"))
    outcome = under_writer(rig, WRITER, {"": argv})[""]
    with rig.hurried():
        rig.end_jobs()
        rig.run(volumes.detach())
    return outcome.seconds, outcome.longest_wait


def _estimates(rig: Rig) -> Table:
    """A writer that the kernel's own order could not keep up with, beside a reader."""
    volumes.create_pair(rig, min(GIB, rig.largest_cache_bytes), rig.largest_volume_bytes)
    rig.run(volumes.attach())
    service = rig.start(volumes.SERVICE)
    load = fio.start(rig, DATA, fio.scattered("--rate_iops=250"))
    rig.start(fio.command(DATA, fio.scattered(READER, ""), seconds=600))
    service.wait_for_output("the pass wrote", timeout=300)
    said = service.poll().stderr
    writes = fio.stop(load)[0]
    table = Table(["The first pass", "Expected", "Took", "Longest write, s"])
    size, expected = re.findall(r"starting a pass over (.*), for about (.*)", said)[0]
    table.add(size, expected, re.findall(r"wrote .* in (.*)", said)[0], writes.longest_ms / 1000)
    volumes.drop_cache(rig)
    return table


def _flush_in_ssd_mode(rig: Rig, ssd: str) -> Table:
    volumes.create_pair(rig, rig.cache_bytes // 2, rig.largest_volume_bytes, ssd)
    rig.run(volumes.attach())
    fio.run(rig, DATA, fio.scattered(f"--number_ios={volumes.fill(rig).total}"))
    job = fio.scattered("--size=64m", "")
    outcome = under_writer(rig, job, {"": ["lvwc", "flush", VOLUME]})[""]
    table = Table(["A full cache in ssd mode", "The command, s", "Longest write, s"])
    table.add("lvwc flush", outcome.seconds, outcome.longest_wait)
    return table


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig, volume_bytes=rig.largest_volume_bytes)
    rates = _log_rates(rig, schedule)
    log = Table(["Load", "Without the service", "With it", "Ratio"])
    ratio = rates["with"] / rates["without"]
    log.add("Sequential log, writes a second", rates["without"], rates["with"], ratio)

    extend = ["lvm", "lvextend", "-L+4M", VOLUME, rig.disk]
    commands = {
        "Stock lvextend": extend,
        "Stock lvextend, the cache filling meanwhile": extend,
        "lvwc's detach": volumes.detach(),
    }
    took: dict[str, Samples] = defaultdict(Samples)
    waits: dict[str, Samples] = defaultdict(Samples)
    for name in schedule.alternate(commands):
        seconds, wait = _arrive_in_mid_pass(rig, commands[name], flooded="filling" in name)
        took[name].add(seconds)
        waits[name].add(wait)
    table = Table(["In mid-pass", "The command, s", "Longest write, s"])
    for name in commands:
        table.add(name, took[name], waits[name])
    flushes = [_flush_in_ssd_mode(rig, ssd) for ssd in rig.ssds]
    return Report([log, table, _estimates(rig), *flushes])
