# SPDX-License-Identifier: LGPL-2.1-or-later
"""What must not grow with the machine: a new partition, a move of evacuate, the history."""

import itertools
import statistics

from .. import node
from ..results import Report, Samples, Table
from ..rig import VG, BenchError, Rig
from ..schedule import Schedule

PARTITIONS = (8, 32, 64)
CACHES = {"one VG": (10, 100), "a VG each": (8, 64)}
TIMED_MOVES = 5
ARCHIVE_FILES = (500, 5000)
ARCHIVED_CACHES = 40

# Every file has another version, with another watermark for the first cache.
FILL_ARCHIVE = r"""
import re, sys
folder, vg, count = sys.argv[1:]
text = open(f"{folder}/backup/{vg}").read()
text = re.sub(r"description = .*", "description = \"Created *before* executing 'lvchange'\"", text)
start, middle, end = re.split(r"seqno = \d+|writecache_block_size = 4096", text, maxsplit=2)
for index in range(int(count)):
    setting = f"writecache_block_size = 4096\n\t\t\t\thigh_watermark = {50 + index % 50}"
    with open(f"{folder}/archive/{vg}_{index:05}-1.vg", "w") as file:
        file.write(f"{start}seqno = {1000 + index}{middle}{setting}{end}")
"""


class Growth:
    """Times of one piece of work on nodes of several sizes, each against the smallest."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.table = Table(["Work", "Among", "s", "Growth"])
        self._first: dict[str, float] = {}

    def add(self, work: str, size: int, seconds: Samples, yardsticks: list[float]) -> None:
        corrected = seconds.median / statistics.median([*yardsticks, node.yardstick(self.rig)])
        self.table.add(work, size, seconds, corrected / self._first.setdefault(work, corrected))


def _partition(growth: Growth, schedule: Schedule, volumes: list[str]) -> None:
    rig, seconds, yardsticks = growth.rig, Samples(), []
    place = ["--cachedevice", rig.pmem[0], "--cachesize", f"{node.CACHE_BYTES}b", "--partition"]
    for _ in range(schedule.rounds):
        rig.run(["lvwc", "lvconvert", "-y", "--uncache", volumes[-1]])
        yardsticks.append(node.yardstick(rig))
        attach = ["lvwc", "lvconvert", "-y", "--type", "writecache", *place, volumes[-1]]
        seconds.add(rig.seconds(attach))
    growth.add("`--partition`", len(volumes), seconds, yardsticks)


def _evacuate(growth: Growth, shape: str, count: int) -> None:
    """Stops after a few moves. Each is charged its share of the trial that comes before them."""
    rig = growth.rig
    yardsticks = [node.yardstick(rig)]
    script = f"""
        echo $EPOCHREALTIME
        exec 3< <(exec lvwc evacuate -y {rig.pmem[0]} {rig.pmem[1]})
        for _ in $(seq {TIMED_MOVES + 1}); do read -r -u3 && echo $EPOCHREALTIME; done
        kill $!; wait $! || true
    """
    result = rig.run(script)
    first, *moves = (b - a for a, b in itertools.pairwise(map(float, result.stdout.split())))
    if len(moves) < TIMED_MOVES:
        raise BenchError(f"the evacuation ended early: {result.stderr}")
    share = max(first - statistics.median(moves), 0) / count
    seconds = Samples([move + share for move in moves])
    growth.add(f"A move of `evacuate`, with {shape}", count, seconds, yardsticks)


def _history(growth: Growth, schedule: Schedule) -> None:
    rig = growth.rig
    folder = rig.env["LVM_SYSTEM_DIR"]
    rig.run(["lvm", "vgcfgbackup", VG])
    for count in ARCHIVE_FILES:
        rig.run(["mkdir", "-p", f"{folder}/archive"])
        rig.run(["/usr/bin/python3", "-c", FILL_ARCHIVE, folder, VG, count])
        rig.run(["sync"])
        yardsticks = [node.yardstick(rig)]
        seconds = Samples([rig.seconds(["lvwc", "history"]) for _ in range(schedule.rounds)])
        growth.add("`history`, by archive files", count, seconds, yardsticks)
    rig.run(["rm", "-r", f"{folder}/archive"])


def run(rig: Rig, schedule: Schedule) -> Report:
    rig.need_second_pmem()
    growth = Growth(rig)
    with rig.hurried():
        for count in PARTITIONS:
            _partition(growth, schedule, node.many_groups(rig, count))
            if count in CACHES["a VG each"]:
                _evacuate(growth, "a VG each", count)
        for count in CACHES["one VG"]:
            node.one_group(rig, count)
            _evacuate(growth, "one VG", count)
        node.one_group(rig, ARCHIVED_CACHES)
        _history(growth, schedule)
    growth.table.rows.sort(key=lambda row: str(row[0]))
    return Report([growth.table])
