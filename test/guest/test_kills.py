# SPDX-License-Identifier: LGPL-2.1-or-later
"""SIGKILL before and after each device-mapper change, write and rename, under a writer.

The signal goes to the guardian too, unless it is for the command alone.
"""

import re
import signal
from itertools import cycle, pairwise

import pytest

from harness import ATTACH, DATA, DETACH, Writer, dm, make_vg, tripwire, volumes

COMMANDS = {
    "attach": ("lvwc", *ATTACH),
    "tune": ("lvwc", "lvchange", "--cachesettings", "high_watermark=70", "vg/data"),
    "detach": ("lvwc", *DETACH),
}
# A kill before one of these leaves what a kill before the next change leaves.
CHANGE_NOTHING = ("query", "sync")
traced = {}


def prepare(guest, operation):
    """Blocks written before the command, and blocks written throughout."""
    guest.reset()
    make_vg(guest, cached=None if operation == "attach" else "")
    cold = Writer(guest, DATA, 64, offset=1 << 20).fill()
    hot = Writer(guest, DATA, 16, stride=2).start()
    return cold, hot


def calls_of(guest, operation):
    if operation not in traced:
        prepare(guest, operation)
        traced[operation] = tripwire.trace(guest, COMMANDS[operation])
    return traced[operation]


def sample(calls):
    """Before the first and the last write, while suspended, and before the last change."""
    changes = [call for call in calls if call.kind != "query"]
    writes = [call for call in changes if call.kind == "write"]
    suspend = changes.index(tripwire.Call("suspend", 1))
    resume = next(call for call in changes[suspend:] if call.kind == "resume")
    last = [call for call in changes if call.kind in ("resume", "remove")][-1]
    chosen = {writes[0], writes[-1], changes[suspend], resume, last}
    return [call for call in changes if call in chosen]


def kill_and_recover(guest, operation, call, recovery, *, alone=False):
    print(f"killing {operation} before {call}")
    cold, hot = prepare(guest, operation)
    kill = tripwire.kill_alone_before if alone else tripwire.signal_before
    killed = kill(guest, call, COMMANDS[operation])
    if alone:
        dm.assert_settled(guest)
    # How often a drain is polled varies, so a late query may never come.
    assert killed.returncode == -signal.SIGKILL or call.kind == "query", killed

    if recovery == "stock refresh":
        guest.stock("lvchange", "--refresh", "vg/data")
        hot.wait_for(20)
        hot.verify()
        cold.verify()
        # The metadata alone must also lead to the data.
        guest.take_down()
        guest.stock("lvchange", "-ay", "vg/data")
        hot.verify()
        hot.start()
    guest.run(COMMANDS[operation])
    hot.wait_for(20)
    hot.verify()
    cold.verify()

    volumes.assert_consistent(guest)
    if operation == "detach":
        volumes.assert_detached(guest)
    else:
        volumes.assert_cached(guest)
    if operation == "tune":
        assert dm.cache_table(guest, "vg/data").options == {"high_watermark": 70}


@pytest.mark.parametrize("operation", COMMANDS)
def test_a_sample_of_kills_then_the_same_command(guest, operation):
    for call in sample(calls_of(guest, operation)):
        kill_and_recover(guest, operation, call, "rerun")


@pytest.mark.parametrize("operation", COMMANDS)
def test_a_sample_of_kills_then_a_stock_refresh(guest, operation):
    calls = calls_of(guest, operation)
    suspend = calls.index(tripwire.Call("suspend", 1))
    resume = next(call for call in calls[suspend:] if call.kind == "resume")
    before_the_commit = [call for call in calls if call.kind == "write"][-2]
    for call in (resume, before_the_commit):
        kill_and_recover(guest, operation, call, "stock refresh")


@pytest.mark.full
@pytest.mark.time_limit(1200)
@pytest.mark.parametrize("operation", COMMANDS)
@pytest.mark.parametrize("recovery", ["rerun", "stock refresh"])
@pytest.mark.parametrize("alone", [True, False], ids=["alone", "both"])
def test_a_kill_before_every_change(guest, operation, recovery, alone):
    for call in calls_of(guest, operation):
        if call.kind not in CHANGE_NOTHING:
            kill_and_recover(guest, operation, call, recovery, alone=alone)


@pytest.mark.full
@pytest.mark.time_limit(1200)
@pytest.mark.parametrize("operation", COMMANDS)
def test_a_kill_straight_after_every_change(guest, operation):
    """The next call is then a query or a sync, and udev and writeback have had no time."""
    calls = calls_of(guest, operation)
    after = [
        call
        for last, call in pairwise(calls)
        if call.kind in CHANGE_NOTHING and last.kind not in CHANGE_NOTHING
    ]
    for call, alone in zip(after, cycle((True, False))):
        kill_and_recover(guest, operation, call, "rerun", alone=alone)


def test_a_snapshot_that_ran_the_table_of_a_killed_attach_must_go(guest):
    cold, hot = prepare(guest, "attach")
    tripwire.signal_before(guest, tripwire.Call("suspend", 1), COMMANDS["attach"])
    guest.stock("lvcreate", "-s", "-n", "snap", "-L", "16M", "vg/data")
    assert "lvremove" in guest.lvwc("lvchange", "--refresh", "vg/data", check=5).stderr
    assert "two mappings" in guest.lvwc("health", check=2).stdout
    guest.stock("lvremove", "-y", "vg/snap")
    guest.lvwc("health")
    guest.run(COMMANDS["detach"])
    hot.verify()
    cold.verify()
    volumes.assert_detached(guest)


def test_the_tripwire_sees_every_call_that_strace_sees(vg):
    calls = "ioctl,write,writev,pwrite64,pwritev,pwritev2,io_submit,fsync,fdatasync"
    preload = [f"-E{name}={value}" for name, value in tripwire.ENVIRONMENT.items()]
    vg.run(["strace", "-yo", "/tmp/trace", "-e", calls, *preload, *COMMANDS["attach"]])
    trace = vg.read("/tmp/trace")
    kinds = [call.kind for call in tripwire.last_calls(vg)]
    others = ("write", "sync", "rename-file", "spawn")
    assert sum(kind not in others for kind in kinds) == trace.count(">, DM_")
    assert kinds.count("write") == len(re.findall(r"pwrite64\(\d+</dev/", trace)) > 0
    assert not re.findall(r"^(?:write|writev|pwritev2?)\(\d+</dev/.*|^io_submit.*", trace, re.M)
