# SPDX-License-Identifier: LGPL-2.1-or-later
"""The service against stock before a rotating disk, with the largest cache."""

from ..results import Report
from ..rig import Rig
from ..schedule import Schedule
from .rotating import measure, tabulate


def run(rig: Rig, schedule: Schedule) -> Report:
    return Report([tabulate(measure(rig, schedule, [(rig.pmem[0], rig.largest_cache_bytes)]))])
