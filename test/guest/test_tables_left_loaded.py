# SPDX-License-Identifier: LGPL-2.1-or-later
"""Stock LVM makes a table that a killed command left loaded live, whichever tool that was."""

import signal

import pytest

from harness import ATTACH, DATA, DETACH, PLAIN, PMEM, Writer, dm, make_vg, tripwire, volumes
from harness.tripwire import Call

TOOLS = [pytest.param("lvm", marks=pytest.mark.full), "lvwc"]
TUNE = ("lvchange", "-y", "--cachesettings", "max_age=600000", "vg/data")


def kill(guest, call, *argv):
    tripwire.signal_before(guest, call, argv).expect(-signal.SIGKILL)
    assert any(device.has_inactive_table for device in dm.devices(guest).values())


def size(guest):
    return int(guest.run(["blockdev", "--getsize64", DATA]).stdout) >> 20


def reduce_and_recover(guest, check=5):
    options = [] if guest.machine.debian == "12" else ["--fs", "ignore"]
    guest.stock("lvreduce", "-fy", *options, "-L-4M", "vg/data", check=check)
    said = guest.lvwc("lvchange", "--refresh", "vg/data", check=5).stderr
    assert '"lvm lvchange --refresh vg/data" gets it running' in said
    guest.stock("lvchange", "--refresh", "vg/data")
    dm.assert_settled(guest)


@pytest.fixture
def writer(guest):
    make_vg(guest, PLAIN[0], size="64M", cached="")
    return Writer(guest, DATA).fill()


@pytest.mark.parametrize("tool", TOOLS)
def test_stocks_detach_leaves_the_cache_running(guest, writer, tool):
    kill(guest, Call("suspend", 1), tool, *TUNE)
    guest.stock(*DETACH, "-y", "--cachesettings", "cleaner=0", check=5)
    assert volumes.layout(guest)["data"] == "linear"
    assert dm.is_cached(guest, "vg/data")
    writer.fill()
    if tool == "lvwc":
        guest.lvwc(*DETACH)
        writer.verify()
    else:
        guest.stock("lvcreate", "-s", "-L4M", "vg/data", PLAIN[0])
        assert writer.count_lost() == (64, 64)


@pytest.mark.parametrize("tool", TOOLS)
def test_an_extension_takes_effect_at_the_next_refresh(guest, writer, tool):
    kill(guest, Call("suspend", 1), tool, *TUNE)
    guest.stock("lvextend", "-L+4M", "vg/data", PLAIN[0])
    assert size(guest) == 64
    guest.lvwc("lvchange", "--refresh", "vg/data")
    assert size(guest) == 68
    writer.verify()


@pytest.mark.parametrize("tool", TOOLS)
def test_a_reduction_leaves_the_volume_suspended(guest, writer, tool):
    kill(guest, Call("suspend", 1), tool, *TUNE)
    reduce_and_recover(guest)
    assert size(guest) == 60
    writer.verify()


def test_a_reduction_after_a_killed_attach(guest):
    make_vg(guest, PLAIN[0], size="64M")
    writer = Writer(guest, DATA).fill()
    kill(guest, Call("suspend", 1), "lvwc", *ATTACH, "--cachesettings", "block_size=512")
    reduce_and_recover(guest)
    assert size(guest) == 60
    writer.verify()


def test_a_reduction_after_a_killed_detach(guest, writer):
    kill(guest, Call("resume", 1), "lvwc", *DETACH)
    if guest.machine.debian == "12":
        reduce_and_recover(guest, check=0)
    else:
        # This lvreduce would hang on the suspended volume, so the recovery has to come first.
        guest.lvwc("lvchange", "--refresh", "vg/data")
        guest.stock("lvreduce", "-fy", "--fs", "ignore", "-L-4M", "vg/data")
    assert size(guest) == 60
    writer.verify()


def test_a_reduction_of_a_raid_set_after_a_killed_attach(guest):
    guest.run(f"""
        vgcreate -q vg {PLAIN[0]} {PLAIN[1]} {PMEM[0]}
        lvcreate -q -an -Zn -n fast -L8M vg {PMEM[0]}
        lvcreate -q --type raid1 -m1 -n data -L16M vg {PLAIN[0]} {PLAIN[1]}
    """)
    writer = Writer(guest, DATA).fill()
    kill(guest, Call("rename-file", 2), "lvwc", *ATTACH)
    reduce_and_recover(guest)
    assert size(guest) == 12
    writer.verify()
