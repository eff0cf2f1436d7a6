# SPDX-License-Identifier: LGPL-2.1-or-later
"""A Debian system with systemd whose root volume has a cache."""

import pytest

from harness import PMEM, HarnessError, Writer, dm, system, volumes

pytestmark = [
    pytest.mark.full,
    pytest.mark.own_system,
    pytest.mark.machine(disks=system.DISKS, install=False),
    pytest.mark.time_limit(1200),
]

ATTACH = ("lvconvert", "-y", "--type", "writecache", "--cachedevice", PMEM[0], "--cachesize", "64M")


@pytest.fixture(scope="session")
def debian():
    return system.system()


def assert_booted(guest):
    guest.run(["systemctl", "is-active", "local-fs.target"])
    assert guest.run(["findmnt", "-no", "SOURCE", "/"]).stdout.strip() == system.ROOT


def log_writer(guest):
    guest.run("dd if=/dev/zero of=/var/redo bs=4k count=256 conv=fsync; sync")
    return Writer(guest, "/var/redo", 256, pause=0.02)


def assert_initramfs_is_approved(guest, *arguments):
    said = guest.lvwc(*ATTACH, "-v", *arguments, timeout=300).output
    assert "looking for dm-writecache" in said
    assert "next boot" not in said


def assert_finds_no_root(guest, boot):
    with pytest.raises(HarnessError, match=f"{system.ROOT} does not exist"):
        guest.boot(boot)


def test_life_of_a_cached_root(debian, guest):
    debian.install(guest, "hook")
    writer = log_writer(guest).start()
    assert_initramfs_is_approved(guest, "vg/root")
    guest.run(["sync"])
    writer.wait_for(200)
    assert dm.cache_status(guest, "vg/root").used
    guest.power_cut()

    guest.boot(debian.boot("hook"))
    assert_booted(guest)
    assert dm.cache_table(guest, "vg/root").mode == "p"
    writer.verify()
    # With no backup to read, the purge has to ask the kernel.
    guest.run("rm -f /etc/lvm/backup/vg; dpkg --purge lvwc liblvwc0")
    kept = guest.run("cd /; find etc -name '*writecache*' -o -name '*lvwc*' | sort").stdout
    assert kept == (debian.folder / "etc-purged").read_text()
    writer.start().wait_for(50)
    writer.stop()

    guest.reboot(debian.boot("purged"))
    assert_booted(guest)
    assert not guest.exists("/usr/sbin/lvwc")
    assert dm.cache_table(guest, "vg/root").mode == "p"
    writer.verify()
    guest.run("dpkg -i /root/debs/*.deb")
    writer.start()
    guest.lvwc("lvchange", "--preset", "redo-log", "vg/root")
    assert dm.cache_table(guest, "vg/root").options == {"high_watermark": 10, "low_watermark": 5}
    writer.wait_for(50)
    guest.lvwc("lvconvert", "-y", "--uncache", "vg/root")
    writer.wait_for(20)
    writer.verify()
    dm.assert_settled(guest, "vg/root")
    assert volumes.layout(guest) == {"root": "linear"}

    # The empty PV on the NVDIMM is enough to hold up the whole group.
    guest.run(["sync"])
    assert_finds_no_root(guest, debian.boot("stock"))
    guest.boot()
    guest.stock("lvchange", "-ay", "vg/root")
    writer.verify(volumes.mount(guest, system.ROOT) + "/var/redo")
    guest.run(f"umount {system.ROOT}; e2fsck -fn {system.ROOT}")


def test_without_the_hook_and_with_each_other_remedy(debian, guest):
    debian.install(guest, "stock")
    guest.run("cp /root/initrd.stock /boot/initrd.img-$(uname -r)")
    said = guest.lvwc(*ATTACH, "vg/root", timeout=300).stderr
    assert "vg/root holds /," in said
    assert "lacks dm-writecache nd_pmem libnvdimm nfit." in said
    assert system.FIX in said
    writer = log_writer(guest).fill()

    assert_finds_no_root(guest, debian.boot("stock"))
    for image in ("fixed", "dracut-purged", "dracut"):
        guest.boot(debian.boot(image))
        assert dm.cache_table(guest, "vg/root").mode == "p"
        writer.verify()

    guest.run("""
        cp /root/initrd.dracut /boot/initrd.img-$(uname -r)
        rm /etc/kernel/postinst.d/initramfs-tools
        lvcreate -q -n data -L 128M vg /dev/vda
    """)
    assert_initramfs_is_approved(guest, "--test", "vg/data")
