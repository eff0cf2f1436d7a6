# SPDX-License-Identifier: LGPL-2.1-or-later
"""Volume groups share an NVDIMM through partitions that lvwc cuts and gives back."""

import re

import pytest

from harness import DATA, DISK_4KN, MIB, PLAIN, PMEM, Writer, dm, make_vg, server, volumes
from harness.server import assert_layout, attach, make_server, volume
from harness.volumes import refused

NULL_FILE = "file.driver=null-co,file.size=64M,file.read-zeroes=on"
NVME_4KN = (
    *("-drive", "if=none,id=blank,format=raw,snapshot=on," + NULL_FILE),
    *("-device", "nvme,serial=fast,drive=blank,logical_block_size=4096,physical_block_size=4096"),
)
FOUR = [f"osd{index}" for index in range(4)]


@pytest.mark.both_debians
@pytest.mark.time_limit(600)
def test_four_groups_are_cached_rebooted_evacuated_and_uncached(guest):
    make_server(guest, 4)
    writers = [server.writer(guest, index).start() for index in range(4)]
    for index in range(4):
        guest.lvwc(*attach(index, size=f"{8 + 4 * index}M"), "--preset", "redo-log")
    assert_layout(guest, pmem0=FOUR)
    tables = [dm.cache_table(guest, volume(index)) for index in range(4)]
    assert {table.mode for table in tables} == {"p"}
    sizes = [dm.cache_status(guest, volume(index)).total for index in range(4)]
    assert not guest.lvwc(*attach(0), "--preset", "redo-log", "--json").json()["changed"]

    guest.boot()
    guest.stock("vgchange", "-ay")
    for index, writer in enumerate(writers):
        assert dm.cache_table(guest, volume(index)).mode == "p"
        writer.verify()
        writer.start()

    assert f"{PMEM[0]} is now free" in guest.lvwc("evacuate", "-y", *PMEM, timeout=300).stdout
    assert_layout(guest, pmem1=FOUR)
    for index, before in enumerate(tables):
        after = dm.cache_table(guest, volume(index))
        assert (after.mode, after.block_size, after.options) == ("p", 512, before.options)
        assert dm.cache_status(guest, volume(index)).total == sizes[index]

    guest.lvwc("lvconvert", "--uncache", PMEM[1], timeout=300)
    assert_layout(guest)
    dm.assert_settled(guest, *map(volume, range(4)))
    for writer in writers:
        writer.wait_for(5)
        writer.verify()


def test_room_is_reused_and_a_kept_cachevol_keeps_its_partition(guest):
    make_server(guest, 3, cached=2)
    writer = server.writer(guest, 1).start()
    guest.lvwc("lvconvert", "--uncache", volume(0))
    guest.lvwc(*attach(2, size="4M"))
    assert server.pvs(guest) == {f"{PMEM[0]}p1": "osd2", f"{PMEM[0]}p2": "osd1"}
    assert guest.read("/sys/block/pmem0/pmem0p1/start") == f"{MIB // 512}\n"
    guest.lvwc("lvconvert", "--splitcache", volume(2))
    assert_layout(guest, pmem0=["osd1", "osd2"])
    writer.verify()


@pytest.mark.full
def test_lvcreate_and_replace_cut_partitions_too(guest):
    make_server(guest, 1)
    place = ("--cachedevice", PMEM[0], "--partition", "--cachesize")
    create = ("lvcreate", "-y", "--type", "writecache", "-n", "new", "-L", "32M", *place, "8M")
    with volumes.unchanged(guest):
        assert "cut the partition" in guest.lvwc(*create, "osd0", "--test").stdout
    guest.lvwc(*create, "osd0")
    writer = Writer(guest, "/dev/osd0/new", 32, pause=0.05).fill().start()
    guest.lvwc("replace", "-y", *place, "16M", "osd0/new")
    assert_layout(guest, pmem0=["osd0"])
    assert dm.cache_status(guest, "osd0/new").total * 4096 > 15 * MIB
    assert not guest.lvwc("replace", *place, "16M", "osd0/new", "--json").json()["changed"]
    writer.verify()


@pytest.mark.full
@pytest.mark.machine(qemu_args=NVME_4KN)
def test_an_nvme_disk_with_large_sectors_is_divided_and_evacuated(guest):
    nvme = "/dev/nvme0n1"
    guest.run(f"modprobe nvme; until [ -b {nvme} ]; do sleep 0.1; done; udevadm settle")
    guest.run(f"vgcreate -q osd0 {DISK_4KN}; lvcreate -q -Zn -n block -L 32M osd0")
    guest.lvwc(*attach(0, nvme))
    assert server.partitions(guest, nvme) == [f"{nvme}p1"]
    writer = server.writer(guest, 0)
    mixed = ("--config", "devices/allow_mixed_block_sizes=1")
    assert "is now free" in guest.lvwc("evacuate", "-y", nvme, PMEM[0], *mixed).stdout
    assert server.partitions(guest, nvme) == []
    writer.verify()


def test_a_device_that_may_not_be_divided_is_left_as_it_is(guest):
    make_server(guest, 2, cached=1)
    assert "room for a new cache of" in refused(guest, *attach(1, size="1G"))
    assert "is a partition" in refused(guest, *attach(1, f"{PMEM[0]}p1"))
    assert "/dev/mapper/osd0-" in refused(guest, *attach(1, PLAIN[0]))
    whole = ("lvconvert", "-y", "--type", "writecache", volume(1), "--cachedevice")
    assert "--partition" in refused(guest, *whole, PMEM[0])
    assert "--partition" in refused(guest, *whole, PLAIN[0])

    guest.run(f"echo ,8M | sfdisk -q --label dos {PMEM[1]}; udevadm settle")
    assert "holds dos" in refused(guest, *attach(1, PMEM[1]))
    guest.run(f"mkfs.ext4 -q -E lazy_itable_init=0 {PLAIN[2]} 16M")
    assert "holds ext4" in refused(guest, *attach(1, PLAIN[2]))
    guest.run(f"mount -o ro,X-mount.mkdir {PLAIN[2]} /mnt/logs")
    assert "mounted on /mnt/logs" in refused(guest, *attach(1, PLAIN[2]))
    assert "mounted on /mnt/logs" in refused(guest, *whole, PLAIN[2])


def test_room_with_dirty_blocks_is_not_reused(guest):
    make_server(guest, 3, cached=2)
    server.writer(guest, 1)
    guest.run(f"vgchange -an osd1; sfdisk -q --no-reread --delete {PMEM[0]} 2 || :")
    guest.run(f"udevadm settle; [ ! -e {PMEM[0]}p2 ] || partx --delete --nr 2 {PMEM[0]}")
    assert "never reached their volume" in refused(guest, *attach(2))
    guest.lvwc(*attach(2), "--discard-cached-writes")
    assert dm.cache_status(guest, volume(2)).used == 0


def test_a_partition_that_lost_its_label_is_kept_with_its_cache(guest):
    make_server(guest, 2, cached=2)
    server.writer(guest, 1)
    guest.run(f"vgchange -an osd1; wipefs -aq {PMEM[0]}p2; udevadm settle")
    refused(guest, "replace", "-y", *attach(1, size="16M")[4:])
    assert volume(1) in guest.lvwc("evacuate", "-y", *PMEM, check=5).stderr
    assert server.partitions(guest, PMEM[0]) == [f"{PMEM[0]}p2"]
    assert server.partitions(guest, PMEM[1]) == [f"{PMEM[1]}p1"]


@pytest.mark.full
def test_a_partition_that_stock_left_empty_makes_way(guest):
    make_server(guest, 1)
    guest.lvwc(*attach(0, size="200M"))
    guest.stock("lvconvert", "-y", "--uncache", volume(0))
    with volumes.unchanged(guest):
        guest.lvwc(*attach(0, size="100M"), "--test")
    guest.lvwc(*attach(0, size="100M"))
    assert_layout(guest, pmem0=["osd0"])


@pytest.mark.full
def test_uncache_leaves_a_partition_that_is_in_use_or_not_ours(guest):
    make_vg(guest, PLAIN[0], PLAIN[1])
    guest.run(f"echo ,32M | sfdisk -q --label gpt {PMEM[1]}; udevadm settle")
    cache = ("lvconvert", "-y", "--type", "writecache", "vg/data", "--cachedevice")
    guest.lvwc(*cache, f"{PMEM[1]}p1")
    guest.lvwc("lvconvert", "--uncache", "vg/data")
    guest.lvwc(*cache, PMEM[0], "--partition", "--cachesize", "16M")
    guest.lvwc("replace", "-y", "vg/data", "--cachedevice", f"{PMEM[1]}p1", "--keep-cachevol")
    writer = Writer(guest, DATA, 32).fill()
    guest.lvwc("lvconvert", "--uncache", "vg/data")
    assert_layout(guest, pmem0=["vg"], pmem1=["vg"])
    writer.verify()


@pytest.mark.full
def test_attaches_at_the_same_moment_get_a_partition_each(guest):
    make_server(guest, 4)
    for job in [guest.start(["lvwc", *attach(index)]) for index in range(4)]:
        job.wait()
    assert_layout(guest, pmem0=FOUR)


def use_devices_file(guest, *devices):
    guest.put("/etc/lvm/lvmlocal.conf", "devices/use_devicesfile = 1")
    guest.run("; ".join(f"lvm lvmdevices --adddev {device}" for device in devices))


def listed(guest):
    return re.findall(r"DEVNAME=(\S+)", guest.read("/etc/lvm/devices/system.devices"))


@pytest.mark.both_debians
def test_what_is_given_back_leaves_the_devices_file(guest):
    make_server(guest, 2, cached=2)
    use_devices_file(guest, *PLAIN[:2], f"{PMEM[0]}p1", f"{PMEM[0]}p2")
    guest.lvwc("lvconvert", "--uncache", volume(0))
    assert listed(guest) == [*PLAIN[:2], f"{PMEM[0]}p2"]
    guest.lvwc("replace", "-y", "--cachedevice", PMEM[1], "--cachesize", "8M", volume(1))
    assert listed(guest) == [*PLAIN[:2], PMEM[1]]
    guest.lvwc("evacuate", "-y", PMEM[1], PMEM[0])
    assert listed(guest) == [*PLAIN[:2], PMEM[0]]


def test_a_pv_that_lvm_does_not_list_is_named_with_its_group(guest):
    make_server(guest, 2)
    guest.run(f"echo ,32M | sfdisk -q --label gpt {PMEM[1]}; udevadm settle")
    guest.run(f"vgcreate -q logs {PMEM[1]}p1")
    use_devices_file(guest, PLAIN[0])
    whole = ("lvconvert", "-y", "--type", "writecache", volume(0), "--cachedevice")
    guest.stock("vgchange", "-an", "--devices", PLAIN[1], "osd1")
    for command, group in [
        ((*whole, PLAIN[1]), "osd1"),
        (attach(0, PLAIN[1]), "osd1"),
        ((*whole, PMEM[1]), "logs"),
        ((*whole, f"{PMEM[1]}p1"), "logs"),
    ]:
        message = refused(guest, *command)
        assert f"volume group {group}" in message
        assert "wipefs" not in message


def test_room_with_a_signature_is_taken_only_by_force(guest):
    make_server(guest, 2, cached=1)
    guest.run(f"truncate -s 4M fs; mkfs.ext4 -q fs; dd if=fs of={PMEM[0]} bs=1M seek=10 conv=fsync")
    assert "holds ext4" in refused(guest, *attach(1))
    guest.lvwc(*attach(1), "--force")
    assert_layout(guest, pmem0=["osd0", "osd1"])
