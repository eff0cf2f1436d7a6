# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs commands under a writer that never stops, and finds its longest wait during each."""

import shlex
import time
from dataclasses import dataclass

from . import fio
from .rig import Rig
from .volumes import DATA


@dataclass(frozen=True)
class Outcome:
    seconds: float
    longest_wait: float
    messages: str


def under_writer(
    rig: Rig, job: str, work: dict[str, list[str]], file: str = ""
) -> dict[str, Outcome]:
    log = f"{rig.scratch}/waits"
    logging = f"--write_lat_log={log} --log_unix_epoch=1"
    load = fio.start(rig, DATA, f"{fio.SYNC_WRITE} {job} --norandommap {logging}", 16, file)
    runs = {}
    for name, argv in work.items():
        script = f"start=$EPOCHREALTIME\n{shlex.join(argv)} >&2\necho $start $EPOCHREALTIME"
        runs[name] = rig.run(script)
        # A write that the command held up is logged only when it ends.
        time.sleep(0.5)
    fio.stop(load)
    writes = fio.read_log(rig, f"{log}_lat.1.log")
    outcomes = {}
    for name, result in runs.items():
        start, end = map(float, result.stdout.split())
        overlapping = (ns for at, ns in writes if at >= start and at - ns / 1e9 <= end)
        outcomes[name] = Outcome(end - start, max(overlapping) / 1e9, result.stderr)
    return outcomes
