# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which volumes count as needed at boot, what attaching to one says, and what removal keeps.

An image here is its own listing, so `cat` reads it. test_boot.py has the real tools.
"""

import pytest

from harness import ATTACH, PLAIN, PMEM, dm, system

ALL = "a/dm-writecache.ko\na/nd_pmem.ko.xz\na/libnvdimm.ko\na/nfit.ko\n"
LISTER = '#!/bin/sh\necho "$1" >>/tmp/listed\nexec cat "$1"\n'
INITRAMFS_TOOLS = ("/etc/kernel/postinst.d/initramfs-tools", "/usr/bin/lsinitramfs")
DRACUT = ("/usr/bin/dracut", "/usr/bin/lsinitrd")


@pytest.fixture
def machine(vg):
    vg.release = vg.run(["uname", "-r"]).stdout.strip()
    yield vg
    vg.run(f"""
        echo 60:0 >/sys/power/resume  # no such device; 0:0 is refused
        rm -rf /boot/init* /lib/modules/99.0 /etc/dracut.conf.d
        rm -f {" ".join(INITRAMFS_TOOLS + DRACUT)}
    """)


def install(guest, generator):
    for path in generator:
        guest.put(path, LISTER, 0o755)


def resume_from(guest, volume):
    guest.put("/sys/power/resume", dm.devices(guest)[dm.name(volume)].number)


def advice(guest):
    return guest.lvwc(*ATTACH, "--test").stderr


def test_only_a_boot_volume_group_is_looked_into(machine):
    install(machine, INITRAMFS_TOOLS)
    image = f"/boot/initrd.img-{machine.release}"
    machine.put(image, "a/libnvdimm.ko\n")
    machine.run(f"""
        vgcreate -q vg-2 {PLAIN[0]}
        lvcreate -q -Zn -n swap -L 4M vg-2
        lvcreate -q -Zn -n swap -L 4M vg
    """)
    resume_from(machine, "vg-2/swap")
    assert "boot" not in advice(machine)
    assert not machine.exists("/tmp/listed")

    resume_from(machine, "vg/swap")
    machine.stock("lvchange", "-an", "vg/data")
    said = machine.lvwc(*ATTACH).stderr
    assert "vg/data is in the volume group of the resume device" in said
    assert f"{image} lacks dm-writecache nd_pmem nfit." in said
    assert said.count(system.FIX) == 1
    assert machine.read("/tmp/listed") == f"{image}\n"


def test_each_state_of_the_initramfs(machine):
    resume_from(machine, "vg/data")
    assert "neither initramfs-tools nor dracut" in advice(machine)
    install(machine, DRACUT)
    assert f"/boot has no initramfs for Linux {machine.release}" in advice(machine)
    machine.put(f"/boot/initramfs-{machine.release}.img", ALL)
    assert "boot" not in advice(machine)

    machine.run("mkdir /lib/modules/99.0 /boot/initramfs-99.0.img")
    assert "lsinitrd cannot read /boot/initramfs-99.0.img" in advice(machine)
    machine.run("rmdir /boot/initramfs-99.0.img; mkdir /etc/dracut.conf.d")
    machine.put("/boot/initramfs-99.0.img", ALL.replace("nfit", "other"))
    said = advice(machine)
    assert "vg/data holds the resume device, and /boot/initramfs-99.0.img lacks nfit." in said

    machine.put("/usr/bin/dracut", '#!/bin/sh\necho "$@"\n', 0o755)
    assert "--force" in machine.run(said.split("unless you run: ")[1].splitlines()[0]).stdout
    drivers = machine.run(". /etc/dracut.conf.d/writecache.conf; echo $add_drivers").stdout
    assert drivers.split() == ["dm-writecache", "nd_pmem", "libnvdimm", "nfit"]


def test_replacing_asks_for_the_drivers_of_the_new_device(machine):
    install(machine, INITRAMFS_TOOLS)
    machine.put(f"/boot/initrd.img-{machine.release}", ALL)
    resume_from(machine, "vg/data")
    assert "boot" not in machine.lvwc(*ATTACH).stderr
    machine.run(f"vgextend -q vg {PLAIN[0]}; lvcreate -q -an -Zn -n ssd -L 8M vg {PLAIN[0]}")
    said = machine.lvwc("replace", "-y", "vg/data", "--cachevol", "ssd").stderr
    # Debian's Linux 6.12 has virtio_pci built in.
    drivers = {"6.1": "virtio_blk virtio_pci", "6.12": "virtio_blk"}[machine.machine.kernel]
    assert f"lacks {drivers}." in said


def test_removal_keeps_the_modules_for_a_cache_or_a_pv_on_pmem(guest):
    def kept():
        return guest.run("""
            mkdir -p /etc/initramfs-tools/hooks /etc/dracut.conf.d
            trap 'rm -r /etc/initramfs-tools/hooks /etc/dracut.conf.d' EXIT
            rm -f /etc/lvm/backup/*
            "$(dirname "$(command -v lvwc)")/../libexec/lvwc/keep-boot-modules" >&2
            find /etc/initramfs-tools/hooks /etc/dracut.conf.d -type f | xargs -r grep -l nd_pmem
        """).stdout.split()

    guest.run(f"""
        vgcreate -q vg {PLAIN[0]}
        lvcreate -q -Zn -n data -L 64M vg
        lvcreate -q -an -Zn -n fast -L 8M vg
    """)
    assert kept() == []
    guest.stock("vgextend", "vg", PMEM[1])
    assert len(kept()) == 2
    guest.run(f"vgreduce -q vg {PMEM[1]}; pvremove -q {PMEM[1]}")
    assert kept() == []
    guest.lvwc(*ATTACH)
    assert len(kept()) == 2
