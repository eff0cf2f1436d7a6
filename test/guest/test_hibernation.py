# SPDX-License-Identifier: LGPL-2.1-or-later
"""No cache lies under the resume device, and the others are empty while the machine hibernates."""

import pytest

from harness import ATTACH, DATA, DETACH, PLAIN, PMEM, Boot, Writer, image, make_vg, volumes

HOLDS = "holds the resume device"
CACHE = ("lvconvert", "-y", "--type", "writecache", "--cachedevice", PMEM[0], "--cachesize", "8M")
HIBERNATE_CACHES = '"$(dirname "$(command -v lvwc)")/../libexec/lvwc/hibernate-caches"'
RESUME_CONF = "/etc/initramfs-tools/conf.d/resume"
SWAP = "/dev/mapper/swap"
UUID = "7f3c1a52-0d9e-4b6f-8a21-5c4e9b7d3f10"


@pytest.fixture(autouse=True)
def forget_the_resume_device(guest):
    yield
    guest.run(f"""
        swapoff -a
        echo 60:0 >/sys/power/resume  # no such device; 0:0 is refused
        rm -rf {RESUME_CONF} /etc/dracut.conf.d /etc/default/grub /run/systemd/system
    """)


def resume_from(guest, device):
    guest.run(f"stat -Lc %Hr:%Lr {device} >/sys/power/resume")


def codes(guest):
    return [each["code"] for each in guest.lvwc("status", "--json").json()["caches"][0]["findings"]]


def refusal(guest, *command):
    return guest.lvwc(*(command or ATTACH), "--test", check=5).stderr


def test_the_resume_device_is_refused_and_reported(vg):
    vg.run(f"dmsetup create upper --table '0 65536 linear {DATA} 2048'")
    resume_from(vg, "/dev/mapper/upper")
    said = volumes.refused(vg, *ATTACH)
    assert f"vg/data {HOLDS}" in said
    assert "nohibernate" in said
    assert HOLDS in vg.lvwc(*ATTACH, "--force").stderr
    assert HOLDS in vg.lvwc("health", check=1).stdout
    assert "not hibernating" in vg.run(f"{HIBERNATE_CACHES} empty", check=1).stderr
    # A move makes hibernation no worse. It is refused only because this guest has no initramfs.
    moved = vg.lvwc("evacuate", "--test", "--json", "--force", *PMEM).json()
    assert moved["plans"][0]["risks"] == ["boot"]
    resume_from(vg, PLAIN[0])
    assert codes(vg) == []
    vg.lvwc(*DETACH)


def test_each_place_that_names_a_resume_device(vg):
    vg.run(f"mkswap -q -U {UUID} {DATA}; udevadm settle")
    vg.lvwc(*ATTACH, "--test")
    vg.run(["swapon", DATA])
    assert "a swap in /proc/swaps" in refusal(vg)
    for setting in ("none", PLAIN[0]):
        vg.put(RESUME_CONF, f"# RESUME={DATA}\nRESUME={setting}\n")
        vg.lvwc(*ATTACH, "--test")
    vg.run(["swapoff", DATA])

    vg.put(RESUME_CONF, f'RESUME="UUID={UUID}"\n')
    assert f"{HOLDS}, UUID={UUID} (named in {RESUME_CONF})" in refusal(vg)
    vg.run("lvchange -an vg/data; udevadm settle")
    assert "may hold the resume device" in refusal(vg)
    vg.run(["rm", RESUME_CONF])
    vg.put("/etc/default/grub", 'GRUB_CMDLINE_LINUX="resume=/dev/mapper/vg-data quiet"\n')
    assert f"vg/data {HOLDS}" in refusal(vg)
    vg.put("/etc/default/grub", 'GRUB_CMDLINE_LINUX="resume=/dev/vg/new"\n')
    vg.lvwc(*ATTACH, "--test")
    create = ("lvcreate", "-y", "--type", "writecache", "--cachevol", "fast", "-L", "8M")
    assert f"vg/new {HOLDS}" in refusal(vg, *create, "-n", "new", "vg")


STACKS = {
    "a swap file": f"""
        lvcreate -q -Zn -n data -L 64M vg; mkfs.ext4 -q {DATA}; mount -o X-mount.mkdir {DATA} /mnt/d
        dd if=/dev/zero of='/mnt/d/a swap' bs=1M count=4; mkswap '/mnt/d/a swap'
        swapon '/mnt/d/a swap'
    """,
    "a PV": f"""
        lvcreate -q -Zn -n data -L 64M vg
        echo 'devices {{ scan_lvs = 1 }}' >/etc/lvm/lvmlocal.conf
        vgcreate -q inner {DATA}; lvcreate -q -Zn -n swap -L 8M inner
        echo RESUME=/dev/inner/swap >{RESUME_CONF}
    """,
    "a closed LUKS device": f"""
        lvcreate -q -Zn -n data -L 64M vg; echo key >/tmp/key
        cryptsetup -q luksFormat --pbkdf pbkdf2 --pbkdf-force-iterations 1000 -d /tmp/key {DATA}
        echo RESUME=/dev/mapper/cryptswap >{RESUME_CONF}
    """,
    "a thin volume": """
        lvcreate -q -T -L 32M vg/data -V 8M -n swap
        stat -Lc %Hr:%Lr /dev/vg/swap >/sys/power/resume
    """,
    "an inactive thin volume": """
        lvcreate -q -T -L 32M vg/data -V 8M -n swap; vgchange -q -an vg; mkdir /etc/dracut.conf.d
        echo 'kernel_cmdline+=" resume=/dev/vg/swap "' >/etc/dracut.conf.d/resume.conf
    """,
    "a loop device": f"""
        lvcreate -q -Zn -n data -L 64M vg; mkfs.ext4 -q {DATA}; mount -o X-mount.mkdir {DATA} /mnt/d
        truncate -s 8M /mnt/d/file; modprobe loop; losetup /dev/loop0 /mnt/d/file
        echo RESUME=7:0 >{RESUME_CONF}
    """,
}


@pytest.mark.full
@pytest.mark.parametrize("stack", STACKS)
def test_the_resume_device_counts_at_any_depth(guest, stack):
    guest.run(f"mkdir -p /etc/initramfs-tools/conf.d; vgcreate -q vg {PLAIN[0]}\n{STACKS[stack]}")
    assert " the resume device" in guest.lvwc(*CACHE, "vg/data", check=5).stderr
    assert "writecache" not in volumes.layout(guest).values()


@pytest.mark.full
@pytest.mark.spoils_guest
@pytest.mark.every_case
def test_the_kernel_s_command_line(guest):
    def boot(options):
        vmlinuz = image.kernel(guest.machine.kernel).vmlinuz
        guest.reboot(Boot(vmlinuz, guest.slot.scratch / "initrd", f"cryptomgr.notests {options}"))

    make_vg(guest)
    boot("resume=/dev/vg/data")
    assert "named in /proc/cmdline" in refusal(guest)
    boot("resume=/dev/vg/data nohibernate")
    guest.lvwc(*ATTACH)


@pytest.mark.full
@pytest.mark.parametrize("dm_cache", [False, True])
def test_advice_has_no_command_for_the_resume_device(vg, dm_cache):
    if dm_cache:
        vg.run("lvconvert -qy --type cache --cachevol fast vg/data")
    resume_from(vg, DATA)
    Writer(vg, DATA, 4000, pause=0, read_back=False).start()
    advice = vg.lvwc("advise", "--json", "--duration", "1.5s", "vg/data").json()
    assert advice["command"] is None, advice
    assert HOLDS in " ".join(advice["reasons"])


@pytest.mark.full
def test_pools_and_snapshot_origins_are_emptied_and_cache_again(guest):
    def used():
        guest.run("""
            for lv in thin a-b; do
                dd if=/dev/urandom of=/dev/v-g/$lv bs=4k count=8 oflag=direct
            done
        """)
        lines = guest.run("dmsetup status --target writecache").stdout.splitlines()
        return [line.split()[5] != line.split()[6] for line in lines if " writecache " in line]

    guest.run(f"""
        vgcreate -q v-g {PLAIN[0]}
        lvcreate -q -T -L 32M v-g/pool -V 8M -n thin; lvcreate -q -n a-b -L 16M v-g
        for lv in pool a-b; do lvwc {" ".join(CACHE)} v-g/$lv; done
        lvcreate -q -s -n snap -L 8M v-g/a-b
    """)
    assert used() == [True, True]
    guest.run(f"{HIBERNATE_CACHES} empty")
    assert used() == [False, False]
    guest.run(f"{HIBERNATE_CACHES} resume")
    assert used() == [True, True]


def test_ssd_mode_needs_the_unit_on_a_machine_that_hibernates(guest):
    make_vg(guest, cache=PLAIN[0])
    resume_from(guest, PLAIN[1])
    assert "lvwc-hibernate.service" in refusal(guest)
    guest.lvwc(*ATTACH, "--force")
    assert codes(guest) == ["hibernation_unguarded"]
    guest.run("mkdir -p /run/systemd/system")
    assert codes(guest) == []


@pytest.mark.full
@pytest.mark.spoils_guest
@pytest.mark.machine(kernel="6.12")
@pytest.mark.parametrize(
    ("cache", "emptied", "survives"),
    [
        (PLAIN[0], False, False),
        (PLAIN[0], True, True),
        (PMEM[0], False, True),
        (PMEM[0], True, True),
    ],
)
def test_a_cache_beside_the_resume_device(guest, cache, emptied, survives):
    """The first row shows the kernel's fault, by which the others know that they meet it."""
    make_vg(guest, cache=cache, cached="max_age=6000")
    # Writing the image takes longer than max_age, so the cache is written back behind it.
    guest.run(f"dmsetup create swap --table '0 2000000 delay {PLAIN[1]} 0 0 {PLAIN[1]} 0 2500'")
    resume_from(guest, SWAP)
    same = guest.run(f"""
        mkswap -q {SWAP}; swapon {SWAP}; echo test_resume >/sys/power/disk
        head -c 4M /dev/urandom >old; head -c 4M /dev/urandom >new
        dd if=old of={DATA} bs=1M oflag=direct conv=fsync
        {HIBERNATE_CACHES + " empty" if emptied else ""}
        echo disk >/sys/power/state
        {HIBERNATE_CACHES + " resume" if emptied else ""}
        dd if=new of={DATA} bs=1M oflag=direct conv=fsync
        dmsetup status vg-data >status
        lvchange --refresh vg/data
        dd if={DATA} of=found bs=1M count=4 iflag=direct
        cmp -s new found && echo yes || echo no
    """).stdout.split()[-1]
    assert "hibernation exit" in guest.kernel_log()
    assert (same == "yes") == survives
    total, free = guest.read("/tmp/status").split()[4:6]
    assert total != free, "it does not cache again"
