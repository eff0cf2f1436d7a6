# SPDX-License-Identifier: LGPL-2.1-or-later
"""The default rig: a QEMU guest with a slow disk and two emulated NVDIMMs."""

import contextlib
from collections.abc import Iterator

from harness import GIB, MIB, Disk, Guest, Job, Machine, Result
from harness.process import Check

from .rig import Argv, Rig

DISK_IOPS = 200
SERVER_PACKAGES = ("ceph-mgr", "ceph-mon", "ceph-osd", "postgresql")
# A database server on the emulated CPU cannot keep a disk of real speed busy.
SERVER_DISK_SLOWDOWN = 4
LARGE_CACHE_BYTES = 8 * GIB

MACHINES = {
    "usual": Machine(memory=3 * GIB, disks=(Disk(4 * GIB, DISK_IOPS),)),
    "node": Machine(packages=("ansible-core",), memory=3 * GIB, disks=(Disk(4 * GIB, DISK_IOPS),)),
    "rotating": Machine(memory=3 * GIB, disks=(Disk(16 * GIB, rotating=True),)),
    "terabyte": Machine(
        memory=3 * GIB,
        nvdimms=(LARGE_CACHE_BYTES + GIB,),
        disks=(Disk(1024 * GIB, rotating=True), Disk()),
    ),
    "server": Machine(
        packages=SERVER_PACKAGES,
        memory=3 * GIB,
        disks=(Disk(16 * GIB, rotating=True, slowdown=SERVER_DISK_SLOWDOWN),),
    ),
    "large": Machine(
        memory=6 * GIB,
        nvdimms=(LARGE_CACHE_BYTES + 2 * GIB,),
        disks=(Disk(64 * GIB, DISK_IOPS), Disk(LARGE_CACHE_BYTES + 2 * GIB)),
    ),
}


class GuestRig(Rig):
    setting = f"Emulated: {DISK_IOPS}-IOPS disk"
    scratch = "/var/tmp/lvwc-bench"
    cache_bytes = 64 * MIB

    def __init__(self, guest: Guest) -> None:
        super().__init__()
        self.guest, self.disk, self.pmem = guest, guest.disks[0], guest.pmem
        self.ssds = guest.disks[1:]
        if (disk := guest.machine.disks[0]).rotating:
            self.setting = "Emulated, with a modelled 7,200 rpm disk"
            self.setting += f" slowed {disk.slowdown} times" if disk.slowdown > 1 else ""
        self._jobs: list[Job] = []
        self._hurried = False
        self.confine_lvm()
        # systemd makes this folder, and stock LVM is slower without the hints that it keeps there.
        guest.run(["mkdir", "-p", "/run/lvm"])

    @property
    def largest_cache_bytes(self) -> int:
        return LARGE_CACHE_BYTES

    @property
    def largest_volume_bytes(self) -> int:
        return self.guest.machine.disks[0].size // 16 * 15

    def start(self, argv: Argv) -> Job:
        self._jobs.append(self.guest.start(argv, env=self.env))
        return self._jobs[-1]

    def run(self, argv: Argv, *, check: Check = True, timeout: float = 600) -> Result:
        return self.guest.run(argv, check=check, timeout=timeout, env=self.env)

    def put(self, path: str, text: str) -> None:
        self.guest.put(path, text)

    def read(self, path: str) -> str:
        return self.guest.read(path)

    def end_jobs(self) -> None:
        with self.hurried():
            while self._jobs:
                if (job := self._jobs.pop()).running:
                    job.signal(9)
                    job.wait(check=False)

    def _set_pace(self, *, instant: bool) -> None:
        self.guest.throttle(self.disk, 0 if instant else self.guest.machine.disks[0].iops)
        for spindle in self.guest.qemu.spindles.values():
            spindle.instant = instant

    @contextlib.contextmanager
    def hurried(self) -> Iterator[None]:
        before, self._hurried = self._hurried, True
        self._set_pace(instant=True)
        try:
            yield
        finally:
            self._hurried = before
            if not before and self.guest.running:
                self._set_pace(instant=False)

    def cut_power_and_boot(self) -> None:
        self._jobs.clear()
        self.guest.boot()
