# SPDX-License-Identifier: LGPL-2.1-or-later
"""The machine-wide, first-come queue for the right to run a guest.

Each place in the queue is a numbered folder that its owner keeps locked, so a dead process gives
up its place by itself. The folder is also the owner's scratch space.
"""

import fcntl
import os
import shutil
import sys
import time
from pathlib import Path

from .cache import cache_dir, locked


def _is_held(ticket: Path) -> bool:
    folder = os.open(ticket, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(folder)
    return False


class Slot:
    """Blocks until it is this caller's turn."""

    def __init__(self) -> None:
        self._count = int(os.environ.get("LVWC_GUEST_SLOTS", "2"))
        self._queue = cache_dir() / "queue"
        self._mutex = cache_dir() / "queue.lock"
        self._queue.mkdir(exist_ok=True)
        with locked(self._mutex):
            last = max((int(ticket.name) for ticket in self._queue.iterdir()), default=0)
            self.scratch = self._queue / f"{last + 1:09}"
            self.scratch.mkdir()
            self._lock = os.open(self.scratch, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        self._wait()
        self.since = time.monotonic()

    def _tickets(self) -> list[Path]:
        with locked(self._mutex):
            for ticket in list(self._queue.iterdir()):
                if not _is_held(ticket):
                    shutil.rmtree(ticket)
            return sorted(self._queue.iterdir())

    def _wait(self) -> None:
        announced = None
        while (place := self._tickets().index(self.scratch) - self._count + 1) > 0:
            if place != announced:
                print(f"harness: waiting for a guest slot, place {place}", file=sys.stderr)
                announced = place
            time.sleep(0.3)

    def others_wait(self) -> bool:
        return len(self._tickets()) > self._count

    def release(self) -> None:
        with locked(self._mutex):
            shutil.rmtree(self.scratch)
            os.close(self._lock)
