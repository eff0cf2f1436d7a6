# SPDX-License-Identifier: LGPL-2.1-or-later
"""Other commands during a drain, and the leftovers of stock LVM's interrupted commands."""

import signal

import pytest

from harness import (
    ATTACH,
    DATA,
    DETACH,
    MIB,
    SLOW,
    FaultyDisk,
    Writer,
    dm,
    make_vg,
    tripwire,
    volumes,
)
from harness.drain import backlog, hurry, start_drain
from harness.tripwire import Call


def during_a_drain(guest, script):
    """Runs `script` while lvwc is between two looks at the drain. Returns the writer and lvwc."""
    writer = backlog(guest).start()
    detach = start_drain(guest)
    # A stock report needs the lock, so lvwc has let go of it once this one answers.
    guest.stock("vgs", "vg")
    detach.signal(signal.SIGSTOP)
    assert dm.cache_status(guest, "vg/data").used > 200
    hurry(guest)
    guest.run(script, timeout=60)
    writer.wait_for(20)
    detach.signal(signal.SIGCONT)
    return writer, detach


def test_two_detaches_at_once(guest):
    writer = backlog(guest).start()
    first = start_drain(guest)
    second = guest.start(["lvwc", *DETACH])
    second.wait_for_output("left")
    hurry(guest)
    first.wait()
    second.wait()
    writer.verify()
    volumes.assert_detached(guest)


def test_another_lvwc_detaches_first(guest):
    writer, detach = during_a_drain(guest, "lvwc lvconvert --splitcache vg/data")
    detach.wait(60)
    writer.verify()
    volumes.assert_detached(guest)


def test_another_lvwc_goes_back_to_caching(guest):
    writer, detach = during_a_drain(guest, "lvwc lvchange --cachesettings cleaner=0 vg/data")
    if detach.wait(60, check=False).returncode == 0:
        volumes.assert_detached(guest)
    else:
        volumes.assert_cached(guest)
    writer.verify()


def test_stock_extends(guest):
    writer, detach = during_a_drain(guest, f"lvextend -L +64M vg/data {SLOW}")
    tail = Writer(guest, DATA, 50, offset=512 * MIB).fill()
    detach.wait(60)
    writer.verify()
    tail.verify()
    assert int(guest.run(["blockdev", "--getsize64", DATA]).stdout) == 576 * MIB
    volumes.assert_detached(guest)


def test_stock_renames_and_reuses_the_name(guest):
    script = f"lvrename vg/data vg/moved; lvcreate -n data -L 4M vg {SLOW}"
    writer, detach = during_a_drain(guest, script)
    detach.wait(60)
    writer.verify("/dev/vg/moved")
    assert volumes.layout(guest) == {"moved": "linear", "data": "linear", "fast": "linear"}
    dm.assert_settled(guest, "vg/moved", "vg/data")


def test_stock_takes_a_snapshot(guest):
    writer, detach = during_a_drain(guest, f"lvcreate -s -n snap -L 64M vg/data {SLOW}")
    digest = "dd if=/dev/vg/snap bs=1M count=8 iflag=direct status=none | cksum"
    frozen = guest.run(digest).stdout
    detach.wait(60)
    writer.wait_for(20)
    writer.verify()
    assert guest.run(digest).stdout == frozen
    dm.assert_settled(guest, "vg/data", "vg-data-real", "vg/snap", "vg-snap-cow")
    assert "writecache" not in guest.run(["dmsetup", "table"]).stdout


def test_finishes_a_drain_that_stock_began(guest):
    writer = backlog(guest)
    start_drain(guest, ["lvm", *DETACH]).signal(signal.SIGKILL)
    hurry(guest)
    guest.lvwc(*DETACH)
    writer.verify()
    volumes.assert_detached(guest)


def test_a_drain_that_stock_began_is_not_finished_while_suspended(guest):
    """Stock's cleaner message shows in no table, and makes a suspend write everything back."""
    writer = backlog(guest, 1200)
    start_drain(guest, ["lvm", *DETACH]).signal(signal.SIGKILL)
    assert dm.cache_status(guest, "vg/data").used > 400
    resume = ("lvchange", "--cachesettings", "cleaner=0", "--max-pause", "2s", "vg/data")
    going_back = tripwire.pause_before(guest, Call("suspend", 1), ["lvwc", *resume])
    assert dm.cache_status(guest, "vg/data").used < 200
    going_back.signal(signal.SIGCONT)
    going_back.wait()
    writer.verify()
    volumes.assert_cached(guest)


@pytest.mark.parametrize(
    "call", [Call("suspend", 1), Call("resume", 1), Call("remove", 1)], ids=str
)
def test_finishes_a_switch_that_stock_began(cached, call):
    writer = Writer(cached, DATA, 100).fill()
    stock = ["lvm", *DETACH, "--cachesettings", "cleaner=0"]
    tripwire.signal_before(cached, call, stock).expect(-signal.SIGKILL)
    cached.lvwc(*DETACH)
    writer.verify()
    volumes.assert_detached(cached)
    volumes.assert_consistent(cached)


def test_finishes_after_stock_left_a_failed_cache_suspended(guest):
    disk = FaultyDisk(guest, SLOW)
    make_vg(guest, disk.path, cached="")
    writer = Writer(guest, DATA, 100, stride=2).fill()
    disk.fail_writes()
    guest.stock(*DETACH, "--cachesettings", "cleaner=0", check=5)
    assert dm.devices(guest)["vg-data"].suspended
    disk.repair()
    guest.lvwc(*DETACH)
    writer.verify()
    volumes.assert_detached(guest)


def test_attaches_after_stock_left_the_cachevol_active(vg):
    tripwire.signal_before(vg, Call("remove", 1), ["lvm", *ATTACH]).expect(-signal.SIGKILL)
    assert "vg-fast" in dm.devices(vg)
    vg.lvwc(*ATTACH)
    volumes.assert_cached(vg)
