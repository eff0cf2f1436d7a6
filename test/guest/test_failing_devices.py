# SPDX-License-Identifier: LGPL-2.1-or-later
"""A failing disk leaves the user a way on, and no command suspends into a flush pass."""

import signal

import pytest

from harness import (
    ATTACH,
    DATA,
    DETACH,
    MIB,
    PLAIN,
    SLOW,
    FaultyDisk,
    Writer,
    dm,
    make_vg,
    tripwire,
    volumes,
    wait_until,
)
from harness.tripwire import Call

TUNE = ("lvchange", "--cachesettings", "high_watermark=70", "vg/data")
SENDERS = {
    "lvwc": ["lvwc", "flush", "vg/data", "--timeout", "100ms"],
    "dmsetup": ["dmsetup", "message", "vg-data", "0", "flush"],
}


@pytest.mark.both_debians
@pytest.mark.parametrize("sender", SENDERS)
def test_a_change_waits_for_a_pass_to_end_before_it_suspends(cached, sender):
    writer = Writer(cached, DATA, 800, stride=2).fill()
    cached.start(SENDERS[sender])
    wait_until(lambda: dm.cache_status(cached, "vg/data").writeback, "the pass to start")
    tune = tripwire.pause_before(cached, Call("suspend", 1), ["lvwc", *TUNE])
    assert dm.cache_status(cached, "vg/data").writeback == 0
    tune.signal(signal.SIGCONT)
    tune.wait()
    writer.verify()


@pytest.mark.spoils_guest
@pytest.mark.full
def test_a_pass_that_is_stuck_after_a_write_error(guest):
    disk = FaultyDisk(guest, PLAIN[0])
    make_vg(guest, disk.path, cached="")
    writer = Writer(guest, DATA, 300, stride=2).fill()
    # All is sent before the first MiB fails. The rest succeeds after that, which wakes nobody.
    mib, end = MIB // 512, int(guest.run(["blockdev", "--getsz", disk.path]).stdout)
    flakey = f"0 {mib} flakey {PLAIN[0]} {2 * mib} 0 3600 1 error_writes"
    guest.run(["dmsetup", "create", "bad", "--table", flakey])
    bad, rest = "/dev/mapper/bad 0", f"{PLAIN[0]} {3 * mib}"
    table = f"""0 {mib} linear {PLAIN[0]} {mib}
        {mib} {mib} delay {bad} 0 {bad} 1000 {bad} 0
        {2 * mib} {end - 2 * mib} delay {rest} 0 {rest} 2000 {rest} 0"""
    guest.run("dmsetup load faulty; dmsetup resume faulty", stdin=table)
    assert "reboot" in guest.lvwc("flush", "vg/data", check=5, timeout=30).stderr
    disk.repair()
    assert "flush" in guest.lvwc("health", check=2).stdout
    findings = guest.lvwc("status", "--json").json()["caches"][0]["findings"]
    assert findings[0]["code"] == "flush_stuck"
    assert not any("--refresh" in finding["remedy"] for finding in findings)
    for command in (("lvchange", "--refresh", "vg/data"), DETACH, ("lvchange", "-an", "vg/data")):
        assert "stuck" in guest.lvwc(*command, check=5, timeout=30).stderr
    dm.assert_settled(guest)
    writer.verify()

    guest.boot()
    FaultyDisk(guest, PLAIN[0])
    guest.stock("lvchange", "-ay", "vg/data")
    writer.verify()


def worn_out(guest, *, active):
    disk = FaultyDisk(guest, PLAIN[1])
    make_vg(guest, PLAIN[0], disk.path, cached="")
    writer = Writer(guest, DATA, 200, stride=2).fill()
    if not active:
        guest.stock("lvchange", "-an", "vg/data")
    disk.fail_writes(metadata=True)
    return writer


@pytest.mark.parametrize("active", [True, False], ids=["active", "inactive"])
def test_force_copies_every_block_off_a_cache_that_takes_no_writes(guest, active):
    writer = worn_out(guest, active=active)
    if active:
        assert "--splitcache --force" in " ".join(guest.lvwc(*DETACH, check=5).stderr.split())
    guest.lvwc(*DETACH, "--force")
    assert ("vg-data" in dm.devices(guest)) == active
    assert volumes.layout(guest) == {"data": "linear", "fast": "linear"}
    guest.stock("lvchange", "-ay", "vg/data")
    writer.verify()


def test_a_refresh_sees_that_such_a_cache_still_takes_no_writes(guest):
    writer = worn_out(guest, active=True)
    guest.lvwc(*DETACH, check=5)
    said = guest.lvwc("lvchange", "--refresh", "vg/data", check=5).stderr
    assert "/dev/mapper/faulty still fails" in said
    writer.verify()


def test_such_a_volume_can_be_deactivated(guest):
    worn_out(guest, active=True)
    guest.lvwc(*DETACH, check=5)
    guest.lvwc("lvchange", "-an", "vg/data")
    dm.assert_none_mapped(guest)


def test_force_over_a_failing_origin_leaves_the_cache_attached_and_running(guest):
    disk = FaultyDisk(guest, SLOW)
    make_vg(guest, disk.path, cached="")
    writer = Writer(guest, DATA, 20, stride=2).fill()
    disk.fail_writes()
    guest.lvwc(*DETACH, "--force", "-y", check=5)
    assert dm.is_cached(guest, "vg/data")
    writer.verify()


def test_check_writes_nothing_to_a_mirrored_cachevol(guest):
    guest.run(f"""
        vgcreate -q vg {PLAIN[0]} {PLAIN[1]} {PLAIN[2]}
        lvcreate -q -Zn -n data -L 16M vg {PLAIN[0]}
        lvcreate -q --type raid1 --nosync -n fast -L 8M vg {PLAIN[1]} {PLAIN[2]}""")
    guest.lvwc(*ATTACH)
    Writer(guest, DATA, 50).fill()
    guest.stock("lvchange", "-an", "vg/data")
    with volumes.unchanged(guest):
        assert guest.lvwc("check", "--json", "vg/data").json()["dirty_blocks"] == 50


@pytest.mark.parametrize("test", [("--test",), ()], ids=["dry run", "real"])
def test_an_attach_says_that_it_changes_the_sector_size(vg, test):
    said = " ".join(vg.lvwc(*ATTACH, *test).output.split())
    assert "from 512 to 4096 bytes" in said
    assert "573.8 KiB of RAM" in said
