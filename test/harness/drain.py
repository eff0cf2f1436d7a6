# SPDX-License-Identifier: LGPL-2.1-or-later
"""Catch a detach of vg/data in the middle of its drain."""

from collections.abc import Sequence

from . import dm
from .guest import Guest
from .machine import SLOW
from .process import Job, wait_until
from .volumes import DATA, DETACH, make_vg
from .writer import Writer


def backlog(guest: Guest, blocks: int = 3500) -> Writer:
    """Make a cached vg/data whose dirty blocks drain at 200 a second.

    Few writebacks are in flight at once, so metadata I/O does not queue behind them.
    """
    make_vg(guest, cached="writeback_jobs=8")
    return Writer(guest, DATA, blocks, stride=2, pause=0.02).fill()


def start_drain(guest: Guest, argv: Sequence[str] = ("lvwc", *DETACH), *, pty: bool = False) -> Job:
    """Start a detach, and return when writeback is under way."""
    job = guest.start(argv, pty=pty)

    def draining() -> bool:
        assert job.running, f"ended early: {job.poll()}"
        return dm.cache_status(guest, "vg/data").writeback > 0

    wait_until(draining, "writeback to start", every=0.2)
    return job


def hurry(guest: Guest) -> None:
    guest.throttle(SLOW, 0)
