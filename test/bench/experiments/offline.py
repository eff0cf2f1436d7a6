# SPDX-License-Identifier: LGPL-2.1-or-later
"""check and rescue, against dd, and at ten times the dirty blocks."""

import os
import shutil
from collections import defaultdict
from collections.abc import Sequence

import lvm_image

from harness import GIB, MIB

from .. import images
from ..results import Report, Samples, Table
from ..rig import BenchError, Rig
from ..schedule import Schedule
from ..volumes import BLOCK

ORIGIN_BYTES = 64 * GIB
LARGE_CACHE = 16 * GIB
# lvwc reads and writes files through the page cache, so dd does too.
DD = ("dd", "bs=1M", "status=none")


class Cache:
    """The image files of a cached vg/data with these dirty blocks."""

    def __init__(self, rig: Rig, size: int, blocks: Sequence[int], *, with_data: bool) -> None:
        self.rig, self.dirty = rig, len(blocks)
        self.folder = images.fresh_folder(rig, "offline")
        self.vg = lvm_image.make_vg(self.folder, cached={}, size=ORIGIN_BYTES, cache_size=size)
        self.slow, self.fast = self.vg.pvs
        # Use leaves dirty blocks all over the table. Only a sequential fill keeps them together.
        stride = 1 if with_data else images.slots(size) // self.dirty
        self.metadata = images.cache_metadata(size, blocks, stride)
        self.data_start = self.fast.pe_start + len(self.metadata)
        noise = os.urandom(MIB)
        for offset in range(0, self.dirty * BLOCK if with_data else 0, MIB):
            lvm_image.write_at(self.fast.path, self.data_start + offset, noise)
        self.make_dirty()
        if (found := rig.run([*self.lvwc("check"), "--json"]).json()["dirty_blocks"]) != self.dirty:
            raise BenchError(f"check counts {found} dirty blocks of {self.dirty}")

    def make_dirty(self) -> None:
        lvm_image.write_at(self.fast.path, self.fast.pe_start, self.metadata)
        self.rig.run(["sync", self.fast.path, self.slow.path])

    def lvwc(self, command: str) -> list[str]:
        return ["lvwc", command, *["-y"] * (command == "rescue"), "vg/data", *self._devices]

    @property
    def _devices(self) -> list[str]:
        return ["--devices", self.vg.devices]

    def _read(self, start: int, size: int) -> list[str]:
        span = [f"skip={start}", f"count={size}", "iflag=skip_bytes,count_bytes"]
        return [*DD, f"if={self.fast.path}", *span]

    def read_table(self) -> list[str]:
        return self._read(self.fast.pe_start, len(self.metadata))

    def copy_data(self) -> list[str]:
        target = [f"of={self.slow.path}", f"seek={self.slow.pe_start // MIB}"]
        return [*self._read(self.data_start, self.dirty * BLOCK), *target, "conv=notrunc,fsync"]

    def forget(self) -> None:
        with self.fast.path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def race(
        self, command: str, schedule: Schedule, *, cold: bool
    ) -> tuple[Samples, Samples, float]:
        """Milliseconds of lvwc and of dd, and lvwc's peak MiB."""
        plain = self.read_table() if command == "check" else self.copy_data()
        rivals = {"lvwc": self.lvwc(command), "dd": plain}
        # This first run also allocates the origin's file, which would cost the first rival.
        peak = self.rig.peak_mib(rivals["lvwc"])
        times: dict[str, Samples] = defaultdict(Samples)
        for rival in schedule.alternate(rivals, factor=3):
            if command == "rescue":
                self.make_dirty()
            if cold:
                self.forget()
            times[rival].add(1e3 * self.rig.seconds(rivals[rival]))
        shutil.rmtree(self.folder)
        return times["lvwc"], times["dd"], peak


def run(rig: Rig, schedule: Schedule) -> Report:
    speed = Table(["Work", "Dirty blocks", "lvwc, ms", "dd, ms", "Ratio"])
    memory = Table(["Work", "Dirty blocks", "Peak memory, MiB"])
    for command, size, count, cold in (
        ("check", LARGE_CACHE, 200_000, True),
        ("check", LARGE_CACHE, 2_000_000, True),
        ("check", LARGE_CACHE, 2_000_000, False),
        ("rescue", GIB, 25_000, False),
        ("rescue", GIB, 250_000, False),
    ):
        blocks = range(count) if command == "rescue" else images.scattered(count, ORIGIN_BYTES)
        cache = Cache(rig, size, blocks, with_data=command == "rescue")
        ours, plain, peak = cache.race(command, schedule, cold=cold)
        work = f"`{command}`, {size // GIB} GiB, from {'disk' if cold else 'the page cache'}"
        speed.add(work, count, ours, plain, ours / plain)
        memory.add(work, count, peak)
    return Report([speed, memory])
