# SPDX-License-Identifier: LGPL-2.1-or-later
"""A redo log: the fill sawtooth, fused writes, two log members, and a read-bound load."""

import shlex
from collections import defaultdict

from harness import KIB

from .. import fio, volumes
from ..results import Curve, Lines, Report, Samples, Table
from ..rig import VG, Rig
from ..schedule import Schedule
from ..volumes import BLOCK, DATA

WRITES, WRITTEN_SECTORS = 4, 6
"""Fields of a stat file."""
SECONDS_A_TOOTH = 2
READ_BOUND = "--rw=randrw --rwmixread=95 --ioengine=libaio --iodepth=4"


def _attach(rig: Rig, preset: str, lv: str = "data", cachevol: str = "fast") -> None:
    argv = volumes.attach(settings="block_size=4096", lv=lv, cachevol=cachevol)
    rig.run([*argv, "--preset", preset])


def _fill_curve(lines: list[str]) -> Curve:
    fills = [(float(line.split()[0]), volumes.Fill.parse(line)) for line in lines]
    return [(at - fills[0][0], 100 * fill.used / fill.total) for at, fill in fills]


def _sawtooth(rig: Rig, schedule: Schedule) -> tuple[Table, Lines]:
    """A log at a steady pace, as a database writes it."""
    volumes.create_pair(rig)
    _attach(rig, "redo-log")
    seconds = schedule.seconds(12)
    rate = rig.cache_bytes // BLOCK // 20 // schedule.seconds(SECONDS_A_TOOTH)
    status = shlex.join(volumes.status_command())
    figures: dict[str, Samples] = defaultdict(Samples)
    curve: Curve = []
    for _ in range(schedule.rounds):
        rig.run(["udevadm", "settle"])
        before = rig.io_counters(rig.disk)
        sampler = rig.start(f'while sleep 0.1; do echo "$EPOCHREALTIME $({status})"; done')
        (log,) = fio.run(rig, DATA, f"{fio.LOG_WRITE} --rate_iops={rate}", seconds=seconds)
        curve = _fill_curve(sampler.poll().stdout.split("\n")[:-1])
        rig.end_jobs()
        after = rig.io_counters(rig.disk)
        requests, sectors = (after[field] - before[field] for field in (WRITES, WRITTEN_SECTORS))
        figures["Writes of the application, of 4 KiB"].add(log.requests)
        figures["Writes at the disk"].add(requests)
        figures["Mean size at the disk, KiB"].add(sectors * 512 / KIB / max(requests, 1))
        figures["Highest fill, %"].add(max(percent for _, percent in curve))
        with rig.hurried():
            rig.run(["lvwc", "flush", volumes.VOLUME])
    panel = Lines("A log behind the redo-log preset", "cache used, %", {"lvwc": curve})
    panel.levels = (5, 10)
    return Table(["A steady log", "Measured"], list(figures.items())), panel


def _multiplexed(rig: Rig, schedule: Schedule, table: Table) -> None:
    """A commit is one write to each of two members."""
    volumes.create_vg(rig)
    for member, pmem in enumerate(rig.pmem):
        volumes.create_lv(rig, f"fast{member}", rig.cache_bytes, pmem, active=False)
        for kind in ("bare", "cached"):
            volumes.create_lv(rig, f"{kind}{member}", 4 * rig.cache_bytes, rig.disk)
        _attach(rig, "redo-log-multiplexed", f"cached{member}", f"fast{member}")
    rates: dict[str, Samples] = defaultdict(Samples)
    for kind in schedule.alternate(("bare", "cached")):
        members = ":".join(f"/dev/{VG}/{kind}{member}" for member in range(2))
        (log,) = fio.run(rig, members, fio.LOG_WRITE, seconds=schedule.seconds(4))
        rates[kind].add(log.iops / 2)
    bare, cached = rates.values()
    table.add("Two log members, commits a second", bare, cached, cached / bare)


def _read_bound(rig: Rig, schedule: Schedule, table: Table) -> None:
    volumes.create_pair(rig)
    rig.run(volumes.attach(settings="block_size=4096"))
    bare = volumes.create_lv(rig, "bare", 16 * rig.cache_bytes, rig.disk)
    rates: dict[str, Samples] = defaultdict(Samples)
    for device in schedule.alternate((bare, DATA)):
        sides = fio.run(rig, device, READ_BOUND, seconds=schedule.seconds(4))
        rates[device].add(sum(side.iops for side in sides))
    table.add("95% random reads, IOPS", rates[bare], rates[DATA], rates[DATA] / rates[bare])


def run(rig: Rig, schedule: Schedule) -> Report:
    log, panel = _sawtooth(rig, schedule)
    loads, notes = Table(["Load", "Bare disk", "Cached", "Ratio"]), []
    if len(rig.pmem) > 1:
        _multiplexed(rig, schedule, loads)
    else:
        notes.append("Two log members were left out: they need a second --pmem.")
    _read_bound(rig, schedule, loads)
    return Report([log, loads], [panel], notes)
