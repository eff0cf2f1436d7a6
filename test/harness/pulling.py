# SPDX-License-Identifier: LGPL-2.1-or-later
"""Devices that can be pulled out of a running guest, and put back with their contents."""

import contextlib
from collections.abc import Iterator

from .guest import Guest

ADAPTERS = "/sys/bus/pseudo/drivers/scsi_debug"
NVDIMM_DRIVER = "/sys/bus/nd/drivers/nd_pmem"


class ScsiDisk:
    """It comes back under another name and number, if the old one is still held."""

    def __init__(self, guest: Guest, index: int) -> None:
        self._guest, self._host = guest, f"{ADAPTERS}/adapter{index}/host*"
        self._device = f"{self._host}/target*/*:0"
        self._find()

    def _find(self) -> None:
        wait = f"until [ -e {self._device}/block/sd?/dev ]; do sleep 0.1; done; udevadm settle"
        self.path = "/dev/" + self._guest.run(f"{wait}; ls {self._device}/block").stdout.strip()

    def pull(self) -> None:
        self._guest.run(f"echo 1 >{self._device}/delete; udevadm settle")

    def put_back(self) -> None:
        self._guest.run(f"echo - - - >{self._host}/scsi_host/host*/scan")
        self._find()

    def set_state(self, state: str) -> None:
        self._guest.run(f"echo {state} >{self._device}/state")


class Nvdimm:
    """It comes back under the same name, with another number."""

    def __init__(self, guest: Guest, path: str) -> None:
        self._guest, self.path = guest, path
        link = guest.run(["readlink", path.replace("/dev/", "/sys/block/") + "/device"])
        self._owner = link.stdout.strip().rsplit("/", 1)[1]

    def pull(self) -> None:
        # udev probes a volume that was just closed, and a read of pulled memory is a crash.
        self._guest.run(["udevadm", "settle"])
        self._guest.run(f"echo {self._owner} >{NVDIMM_DRIVER}/unbind; udevadm settle")

    def put_back(self) -> None:
        self._guest.run(f"echo {self._owner} >{NVDIMM_DRIVER}/bind; udevadm settle")


@contextlib.contextmanager
def scsi_disks(guest: Guest, count: int) -> Iterator[list[ScsiDisk]]:
    """Blank disks of 64 MiB, whose contents last until the guest is turned off."""
    guest.run(f"modprobe scsi_debug dev_size_mb=64 add_host={count} per_host_store=1 delay=0")
    try:
        yield [ScsiDisk(guest, index) for index in range(count)]
    finally:
        if guest.running:
            guest.take_down("modprobe -r scsi_debug")
