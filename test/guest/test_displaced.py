# SPDX-License-Identifier: LGPL-2.1-or-later
"""A cache is gone only when all that is present is accounted for."""

import pytest

from harness import ATTACH, DATA, DETACH, MIB, PLAIN, PMEM, SLOW, Writer, make_vg, volumes
from harness.machine import Disk
from harness.remedies import recommended

FORCED = ("lvconvert", "--uncache", "--force", "-y", "vg/data")
DISK, OTHER = PLAIN[:2]


def write_and_deactivate(guest):
    writer = Writer(guest, DATA, 200).fill()
    guest.stock("lvchange", "-an", "vg/data")
    return writer


def follow_refusal(guest):
    """Runs what the refusal says, short of giving the cache up, and gives its text."""
    said = guest.lvwc(*FORCED, check=5).stderr
    commands = [line for line in recommended(said) if "--discard-cached-writes" not in line]
    assert commands, said
    guest.run("\n".join([*commands, "udevadm settle"]))
    return said


def assert_saved(guest, writer):
    guest.lvwc(*DETACH)
    guest.stock("lvchange", "-ay", "vg/data")
    assert writer.verify() == writer.blocks


@pytest.mark.spoils_guest
@pytest.mark.machine(nvdimms=[2048 * MIB])
@pytest.mark.full
@pytest.mark.parametrize("shared", [False, True])
def test_a_namespace_that_comes_back_raw(guest, shared):
    guest.run(f"""
        vgcreate -q vg {DISK}; lvcreate -q -Zn -n data -L 64M vg
        vgcreate -q other {OTHER}; lvcreate -q -Zn -n data -L 64M other
    """)
    attach = ("lvconvert", "-y", "--type", "writecache", "--cachesize", "16m", "--cachedevice")
    guest.lvwc(*attach, PMEM[0], *(["--partition"] if shared else []), "vg/data")
    writer = write_and_deactivate(guest)
    guest.run("udevadm settle; ndctl disable-namespace namespace0.0")
    medium = guest.medium(PMEM[0])
    medium.write(4096 - medium.start, bytes(4096))
    guest.reboot()
    assert guest.read("/sys/block/pmem0/queue/dax").strip() == "0"

    assert "create-namespace" not in guest.lvwc("devices").output
    assert "come back raw" in volumes.refused(guest, *attach, PMEM[0], "other/data")
    assert "is not gone" in follow_refusal(guest)
    assert_saved(guest, writer)


def test_a_device_that_has_lost_its_label(cached):
    writer = write_and_deactivate(cached)
    cached.medium(PMEM[0]).erase(0, MIB)
    assert "last seen" in follow_refusal(cached)
    assert_saved(cached, writer)


def test_a_partition_that_was_deleted(guest):
    guest.run(f"printf ',100M\\n,64M\\n' | sfdisk -q {DISK}; udevadm settle")
    make_vg(guest, OTHER, f"{DISK}2", cached="")
    writer = write_and_deactivate(guest)
    guest.run(f"udevadm settle; sfdisk -q --delete {DISK} 2; udevadm settle")
    assert "101 MiB from its start" in follow_refusal(guest)
    assert_saved(guest, writer)


def test_encryption_without_a_header(guest):
    unlock = f"cryptsetup open --type plain -c aes-xts-plain64 -s 256 -d /etc/passwd {DISK} safe"
    guest.run(unlock)
    make_vg(guest, OTHER, "/dev/mapper/safe", cached="")
    writer = write_and_deactivate(guest)
    guest.run("udevadm settle; cryptsetup close safe")
    assert f"{DISK}, whose contents are not recognised" in volumes.refused(guest, *FORCED)
    guest.run(unlock)
    assert_saved(guest, writer)


def test_what_is_recognised_or_blank_leaves_no_doubt(cached):
    cached.run(f"""
        mkfs.ext4 -q {DISK}
        echo ',400M' | sfdisk -q {OTHER}; udevadm settle; mkswap -q {OTHER}1
        vgextend -q vg {PMEM[1]}
    """)
    cached.medium(OTHER).write(8 * MIB, b"swapped out" * 1000)
    write_and_deactivate(cached)
    cached.medium(PMEM[0]).erase()
    assert "is gone" in cached.lvwc(*FORCED).stderr


# QEMU 7.2 routes nothing through a host bridge that has only one port.
CXL = """
    -object memory-backend-file,id=cxl,share=on,mem-path=cxl,size=256M
    -object memory-backend-file,id=lsa,share=on,mem-path=lsa,size=1M
    -device pxb-cxl,bus_nr=12,bus=pcie.0,id=bridge
    -device cxl-rp,port=0,bus=bridge,id=rp,chassis=0,slot=2
    -device cxl-rp,port=1,bus=bridge,id=spare,chassis=0,slot=3
    -device cxl-type3,bus=rp,memdev=cxl,lsa=lsa
    -M cxl-fmw.0.targets.0=bridge,cxl-fmw.0.size=4G
""".split()
CXL_DRIVERS = """
    modprobe -a cxl_acpi cxl_pci cxl_mem cxl_pmem
    until [ -e /sys/bus/nd/devices/nmem0/driver ]; do sleep 0.1; done
"""


# Later kernels make no CXL region in a virtual machine. In this one the namespace's labels do not
# outlast a reboot in a usable state, so the test ends when the region is back.
@pytest.mark.full
@pytest.mark.own_system
@pytest.mark.spoils_guest
@pytest.mark.machine(board="q35,cxl=on", kernel="6.1", nvdimms=[], disks=[Disk()], qemu_args=CXL)
def test_a_cxl_region_that_is_not_assembled(guest):
    def region():
        found = guest.run("cxl list -R -T").json()[0]
        return {key: found[key] for key in ("size", "interleave_granularity", "mappings")}

    guest.run(f"""{CXL_DRIVERS}
        cxl create-region -t pmem -m -d decoder0.0 -w 1 mem0
        ndctl create-namespace -m raw
        vgcreate -q vg {SLOW} {PMEM[0]}
        lvcreate -q -an -Zn -n fast -L 8M vg {PMEM[0]}
        lvcreate -q -an -Zn -n data -L 64M vg {SLOW}
    """)
    made = region()
    guest.run(f"lvcreate -q -Zn -n other -L 8M vg {SLOW}; mkfs.ext4 -qL 'a b' /dev/vg/other")
    for source in ("/dev/vg/data", "/dev/mapper/vg-other", 'LABEL="a\\040b"', "UUID=absent"):
        guest.put("/etc/fstab", f"proc /proc proc\n{source} /srv ext4 defaults 0 2\n")
        assert "the option nofail" in guest.lvwc(*ATTACH, check=5).stderr
    root = guest.run("findmnt -no SOURCE /").stdout.strip()
    guest.put("/etc/fstab", f"{root} / ext4\n/dev/vg/data /srv ext4 nofail\nUUID=x /a xfs noauto\n")
    advice = [line for line in recommended(guest.lvwc(*ATTACH).stderr) if line.startswith("cxl")]

    guest.reboot()
    guest.run(CXL_DRIVERS)
    assert "the CXL region on mem0" in follow_refusal(guest)
    assert region() == made
    guest.run("cxl disable-region region0")
    assert "cxl enable-region region0" in guest.lvwc(*FORCED, check=5).stderr

    guest.reboot()
    guest.run("\n".join([CXL_DRIVERS, *advice]))
    assert region() == made
