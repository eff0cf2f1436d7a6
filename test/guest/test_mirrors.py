# SPDX-License-Identifier: LGPL-2.1-or-later
"""A mirrored cache is made, changed and mended by one command, and outlives a device."""

import shlex

import pytest

from harness import MIB, PLAIN, PMEM, FaultyDisk, Writer, dm, grub, mirrors, server, volumes
from harness import wait_until as until
from harness.kernel_faults import LOSES_WRITES
from harness.mirrors import assert_on, attach, make_volume, on
from harness.pulling import scsi_disks
from harness.remedies import recommended
from harness.volumes import refused
from harness.walk.foresight import assert_foretold

A, B, C = PLAIN[1:4]
AT_BOOT = '"$(dirname "$(command -v lvwc)")/../libexec/lvwc/activate-degraded"'


def change(guest, *command):
    """The dry run foresees it, and a second run has nothing to do."""
    test = guest.lvwc(*command, "--json", "--test")
    real = guest.lvwc(*command, "--json")
    assert_foretold(test, real)
    assert not guest.lvwc(*command, "--json").json()["changed"]
    return real


def replace(guest, *options):
    return change(guest, "replace", "-y", *options, "vg/data")


def cache_mib(guest):
    plan = guest.lvwc("replace", "--json", "--test", "--cachesize", "8M", "vg/data", check=False)
    return plan.json()["before"]["cache_size"] // MIB


def mend_as_printed(guest, device, volume="vg/data"):
    report = guest.lvwc("status", volume).stdout
    (command,) = {each for each in recommended(report) if "DEVICE" in each}
    words = shlex.split(command.replace("DEVICE", device))
    change(guest, *words[1:], "-y")


@pytest.mark.both_debians
@pytest.mark.parametrize("leg", [0, pytest.param(1, marks=pytest.mark.full)])
def test_a_leg_is_pulled_under_a_writer(guest, leg):
    writer = make_volume(guest)
    with scsi_disks(guest, 1) as (disk,):
        command = attach(*((A, disk.path) if leg else (disk.path, A)))
        if guest.machine.kernel == "5.10":
            # A mirror runs in ssd mode, in which that kernel would not survive the power cut.
            assert LOSES_WRITES in refused(guest, *command)
            return
        change(guest, *command)
        assert_on(guest, disk.path, A)
        writer.start().wait_for(20)
        disk.pull()
        writer.wait_for(20)
        report = guest.lvwc("health", check=1).stdout
        assert f"{disk.path} is gone" in report
        mend_as_printed(guest, B)
        assert_on(guest, A, B)
        guest.lvwc("health")
        grub.assert_readable(guest)
        writer.wait_for(20)
        assert dm.cache_status(guest, "vg/data").used
        guest.power_cut()
    guest.boot()
    guest.stock("vgchange", "-ay", "--activationmode", "complete")
    writer.verify()


def test_a_plain_cache_becomes_a_mirror_and_plain_again(guest):
    writer = make_volume(guest).start()
    guest.lvwc(*attach(A))
    replace(guest, "--cachemirrors", 1, *on(B))
    assert_on(guest, A, B)
    replace(guest, "--cachesize", "24M")
    assert_on(guest, A, B)
    assert "--cachemirrors" in guest.lvwc("replace", *on(C), "vg/data", check=3).stderr
    replace(guest, "--cachemirrors", 0)
    assert_on(guest, A)
    assert cache_mib(guest) == 24
    writer.verify()


@pytest.mark.full
def test_two_legs_never_share_a_device(guest):
    make_volume(guest)
    guest.run(f"printf ',64M\\n,64M\\n' | sfdisk -q {A}; udevadm settle")
    assert f"would both be lost with {A}" in refused(guest, *attach(f"{A}1", f"{A}2"))
    assert "2 different devices, not 1" in refused(guest, *attach(B, B), code=3)
    guest.run(f"dmsetup create upper --table '0 100000 linear {A}2 0'")
    assert f"lost with {A}" in refused(guest, *attach(f"{A}1", "/dev/mapper/upper"))
    guest.run(f"vgextend -q vg {A}1 {B} {C}; pvchange -q --addtag fast {A}1 {B} {C}")
    tagged = ("--cachedevice", "@fast", "--cachemirrors", 1, "--cachesize", "16M", "vg/data")
    change(guest, "lvconvert", "--type", "writecache", *tagged)
    assert mirrors.legs(guest) == [B, C]
    assert "different devices" in refused(guest, "replace", "--cachemirrors", 2, "vg/data", code=3)
    assert "name another device" in refused(guest, "evacuate", "-y", B, C)


@pytest.mark.full
def test_lvcreate_makes_three_copies_over_both_kinds_of_device(guest):
    guest.run(f"vgcreate -q vg {mirrors.ORIGIN}")
    place = (*on(PMEM[0], A, B), "--cachemirrors", 2, "--cachesize", "16M")
    made = change(guest, "lvcreate", "-y", "--type", "writecache", "-L32M", "-ndata", *place, "vg")
    assert "runs in ssd mode" in made.stderr
    assert_on(guest, PMEM[0], A, B)
    writer = Writer(guest, volumes.DATA, 64).fill()
    guest.stock("vgchange", "-an", "vg")
    replace(guest, "--cachemirrors", 1)
    dm.assert_none_mapped(guest)
    guest.stock("vgchange", "-ay", "vg")
    again = guest.lvwc("lvconvert", "--uncache", "vg/data").stdout
    dm.assert_settled(guest, "vg/data")
    guest.run(recommended(again)[0])
    assert_on(guest, PMEM[0], A)
    writer.verify()


@pytest.mark.full
def test_whole_devices_in_a_full_volume_group(guest):
    writer = make_volume(guest, "").start()
    with scsi_disks(guest, 4) as disks:
        first, second, third, fourth = (disk.path for disk in disks)
        guest.lvwc(*attach(first, size=""))
        assert cache_mib(guest) == 60
        replace(guest, "--cachemirrors", 1, *on(second))
        assert_on(guest, first, second)
        disks[0].pull()
        replace(guest, *on(third))
        assert_on(guest, second, third)
        assert guest.lvwc("evacuate", "-y", second, fourth).stdout.endswith("is now free\n")
        assert_on(guest, third, fourth)
        assert cache_mib(guest) == 52
        writer.verify()


@pytest.mark.full
def test_a_boot_without_one_leg(guest):
    writer = make_volume(guest)
    guest.lvwc(*attach(A, B))
    writer.fill()
    guest.stock("vgchange", "-an", "vg")
    stale = guest.medium(A).save()
    guest.medium(A).erase()
    guest.stock("lvchange", "-ay", "vg/data", check=5)
    guest.put("/etc/lvm/lvmlocal.conf", "activation { auto_activation_volume_list = [] }\n")
    guest.run(AT_BOOT)
    dm.assert_none_mapped(guest)
    guest.put("/etc/lvm/lvmlocal.conf", "")
    assert "is degraded" in guest.run(AT_BOOT).stderr
    writer.verify()
    writer.fill()
    assert "has lost 1 of its 2 legs" in guest.lvwc("health", check=1).stdout

    # The leg that has missed those writes must not stand in for the other.
    guest.lvwc("lvchange", "-an", "vg/data")
    current = guest.medium(B).save()
    guest.medium(B).erase()
    guest.medium(A).restore(stale)
    assert "no leg in sync" in guest.run(AT_BOOT, check=1).stderr
    guest.lvwc("replace", "-y", "--cachemirrors", 0, *on(C), "vg/data", check=5)
    assert "vg-data" not in dm.devices(guest)
    guest.take_down()
    guest.medium(A).erase()
    guest.medium(B).restore(current)

    guest.run(AT_BOOT)
    replace(guest, *on(C))
    guest.stock("vgchange", "-an", "vg")
    guest.stock("vgchange", "-ay", "--activationmode", "complete", "vg")
    assert_on(guest, B, C)
    writer.verify()


@pytest.mark.full
def test_a_leg_that_was_late_for_one_boot_is_there_for_the_next(guest):
    """Its PV stays stored as missing, so lvm would repair that leg in place of a lost one."""
    writer = make_volume(guest)
    with scsi_disks(guest, 2) as (late, other):
        guest.lvwc(*attach(late.path, other.path))
        guest.stock("vgchange", "-an", "vg")
        late.pull()
        guest.run(AT_BOOT)
        writer.fill()
        guest.lvwc("lvchange", "-an", "vg/data")
        late.put_back()
        guest.run(AT_BOOT)
        writer.verify()
        until(lambda: mirrors.state(guest) == "AA", "the rebuild")
        other.pull()
        writer.fill()
        said = refused(guest, "replace", "-y", *on(C), "vg/data")
        guest.run(recommended(said)[0])
        replace(guest, *on(C))
        assert_on(guest, late.path, C)
        writer.verify()


@pytest.mark.full
def test_a_leg_that_returns_is_not_trusted_until_it_is_in_sync(guest):
    writer = make_volume(guest)
    with scsi_disks(guest, 2) as (first, second):
        guest.lvwc(*attach(first.path, second.path))
        first.pull()
        writer.fill()
        first.put_back()
        guest.run("echo 1 | tee /proc/sys/dev/raid/speed_limit_m?? >/dev/null")
        try:
            guest.lvwc("lvchange", "--refresh", "vg/data")
            assert mirrors.state(guest) == "aA"
            assert f"{first.path} is being rebuilt" in guest.lvwc("health", check=1).stdout
            writer.verify()
        finally:
            guest.run("cd /proc/sys/dev/raid; echo 200000 >speed_limit_max")
            guest.run("cd /proc/sys/dev/raid; echo 1000 >speed_limit_min")
        until(lambda: mirrors.state(guest) == "AA", "the rebuild")
        guest.lvwc("health")
        second.pull()
        writer.verify()
        said = refused(guest, "replace", "-y", "--cachemirrors", 0, "vg/data")
        guest.run("\n".join(recommended(said)))
        assert_on(guest, first.path)
        writer.verify()


@pytest.mark.full
@pytest.mark.every_case
@pytest.mark.parametrize("leg", [0, 1])
def test_a_device_that_stays_but_fails_writes(guest, leg):
    writer = make_volume(guest)
    faulty = FaultyDisk(guest, A)
    guest.lvwc(*attach(*((B, faulty.path) if leg else (faulty.path, B))))
    writer.start()
    faulty.fail_writes(metadata=True)
    until(lambda: "D" in mirrors.state(guest), "the leg to fail")
    report = guest.lvwc("health", check=1).stdout
    assert f"{faulty.path} has failed" in report
    mend_as_printed(guest, C)
    assert mirrors.legs(guest) == [B, C]
    guest.lvwc("health")
    writer.verify()


@pytest.mark.full
def test_partitions_of_two_caches_are_mended_moved_and_given_back(guest):
    first = make_volume(guest, "").start()
    guest.run("lvreduce -qfy -L 32M vg/data; lvcreate -q -Zn -n logs -l 100%FREE vg")
    second = Writer(guest, "/dev/vg/logs", 32, pause=0.05).start()
    with scsi_disks(guest, 1) as (disk,):
        change(guest, *attach(disk.path, A), "--partition")
        guest.lvwc(*attach(disk.path, A, volume="vg/logs"), "--partition")
        assert mirrors.legs(guest, "vg/logs") == [f"{disk.path}2", f"{A}2"]
        disk.pull()
        first.wait_for(5)
        mend_as_printed(guest, B)
        assert mirrors.legs(guest) == [f"{A}1", f"{B}1"]

        grub.assert_readable(guest)
        mend_as_printed(guest, B, "vg/logs")
        guest.lvwc("health")

        guest.lvwc("evacuate", "-y", A, C)
        assert mirrors.legs(guest, "vg/logs") == [f"{B}2", f"{C}2"]
        assert not server.partitions(guest, A)
        replace(guest, *on(B, C), "--partition", "--cachesize", "32M")
        assert mirrors.legs(guest) == [f"{B}3", f"{C}3"]
        guest.lvwc("lvconvert", "--uncache", "vg/data", "vg/logs")
        assert not server.partitions(guest, B) + server.partitions(guest, C)
        first.verify()
        second.verify()


@pytest.mark.full
@pytest.mark.parametrize("above", ["thin", "snapshot"])
def test_a_pool_or_an_origin_of_snapshots_outlives_a_leg(guest, above):
    guest.run(f"vgcreate -q vg {mirrors.ORIGIN}")
    if above == "thin":
        guest.run("lvcreate -q -T -L 32M vg/data; lvcreate -q -V 16M -n thin vg/data")
    else:
        guest.run("lvcreate -q -Zn -L 32M -n data vg")
    guest.lvwc(*attach(A, B))
    if above == "snapshot":
        guest.stock("lvcreate", "-s", "-L", "16M", "-n", "old", "vg/data")
    writer = Writer(guest, "/dev/vg/thin" if above == "thin" else volumes.DATA, 64).fill()
    guest.stock("vgchange", "-an", "vg")
    guest.medium(A).erase()
    guest.run(AT_BOOT)
    writer.verify()
    if above == "snapshot":
        guest.stock("vgchange", "-an", "vg")
        guest.run(AT_BOOT)
        assert {"vg-old", "vg-data-real"} < set(dm.devices(guest))
        writer.verify()
        return
    writer.start()
    guest.lvwc("replace", "-y", *on(C), "vg/data")
    writer.stop()
    guest.lvwc("health")
    guest.stock("vgchange", "-an", "vg")
    guest.stock("vgchange", "-ay", "--activationmode", "complete", "vg")
    writer.verify()


@pytest.mark.full
def test_a_leg_is_mended_under_a_snapshot(guest):
    writer = make_volume(guest)
    with scsi_disks(guest, 1) as (disk,):
        guest.lvwc(*attach(disk.path, A))
        guest.stock("lvcreate", "-s", "-L", "16M", "-n", "old", "vg/data", mirrors.ORIGIN)
        writer.start()
        disk.pull()
        writer.wait_for(20)
        mend_as_printed(guest, B)
        assert mirrors.legs(guest) == [A, B]
        guest.lvwc("health")
        writer.verify()


@pytest.mark.full
def test_a_failed_leg_leaves_a_device_that_has_other_volumes(guest):
    writer = make_volume(guest)
    faulty = FaultyDisk(guest, A)
    guest.lvwc(*attach(faulty.path, B))
    guest.stock("lvcreate", "-an", "-Zn", "-l1", "-n", "other", "vg", faulty.path)
    writer.start()
    faulty.fail_writes()
    until(lambda: "D" in mirrors.state(guest), "the leg to fail")
    mend_as_printed(guest, C)
    assert mirrors.legs(guest) == [B, C]
    guest.stock("lvchange", "-ay", "--activationmode", "complete", "vg/other")
    writer.verify()
