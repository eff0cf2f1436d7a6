# SPDX-License-Identifier: LGPL-2.1-or-later
"""A flush puts every earlier write on the origin, and the volume goes on caching."""

import re

import pytest

from harness import (
    DATA,
    DETACH,
    GIB,
    MIB,
    PLAIN,
    PMEM,
    SLOW,
    Disk,
    FaultyDisk,
    Writer,
    dm,
    make_vg,
    tripwire,
    volumes,
    wait_until,
)
from harness.drain import hurry

FLUSH = ("flush", "vg/data")
ORIGIN = "/dev/mapper/vg-data_wcorig"


@pytest.mark.both_debians
def test_every_earlier_write_is_on_the_origin(cached):
    earlier = Writer(cached, DATA, 300, stride=2).fill()
    hot = Writer(cached, DATA, 16, offset=64 * MIB).start()
    assert earlier.count_lost(ORIGIN) == (300, 300)
    assert " left" in cached.lvwc(*FLUSH).stderr
    earlier.verify(ORIGIN)
    hot.verify()
    earlier.fill()
    assert dm.cache_status(cached, "vg/data").used >= 300


def test_blocks_rewritten_while_their_older_copies_are_written_back(guest):
    disk = FaultyDisk(guest, PLAIN[0])
    make_vg(guest, disk.path, cached="high_watermark=1 low_watermark=0")
    disk.delay_writes(2000)
    writer = Writer(guest, DATA, 100, stride=2).fill().fill()
    assert dm.cache_status(guest, "vg/data").writeback
    guest.lvwc(*FLUSH)
    writer.verify(ORIGIN)


def in_ssd_mode(guest, blocks):
    """A cache of 4,080 blocks that holds so many, and writes none back by itself."""
    settings = "high_watermark=100 low_watermark=99"
    make_vg(guest, SLOW, PLAIN[0], cache_size="16M", cached=settings)
    return Writer(guest, DATA, blocks, stride=2, pause=0.02, read_back=False).fill()


@pytest.mark.parametrize(
    ("command", "blocks"),
    [
        pytest.param(FLUSH, 4000, marks=pytest.mark.full),
        (FLUSH, 1900),
        pytest.param((*DETACH, "--sorted"), 4000, marks=pytest.mark.full),
    ],
    ids=["full", "filling", "sorted"],
)
def test_no_write_waits_for_a_pass_in_ssd_mode(guest, command, blocks):
    earlier = in_ssd_mode(guest, blocks)
    table = dm.table(guest, "vg/data")
    guest.throttle(SLOW, 400)
    job = guest.start(["lvwc", *command])
    wait_until(lambda: dm.cache_status(guest, "vg/data").writeback > 900, "the pass")
    guest.throttle(SLOW, 100)
    # New blocks would take all that is free, and a rewrite then needs one.
    guest.run(f"dd if=/dev/zero of={DATA} bs=9M seek=20 count=1 oflag=direct")
    earlier.fill(3)
    assert dm.cache_status(guest, "vg/data").writeback > 900, "those waited for the pass"
    hurry(guest)
    job.wait()
    earlier.verify()
    if command == FLUSH:
        assert dm.table(guest, "vg/data") == table
        earlier.fill(50)
        assert dm.cache_status(guest, "vg/data").used == 50


def test_a_flush_in_ssd_mode_shows_its_progress(guest):
    writer = in_ssd_mode(guest, 1000)
    shown = guest.start(["lvwc", *FLUSH], pty=True).wait().stdout
    left = [float(mib) for mib in re.findall(r"([\d.]+) MiB left", shown)]
    assert len(set(left)) > 3, shown
    assert left == sorted(left, reverse=True), shown
    assert not re.search(r"\b0 B left.*MiB left", shown, re.DOTALL)
    writer.verify(ORIGIN)


@pytest.mark.full
@pytest.mark.machine(disks=(Disk(iops=200), Disk(2 * GIB)))
def test_a_cache_in_ssd_mode_with_room_to_spare_goes_on_caching_until_that_is_gone(guest):
    make_vg(guest, SLOW, PLAIN[0], cache_size="1060M", cached="block_size=4096")
    writer = Writer(guest, DATA, 1500, stride=2).fill()
    flush = guest.start(["lvwc", *FLUSH])
    wait_until(lambda: dm.cache_status(guest, "vg/data").writeback > 900, "the pass")
    assert guest.lvwc("status", "--json").json()["caches"][0]["health"] == "ok"
    guest.run(f"dd if=/dev/zero of={DATA} bs=1M seek=100 count=20 oflag=direct")
    wait_until(lambda: "draining" in guest.lvwc("health", check=False).stdout, "caching to stop")
    hurry(guest)
    flush.wait()
    writer.verify(ORIGIN)
    guest.lvwc("health")


def test_a_flush_that_timed_out_in_ssd_mode_is_finished_by_the_next(guest):
    writer = in_ssd_mode(guest, 3000)
    assert '"lvwc flush vg/data"' in guest.lvwc(*FLUSH, "--timeout", "1s", check=5).stderr
    hurry(guest)
    guest.lvwc(*FLUSH)
    writer.verify(ORIGIN)
    writer.fill(50)
    assert dm.cache_status(guest, "vg/data").used == 50


@pytest.mark.full
def test_a_flush_that_was_killed_before_it_stopped_the_caching(guest):
    writer = in_ssd_mode(guest, 3000)
    tripwire.signal_before(guest, tripwire.Call("message", 1), ["lvwc", *FLUSH])
    assert "draining" in guest.lvwc("health", check=1).stdout
    hurry(guest)
    guest.lvwc(*FLUSH, "--timeout", "30s")
    writer.verify(ORIGIN)
    guest.lvwc("health")


def test_a_timeout_ends_only_the_wait(cached):
    writer = Writer(cached, DATA, 1500, stride=2).fill()
    assert "goes on" in cached.lvwc(*FLUSH, "--timeout", "500ms", check=5).stderr
    assert dm.cache_status(cached, "vg/data").used
    hurry(cached)
    wait_until(lambda: not dm.cache_status(cached, "vg/data").used, "the kernel's pass to end")
    writer.verify(ORIGIN)


def test_a_failing_origin_and_a_volume_without_a_cache(guest):
    disk = FaultyDisk(guest, SLOW)
    make_vg(guest, disk.path, cached="")
    # Linux 6.1 was seen to hang in a flush whose one, merged request failed.
    writer = Writer(guest, DATA, 50, stride=2).fill()
    with volumes.unchanged(guest):
        assert guest.lvwc(*FLUSH, "--test", "--json").json()["changed"]
    disk.fail_writes()
    assert "--refresh vg/data" in guest.lvwc(*FLUSH, check=5).stderr
    writer.verify()
    guest.stock("lvcreate", "-Zn", "-n", "plain", "-L4M", "vg", disk.path)
    assert "nothing to flush" in guest.lvwc("flush", "vg/plain", check=5).stderr
    assert "vg/other" in guest.lvwc("flush", "vg/other", check=5).stderr


@pytest.mark.parametrize("cache", [PMEM[0], PLAIN[2]], ids=["pmem", "ssd"])
def test_a_snapshot_of_the_origin_disk_holds_a_whole_filesystem(guest, cache):
    make_vg(guest, PLAIN[0], cache, size="64M", mkfs="mkfs.ext4 -q", cached="")
    volumes.mount(guest)
    guest.run("cp -r /etc/udev /etc/lvm /usr/bin/bash /mnt/data; fsfreeze -f /mnt/data")
    assert dm.cache_status(guest, "vg/data").used
    guest.lvwc(*FLUSH)
    assert guest.lvwc("status", "--json").json()["caches"][0]["used_blocks"] == 0
    guest.run(f"dd if={ORIGIN} of={PLAIN[1]} bs=1M iflag=direct oflag=direct")
    guest.run("fsfreeze -u /mnt/data")
    guest.run(["e2fsck", "-fn", PLAIN[1]])
    volumes.mount(guest, PLAIN[1], "/mnt/copy")
    guest.run("diff -r /mnt/data /mnt/copy")
