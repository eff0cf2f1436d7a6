# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs lvwc on a real kernel, in a QEMU guest with emulated NVDIMMs. See docs/testing.md."""

from . import dm, tripwire, volumes
from .cache import HarnessError
from .faults import FaultyDisk, WriteLog
from .guest import Guest
from .machine import DISK_4KN, GIB, KIB, MIB, PLAIN, PMEM, SLOW, Boot, Disk, Machine
from .process import CommandError, Job, Result, wait_until
from .volumes import ATTACH, CACHED_DEVICES, DATA, DETACH, make_vg
from .writer import Writer

__all__ = [
    "ATTACH",
    "CACHED_DEVICES",
    "DATA",
    "DETACH",
    "DISK_4KN",
    "GIB",
    "KIB",
    "MIB",
    "PLAIN",
    "PMEM",
    "SLOW",
    "Boot",
    "CommandError",
    "Disk",
    "FaultyDisk",
    "Guest",
    "HarnessError",
    "Job",
    "Machine",
    "Result",
    "WriteLog",
    "Writer",
    "dm",
    "make_vg",
    "tripwire",
    "volumes",
    "wait_until",
]
