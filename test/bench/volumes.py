# SPDX-License-Identifier: LGPL-2.1-or-later
"""The volumes that experiments share, and the commands of both tools."""

from dataclasses import dataclass

from .fio import Figures
from .rig import VG, BenchError, Rig

TOOLS = {"lvwc": "lvwc", "stock": "lvm"}
VOLUME = f"{VG}/data"
DATA = f"/dev/{VOLUME}"
BLOCK = 4096
SERVICE = ("lvwc", "writeback", "-v")


def create_vg(rig: Rig, *options: str) -> None:
    """Start from blank devices."""
    rig.clear()
    with rig.hurried():
        rig.run(["lvm", "vgcreate", "-y", "--setautoactivation", "n", *options, VG, *rig.devices])


def create_lv(rig: Rig, name: str, size: int, device: str, *, active: bool = True) -> str:
    flags = ["-Wy", "-Zy"] if active else ["-an", "-Zn"]
    with rig.hurried():
        rig.run(["lvm", "lvcreate", "-y", *flags, "-n", name, "-L", f"{size}b", VG, device])
    return f"/dev/{VG}/{name}"


def create_pair(rig: Rig, cache_bytes: int = 0, volume_bytes: int = 0, cache: str = "") -> None:
    """An active `data` on the disk, and an inactive `fast` on pmem or on `cache`."""
    create_vg(rig)
    create_lv(rig, "fast", cache_bytes or rig.cache_bytes, cache or rig.pmem[0], active=False)
    create_lv(rig, "data", volume_bytes or 16 * rig.cache_bytes, rig.disk)


def attach(
    tool: str = "lvwc", settings: str = "", *, lv: str = "data", cachevol: str = "fast"
) -> list[str]:
    options = ["--cachesettings", settings] if settings else []
    kind = ["--type", "writecache", "--cachevol", cachevol]
    return [TOOLS[tool], "lvconvert", "-y", *kind, *options, f"{VG}/{lv}"]


def tune(tool: str, high_watermark: int) -> list[str]:
    settings = f"high_watermark={high_watermark}"
    return [TOOLS[tool], "lvchange", "-y", "--cachesettings", settings, VOLUME]


def detach(tool: str = "lvwc") -> list[str]:
    return [TOOLS[tool], "lvconvert", "-y", "--splitcache", VOLUME]


def drop_cache(rig: Rig) -> None:
    """End all jobs, and detach without a drain. The volume holds only a benchmark's writes."""
    rig.end_jobs()
    with rig.hurried():
        rig.run(["udevadm", "settle"])
        rig.run([*detach(), "--discard-cached-writes"])


def status_command(lv: str = "data") -> list[str]:
    return ["dmsetup", "status", "--noflush", f"{VG}-{lv}"]


@dataclass(frozen=True)
class Fill:
    total: int
    used: int

    @classmethod
    def parse(cls, line: str) -> "Fill":
        error, total, free = map(int, line.partition(" writecache ")[2].split()[:3])
        if error:
            raise BenchError(f"the cache has failed: {line}")
        return cls(total, total - free)


def fill(rig: Rig) -> Fill:
    return Fill.parse(rig.run(status_command()).stdout)


def sustained(rig: Rig, load: Figures, used_before: int) -> float:
    """The rate of a load that has just ended, without the writes that only stayed in the cache."""
    kept = fill(rig).used - used_before
    return (load.requests - max(kept, 0)) / load.seconds


def expect_target(rig: Rig, target: str) -> None:
    """A figure for a command that did not do its work would be worthless."""
    table = rig.run(["dmsetup", "table", f"{VG}-data"]).stdout
    if table.split()[2] != target:
        raise BenchError(f"{VOLUME} should be {target}, but its table is {table}")
