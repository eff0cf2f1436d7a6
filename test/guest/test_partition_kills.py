# SPDX-License-Identifier: LGPL-2.1-or-later
"""Cutting, moving and giving back a partition lose nothing and leave nothing, wherever they end."""

import signal

import pytest

from harness import MIB, PMEM, dm, server, tripwire
from harness.server import assert_layout, attach, make_server, volume

BOTH = ["osd0", "osd1"]
# Each with how many volumes there are, how many have a cache before it, and the layout after it.
CASES = {
    "first attach": (attach(0), 1, 0, {"pmem0": ["osd0"]}),
    "second attach": (attach(1), 2, 1, {"pmem0": BOTH}),
    "uncache": (("lvconvert", "--uncache", volume(1)), 2, 2, {"pmem0": ["osd0"]}),
    "last uncache": (("lvconvert", "--uncache", PMEM[0]), 1, 1, {}),
    "evacuate": (("evacuate", "-y", *PMEM), 1, 1, {"pmem1": ["osd0"]}),
}
# lvwc goes down with lvm, which works only under its own name.
KILLED_LVM = """#!/bin/bash
[ "$1" = {program} ] || exec -a "${{0##*/}}" /opt/lvm "$@"
strace -o /dev/null -P /dev/vdb -P /dev/pmem0p1 \\
    -e inject=write,pwrite64:signal=KILL:when={number} /opt/lvm "$@" || kill -9 $PPID
"""


class Trial:
    def __init__(self, guest, case):
        self.guest = guest
        command, self.count, self.cached, self.layout = CASES[case]
        self.command = ("lvwc", *command)
        self.prepare()
        # A kill before a query or a sync leaves what one before the next change leaves.
        traced = tripwire.trace(guest, self.command)
        self.calls = [call for call in traced if call.kind not in ("query", "sync")]

    def prepare(self):
        self.guest.reset()
        make_server(self.guest, self.count, self.cached)
        # An earlier user has left its bytes where the next cachevol will start.
        self.guest.medium(PMEM[1]).write(2 * MIB, b"stale" * 1000)
        self.writers = [server.writer(self.guest, index).start() for index in range(self.count)]

    def kill_before(self, call):
        print(f"killing before {call}")
        self.prepare()
        killed = tripwire.signal_before(self.guest, call, self.command)
        assert killed.returncode == -signal.SIGKILL, killed

    def finish(self):
        self.guest.run(self.command)
        for writer in self.writers:
            writer.verify()
        assert_layout(self.guest, **self.layout)
        dm.assert_settled(self.guest)

    def around_the_table(self):
        """The calls from the first to the last write of each edit of a partition table."""
        chosen = []
        for index, call in enumerate(self.calls):
            for step in (-1, 1) if call.kind == "partition" else ():
                at = index + step
                while 0 <= at < len(self.calls) and self.calls[at].kind == "write":
                    chosen.append(self.calls[at])
                    at += step
        return [call for call in self.calls if call in chosen or call.kind == "partition"]


@pytest.mark.parametrize("case", ["first attach", "last uncache"])
def test_a_kill_in_the_middle_of_the_table(guest, case):
    trial = Trial(guest, case)
    calls = trial.around_the_table()
    trial.kill_before(calls[len(calls) // 2])
    trial.finish()


@pytest.mark.full
@pytest.mark.time_limit(1800)
@pytest.mark.parametrize("case", CASES)
def test_a_kill_before_every_change(guest, case):
    trial = Trial(guest, case)
    for call in trial.calls:
        trial.kill_before(call)
        trial.finish()


@pytest.mark.full
@pytest.mark.time_limit(1800)
@pytest.mark.parametrize("case", ["second attach", "uncache", "evacuate"])
def test_a_power_cut_while_a_table_is_written(guest, case):
    trial = Trial(guest, case)
    for call in trial.around_the_table():
        print(f"cutting the power before {call}")
        trial.prepare()
        tripwire.pause_before(guest, call, trial.command)
        guest.boot()
        guest.stock("vgchange", "-ay")
        for writer in trial.writers:
            writer.verify()
        trial.finish()


@pytest.mark.full
@pytest.mark.time_limit(900)
@pytest.mark.spoils_guest
@pytest.mark.parametrize("case", ["first attach", "last uncache"])
def test_lvm_is_cut_short_between_its_writes(guest, case):
    trial = Trial(guest, case)
    program = {"first attach": "vgextend", "last uncache": "vgreduce"}[case]
    guest.run("mv /usr/sbin/lvm /opt/lvm")
    guest.put("/usr/sbin/lvm", KILLED_LVM.format(program="none", number=0), 0o755)
    for number in range(1, 30):
        trial.prepare()
        # Without asynchronous I/O, lvm makes each write with one call.
        guest.put("/etc/lvm/lvmlocal.conf", "global { use_aio = 0 }\n")
        guest.put("/usr/sbin/lvm", KILLED_LVM.format(program=program, number=number), 0o755)
        print(f"killing {program} at its write {number}")
        if guest.run(trial.command, check=False).returncode == 0:
            break
        guest.put("/usr/sbin/lvm", KILLED_LVM.format(program="none", number=0), 0o755)
        trial.finish()
    assert 3 < number < 29
