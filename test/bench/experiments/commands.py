# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every command, through the program, the links and Ansible, with 4 caches and with 40."""

import json
import shlex
from collections import defaultdict

from .. import node
from ..results import Report, Samples, Table
from ..rig import Rig
from ..schedule import Schedule

SIZES = (4, 40)
ATTACH = "lvconvert -y --type writecache --cachevol fast0 VOLUME"
# In this order they leave the node as they found it.
LINES = (
    "lvm lvs",
    "lvwc lvs",
    "link lvs",
    "lvwc lvs -o +writecache_mode",
    "lvwc status",
    "lvwc health",
    "lvwc metrics",
    "lvwc history",
    "lvwc devices",
    "lvwc guard",
    "lvwc table VOLUME",
    "lvwc advise --duration 1s VOLUME",
    "lvwc flush VOLUME",
    "lvwc evacuate --test OLD NEW",
    "lvm lvchange -y --cachesettings high_watermark=55 VOLUME",
    "lvwc lvchange --cachesettings high_watermark=60 VOLUME",
    "link lvchange --cachesettings high_watermark=65 VOLUME",
    "ansible writecache TUNED",
    "ansible writecache_info",
    "lvwc lvchange -an VOLUME",
    "lvwc check VOLUME",
    "lvwc rescue -y VOLUME",
    "lvwc lvchange -ay VOLUME",
    "lvwc lvconvert --splitcache VOLUME",
    "lvm lvchange -an VOLUME",
    "link lvchange -ay VOLUME",
    f"lvwc {ATTACH}",
    "link lvconvert --splitcache VOLUME",
    f"lvm {ATTACH}",
    "lvm lvconvert -y --splitcache VOLUME",
    "lvwc lvcreate -y --type writecache --cachevol fast0 -L 4m -n new GROUP",
    "lvwc lvconvert --splitcache GROUP/new",
    "lvm lvremove -y GROUP/new",
    "ansible writecache ATTACHED",
)


def _ansible(rig: Rig, module: str, arguments: dict[str, object]) -> list[str]:
    """As a managed host runs it. What the controller takes does not depend on that host."""
    path = f"{rig.scratch}/arguments.json"
    rig.put(path, json.dumps({"ANSIBLE_MODULE_ARGS": arguments}))
    name = f"ansible_collections.lvwc.storage.plugins.modules.{module}"
    folder = f"{rig.prefix}/share/ansible/collections"
    return ["env", f"PYTHONPATH={folder}", "/usr/bin/python3", "-m", name, path]


def _argv(rig: Rig, line: str, volume: str) -> list[str]:
    vg, lv = volume.split("/")
    for word, value in {"VOLUME": volume, "GROUP": vg, "OLD": rig.pmem[0]}.items():
        line = line.replace(word, value)
    way, name, *words = shlex.split(line.replace("NEW", rig.pmem[-1]))
    if way == "link":
        return [rig.link(name), *words]
    if way != "ansible":
        return [way, name, *words]
    wanted: dict[str, dict[str, object]] = {
        "TUNED": {"settings": {"high_watermark": 70}},
        "ATTACHED": {"cachevol": "fast0"},
    }
    return _ansible(rig, name, {"vg": vg, "lv": lv, **wanted[words[0]]} if words else {})


def run(rig: Rig, schedule: Schedule) -> Report:
    rig.need_second_pmem()
    tables = []
    for shape, build in node.SHAPES.items():
        times: dict[tuple[str, int], Samples] = defaultdict(Samples)
        corrected: dict[tuple[str, int], Samples] = defaultdict(Samples)
        for size in SIZES:
            volume = build(rig, size)[0]
            with rig.hurried():
                for line in LINES * schedule.rounds:
                    yardstick = node.yardstick(rig)
                    seconds = rig.seconds(_argv(rig, line, volume))
                    times[line, size].add(seconds)
                    corrected[line, size].add(seconds / yardstick)
        few, many = SIZES
        tables.append(Table([f"With {shape}", f"{few} caches, s", f"{many}, s", "Growth"]))
        for line in LINES:
            growth = corrected[line, many] / corrected[line, few]
            tables[-1].add(f"`{line}`", times[line, few], times[line, many], growth)
    return Report(tables)
