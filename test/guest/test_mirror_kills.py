# SPDX-License-Identifier: LGPL-2.1-or-later
"""Making, mending and moving a mirror lose nothing and leave nothing, wherever they end."""

import signal

import pytest

from harness import DATA, PLAIN, Writer, mirrors, server, tripwire
from harness.mirrors import attach, on

A, B, C = PLAIN[1:4]
MIRROR = [*attach(A, B), "--partition"]
REPLACE = ["replace", "-y", "vg/data", "--partition"]
# Each with the cache that it starts from, and the devices that have a leg afterwards.
CASES = {
    "attach": (MIRROR, None, [A, B]),
    "mirror": ([*REPLACE, "--cachemirrors", "1", *on(B)], [*attach(A), "--partition"], [A, B]),
    "mend": ([*REPLACE, *on(C)], MIRROR, [B, C]),
    "evacuate": (["evacuate", "-y", A, C], MIRROR, [B, C]),
    "uncache": (["lvconvert", "--uncache", "vg/data"], MIRROR, []),
}
# lvwc goes down with lvm, which works only under its own name.
KILLED_LVCREATE = """#!/bin/bash
[ "$1" = lvcreate ] && [ -e /tmp/when ] || exec -a "${0##*/}" /opt/lvm "$@"
strace -o /dev/null -P /dev/vdb -e inject=write,pwrite64:signal=KILL:when=$(cat /tmp/when) \\
    /opt/lvm "$@" || kill -9 $PPID
"""


class Trial:
    def __init__(self, guest, case):
        self.guest, self.case = guest, case
        command, self.start, self.devices = CASES[case]
        self.command = ("lvwc", *command)

    def prepare(self):
        guest = self.guest
        guest.reset()
        script = f"vgcreate -q vg {mirrors.ORIGIN}; lvcreate -q -an -Zn -n data -l 100%FREE vg\n"
        script += " ".join(["lvwc", *self.start]) if self.start else ""
        guest.template(script, lambda: guest.run(script))
        if self.case == "mend":
            guest.medium(A).erase()
        guest.run(f"udevadm settle; blockdev --rereadpt {A} {B} {C}; udevadm settle")
        guest.run([*(["lvwc"] if self.start else []), "lvchange", "-ay", "vg/data"])
        self.writer = Writer(guest, DATA, 32, stride=2, pause=0.05).fill().start()

    def finish(self):
        self.guest.run(self.command)
        self.writer.verify()
        for device in A, B, C:
            assert len(server.partitions(self.guest, device)) == (device in self.devices), device
        if self.devices:
            mirrors.assert_on(self.guest, *(f"{device}1" for device in self.devices))


@pytest.mark.full
@pytest.mark.time_limit(1800)
@pytest.mark.parametrize("case", CASES)
def test_a_kill_in_each_stage(guest, case):
    trial = Trial(guest, case)
    trial.prepare()
    traced = tripwire.trace(guest, trial.command)
    changes = [call for call in traced if call.kind not in ("query", "sync")]
    # Other tests stop between the writes of one commit, or of one partition table.
    for before, call in zip([None, *changes], changes, strict=False):
        if before and before.kind == call.kind == "write":
            continue
        print(f"killing before {call}")
        trial.prepare()
        killed = tripwire.signal_before(guest, call, trial.command)
        assert killed.returncode == -signal.SIGKILL, killed
        trial.finish()


@pytest.mark.full
@pytest.mark.time_limit(900)
@pytest.mark.spoils_guest
def test_lvcreate_is_cut_short_between_its_writes(guest):
    trial = Trial(guest, "attach")
    guest.run("mv /usr/sbin/lvm /opt/lvm")
    guest.put("/usr/sbin/lvm", KILLED_LVCREATE, 0o755)
    for number in range(1, 30):
        trial.prepare()
        # Without asynchronous I/O, lvm makes each write with one call.
        guest.put("/etc/lvm/lvmlocal.conf", "global { use_aio = 0 }\n")
        guest.put("/tmp/when", str(number))
        print(f"killing lvcreate at its write {number}")
        if guest.run(trial.command, check=False).returncode == 0:
            break
        guest.run("rm /tmp/when")
        guest.run([*trial.command, "--test"])
        trial.finish()
    assert 3 < number < 29
