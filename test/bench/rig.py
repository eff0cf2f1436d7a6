# SPDX-License-Identifier: LGPL-2.1-or-later
"""Where an experiment runs: a guest, or this machine."""

import contextlib
import functools
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import MIB, Job, Result
from harness.process import Check

from .results import Samples

Argv = str | Sequence[object]
"""A string is a bash script, run with -e and pipefail."""

VG = "lvwc_bench"
TEARDOWN = Path(__file__).with_name("teardown.sh")


class BenchError(Exception):
    """The benchmark cannot go on, or what it measured would mean nothing."""


def words(argv: Argv) -> list[str]:
    if isinstance(argv, str):
        return ["bash", "-eo", "pipefail", "-c", argv]
    return [str(word) for word in argv]


def _with_partitions(device: str) -> str:
    return f"{device}({'p' * device[-1].isdigit()}[0-9]+)?"


class Rig(ABC):
    """Runs commands, with one disk and one or two pmem devices that it may erase."""

    setting: str
    """A few words for each result, so that none is mistaken for another machine's."""
    disk: str
    pmem: Sequence[str]
    ssds: Sequence[str] = ()
    """Fast disks without DAX, which only a guest has."""
    scratch: str
    """A folder on neither of them."""
    cache_bytes: int
    """The usual size of a cache. A pmem device holds three, and the disk forty."""

    def __init__(self) -> None:
        self.env: dict[str, str] = {}

    @abstractmethod
    def start(self, argv: Argv) -> Job: ...

    @abstractmethod
    def run(self, argv: Argv, *, check: Check = True, timeout: float = 600) -> Result: ...

    @abstractmethod
    def put(self, path: str, text: str) -> None: ...

    @abstractmethod
    def read(self, path: str) -> str: ...

    @abstractmethod
    def end_jobs(self) -> None: ...

    @contextlib.contextmanager
    def hurried(self) -> Iterator[None]:
        """Lifts an emulated disk's limit, for work that is not measured."""
        yield

    @property
    def devices(self) -> list[str]:
        return [self.disk, *self.pmem, *self.ssds]

    @property
    def largest_cache_bytes(self) -> int:
        return 2 * self.cache_bytes

    @property
    def largest_volume_bytes(self) -> int:
        return 32 * self.cache_bytes

    @functools.cached_property
    def prefix(self) -> str:
        """Where lvwc is installed."""
        return str(Path(self.run('realpath "$(command -v lvwc)"').stdout.strip()).parents[1])

    def link(self, name: str) -> str:
        return f"{self.prefix}/libexec/lvwc/bin/{name}"

    def need_second_pmem(self) -> None:
        if len(self.pmem) < 2:
            raise BenchError("this moves caches between two pmem devices; give --pmem twice")

    def confine_lvm(self) -> None:
        """Both tools get a configuration folder of their own, and see no other device."""
        folder = self.env["LVM_SYSTEM_DIR"] = f"{self.scratch}/lvm"
        accepted = "".join(f'"a|^{_with_partitions(device)}$|", ' for device in self.devices)
        rules = f'filter = ["a|.*|"]\nglobal_filter = [{accepted}"r|.*|"]\nuse_devicesfile = 0'
        self.put(f"{folder}/lvmlocal.conf", f"devices {{\n{rules}\n}}\n")
        self.run(["cp", "/etc/lvm/lvm.conf", folder])

    def clear(self) -> None:
        """End every job, take down what is on the devices, and leave them without signatures."""
        self.end_jobs()
        with self.hurried():
            self.run(
                ["sh", "-ec", TEARDOWN.read_text(), "teardown", VG, self.scratch, *self.devices]
            )

    def seconds(self, argv: Sequence[object], times: int = 1) -> float:
        """The mean time of a command, by a clock beside it."""
        command = f"{shlex.join(words(argv))} >/dev/null\n"
        script = f"start=$EPOCHREALTIME\n{command * times}echo $start $EPOCHREALTIME"
        start, end = map(float, self.run(script).stdout.split())
        return (end - start) / times

    def peak_mib(self, argv: Sequence[object]) -> float:
        """The largest resident size of a command, or of any program that it ran."""
        result = self.run(["/usr/bin/time", "-f", "%M", *argv])
        return int(result.stderr.split()[-1]) * 1024 / MIB

    @contextlib.contextmanager
    def cpu_share(self, percentages: Samples) -> Iterator[None]:
        """Adds how busy the CPUs were meanwhile. Near 100, they are the limit and not the disk."""

        def idle_and_all() -> tuple[int, int]:
            ticks = [int(word) for word in self.read("/proc/stat").split()[1:9]]
            return ticks[3] + ticks[4], sum(ticks)

        idle_before, all_before = idle_and_all()
        yield
        idle, total = idle_and_all()
        percentages.add(100 * (1 - (idle - idle_before) / (total - all_before)))

    def io_counters(self, device: str) -> list[int]:
        """The fields of the device's stat file in sysfs."""
        result = self.run(f'cat "/sys/class/block/$(basename "$(realpath {device})")/stat"')
        return [int(word) for word in result.stdout.split()]
