# SPDX-License-Identifier: LGPL-2.1-or-later
"""A load of synchronous writes that knows which were acknowledged, even after a power cut."""

import struct
from dataclasses import dataclass

from .cache import HarnessError
from .guest import Guest
from .machine import MIB
from .process import Job, wait_until
from .qemu import LEDGER_IN_GUEST, LEDGER_SIZE

# The parts of struct ledger in payload/ackwriter.c.
LOAD = struct.Struct("<9Q")
FIGURES = struct.Struct("<4Q")
AUDIT = struct.Struct("<2Q")
BLOCK = struct.Struct("<2I")
AUDIT_AT = LOAD.size + FIGURES.size
BLOCKS_AT = AUDIT_AT + AUDIT.size
LEDGER_BYTES = 4 * MIB
MAX_BLOCKS = (LEDGER_BYTES - BLOCKS_AT) // BLOCK.size

Generations = list[tuple[int, int]]
"""For each block, the newest generation that was tried and the newest that was acknowledged."""


@dataclass(frozen=True)
class Figures:
    acked: int
    failed: int
    longest_wait: float
    """Seconds that the slowest request took."""
    busy: float
    """Seconds spent in writes."""

    @property
    def iops(self) -> float:
        return self.acked / self.busy if self.busy else 0


class Writer:
    """Writes `blocks` blocks of a device or an existing file, one at a time, in random order.

    The blocks start at byte `offset`, `stride` blocks apart; with a stride over 1, writeback
    cannot merge them. `pause` is the rest after each write, which leaves CPU time for others.
    With `read_back`, a running writer checks each block before it writes it again; turn that off
    to measure speed.
    """

    def __init__(
        self,
        guest: Guest,
        path: str,
        blocks: int = 64,
        *,
        block_size: int = 4096,
        offset: int = 0,
        stride: int = 1,
        pause: float = 0.002,
        read_back: bool = True,
    ) -> None:
        if blocks > MAX_BLOCKS or block_size > MIB or block_size % 512:
            raise HarnessError(f"a writer takes {MAX_BLOCKS} blocks, of whole sectors up to 1 MiB")
        self.guest, self.path, self.blocks, self._pause = guest, path, blocks, pause
        starts = range(0, LEDGER_SIZE, LEDGER_BYTES)
        free = [start for start in starts if not any(guest.ledger.read(start, 8))]
        if not free:
            raise HarnessError(f"a guest takes {len(starts)} writers between resets")
        self._start = free[0]
        self._shape = (self._start + 1, blocks, block_size, offset, stride)
        self._job: Job | None = None
        self._era, self._read_back = guest.era, read_back
        self._describe()

    def _describe(self, count: int = 0, pause: float = 0, *, in_turn: bool = False) -> None:
        read_back = self._read_back and not in_turn
        load = LOAD.pack(*self._shape, count, round(pause * 1e6), in_turn, read_back)
        self.guest.ledger.write(self._start, load)

    def _argv(self, action: str, path: str | None = None) -> list[object]:
        return ["/opt/harness/ackwriter", action, LEDGER_IN_GUEST, self._start, path or self.path]

    @property
    def figures(self) -> Figures:
        data = self.guest.ledger.read(self._start + LOAD.size, FIGURES.size)
        acked, failed, longest_ns, total_ns = FIGURES.unpack(data)
        return Figures(acked, failed, longest_ns / 1e9, total_ns / 1e9)

    def clear_figures(self) -> None:
        self.guest.ledger.write(self._start + LOAD.size, bytes(FIGURES.size))

    @property
    def generations(self) -> Generations:
        data = self.guest.ledger.read(self._start + BLOCKS_AT, self.blocks * BLOCK.size)
        return [(tried, acked) for tried, acked in BLOCK.iter_unpack(data)]

    def expect(self, generations: Generations) -> None:
        """Stop, and take the device to hold these, as after a rollback."""
        self.stop()
        data = b"".join(BLOCK.pack(*block) for block in generations)
        self.guest.ledger.write(self._start + BLOCKS_AT, data)

    @property
    def running(self) -> bool:
        return self._job is not None and self._era == self.guest.era

    def fill(self, count: int | None = None) -> "Writer":
        """Write `count` different blocks once each, by default all, and return when done."""
        failed = self.figures.failed
        self._describe(count or self.blocks, in_turn=True)
        result = self.guest.run(self._argv("write"), timeout=600)
        assert self.figures.failed == failed, f"writes failed: {result}"
        return self

    def start(self, *, direct: bool = True) -> "Writer":
        """Write until stopped. Returns once the first write was acknowledged."""
        self._describe(pause=self._pause)
        argv = self._argv("write" if direct else "write-buffered")
        self._job, self._era = self.guest.start(argv), self.guest.era
        self.wait_for(1)
        return self

    def wait_for(self, writes: int, timeout: float = 60) -> None:
        """Wait until that many more writes are acknowledged."""
        goal = self.figures.acked + writes
        what = f"{writes} more writes to {self.path}"
        wait_until(lambda: self.figures.acked >= goal, what, timeout, every=0.02)

    def audit(self) -> None:
        """Like `verify`, but the running writer reads the blocks back itself, and goes on."""
        ledger, at = self.guest.ledger, self._start + AUDIT_AT
        ledger.write(at + 8, b"\1")
        what = f"{self.path} to be read back"
        wait_until(lambda: not any(ledger.read(at + 8, 8)), what, every=0.01)
        lost, _ = AUDIT.unpack(ledger.read(at, AUDIT.size))
        assert self._job
        assert not lost, f"blocks of {self.path} were lost: {self._job.poll()}"
        assert not self.figures.failed, f"I/O on {self.path} failed: {self._job.poll()}"

    def stop(self) -> Figures:
        if self._job and self.running:
            self._job.signal()
            self._job.wait()
        self._job = None
        return self.figures

    def count_lost(self, path: str | None = None) -> tuple[int, int]:
        """Stop, and read back. Returns how many blocks were checked, and how many are wrong."""
        self.stop()
        # The newest kernel may be one that misreads a cache in large requests: see test_kernel.py.
        action = "verify-singly" if self.guest.machine.kernel == "newest" else "verify"
        checked, lost = self.guest.run(self._argv(action, path)).stdout.split()
        return int(checked), int(lost)

    def verify(self, path: str | None = None, *, may_fail: bool = False) -> int:
        """Stop, and assert that no write failed and that every acknowledged one is there."""
        checked, lost = self.count_lost(path)
        assert checked, "no write was acknowledged"
        assert not lost, f"{lost} of {checked} blocks lost: {self.guest.transcript[-1]}"
        assert may_fail or not self.figures.failed, f"writes failed: {self.figures}"
        return checked
