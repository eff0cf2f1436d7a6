# SPDX-License-Identifier: LGPL-2.1-or-later
"""A detach ends, keeps I/O running, and stops safely when it cannot go on."""

import re
import signal

import pytest

from harness import (
    DATA,
    DETACH,
    SLOW,
    FaultyDisk,
    Writer,
    dm,
    make_vg,
    tripwire,
    volumes,
    wait_until,
)
from harness.drain import backlog, hurry, start_drain

RESUME_CACHING = ("lvchange", "--cachesettings", "cleaner=0", "vg/data")


def assert_explains_the_way_on(result):
    assert re.search("caching", result.output), result
    assert "--splitcache vg/data" in result.output, result
    assert "cleaner=0" in result.output, result


def finish(guest, *writers):
    hurry(guest)
    guest.lvwc(*DETACH)
    for writer in writers:
        writer.verify()
    volumes.assert_detached(guest)


@pytest.fixture
def disk(guest):
    """The origin's disk, under a cached vg/data."""
    disk = FaultyDisk(guest, SLOW)
    make_vg(guest, disk.path, cached="writeback_jobs=8")
    return disk


@pytest.mark.both_debians
def test_ends_under_a_writer_on_64_hot_blocks(cached):
    writer = Writer(cached, DATA, 64, stride=2, pause=0).start()
    writer.wait_for(500)
    cached.lvwc(*DETACH)
    writer.wait_for(64)
    assert writer.verify() == 64
    volumes.assert_detached(cached)


@pytest.mark.full
def test_ends_under_a_writer_on_65536_blocks_while_stock_answers(cached):
    writer = Writer(cached, DATA, 65536).fill(3500).start()
    detach = start_drain(cached)
    assert volumes.layout(cached)["data"] == "writecache"
    writer.wait_for(3)
    assert dm.cache_status(cached, "vg/data").used > 200, "stock or the writer had to wait"
    progress = detach.wait(240).output
    writer.wait_for(20)
    writer.verify()
    volumes.assert_detached(cached)
    assert re.search(r"\d ?[KM]iB left.*iB/s.*\d ?(s|min)", progress), progress
    assert not re.search("[\r\x1b]", progress)


@pytest.mark.parametrize(("blocks", "switches"), [(1500, 2), (7500, 1)], ids=["idle", "busy"])
def test_a_drain_is_paced_only_if_that_takes_a_short_pause(cached, blocks, switches):
    Writer(cached, DATA, blocks, stride=2).fill()
    cached.start(f"exec <{DATA}; echo open; exec sleep 999").wait_for_output("open")
    steps = cached.lvwc(*DETACH, "--test", "--json").json()["steps"]
    assert [step["action"] for step in steps].count("switch") == switches
    hurry(cached)


def test_timeout_then_the_same_command(guest):
    writer = backlog(guest)
    result = guest.lvwc(*DETACH, "--timeout", "1s", check=5)
    assert_explains_the_way_on(result)
    volumes.assert_cached(guest)
    writer.start().wait_for(5)
    finish(guest, writer)


@pytest.mark.full
def test_ctrl_c_then_back_to_caching(guest):
    writer = backlog(guest).start()
    detach = start_drain(guest, pty=True)
    wait_until(lambda: re.search(r"\r[^\n]", detach.poll().stdout), "a bar that redraws itself")
    detach.type("\x03")
    assert_explains_the_way_on(detach.wait(check=5))
    assert dm.cache_status(guest, "vg/data").used > 200, "it waited for the drain"
    volumes.assert_cached(guest)

    # Leaving cleaner mode suspends, and that suspend would write back all that is left.
    going_back = tripwire.pause_before(
        guest, tripwire.Call("suspend", 1), ["lvwc", *RESUME_CACHING]
    )
    assert dm.cache_status(guest, "vg/data").used < 200
    going_back.signal(signal.SIGCONT)
    going_back.wait()
    assert "cleaner" not in dm.cache_table(guest, "vg/data").options
    writer.wait_for(300)
    assert dm.cache_status(guest, "vg/data").used > 100
    writer.verify()


def test_a_stalled_origin(guest, disk):
    writer = Writer(guest, DATA, 200, stride=2).fill()
    disk.delay_writes(3_600_000)
    assert_explains_the_way_on(guest.lvwc(*DETACH, "--timeout", "2s", check=5, timeout=30))
    volumes.assert_cached(guest)
    writer.verify()
    disk.repair()
    finish(guest, writer)


@pytest.mark.both_debians
def test_the_origin_fails_during_the_drain(guest, disk):
    writer = Writer(guest, DATA, 3500, stride=2).fill()
    detach = start_drain(guest)
    disk.fail_writes()
    assert "vg/data" in detach.wait(30, check=5).stderr
    hurry(guest)
    volumes.assert_cached(guest)
    writer.verify()

    guest.lvwc(*DETACH, check=5, timeout=30)
    volumes.assert_cached(guest)
    writer.verify()
    disk.repair()
    finish(guest, writer)


def pause_with_a_remainder(guest):
    """Pauses a detach before its suspend, and puts 50 blocks in the cache behind its back.

    A writer that outruns the origin leaves such a remainder too, but only on a fast host.
    """
    detach = tripwire.pause_before(guest, tripwire.Call("suspend", 1), ["lvwc", *DETACH])
    guest.run("""
        dmsetup table vg-data | dmsetup load vg-data
        dmsetup resume vg-data
    """)
    writer = Writer(guest, DATA, 50, stride=2).fill()
    assert dm.cache_status(guest, "vg/data").used == 50
    return detach, writer


def test_no_switch_while_the_cache_holds_blocks(cached):
    detach, writer = pause_with_a_remainder(cached)
    detach.signal(signal.SIGCONT)
    detach.wait()
    writer.verify()
    volumes.assert_detached(cached)


def test_the_origin_fails_during_the_last_writeback(guest, disk):
    """That writeback is part of the suspend, which cannot report a failure."""
    detach, writer = pause_with_a_remainder(guest)
    guest.run(["dmsetup", "message", "vg-data", "0", "flush_on_suspend"])
    disk.fail_writes()
    detach.signal(signal.SIGCONT)
    result = detach.wait(30, check=False)
    writer.verify()
    result.expect(5)
    volumes.assert_cached(guest)
    disk.repair()
    finish(guest, writer)


def test_writes_just_before_the_switch_of_a_clean_cache(cached):
    detach = tripwire.pause_before(cached, tripwire.Call("suspend", 1), ["lvwc", *DETACH])
    writer = Writer(cached, DATA, 50).fill()
    detach.signal(signal.SIGCONT)
    detach.wait()
    writer.verify()
    volumes.assert_detached(cached)


@pytest.mark.parametrize(
    "command", [("--refresh",), ("--cachesettings", "high_watermark=70")], ids=["refresh", "tune"]
)
def test_a_failed_instance_is_replaced_and_never_resumed(guest, disk, command):
    writer = Writer(guest, DATA, 100, stride=2).fill()
    disk.fail_writes()
    guest.run(["dmsetup", "message", "vg-data", "0", "flush"], check=1)
    disk.repair()
    guest.lvwc("lvchange", *command, "vg/data")
    assert dm.cache_status(guest, "vg/data").error == 0
    writer.verify()
    writer.fill().verify()


def test_a_signal_waits_until_the_device_runs_again(cached):
    writer = Writer(cached, DATA, 64, stride=2).start()
    result = tripwire.signal_before(
        cached, tripwire.Call("suspend", 1), ["lvwc", *DETACH], signal.SIGTERM
    )
    assert result.returncode in (0, 5), result
    dm.assert_settled(cached)
    writer.wait_for(20)
    finish(cached, writer)


@pytest.mark.full
def test_a_stall_ends_the_detach_without_a_timeout(guest, disk):
    writer = Writer(guest, DATA, 200, stride=2).fill()
    disk.delay_writes(3_600_000)
    assert "stalled" in guest.lvwc(*DETACH, check=5).stderr
    disk.repair()
    finish(guest, writer)


def test_no_suspend_that_would_outlast_max_pause(guest, disk):
    guest.lvwc("lvchange", "--cachesettings", "high_watermark=1 low_watermark=0", "vg/data")
    disk.delay_writes(3_600_000)
    writer = Writer(guest, DATA, 200, stride=2).fill()
    tune = ("lvchange", "--cachesettings", "high_watermark=70", "--max-pause", "1s", "vg/data")
    with volumes.unchanged(guest):
        assert "--max-pause" in guest.lvwc(*tune, check=5, timeout=30).stderr
    disk.repair()
    writer.verify()
