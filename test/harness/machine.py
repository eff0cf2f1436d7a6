# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a guest is made of."""

import os
import platform
from dataclasses import dataclass, field
from pathlib import Path

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30

_HOST_LIBC = [int(part) for part in platform.libc_ver()[1].split(".")]
OLDEST_DEBIAN = "12" if _HOST_LIBC <= [2, 36] else "13"
"""A guest runs the host's build, so its libraries must be no older than the host's."""


@dataclass(frozen=True)
class Disk:
    size: int = GIB
    iops: int = 0
    """0 is unthrottled."""
    sector: int = 512
    rotating: bool = False
    """Whether it takes as long as the model in spindle.py says."""
    slowdown: int = 1
    """A rotating disk takes this many times as long as that."""


# The paths of the default machine's devices.
SLOW = "/dev/vda"
PLAIN = ("/dev/vdb", "/dev/vdc", "/dev/vdd", "/dev/vde", "/dev/vdf")
DISK_4KN = "/dev/vdg"
PMEM = ("/dev/pmem0", "/dev/pmem1")

TWO_SOCKETS = """
    -object memory-backend-ram,id=ram0,size=512M -numa node,nodeid=0,memdev=ram0
    -object memory-backend-ram,id=ram1,size=512M -numa node,nodeid=1,memdev=ram1
    -set device.dimm0.node=0 -set device.dimm1.node=1
""".split()
"""QEMU's arguments for a machine with an NVDIMM on each of two NUMA nodes."""


@dataclass(frozen=True)
class Machine:
    debian: str = field(default_factory=lambda: os.environ.get("LVWC_GUEST_DEBIAN", OLDEST_DEBIAN))
    """Debian 12 has LVM 2.03.16, and Debian 13 has 2.03.31."""
    kernel: str = field(default_factory=lambda: os.environ.get("LVWC_GUEST_KERNEL", "6.1"))
    packages: tuple[str, ...] = ()
    """Debian packages to have beside the base set."""
    memory: int = GIB
    cpus: int = 1
    nvdimms: tuple[int, ...] = (256 * MIB, 256 * MIB)
    disks: tuple[Disk, ...] = (Disk(iops=200), *[Disk()] * len(PLAIN), Disk(sector=4096))
    """They appear as /dev/vda onwards."""
    install: bool = True
    """Whether the build under test is installed."""
    kernel_options: str = ""
    qemu_args: tuple[str, ...] = ()
    board: str = "pc"
    """QEMU's machine type. Only "pc" has the ledger where a Writer looks for it."""


@dataclass(frozen=True)
class Boot:
    """A kernel and initramfs of the caller's own; that system must start the agent."""

    kernel: Path
    initrd: Path
    cmdline: str
