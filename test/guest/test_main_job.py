# SPDX-License-Identifier: LGPL-2.1-or-later
"""Attach, tune, report and detach."""

import re

import pytest

from harness import (
    ATTACH,
    CACHED_DEVICES,
    DATA,
    DETACH,
    DISK_4KN,
    PLAIN,
    PMEM,
    Writer,
    demo,
    dm,
    make_vg,
    volumes,
)

TUNE = ("lvchange", "--cachesettings", "high_watermark=10 low_watermark=5", "vg/data")


def run_natively(guest, *arguments):
    """Stock LVM may be asked which devices are PVs, and nothing else."""
    strace = ["strace", "-f", "--seccomp-bpf", "-qq", "-o", "/tmp/trace", "-e", "execve"]
    result = guest.run([*strace, "lvwc", *arguments])
    first, *others = re.findall(r"execve\(.*?\[(.*?)\]", guest.read("/tmp/trace"))
    assert first.startswith('"lvwc"')
    assert all(re.search(r'"pvs"|modprobe"', argv) for argv in others), others
    return result


@pytest.mark.both_debians
def test_four_commands_under_a_mounted_xfs(guest):
    make_vg(guest, mkfs="mkfs.xfs -q")
    volumes.mount(guest)
    guest.run("dd if=/dev/zero of=/mnt/data/log bs=4k count=256 conv=fsync")
    writer = Writer(guest, "/mnt/data/log", 256).start()

    run_natively(guest, *ATTACH)
    assert dm.cache_table(guest, "vg/data").mode == "p"
    writer.wait_for(100)
    assert dm.cache_status(guest, "vg/data").used

    run_natively(guest, *TUNE)
    assert dm.cache_table(guest, "vg/data").options == {"high_watermark": 10, "low_watermark": 5}
    assert guest.lvwc("table", "vg/data").stdout.strip() == dm.table(guest, "vg/data")
    row = run_natively(guest, "lvs").stdout.splitlines()[1].split()
    assert {"data", "pmem", "10", "5"} <= set(row)
    writer.wait_for(100)

    run_natively(guest, *DETACH)
    writer.wait_for(20)
    writer.verify()
    volumes.assert_consistent(guest)
    volumes.assert_detached(guest)
    guest.run(f"umount /mnt/data; xfs_repair -n {DATA}")


def test_an_inactive_volume_stays_inactive(guest):
    make_vg(guest, active=False)
    for command in (ATTACH, TUNE):
        guest.lvwc(*command)
        dm.assert_none_mapped(guest)
    guest.lvwc("lvchange", "-ay", "vg/data")
    writer = Writer(guest, DATA, 300).fill()
    guest.lvwc("lvchange", "-an", "vg/data")
    dm.assert_none_mapped(guest)

    guest.lvwc(*DETACH)
    dm.assert_none_mapped(guest)
    guest.stock("lvchange", "-ay", "vg/data")
    volumes.assert_detached(guest)
    writer.verify()


def test_asking_for_what_holds_writes_nothing(vg):
    for command in (ATTACH, ("lvchange", "-ay", "vg/data"), ("lvchange", "-an", "vg/data"), DETACH):
        vg.lvwc(*command)
        with volumes.unchanged(vg):
            assert "already" in vg.lvwc(*command).stdout
            assert vg.lvwc(*command, "--json").json()["changed"] is False


def test_uncache_removes_the_cachevol(cached):
    writer = Writer(cached, DATA, 300).fill()
    cached.lvwc("lvconvert", "--uncache", "vg/data")
    assert volumes.layout(cached) == {"data": "linear"}
    dm.assert_settled(cached, "vg/data")
    writer.verify()


def test_a_cachevol_used_again_replays_nothing(cached):
    writer = Writer(cached, DATA, 100).fill()
    cached.lvwc(*DETACH)
    writer.fill()
    cached.lvwc(*ATTACH)
    assert dm.cache_status(cached, "vg/data").used == 0
    writer.verify()


def test_activation_makes_links_for_the_visible_volume_only(guest):
    make_vg(guest, cached="", active=False)
    guest.lvwc("lvchange", "-ay", "vg/data")
    assert guest.listdir("/dev/vg") == ["data"]
    writer = Writer(guest, DATA).start()
    guest.lvwc("lvchange", "--refresh", "vg/data")
    guest.lvwc("lvchange", "-an", "vg/data", check=5)
    dm.assert_settled(guest, *CACHED_DEVICES)
    writer.wait_for(100)
    writer.verify()
    guest.lvwc("lvchange", "-an", "vg/data")
    assert guest.listdir("/dev/mapper") == ["control"]
    assert not guest.exists(DATA)


@pytest.mark.parametrize(
    ("origin", "cache", "mode"),
    [(PLAIN[0], PLAIN[1], "s"), (DISK_4KN, PMEM[0], "p")],
    ids=["ssd cache", "4Kn origin"],
)
def test_other_devices(guest, origin, cache, mode):
    guest.run(f"""
        vgcreate --config devices/allow_mixed_block_sizes=1 vg {origin} {cache}
        lvcreate -n data -L 64M vg {origin}; lvcreate -an -Zn -n fast -L 32M vg {cache}
    """)
    writer = Writer(guest, DATA).start()
    for command in (ATTACH, TUNE):
        guest.lvwc(*command)
        assert dm.cache_table(guest, "vg/data").mode == mode
        writer.wait_for(100)
    guest.lvwc(*DETACH)
    writer.verify()
    volumes.assert_consistent(guest)
    volumes.assert_detached(guest)


@pytest.mark.parametrize("active", [True, False], ids=["live", "inactive"])
def test_the_test_flag_writes_nothing(guest, active):
    def rehearse(*command):
        with volumes.unchanged(guest):
            assert guest.lvwc(*command, "--test", "--json").json()["changed"] is True
            return guest.lvwc(*command, "--test").stdout

    def lvm_files():
        return guest.run("find /etc/lvm -type f -printf '%p %T@\\n'").stdout

    make_vg(guest, active=active)
    before = lvm_files()
    assert " writecache p " in rehearse(*ATTACH)
    assert lvm_files() == before

    guest.run(f"lvwc {' '.join(ATTACH)}; lvwc lvchange -ay vg/data")
    Writer(guest, DATA, 100).fill()
    if not active:
        guest.lvwc("lvchange", "-an", "vg/data")
    before = lvm_files()
    assert "high_watermark 10 low_watermark 5" in rehearse(*TUNE)
    rehearse("lvconvert", "--uncache", "vg/data")
    rehearse("lvchange", "-an" if active else "-ay", "vg/data")
    assert lvm_files() == before
    if active:
        # A cleaner message would not show in the table, but would empty the cache.
        assert dm.cache_status(guest, "vg/data").used == 100


@pytest.mark.full
def test_the_demo(guest, capsys):
    demo.run(guest)
    shown = capsys.readouterr().out
    print(shown)
    assert "pmem" in shown
    assert "from 512 to 4096 bytes" in shown
    assert len(re.findall(r"the cache: [\d,]+ IOPS", shown)) == 2
