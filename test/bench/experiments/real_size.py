# SPDX-License-Identifier: LGPL-2.1-or-later
"""Attach and tune with a cache of 8 GiB, under a mounted ext4 that is being written."""

import re
from collections import defaultdict

from harness import MIB

from .. import volumes
from ..held_writes import under_writer
from ..results import Bars, Report, Samples, Table
from ..rig import BenchError, Rig
from ..schedule import Schedule
from ..volumes import DATA, TOOLS

WRITER = "--direct=0 --size=1m --rate_iops=50"
# What each tool is told, for each block size.
SETTINGS = {
    4096: {"lvwc": "block_size=auto", "stock": ""},
    512: {"lvwc": "block_size=512", "stock": "block_size=512"},
}


def _kernel_mib(rig: Rig) -> float:
    return int(re.findall(r"VmallocUsed: +(\d+)", rig.read("/proc/meminfo"))[0]) / 1024


def _turn(rig: Rig, tool: str, block_size: int, file: str) -> dict[str, float]:
    before = _kernel_mib(rig)
    work = {
        "Attach": volumes.attach(tool, SETTINGS[block_size][tool]),
        "Tune": volumes.tune(tool, 60),
    }
    figures = {}
    for name, outcome in under_writer(rig, WRITER, work, file).items():
        figures[f"{name}, s"] = outcome.seconds
        figures[f"{name}: longest write, s"] = outcome.longest_wait
    figures["Kernel RAM, MiB"] = _kernel_mib(rig) - before
    if int(rig.run(["blockdev", "--getss", DATA]).stdout) != block_size:
        raise BenchError(f"{tool} did not choose blocks of {block_size} bytes")
    with rig.hurried():
        rig.run(volumes.detach())
    return figures


def run(rig: Rig, schedule: Schedule) -> Report:
    folder = f"{rig.scratch}/mnt/data"
    volumes.create_pair(rig, rig.largest_cache_bytes, rig.largest_volume_bytes)
    with rig.hurried():
        rig.run(["mkfs.ext4", "-q", "-b", "4096", "-J", "size=64", DATA])
        rig.run(["mount", "-o", "X-mount.mkdir,noinit_itable", DATA, folder])
        rig.run(["dd", "if=/dev/zero", f"of={folder}/log", f"bs={MIB}", "count=1", "conv=fsync"])

    table = Table(["Block size", "Cost", "lvwc", "Stock", "lvwc / stock"])
    panels = []
    for block_size in SETTINGS:
        costs: dict[str, dict[str, Samples]] = defaultdict(lambda: defaultdict(Samples))
        for tool in schedule.alternate(TOOLS, factor=2):
            for name, value in _turn(rig, tool, block_size, f"{folder}/log").items():
                costs[name][tool].add(value)
        for name, by_tool in costs.items():
            ours, stock = by_tool["lvwc"], by_tool["stock"]
            table.add(str(block_size), name, ours, stock, ours / stock)
        times = {name[:-3]: dict(each) for name, each in costs.items() if name.endswith(", s")}
        panels.append(Bars(f"Blocks of {block_size} bytes; shorter is better", "seconds", times))
    return Report([table], panels)
