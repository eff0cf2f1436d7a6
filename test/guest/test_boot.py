# SPDX-License-Identifier: LGPL-2.1-or-later
"""A Debian system with systemd whose root volume has a cache."""

from dataclasses import replace

import pytest

from harness import MIB, PMEM, Disk, HarnessError, Writer, dm, system, volumes, wait_until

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
    assert "rebuil" not in said


def assert_finds_no_root(guest, boot):
    with pytest.raises(HarnessError, match=f"{system.ROOT} does not exist"):
        guest.boot(boot)


def with_its_own_image(debian, guest, folder):
    image = folder / "initrd"
    image.write_bytes(guest.get("/boot/initrd.img-" + guest.run("uname -r").stdout.strip()))
    return replace(debian.boot("stock"), initrd=image)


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


@pytest.mark.machine(disks=(*system.DISKS, Disk(size=64 * MIB)), install=False)
def test_a_mirrored_cache_that_has_lost_a_leg_boots(debian, guest):
    """The initramfs starts the root, and systemd a volume of another group."""
    debian.install(guest, "hook")
    mirror = f"--cachedevice {PMEM[1]} --cachemirrors 1 --partition"
    guest.run(
        f"""
        vgcreate -q other {guest.disks[1]}; lvcreate -q -n data -L 32M other
        mkfs.ext4 -q /dev/other/data; mkdir /srv/data
        echo '/dev/other/data /srv/data ext4 defaults' >>/etc/fstab
        for volume in other/data vg/root; do lvwc {" ".join(ATTACH)} {mirror} $volume; done
        """,
        timeout=400,
    )
    writer = log_writer(guest).fill()
    guest.run(["sync"])
    guest.power_cut()
    guest.medium(PMEM[0]).erase()
    for image in ("hook", "dracut"):
        guest.boot(debian.boot(image))
        assert_booted(guest)
        guest.run(["findmnt", "/srv/data"])
        assert guest.lvwc("health", check=1).stdout.count("has lost 1 of its 2 legs") == 2
        writer.verify()
        guest.power_cut()


def test_an_attach_rebuilds_an_initramfs_that_would_not_boot(debian, guest, tmp_path):
    """It has neither the modules nor, in its devices file, the cache's PV."""
    debian.install(guest, "stock")
    # One kernel and few drivers make the rebuild bearable under emulation.
    guest.run("""
        cd /boot; rm initrd.img-*; cp /root/initrd.stock initrd.img-$(uname -r)
        rm /usr/share/initramfs-tools/hooks/lvwc
        echo 'devices { use_devicesfile = 1 }' >/etc/lvm/lvmlocal.conf; lvm vgimportdevices vg
        echo MODULES=list >/etc/initramfs-tools/conf.d/few
        printf '%s\\n' virtio_pci virtio_blk ext4 crc32c_generic >>/etc/initramfs-tools/modules
    """)
    said = guest.lvwc(*ATTACH, "vg/root", timeout=300, check=5).stderr
    assert "vg/root holds /," in said
    assert "lacks dm-writecache nd_pmem libnvdimm nfit" in said
    assert "set update_initramfs=yes" in said
    guest.run("sed -i '$d' /etc/initramfs-tools/update-initramfs.conf")
    guest.lvwc(*ATTACH, "vg/root", timeout=900)
    writer = log_writer(guest).fill()
    own = with_its_own_image(debian, guest, tmp_path)

    assert_finds_no_root(guest, debian.boot("stock"))
    for boot in (own, debian.boot("dracut-purged"), debian.boot("dracut")):
        guest.boot(boot)
        assert dm.cache_table(guest, "vg/root").mode == "p"
        writer.verify()

    guest.run("""
        cp /root/initrd.dracut /boot/initrd.img-$(uname -r)
        dpkg --remove --force-depends initramfs-tools
        lvcreate -q -n data -L 128M vg /dev/vda
    """)
    assert_initramfs_is_approved(guest, "--test", "vg/data")


def test_dracut_rebuilds_a_host_only_image_and_leaves_a_strict_one_small(debian, guest, tmp_path):
    def drivers(mode):
        return guest.run(
            f"""
            dracut -qf --kernel-only --no-compress -m lvwc -H --hostonly-mode {mode} /tmp/image
            cpio -t </tmp/image
            """,
            timeout=400,
        ).stdout

    debian.install(guest, "hook")
    guest.put("/etc/dracut.conf.d/quick.conf", "early_microcode=no\ndo_strip=no\n")
    assert "virtio_pmem.ko" in drivers("sloppy")
    strict = drivers("strict")
    assert ("nd_pmem.ko" in strict, "virtio_pmem.ko" in strict) == (True, False)

    guest.run("""
        cd /boot; rm initrd.img-*; cp /root/initrd.stock initrd.img-$(uname -r)
        dpkg --remove --force-depends initramfs-tools
        cd /etc/dracut.conf.d; echo 'hostonly=yes compress="zstd -1"' >>quick.conf
        echo 'dracutmodules=" base rootfs-block kernel-modules lvm lvwc-guard "' >>quick.conf
    """)
    assert "with dracut" in guest.lvwc(*ATTACH, "vg/root", timeout=900).stderr
    writer = log_writer(guest).fill()
    guest.boot(with_its_own_image(debian, guest, tmp_path))
    assert dm.cache_table(guest, "vg/root").mode == "p"
    writer.verify()


def test_caches_that_the_initramfs_activates_survive_hibernation(debian, guest):
    """With max_age, the kernel that resumes would write both caches back behind the image."""
    debian.install(guest, "hook")
    boot = debian.boot("hook")
    boot = replace(boot, cmdline=f"{boot.cmdline} resume=/dev/mapper/vg-swap")
    cache = "lvwc lvconvert -y --type writecache --cachesize 16M --cachesettings max_age=8000"
    guest.run(
        f"""
        lvcreate -q -n swap -L 700M vg; mkswap /dev/vg/swap; swapon /dev/vg/swap
        stat -Lc %Hr:%Lr /dev/vg/swap >/sys/power/resume
        lvcreate -q -n ssd -L 32M vg; lvcreate -q -n pmem -L 32M vg
        {cache} --cachedevice /dev/vda vg/ssd; {cache} --cachedevice {PMEM[0]} vg/pmem
        head -c 4M /dev/urandom >/root/old; head -c 4M /dev/urandom >/root/new; sync
        """,
        timeout=400,
    )
    write = (
        "for lv in ssd pmem; do dd if=/root/{} of=/dev/vg/$lv bs=1M oflag=direct conv=fsync; done"
    )
    # The agent greets the host again once it is restarted.
    script = f"""
        {write.format("old")}
        systemctl start systemd-hibernate.service && touch /run/resumed
        {write.format("new")}
        systemctl restart agent.service
    """
    guest.put("/root/hibernate", script)
    guest.run(
        ["systemd-run", "--on-active=1", "--timer-property=AccuracySec=1", "sh", "/root/hibernate"]
    )
    wait_until(lambda: not guest.running, "the machine to turn off", timeout=300)

    guest.boot(boot)
    assert guest.exists("/run/resumed")
    state = ["systemctl", "show", "--value", "-p", "ActiveState", "lvwc-hibernate.service"]
    wait_until(lambda: guest.run(state).stdout.strip() == "inactive", "the caches to be reloaded")
    guest.run("""
        for lv in ssd pmem; do
            lvchange -an vg/$lv; lvchange -ay vg/$lv; cmp -n 4M /root/new /dev/vg/$lv
        done
    """)
