# SPDX-License-Identifier: LGPL-2.1-or-later
"""An SSD with partitions of its own serves caches from its free space, and is left as it was."""

import signal

import pytest

from harness import MIB, PLAIN, PMEM, SLOW, Writer, dm, server, tripwire
from harness.remedies import recommended
from harness.server import attach, make_server, volume
from harness.volumes import refused

SSD = PLAIN[4]
NVME = "/dev/nvme0n1"
NULL_FILE = "file.driver=null-co,file.size=256M,file.read-zeroes=on"
WITH_NVME = (
    *("-drive", "if=none,id=blank,format=raw,snapshot=on," + NULL_FILE),
    *("-device", "nvme,serial=fast,drive=blank"),
)
BIOS_BOOT = "21686148-6449-6E6F-744E-656564454649"


def make_system_disk(guest, disk, table=""):
    """Its root partition is mounted, and it has boot code in its MBR and in a gap."""
    guest.run(f"""
        printf '{table}start=16M,size=24M\\n' | sfdisk -q --label gpt {disk}; udevadm settle
        echo boot code | dd of={disk} conv=fsync status=none
        echo a boot loader | dd of={disk} bs=512k seek=1 conv=fsync status=none
        echo its second part | dd of={disk} bs=1M seek=8 conv=fsync status=none
        udevadm settle; mkfs.ext4 -q {disk}*1; mount -o X-mount.mkdir {disk}*1 /mnt/root
        echo kept >/mnt/root/file; sync
    """)


def ends(guest, disk):
    """A checksum of all before the root partition, and of the last MiB."""
    return guest.run(f"""
        last=$(($(blockdev --getsize64 {disk}) / {MIB} - 1))
        dd if={disk} bs=1M count=16 iflag=direct status=none | cksum
        dd if={disk} bs=1M skip=$last iflag=direct status=none | cksum
    """).stdout


def ssds(guest):
    return {each["device"]: each for each in guest.lvwc("devices", "--json").json()["ssds"]}


@pytest.fixture
def ssd(guest):
    """The kernel takes SSD for what its name says."""
    flag = f"/sys/block/{SSD.removeprefix('/dev/')}/queue/rotational"
    before = guest.read(flag).strip()
    guest.run(f"echo 0 >{flag}")
    yield guest
    guest.run(f"echo {before} >{flag}")


def serve_and_uncache(guest, disk, count):
    make_server(guest, count)
    make_system_disk(guest, disk)
    before = ends(guest, disk)
    without_yes = [word for word in attach(0, disk) if word != "-y"]
    assert "is not lvwc's own" in refused(guest, *without_yes)
    whole = [word for word in attach(0, disk) if word != "--partition"]
    assert "add --partition" in refused(guest, *whole)

    writers = [server.writer(guest, index).start() for index in range(count)]
    for index in range(count):
        guest.lvwc(*attach(index, disk))
    assert len(server.partitions(guest, disk)) == count + 1
    listed = ssds(guest)[disk]
    assert sorted(listed["caches"]) == [volume(index) for index in range(count)]
    assert [(room["device"], room["partition"]) for room in listed["room"]] == [(disk, True)]

    guest.lvwc("lvchange", "--cachesettings", "high_watermark=70", disk)
    for index in range(count):
        assert dm.cache_table(guest, volume(index)).options["high_watermark"] == 70
    guest.lvwc("lvconvert", "--uncache", disk, timeout=300)
    for writer in writers:
        writer.verify()
    assert len(server.partitions(guest, disk)) == 1
    assert ends(guest, disk) == before
    guest.run(f"grep -q kept /mnt/root/file; umount /mnt/root; e2fsck -fn {disk}*1")


def test_a_system_disk_serves_a_cache(ssd):
    serve_and_uncache(ssd, SSD, 1)


@pytest.mark.full
@pytest.mark.machine(qemu_args=WITH_NVME)
def test_an_nvme_with_a_root_partition_serves_four_groups(guest):
    guest.run(f"modprobe nvme; until [ -b {NVME} ]; do sleep 0.1; done; udevadm settle")
    serve_and_uncache(guest, NVME, 4)
    assert f"{NVME} is an SSD" in guest.lvwc("devices").stdout


@pytest.mark.full
def test_a_kill_at_each_write_of_a_foreign_table_leaves_it_whole(guest):
    make_server(guest, 1)
    make_system_disk(guest, SSD)
    before = ends(guest, SSD)
    commands = [("lvwc", *attach(0, SSD)), ("lvwc", "lvconvert", "--uncache", volume(0))]
    # The kernel hears of a new partition after the two writes, and of a deletion before them.
    kills = []
    for command, side in zip(commands, (-1, 1), strict=True):
        calls = [call for call in tripwire.trace(guest, command) if call.kind != "sync"]
        at = calls.index(tripwire.Call("partition", 1))
        kills.append([calls[at + side * distance] for distance in range(3)])
    for pair in zip(*kills, strict=True):
        for command, call in zip(commands, pair, strict=True):
            assert tripwire.signal_before(guest, call, command).returncode == -signal.SIGKILL
            assert not guest.run(["sfdisk", "--verify", SSD]).stderr
            guest.run(command)
        assert ends(guest, SSD) == before


@pytest.mark.full
def test_an_empty_table_of_another_s_outlives_its_caches(guest):
    make_server(guest, 1, cached=1)
    guest.run(f"echo label: gpt | sfdisk -q {SSD}; udevadm settle")
    before = ends(guest, SSD)
    guest.lvwc("evacuate", "-y", PMEM[0], SSD)
    assert server.partitions(guest, SSD) == [f"{SSD}1"]
    guest.lvwc("lvconvert", "--uncache", SSD)
    assert ends(guest, SSD) == before


@pytest.mark.full
def test_a_table_that_is_full_damaged_or_short_says_so(guest):
    make_server(guest, 2)
    make_system_disk(guest, SSD, "table-length: 2\\n")
    guest.lvwc(*attach(0, SSD))
    assert "limit of 2 partitions" in refused(guest, *attach(1, SSD))
    guest.medium(SSD).erase(1023 * MIB, MIB)
    assert "is damaged" in refused(guest, *attach(1, SSD))

    guest.run(f"""
        truncate -s 48M image; echo ,40M | sfdisk -q --label gpt image
        dd if=image of={PLAIN[3]} bs=1M conv=fsync,sparse status=none; udevadm settle
        mkfs.ext4 -q {PLAIN[3]}1; mount -o X-mount.mkdir {PLAIN[3]}1 /mnt/image
    """)
    for command in recommended(refused(guest, *attach(1, PLAIN[3]))):
        guest.run(f"{command}; udevadm settle")
    guest.lvwc(*attach(1, PLAIN[3]))


@pytest.mark.full
def test_the_129th_partition_is_refused_by_its_number(guest):
    make_server(guest, 1)
    guest.run(f"sfdisk -q --label gpt {SSD} < <(yes ,1M | head -128); udevadm settle", timeout=200)
    assert "limit of 128 partitions" in refused(guest, *attach(0, SSD))


@pytest.mark.full
def test_a_blank_partition_is_listed_and_advised_unless_it_is_a_boot_loader_s(ssd):
    ssd.run(f"""
        mkswap -q {PMEM[0]}; mkswap -q {PMEM[1]}
        vgcreate -q osd0 {SLOW}; lvcreate -q -Zn -n block -L 512M osd0
        printf ',600M\\n,,{BIOS_BOOT}\\n' | sfdisk -q --label gpt {SSD}; udevadm settle
    """)
    listed = ssds(ssd)
    assert list(listed) == [SSD]
    room = {"device": f"{SSD}1", "vg": None, "size_bytes": 599 * MIB, "partition": False}
    assert listed[SSD]["room"] == [{**room, "may_hold_data": False}]
    assert "no volume has its cache on" in refused(ssd, "lvchange", "-an", SSD)

    writer = Writer(ssd, f"/dev/{volume(0)}", 500, pause=0, read_back=False).start()
    advice = ssd.lvwc("advise", "--json", "--duration", "2s", volume(0)).json()
    assert f"--cachedevice {SSD}1 " in advice["command"], advice
    ssd.run(advice["command"], pty=True, stdin="y\n")
    writer.verify()
    ssd.lvwc("lvchange", "-an", SSD)
    assert not dm.devices(ssd)
    ssd.lvwc("lvchange", "-ay", f"{SSD}1")
    writer.verify()


@pytest.mark.full
def test_a_disk_that_another_system_has_is_not_free_space(ssd):
    make_server(ssd, 1, cached=1)
    ssd.run(f"echo ,8M | sfdisk -q --label gpt {SSD}; udevadm settle")
    assert "is not lvwc's own" in refused(ssd, "evacuate", PMEM[0], SSD)
    machine = ssd.start(f"exec sleep 100 3<>{SSD}")
    assert "is open in process" in refused(ssd, "replace", "-y", *attach(0, SSD)[4:])
    assert not any(room["partition"] for room in ssds(ssd)[SSD]["room"])
    ssd.run(["kill", machine.pid])


@pytest.mark.full
def test_deactivating_a_device_fails_while_a_thin_volume_keeps_its_cache_running(guest):
    guest.run(f"""
        vgcreate -q osd0 {PLAIN[0]}; lvcreate -q -T -L 32M osd0/block
        lvcreate -q -V 8M -n thin osd0/block
    """)
    guest.lvwc(*attach(0))
    assert "still runs on" in guest.lvwc("lvchange", "-an", PMEM[0], check=5).stderr
    guest.stock("lvchange", "-an", "osd0/thin")
    guest.lvwc("lvchange", "-an", PMEM[0])
