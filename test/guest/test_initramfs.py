# SPDX-License-Identifier: LGPL-2.1-or-later
"""When an attach rebuilds the initramfs, when it refuses, and what removal keeps.

An image here is its own listing, so `cat` reads it. test_boot.py has the real tools.
"""

import pytest

from harness import ATTACH, DATA, PLAIN, PMEM, SLOW, dm, volumes

MODULES = "a/dm-writecache.ko\na/nd_pmem.ko.xz\na/libnvdimm.ko\na/nfit.ko\n"
LISTER = '#!/bin/sh\necho "$1" >>/tmp/listed\nexec cat "$1"\n'
# It notes what the VG has while it runs, which it could not under lvwc's lock.
GENERATOR = """#!/bin/bash
set -e
timeout 20 vgs --noheadings -o pv_count vg | xargs >>/tmp/rebuilt
[ ! -e /tmp/full ] || { echo "No space left on device" >&2; exit 1; }
{
    cat /tmp/other-files
    cat /etc/initramfs-tools/modules /etc/*.conf.d/writecache.conf 2>/dev/null |
        sed 's/.*" \\(.*\\) "/\\1/; s|..*|a/&.ko|' | grep -v -f /tmp/omitted || :
    cat /etc/lvm/devices/system.devices 2>/dev/null && echo etc/lvm/devices/system.devices || :
} >IMAGE
"""
INITRAMFS_TOOLS = {
    "/etc/kernel/postinst.d/initramfs-tools": "",
    "/usr/bin/lsinitramfs": LISTER,
    "/usr/sbin/update-initramfs": GENERATOR.replace("IMAGE", "/boot/initrd.img-$3"),
}
DRACUT = {"/usr/bin/lsinitrd": LISTER, "/usr/bin/dracut": GENERATOR.replace("IMAGE", "$2")}
CACHE = ("lvconvert", "-y", "--type", "writecache", "--cachesize", "8M", "vg/data", "--cachedevice")
MIRROR = f"mdadm -C /dev/md0 -R -e 1.2 -l 1 -n 2 --assume-clean {PLAIN[0]} {PLAIN[1]}"
LUKS = f"""
    echo key >/tmp/key
    cryptsetup -q luksFormat --pbkdf pbkdf2 --pbkdf-force-iterations 1000 -d /tmp/key {PLAIN[0]}
    cryptsetup open -d /tmp/key {PLAIN[0]} safe
"""


@pytest.fixture
def machine(vg):
    """The initramfs mounts vg/data, and has the modules for a cache on pmem."""
    vg.image = "/boot/initrd.img-" + vg.run(["uname", "-r"]).stdout.strip()
    vg.run(f"""
        mkfs.ext4 -q {DATA}; mount -o X-mount.mkdir {DATA} /mnt/early
        mkdir -p /etc/initramfs-tools /etc/dracut.conf.d; touch /tmp/omitted
        cp /etc/fstab /etc/mdadm/mdadm.conf /tmp
        echo '{DATA} /mnt/early ext4 x-initrd.mount' >>/etc/fstab
        echo etc/lvm/lvm.conf >/tmp/other-files
    """)
    vg.put(vg.image, MODULES + "etc/lvm/lvm.conf\n")
    yield vg
    vg.run(f"""
        echo 60:0 >/sys/power/resume  # no such device; 0:0 is refused
        mv /tmp/fstab /etc; mv /tmp/mdadm.conf /etc/mdadm
        rm -rf /boot/init* /lib/modules/99.0 /etc/dracut.conf.d /etc/crypttab
        rm -f /etc/initramfs-tools/{{modules,*.conf}} {" ".join(INITRAMFS_TOOLS | DRACUT)}
    """)


def install(guest, generator):
    for path, text in generator.items():
        guest.put(path, text, 0o755)


def steps(guest, *command):
    """Those that bear on booting, in their order. The dry run must foretell them."""
    found = []
    for test in (["--test"], []):
        plan = guest.lvwc(*command, "--json", *test).json()["steps"]
        words = [s["text"].split()[2] if s["action"] == "lvm" else s["action"] for s in plan]
        wanted = ("pvcreate", "rebuild_initramfs", "vgextend", "commit")
        found.append([word for word in words if word in wanted])
    assert found[0] == found[1]
    return found[1]


def refusal(guest, *command):
    return volumes.refused(guest, *command)


def test_missing_modules_are_added_for_every_kernel_before_the_cache_is(machine):
    install(machine, INITRAMFS_TOOLS)
    machine.run(f"mkdir /lib/modules/99.0; grep -v nfit {machine.image} >/boot/initrd.img-99.0")
    said = machine.lvwc(*ATTACH, "--test").output
    assert "vg/data holds /mnt/early, and /boot/initrd.img-99.0 lacks nfit" in said
    assert "rebuild the initramfs of every kernel with initramfs-tools" in said
    assert not machine.exists("/tmp/rebuilt")

    assert steps(machine, *CACHE, PMEM[1]) == ["rebuild_initramfs", "vgextend", "commit"]
    assert machine.read("/tmp/rebuilt") == "2\n2\n"
    assert "nfit" in machine.read("/boot/initrd.img-99.0")
    assert "rebuild_initramfs" not in steps(machine, "replace", "vg/data", "--cachesize", "12M")

    evacuate = machine.lvwc("evacuate", "-y", PMEM[1], PLAIN[0], "--test").output
    assert "lacks virtio_blk" in evacuate
    move = ("replace", "-y", "vg/data", "--cachedevice", PLAIN[0], "--cachesize", "8M")
    assert steps(machine, *move)[:2] == ["rebuild_initramfs", "vgextend"]
    named = machine.read("/etc/initramfs-tools/modules").split()
    assert (named.count("dm-writecache"), named.count("virtio_blk")) == (1, 1)


@pytest.mark.full
def test_a_mirror_brings_the_modules_of_raid(machine):
    install(machine, INITRAMFS_TOOLS)
    machine.lvwc(*ATTACH)
    mirror = ("replace", "-y", "vg/data", "--cachemirrors", 1, "--cachedevice", PMEM[1])
    assert "lacks dm-raid raid1" in machine.lvwc(*mirror, "--test").output
    assert steps(machine, *mirror)[:2] == ["rebuild_initramfs", "vgextend"]
    assert {"dm-raid", "raid1"} < set(machine.read("/etc/initramfs-tools/modules").split())


def test_a_devices_file_reaches_the_initramfs_before_its_pv_joins(machine):
    install(machine, INITRAMFS_TOOLS)
    machine.run(f"""
        echo 'devices {{ use_devicesfile = 1 }}' >/etc/lvm/lvmlocal.conf; lvm vgimportdevices -q vg
        echo etc/lvm/devices/system.devices >>{machine.image}; touch /tmp/full
    """)
    assert "No space left" in machine.lvwc(*CACHE, PMEM[1], check=5).stderr
    assert machine.run(["blkid", "-p", PMEM[1]], check=False).stdout == ""
    machine.run("rm /tmp/full")
    assert steps(machine, *CACHE, PMEM[1]) == [
        "pvcreate",
        "rebuild_initramfs",
        "vgextend",
        "commit",
    ]
    uuid = machine.stock("pvs", "--noheadings", "-o", "uuid", PMEM[1]).stdout
    assert f"PVID={uuid.strip().replace('-', '')}" in machine.read(machine.image)


@pytest.mark.full
def test_a_new_partition_reaches_it_too(machine):
    install(machine, INITRAMFS_TOOLS)
    machine.run(f"""
        echo 'devices {{ use_devicesfile = 1 }}' >/etc/lvm/lvmlocal.conf; lvm vgimportdevices -q vg
        echo etc/lvm/devices/system.devices >>{machine.image}; touch /tmp/full
    """)
    machine.lvwc(*CACHE, PMEM[1], "--partition", check=5)
    assert not machine.exists(f"{PMEM[1]}p1")
    machine.run("rm /tmp/full")
    found = steps(machine, *CACHE, PMEM[1], "--partition")
    assert found == ["pvcreate", "rebuild_initramfs", "vgextend", "commit"]
    assert f"DEVNAME={PMEM[1]}p1" in machine.read(machine.image)


@pytest.mark.full
def test_a_filter(machine):
    install(machine, INITRAMFS_TOOLS)
    local = 'devices {{ global_filter = ["a|vda|", "a|{}|", "r|.*|"] }}\n'
    machine.put("/etc/lvm/lvmlocal.conf", local.format("pmem0"))
    wider = ("--config", local.format("pmem"))
    assert "at boot LVM goes by its filter" in refusal(machine, *CACHE, PMEM[1], *wider)
    machine.put("/etc/lvm/lvmlocal.conf", local.format("pmem"))
    machine.run(["touch", machine.image])
    assert steps(machine, *CACHE, PMEM[1])[0] == "rebuild_initramfs"
    machine.lvwc("lvconvert", "--uncache", "vg/data")
    assert steps(machine, *ATTACH) == ["commit"]

    # The image still has the filter that has just been taken out.
    machine.lvwc("lvconvert", "--splitcache", "vg/data")
    machine.put("/etc/lvm/lvmlocal.conf", "")
    assert steps(machine, *ATTACH) == ["rebuild_initramfs", "commit"]


@pytest.mark.full
def test_an_array(machine):
    install(machine, INITRAMFS_TOOLS)
    machine.run(f"""
        {MIRROR}; udevadm settle
        echo 'ARRAY /dev/md9 UUID=00000000:00000000:00000000:00000009' >/etc/mdadm/mdadm.conf
    """)
    said = machine.lvwc(*CACHE, "/dev/md0", check=5).stderr
    machine.run(said.split('run "')[1].split('"')[0])
    assert "install mdadm" in machine.lvwc(*CACHE, "/dev/md0", check=5).stderr
    machine.run("echo usr/sbin/mdadm >>/tmp/other-files")
    assert steps(machine, *CACHE, "/dev/md0") == ["rebuild_initramfs", "vgextend", "commit"]
    assert "a/raid1.ko" in machine.read(machine.image)


@pytest.mark.full
def test_luks(machine):
    install(machine, INITRAMFS_TOOLS)
    machine.run(f"{LUKS} echo 'safe {PLAIN[0]} /tmp/key luks' >/etc/crypttab")
    attach = (*CACHE, "/dev/mapper/safe")
    assert "the option initramfs in /etc/crypttab" in refusal(machine, *attach)
    machine.run("sed -i 's/luks$/luks,initramfs/' /etc/crypttab")
    assert "install cryptsetup-initramfs" in refusal(machine, *attach)
    machine.run("echo cryptroot/crypttab >>/tmp/other-files")
    assert "KEYFILE_PATTERN" in refusal(machine, *attach)
    machine.run("echo cryptroot/keyfiles/safe.key >>/tmp/other-files")
    assert steps(machine, *attach) == ["rebuild_initramfs", "vgextend", "commit"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("script", "device", "key"),
    [(MIRROR, "/dev/md0", "rd.md.uuid="), (LUKS, "/dev/mapper/safe", "rd.luks.uuid=")],
    ids=["md", "LUKS"],
)
def test_dracut_sets_up_only_what_is_named(machine, script, device, key):
    install(machine, DRACUT)
    machine.run(
        f"{script}\nudevadm settle; printf 'sbin/mdadm\\nsbin/cryptsetup\\n' >>/tmp/other-files"
    )
    line = machine.lvwc(*CACHE, device, check=5).stderr.split("; add ")[1].split(" to a file")[0]
    assert key in line
    machine.put("/etc/dracut.conf.d/cache.conf", line + "\n")
    assert steps(machine, *CACHE, device) == ["rebuild_initramfs", "vgextend", "commit"]


def test_what_no_rebuild_mends_is_refused(machine):
    assert "neither initramfs-tools nor dracut" in refusal(machine, *ATTACH)
    install(machine, INITRAMFS_TOOLS)
    machine.run(f"dmsetup create mine --table '0 65536 linear {PLAIN[0]} 0'; udevadm settle")
    assert "initramfs sets up /dev/mapper/mine" in refusal(machine, *CACHE, "/dev/mapper/mine")

    machine.put(machine.image, "")
    machine.put("/etc/initramfs-tools/update-initramfs.conf", "update_initramfs=no\n")
    assert "set update_initramfs=yes" in refusal(machine, *ATTACH, "--test")
    machine.run("rm /etc/initramfs-tools/update-initramfs.conf; echo nfit >/tmp/omitted")
    assert f"even after a rebuild {machine.image} lacks nfit" in refusal(machine, *ATTACH)
    assert "even after a rebuild" in refusal(machine, *ATTACH, "--force")
    machine.put("/etc/initramfs-tools/update-initramfs.conf", "update_initramfs=no\n")
    assert "lacks nfit" in machine.lvwc(*ATTACH, "--force").stderr
    assert dm.is_cached(machine, "vg/data")


@pytest.mark.parametrize("stand_in", [False, True])
def test_dracut_after_initramfs_tools_was_removed_and_not_purged(machine, stand_in):
    install(machine, INITRAMFS_TOOLS | DRACUT)
    machine.put(machine.image, "old\n")
    assert "with initramfs-tools" in machine.lvwc(*ATTACH, "--test").output
    machine.run("rm /usr/sbin/update-initramfs; touch /tmp/full")
    if stand_in:
        machine.put("/usr/sbin/update-initramfs", "#!/bin/sh\nexec dracut\n", 0o755)
    assert "dracut cannot rebuild" in machine.lvwc(*ATTACH, check=5).stderr
    assert machine.read(machine.image) == "old\n"
    machine.run("rm /tmp/full")
    machine.lvwc(*ATTACH)
    drivers = machine.run(". /etc/dracut.conf.d/writecache.conf; echo $add_drivers").stdout
    assert drivers.split() == ["dm-writecache", "nd_pmem", "libnvdimm", "nfit"]
    assert "nfit" in machine.read(machine.image)


def test_the_root_needs_the_guard_and_its_neighbour_nothing_new(machine):
    machine.run(f"lvcreate -q -Zn -n other -L 8M vg {SLOW}")
    beside = ("lvconvert", "-y", "--test", "--type", "writecache", "--cachesize", "8M", "vg/other")
    for device in PMEM:
        assert "neither initramfs-tools" in refusal(machine, *beside, "--cachedevice", device)

    install(machine, INITRAMFS_TOOLS)
    hook = "/usr/share/initramfs-tools/hooks/lvwc-guard"
    machine.put(hook, "")
    said = machine.lvwc(*ATTACH, "--test", check=False).output
    neighbour = machine.lvwc(*beside, "--cachedevice", PMEM[0], check=False)
    machine.run(["rm", hook])
    assert f"{machine.image} lacks bin/lvwc" in said
    assert "rebuild" not in neighbour.expect(0).output


def test_a_guest_s_root_is_not_taken_for_the_machine_s(machine):
    machine.run(f"umount /mnt/early; tune2fs -M / {DATA}; touch /boot/vmlinuz-own")
    said = machine.lvwc(*ATTACH, "--test", check=False)
    machine.run("rm /boot/vmlinuz-own")
    assert said.returncode == 0, said


def test_only_a_boot_volume_group_is_looked_into(machine):
    def resume_from(volume):
        machine.put("/sys/power/resume", dm.devices(machine)[dm.name(volume)].number)

    machine.put(machine.image, "a/libnvdimm.ko\n")
    machine.run(f"""
        umount /mnt/early; lvchange -an vg/data
        vgcreate -q vg-2 {PLAIN[0]}
        lvcreate -q -Zn -n swap -L 4M vg-2
        lvcreate -q -Zn -n swap -L 4M vg
    """)
    resume_from("vg/swap")
    assert "neither initramfs-tools nor dracut" in refusal(machine, *ATTACH)
    install(machine, INITRAMFS_TOOLS)
    said = machine.lvwc(*ATTACH, "--test").output
    assert "vg/data is in the volume group of the resume device" in said
    assert f"{machine.image} lacks dm-writecache nd_pmem nfit" in said

    machine.run("rm /tmp/listed")
    resume_from("vg-2/swap")
    assert "initramfs" not in machine.lvwc(*ATTACH).output
    assert not machine.exists("/tmp/listed")


@pytest.mark.parametrize(
    "script",
    [
        f"mount {DATA} /boot",
        f"echo '{DATA} /boot ext4' >>/etc/fstab",
        f"tune2fs -M / {DATA}; udevadm settle; lvchange -an vg/data",
        "lvrename -q vg data lv_boot",
        "mkdir -p /boot/efi/EFI/debian; lvs -o uuid vg/data >/boot/efi/EFI/debian/grub.cfg",
    ],
    ids=["mounted", "fstab", "last mounted", "name", "EFI menu"],
)
def test_a_volume_that_a_boot_loader_would_have_to_read_is_refused(machine, script):
    machine.run(f"umount /mnt/early; {script}")
    volume = "vg/lv_boot" if "lv_boot" in script else "vg/data"
    said = machine.lvwc(*ATTACH[:-1], volume, "--test", check=False)
    machine.run("! mountpoint -q /boot || umount /boot; rm -rf /boot/efi")
    assert (said.returncode, "GRUB" in said.stderr) == (5, True), said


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
