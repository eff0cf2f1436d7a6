# SPDX-License-Identifier: LGPL-2.1-or-later
"""Direct I/O from fio."""

import json
import random
from dataclasses import dataclass
from typing import Any

from harness import Job, wait_until

from .results import Curve
from .rig import BenchError, Rig

COMMON = "--thread --direct=1 --bs=4k --eta=never --clocksource=clock_gettime --output-format=json"
RANDOM_WRITE = "--rw=randwrite --ioengine=libaio --iodepth=20"
RANDOM_READ = "--rw=randread --ioengine=libaio --iodepth=20"
SYNC_WRITE = "--rw=randwrite --sync=dsync"
LOG_WRITE = "--rw=write --sync=dsync"


@dataclass(frozen=True)
class Figures:
    """Of one job, in one direction."""

    requests: int
    iops: float
    seconds: float
    mean_ms: float
    longest_ms: float

    @classmethod
    def of(cls, side: dict[str, Any]) -> "Figures":
        waits = side["lat_ns"]["mean"] / 1e6, side["lat_ns"]["max"] / 1e6
        return cls(side["total_ios"], side["iops"], side["runtime"] / 1e3, *waits)


def scattered(extra: str = "", kind: str = RANDOM_WRITE) -> str:
    """With the same seed, a load would only rewrite what is cached."""
    return f"{kind} --randrepeat=0 --randseed={random.getrandbits(31)} {extra}"


def command(device: str, *jobs: str, seconds: int = 0) -> list[str]:
    limit = ["--time_based", f"--runtime={seconds}"] if seconds else []
    options = [word for job in jobs for word in ("--name=load", *job.split())]
    return [
        "fio",
        *COMMON.split(),
        "--allow_file_create=0",
        f"--filename={device}",
        *limit,
        *options,
    ]


def parse(output: str) -> list[Figures]:
    """Each job's reads and then its writes, where it made any."""
    jobs = json.loads(output[output.index("{") :])["jobs"]
    if any(job["error"] for job in jobs):
        raise BenchError(f"fio met an I/O error:\n{output}")
    sides = (job[side] for job in jobs for side in ("read", "write"))
    return [Figures.of(side) for side in sides if side["total_ios"]]


def run(rig: Rig, device: str, *jobs: str, seconds: int = 0) -> list[Figures]:
    return parse(rig.run(command(device, *jobs, seconds=seconds)).stdout)


def start(rig: Rig, device: str, job: str, requests: int = 64, file: str = "") -> Job:
    """Run until stop(), on the device or a file in it. Returns after that many requests."""

    def completed() -> int:
        counters = rig.io_counters(device)
        return counters[0] + counters[4]

    def under_way() -> bool:
        if not load.running:
            raise BenchError(f"fio ended early: {load.poll()}")
        return completed() >= goal

    rig.run(["udevadm", "settle"])
    goal = completed() + requests
    load = rig.start(command(file or device, job, seconds=86400))
    wait_until(under_way, "fio's first requests", timeout=600, every=0.2)
    return load


def stop(load: Job) -> list[Figures]:
    load.signal()
    return parse(load.wait(check=False).stdout)


def read_log(rig: Rig, path: str) -> Curve:
    """Seconds and value."""
    lines = (line.split(",") for line in rig.read(path).splitlines())
    return [(int(fields[0]) / 1e3, float(fields[1])) for fields in lines]
