# SPDX-License-Identifier: LGPL-2.1-or-later
"""A flush puts every earlier write on the origin, and the volume goes on caching."""

import pytest

from harness import DATA, MIB, PLAIN, SLOW, FaultyDisk, Writer, dm, make_vg, volumes, wait_until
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


def test_a_snapshot_of_the_origin_disk_holds_a_whole_filesystem(guest):
    make_vg(guest, PLAIN[0], size="64M", mkfs="mkfs.ext4 -q", cached="")
    volumes.mount(guest)
    guest.run("cp -r /etc/udev /etc/lvm /mnt/data; fsfreeze -f /mnt/data")
    assert dm.cache_status(guest, "vg/data").used
    guest.lvwc(*FLUSH)
    assert guest.lvwc("status", "--json").json()["caches"][0]["used_blocks"] == 0
    guest.run(f"dd if={ORIGIN} of={PLAIN[1]} bs=1M iflag=direct oflag=direct")
    guest.run("fsfreeze -u /mnt/data")
    guest.run(["e2fsck", "-fn", PLAIN[1]])
    volumes.mount(guest, PLAIN[1], "/mnt/copy")
    guest.run("diff -r /mnt/data /mnt/copy")
