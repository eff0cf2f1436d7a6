# SPDX-License-Identifier: LGPL-2.1-or-later
"""The time that --test foretells for a drain, against the time that it takes."""

import itertools
from collections.abc import Callable
from pathlib import Path

from .. import fio, volumes
from ..guest_rig import GuestRig
from ..results import Report, Table
from ..rig import Rig
from ..schedule import Schedule
from ..volumes import DATA, VOLUME

SCATTERED_BLOCKS = 1500
BACKLOGS: dict[str, Callable[[], str]] = {
    "scattered": lambda: fio.scattered(f"--number_ios={SCATTERED_BLOCKS}"),
    "dense, in random order": lambda: fio.scattered("--size=24m"),
    "sequential": lambda: "--rw=write --bs=64k --size=24m",
}
OTHER_WAYS = ("sorted", "flush", "inactive", "inactive, sorted", "under way")
NOT_ROTATING = "not called rotating"


def _call_rotating(rig: Rig, rotates: bool) -> None:
    rig.run(f"echo {rotates:d} >/sys/block/{Path(rig.disk).name}/queue/rotational")


def _command(way: str) -> list[str]:
    if way == "flush":
        return ["lvwc", "flush", VOLUME]
    return [*volumes.detach(), *(["--sorted"] if "sorted" in way else [])]


def run(rig: Rig, schedule: Schedule) -> Report:
    del schedule
    volumes.create_pair(rig, volume_bytes=rig.largest_volume_bytes)
    table = Table(["Backlog", "Drain", "Estimate, s", "Took, s", "Ratio"])
    cases = [
        *itertools.product(BACKLOGS, ["detach"]),
        *itertools.product(["scattered"], OTHER_WAYS),
    ]
    if isinstance(rig, GuestRig):
        cases += [("scattered", NOT_ROTATING), ("scattered", f"inactive, {NOT_ROTATING}")]
    for backlog, way in cases:
        with rig.hurried():
            if NOT_ROTATING in way:
                rig.run(["lvm", "lvchange", "-an", VOLUME])
                _call_rotating(rig, False)
            rig.run(["lvm", "lvchange", "-ay", VOLUME])
            rig.run(volumes.attach(settings="block_size=4096"))
            fio.run(rig, DATA, f"{BACKLOGS[backlog]()} --end_fsync=1")
            rig.run(["udevadm", "settle"])
            if "inactive" in way:
                rig.run(["lvwc", "lvchange", "-an", VOLUME])
        if way == "under way":
            rig.run(["lvwc", "lvchange", "--cachesettings", "cleaner=1 writeback_jobs=32", VOLUME])
        estimate = rig.run([*_command(way), "--test", "--json"]).json()["estimated_ms"] / 1e3
        took = rig.seconds(_command(way))
        table.add(backlog, way, estimate, took, estimate / took)
        if way == "flush":
            volumes.drop_cache(rig)
    if isinstance(rig, GuestRig):
        _call_rotating(rig, True)
    return Report([table])
