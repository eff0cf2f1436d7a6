# SPDX-License-Identifier: LGPL-2.1-or-later
"""status, metrics and lvs, against stock lvs and dmsetup."""

from collections import defaultdict

from .. import volumes
from ..results import Report, Samples, Table
from ..rig import Rig
from ..schedule import Schedule

RUNS_IN_A_SAMPLE = 3


def run(rig: Rig, schedule: Schedule) -> Report:
    volumes.create_pair(rig)
    rig.run(volumes.attach())
    rig.run(["udevadm", "settle"])
    comparisons = (
        ("lvwc status", "lvm lvs"),
        ("lvwc status", "dmsetup status"),
        ("lvwc metrics", "lvm lvs"),
        ("lvwc metrics", "dmsetup status"),
        ("lvwc lvs", "lvm lvs"),
        ("lvwc lvs --nohints", "lvm lvs --nohints"),
        ("link lvs", "lvm lvs"),
        ("link lvs -o +writecache_mode", "lvm lvs"),
        ("lvwc lvs --devices", "lvm lvs --devices"),
    )
    commands = dict.fromkeys(command for row in comparisons for command in row[:2])
    times: dict[str, Samples] = defaultdict(Samples)
    for command in schedule.alternate(commands, factor=8):
        argv = command.split() + [",".join(rig.devices)] * command.endswith("--devices")
        if argv[0] == "link":
            argv[:2] = [rig.link(argv[1])]
        times[command].add(1e3 * rig.seconds(argv, RUNS_IN_A_SAMPLE))

    table = Table(["Command", "ms", "Against", "ms", "Ratio"])
    for ours, theirs in comparisons:
        ratio = times[ours] / times[theirs]
        table.add(f"`{ours}`", times[ours], f"`{theirs}`", times[theirs], ratio)
    return Report([table])
