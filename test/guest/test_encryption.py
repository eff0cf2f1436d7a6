# SPDX-License-Identifier: LGPL-2.1-or-later
"""A cache never holds in the clear what its origin encrypts, and one that did is zeroed."""

import signal
from itertools import cycle

import pytest

from harness import ATTACH, DATA, DETACH, MIB, PLAIN, PMEM, SLOW, Writer, dm, tripwire, volumes
from harness.faults import FaultyDisk

SECRET = b"nobody may read this "
CACHE = ("lvconvert", "-y", "--type", "writecache", "--cachesize", "8M", "vg/data", "--cachedevice")
CREATE = ("lvcreate", "-y", "--type", "writecache", "-n", "new", "-L", "8M", "--cachesize", "8M")
REPLACE = ("replace", "-y", "vg/data", "--cachedevice", "/dev/mapper/ssd", "--cachesize", "8M")
SAFE = "/dev/mapper/safe"


def luks(device, name):
    cheap = "--pbkdf pbkdf2 --pbkdf-force-iterations 1000 --luks2-keyslots-size 1M --offset 8192"
    return f"""
        echo key >/tmp/key
        cryptsetup -q luksFormat --sector-size 512 {cheap} -d /tmp/key {device}
        cryptsetup open -d /tmp/key {device} {name}
    """


def crypt(device, name):
    """A bare table has no UUID that would give it away."""
    return (
        f"dmsetup create {name} --table '0 400000 crypt aes-xts-plain64 {'ab' * 32} 0 {device} 0'\n"
    )


def encrypted_vg(guest, disk=PLAIN[0]):
    guest.run(f"""
        {crypt(disk, "safe")}
        vgcreate -q vg {SAFE}
        lvcreate -q -Zn -n data -L 64M vg
    """)


def expose(guest, cachevol=f"vg {PMEM[0]}", pvs=PMEM):
    """Forces a bare cachevol on the volume, which then takes the secret."""
    encrypted_vg(guest)
    guest.put("/tmp/secret", (SECRET * MIB)[: 3 * MIB])
    guest.run(f"""
        vgextend -q vg {" ".join(pvs)}
        lvcreate -q -an -Zn -n fast -L 8M {cachevol}
        lvwc {" ".join(ATTACH)} --force
        dd if=/tmp/secret of={DATA} bs=1M oflag=direct conv=fsync
    """)
    assert leaks(guest)


def leaks(guest):
    """The devices on which the host can read the secret."""
    devices = guest.snapshot().items()
    return [name for name, chunks in devices if any(SECRET in each for each in chunks.values())]


def assert_intact(guest):
    guest.run(f"lvchange -ay vg/data; dd if={DATA} bs=1M count=3 iflag=direct | cmp - /tmp/secret")


def codes(guest):
    return [each["code"] for each in guest.lvwc("status", "--json").json()["caches"][0]["findings"]]


def test_every_way_to_a_bare_cache_is_refused(guest):
    guest.run(f"{luks(PLAIN[0], 'safe')} {crypt(PLAIN[1], 'ssd')}")
    guest.run(f"vgcreate -q vg {SAFE}; lvcreate -q -Zn -n data -L 64M vg")
    said = volumes.refused(guest, *CACHE, PMEM[0])
    assert f"vg/data is encrypted on {SAFE}, and a cache on {PMEM[0]}" in said
    assert "cache's PV inside LUKS" in said
    assert "LUKS on top" in said
    assert "in the clear" in volumes.refused(guest, *CACHE, PMEM[0], "--partition", "--test")
    assert "in the clear" in volumes.refused(guest, *CREATE, "--cachedevice", PMEM[0], "vg")

    guest.lvwc(*CACHE, "/dev/mapper/ssd")
    assert codes(guest) == []
    replace = ("replace", "-y", "vg/data", "--cachedevice", PMEM[0], "--cachesize", "8M")
    assert "in the clear" in volumes.refused(guest, *replace)
    assert "in the clear" in volumes.refused(guest, "evacuate", "-y", "/dev/mapper/ssd", PMEM[0])
    assert "scrub" not in guest.lvwc(*DETACH, "--test", "--json").stdout
    assert "in the clear" in guest.lvwc(*replace, "--force").stderr
    assert codes(guest) == ["plaintext"]


def test_health_reports_a_bare_cache_and_a_killed_detach_still_zeroes_it(guest):
    expose(guest)
    assert "in the clear" in guest.lvwc("health", check=1).stdout
    assert "zero all 8 MiB of vg/fast_cvol" in guest.lvwc(*DETACH, "--test").output
    # Two writes erase the superblock, and the third is the first of the zeros.
    killed = tripwire.signal_before(guest, tripwire.Call("write", 3), ("lvwc", *DETACH))
    assert killed.returncode == -signal.SIGKILL
    guest.lvwc("lvconvert", "--uncache", "vg/data")
    assert leaks(guest) == []
    assert_intact(guest)


def test_a_cache_is_zeroed_when_its_origin_is_closed_for_good(guest):
    expose(guest)
    guest.run("vgchange -q -an vg; udevadm settle; dmsetup remove safe")
    guest.lvwc("lvconvert", "-y", "--uncache", "--discard-cached-writes", "vg/data")
    assert leaks(guest) == []


@pytest.mark.parametrize("command", [DETACH, REPLACE], ids=["detach", "replace"])
@pytest.mark.parametrize("way_out", ["repair", pytest.param("force", marks=pytest.mark.full)])
def test_a_cachevol_that_cannot_be_zeroed_is_not_let_go(guest, command, way_out):
    disk = FaultyDisk(guest, PLAIN[2])
    expose(guest, f"vg {disk.path}", [disk.path])
    guest.run(crypt(PLAIN[1], "ssd") + "vgextend -q vg /dev/mapper/ssd; lvwc flush vg/data")
    disk.fail_block(2 * MIB)
    refused = guest.lvwc(*command, "--json", check=5)
    assert "in the clear" in refused.stderr
    assert refused.json()["risks"] == ["plaintext"]
    assert "[fast_cvol]" in volumes.layout(guest)
    assert_intact(guest)
    if way_out == "repair":
        disk.repair()
        guest.lvwc(*command)
        assert leaks(guest) == []
    else:
        assert "in the clear" in guest.lvwc(*command, "--force").stderr
    assert "[fast_cvol]" not in volumes.layout(guest)
    assert_intact(guest)


@pytest.mark.full
def test_no_leg_is_zeroed_while_another_keeps_its_superblock(guest):
    disk = FaultyDisk(guest, PLAIN[2])
    legs = [PLAIN[1], disk.path]
    expose(guest, f"--type raid1 --nosync -y vg {' '.join(legs)}", legs)
    guest.run("lvwc flush vg/data; vgchange -q -an vg")
    disk.fail_writes()
    discard = ("lvconvert", "-y", "--uncache", "--discard-cached-writes", "vg/data")
    assert "in the clear" in guest.lvwc(*discard, check=5).stderr
    assert leaks(guest) == list(PLAIN[1:3])
    disk.repair()
    assert_intact(guest)
    guest.lvwc(*discard)
    assert leaks(guest) == []


@pytest.mark.parametrize("state", ["-ay", pytest.param("-an", marks=pytest.mark.full)])
def test_what_is_left_of_a_lost_cachevol_is_named(guest, state):
    expose(guest, f"-i2 vg {' '.join(PMEM)}")
    guest.run(f"lvwc flush vg/data; vgchange -q {state} vg")
    guest.medium(PMEM[1]).erase()
    discard = ("lvconvert", "-y", "--uncache", "--discard-cached-writes", "vg/data")
    assert f"in the clear on {PMEM[0]}" in volumes.refused(guest, *discard)
    assert f"erase {PMEM[0]} afterwards" in guest.lvwc(*discard, "--force").stderr
    assert_intact(guest)


ORIGINS = {
    "one leg": f"""
        {crypt(PLAIN[0], "safe")} vgcreate -q vg {SAFE} {PLAIN[1]}
        lvcreate -qy --type raid1 --nosync -n data -L 16M vg
    """,
    "a later segment, inactive": f"""
        {crypt(PLAIN[0], "safe")} vgcreate -q vg {SAFE} {PLAIN[1]}
        lvcreate -q -an -Zn -n data -L 16M vg {PLAIN[1]}; lvextend -q -L +4M vg/data {SAFE}
    """,
    "under md": f"""
        {luks(PLAIN[0], "safe")}
        mdadm -C /dev/md0 -R -e 1.2 -l 1 -n 2 --assume-clean {SAFE} {PLAIN[1]}
        vgcreate -q vg /dev/md0; lvcreate -q -Zn -n data -L 16M vg
    """,
    "under a loop device": f"""
        {crypt(PLAIN[0], "safe")} mkfs.ext4 -q {SAFE}; mount -o X-mount.mkdir {SAFE} /mnt/safe
        truncate -s 64M /mnt/safe/pv; losetup /dev/loop0 /mnt/safe/pv
        vgcreate -q vg /dev/loop0; lvcreate -q -Zn -n data -L 16M vg
    """,
    "a thin pool": f"""
        {crypt(PLAIN[0], "safe")} vgcreate -q vg {SAFE}; lvcreate -q -T -L 16M vg/data
    """,
}


@pytest.mark.full
@pytest.mark.parametrize("origin", ORIGINS)
def test_encryption_counts_at_any_depth(guest, origin):
    guest.run("modprobe loop\n" + ORIGINS[origin])
    assert "in the clear" in guest.lvwc(*CACHE, PMEM[0], check=5).stderr
    assert "writecache" not in volumes.layout(guest).values()
    if "loop" in origin:
        guest.run("vgchange -an vg; losetup -d /dev/loop0")


@pytest.mark.full
def test_one_bare_leg_of_a_cache_is_enough_and_plain_pvs_need_nothing(guest):
    encrypted_vg(guest)
    guest.run(f"""
        {crypt(PLAIN[1], "ssd")} {crypt(PLAIN[2], "leg")}
        mdadm -C /dev/md0 -R -e 1.2 -l 1 -n 2 --assume-clean /dev/mapper/leg {PLAIN[3]}
        vgextend -q vg /dev/mapper/ssd {PLAIN[4]}
        lvcreate -qy -an --type raid1 --nosync -n fast -L 8M vg /dev/mapper/ssd {PLAIN[4]}
    """)
    assert f"a cache on {PLAIN[4]}" in guest.lvwc(*ATTACH, check=5).stderr
    assert "a cache on /dev/md0" in guest.lvwc(*CACHE, "/dev/md0", check=5).stderr
    for test in (["--test"], []):
        guest.lvwc(*CREATE, *test, "--cachedevice", PMEM[0], "vg", PLAIN[4])
    guest.run(luks("/dev/vg/new", "above"))
    assert codes(guest) == []


@pytest.mark.full
@pytest.mark.parametrize("state", ["-ay", "-an"])
@pytest.mark.parametrize("kind", ["", "--type raid1 --nosync -y", "-i2"])
def test_every_leg_is_zeroed_active_or_not(guest, kind, state):
    expose(guest, f"{kind} vg {' '.join(PMEM)}")
    guest.run(f"lvwc flush vg/data; lvchange {state} vg/data")
    guest.lvwc(*DETACH)
    assert leaks(guest) == []
    assert_intact(guest)


@pytest.mark.full
@pytest.mark.time_limit(1500)
@pytest.mark.parametrize("operation", ["detach", "replace"])
def test_a_second_run_after_a_kill_or_an_interrupt_leaves_nothing(guest, operation):
    command = ("lvwc", *{"detach": DETACH, "replace": REPLACE}[operation])

    def prepare():
        guest.reset()
        expose(guest)
        guest.run(crypt(PLAIN[1], "ssd") + "vgextend -q vg /dev/mapper/ssd")

    prepare()
    writes = [call for call in tripwire.trace(guest, command) if call.kind == "write"]
    assert leaks(guest) == []
    # The last of them store the metadata on each PV, and those before zero the cachevol.
    for call, number in zip(writes[-14:], cycle((signal.SIGKILL, signal.SIGINT))):
        prepare()
        ended = tripwire.signal_before(guest, call, command, number)
        assert ended.returncode == -signal.SIGKILL or number == signal.SIGINT, ended
        assert ended.returncode or leaks(guest) == []
        assert_intact(guest)
        guest.run(command)
        assert leaks(guest) == [], call
        assert_intact(guest)


@pytest.mark.full
def test_advice_names_only_an_encrypted_place(guest):
    def advise():
        return guest.lvwc("advise", "--json", "--duration", "1.5s", "vg/data").json()

    encrypted_vg(guest, SLOW)
    writer = Writer(guest, DATA, 500, pause=0, read_back=False).start()
    advice = advise()
    assert (advice["recommend"], advice["command"]) == (True, None), advice
    assert "its cache must be too" in " ".join(advice["reasons"])
    guest.run(luks(PMEM[0], "fast"))
    advice = advise()
    assert "/dev/mapper/fast" in (advice["command"] or ""), advice
    guest.run(advice["command"], pty=True, stdin="y\n")
    assert dm.is_cached(guest, "vg/data")
    writer.verify()
