# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gives each test a clean guest, booting as seldom as it can."""

import contextlib
import dataclasses
import os
import re
import time

import pytest

from harness import Guest, HarnessError, Machine, make_vg

TURN_SECONDS = int(os.environ.get("LVWC_GUEST_TURN", "180"))
TEST_SECONDS = 300
# These save waiting, above all for RCU in each suspend. Benchmarks keep the kernel's defaults.
USUAL = Machine(
    kernel_options="rcupdate.rcu_expedited=1 hardened_usercopy=off randomize_kstack_offset=0 "
    "nowatchdog psi=0 transparent_hugepage=never"
)
KERNEL_FAULT = re.compile(r"\] (BUG:|Oops|kernel BUG|general protection fault)")


class Pool:
    """Holds at most one guest, so that two runs never wait for each other's second."""

    def __init__(self):
        self.guest = None

    def close(self):
        if self.guest:
            self.guest.close()
            self.guest = None

    def take(self, machine):
        if self.guest:
            slot = self.guest.slot
            turn_is_over = time.monotonic() - slot.since > TURN_SECONDS and slot.others_wait()
            if turn_is_over or self.guest.machine != machine:
                self.close()
        if self.guest:
            try:
                self.guest.set_time_limit(TEST_SECONDS)
                self.guest.reset()
            except (HarnessError, AssertionError):
                self.close()
        self.guest = self.guest or Guest(machine)
        return self.guest


def machine_of(item):
    marker = item.get_closest_marker("machine")
    options = marker.kwargs if marker else {}
    fields = {k: tuple(v) if isinstance(v, list) else v for k, v in options.items()}
    return dataclasses.replace(USUAL, **fields)


def time_limit_of(item):
    marker = item.get_closest_marker("time_limit")
    return marker.args[0] if marker else TEST_SECONDS


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """One machine after another. The usual one's short tests come last, to fill the gaps."""
    machines = sorted(dict.fromkeys(map(machine_of, items)), key=lambda each: each == USUAL)
    items.sort(key=lambda item: (machines.index(machine_of(item)), -time_limit_of(item)))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.failed:
        # A run is long, and its summary comes last.
        terminal = item.config.pluginmanager.get_plugin("terminalreporter")
        terminal.write_line(
            f"\n{item.name}: {call.excinfo.exconly()[:1000] if call.excinfo else ''}"
        )
    guest = getattr(item, "guest", None)
    if guest and report.failed and call.when != "teardown":
        commands = "\n".join(str(result)[:2000].rstrip() for result in guest.transcript[-25:])
        report.sections.append(("last commands in the guest", commands))
        with contextlib.suppress(HarnessError, AssertionError):
            report.sections.append(("kernel log", guest.kernel_log()[-6000:]))


@pytest.fixture(scope="session")
def guest_pool():
    with contextlib.closing(Pool()) as pool:
        yield pool


@pytest.fixture
def guest(request, guest_pool):
    """A guest with blank devices. The markers machine, time_limit and spoils_guest apply."""
    guest = request.node.guest = guest_pool.take(machine_of(request.node))
    guest.set_time_limit(time_limit_of(request.node))
    yield guest
    console = guest.qemu.console()
    crashed = KERNEL_FAULT.search(console)
    if crashed or request.node.get_closest_marker("spoils_guest"):
        guest_pool.close()
    assert not crashed, f"the guest's kernel crashed:\n{console[-6000:]}"


@pytest.fixture
def vg(guest):
    """The guest, with a blank, active vg/data on the slow disk and vg/fast on pmem."""
    make_vg(guest)
    return guest


@pytest.fixture
def cached(guest):
    """The same, after stock LVM attached vg/fast with a block size of 4096."""
    make_vg(guest, cached="")
    return guest
