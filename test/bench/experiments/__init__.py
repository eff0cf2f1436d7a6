# SPDX-License-Identifier: LGPL-2.1-or-later
"""One experiment a file. Each has run(rig, schedule), and its first line is its summary."""

import importlib
from dataclasses import dataclass

from ..results import Report
from ..rig import Rig
from ..schedule import Schedule


@dataclass(frozen=True)
class Experiment:
    name: str
    programs: tuple[str, ...] = ()
    """What it needs beyond LVM and fio."""
    on_files: bool = False
    """Runs on this machine, on image files."""
    quick: bool = True
    machine: str = "usual"
    """The guest that it needs, from guest_rig.MACHINES."""

    @property
    def summary(self) -> str:
        text = importlib.import_module(f".{self.name}", __name__).__doc__ or ""
        return text.splitlines()[0].removesuffix(".")

    def run(self, rig: Rig, schedule: Schedule) -> Report:
        report: Report = importlib.import_module(f".{self.name}", __name__).run(rig, schedule)
        return report


CEPH_PROGRAMS = ("ceph", "ceph-mon", "ceph-mgr", "ceph-osd", "rados")
EXPERIMENTS = {
    each.name: each
    for each in (
        Experiment("operations"),
        Experiment("real_size", quick=False, machine="large"),
        Experiment("pauses", quick=False, machine="large"),
        Experiment("rotating", quick=False, machine="terabyte"),
        Experiment("rotating_large", quick=False, machine="terabyte"),
        Experiment("passes", quick=False, machine="terabyte"),
        Experiment("reports"),
        Experiment("costs", ("sfdisk",), quick=False),
        Experiment("commands", ("sfdisk", "ansible"), quick=False, machine="node"),
        Experiment("latency"),
        Experiment("drain"),
        Experiment("estimates", quick=False),
        Experiment("estimates_rotating", quick=False, machine="rotating"),
        Experiment("waits"),
        Experiment("large_vg"),
        Experiment("offline", on_files=True),
        Experiment("files", quick=False),
        Experiment("growth", on_files=True),
        Experiment("peers", ("cache_check",), quick=False, machine="rotating"),
        Experiment("postgres", ("pg_ctlcluster",), machine="server"),
        Experiment("mechanism"),
        Experiment("redundancy", ("mdadm",), quick=False),
        Experiment("ceph", CEPH_PROGRAMS, quick=False, machine="server"),
        Experiment("sweep", quick=False, machine="rotating"),
        Experiment("advise"),
    )
}
