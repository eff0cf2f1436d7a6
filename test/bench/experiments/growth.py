# SPDX-License-Identifier: LGPL-2.1-or-later
"""Time and memory at ten times the LVs and caches."""

import itertools
from collections import defaultdict

from .. import images
from ..results import Report, Samples, Table
from ..rig import Rig
from ..schedule import Schedule

SHAPES = {
    "1,000 to 10,000 LVs": ((1000, 1), (10000, 1)),
    "100 to 1,000 caches": ((100, 100), (1000, 1000)),
}
# In this order they leave the VG as they found it.
COMMANDS = {
    "`lvs`": "lvs",
    "Tune": "lvchange --cachesettings high_watermark=60 vg/data0",
    "Detach": "lvconvert -y --splitcache vg/data0",
    "Attach": "lvconvert -y --type writecache --cachevol fast0 vg/data0",
}


def run(rig: Rig, schedule: Schedule) -> Report:
    columns = ["Before, ms", "After, ms", "Growth", "Before, MiB", "After, MiB", "Growth"]
    table = Table(["From", "Work", *columns])
    for shape, sizes in SHAPES.items():
        vgs = [images.many_volumes(images.fresh_folder(rig, f"{n[0]}"), *n) for n in sizes]
        argvs = {
            (vg, work): ["lvwc", *line.split(), "--devices", vg]
            for vg, (work, line) in itertools.product(vgs, COMMANDS.items())
        }
        peaks = {key: rig.peak_mib(argv) for key, argv in argvs.items()}
        times: dict[tuple[str, str], Samples] = defaultdict(Samples)
        for vg, work in itertools.product(schedule.alternate(vgs, factor=3), COMMANDS):
            times[vg, work].add(1e3 * rig.seconds(argvs[vg, work]))
        for work in COMMANDS:
            small, large = ((vg, work) for vg in vgs)
            slower, bigger = times[large] / times[small], peaks[large] / peaks[small]
            memory = (peaks[small], peaks[large], bigger)
            table.add(shape, work, times[small], times[large], slower, *memory)
    return Report([table])
