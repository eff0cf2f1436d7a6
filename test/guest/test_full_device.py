# SPDX-License-Identifier: LGPL-2.1-or-later
"""A cache on a full device is resized in the place of its partition, wherever the command ends."""

import signal

import pytest

from harness import MIB, PLAIN, PMEM, dm, server, tripwire, volumes
from harness.remedies import recommended
from harness.server import assert_layout, attach, make_server, volume
from harness.volumes import refused
from harness.walk.foresight import assert_foretold

SETTINGS = ("--cachesettings", "high_watermark=61 max_age=600000")
# A volume that fills its group, as ceph-volume makes them, leaves no extent for an interim cache.
GROUPS = ["roomy", "full"]
PARTS = 4


def fill_device(guest, group, *sizes):
    """Makes a group for each size, in MiB, and a cache of that size unless it is 0."""
    make_server(guest, len(sizes))
    for index, size in enumerate(sizes):
        if group == "full":
            guest.stock("lvextend", "-l", "+100%FREE", volume(index))
        if size:
            guest.lvwc(*attach(index, size=f"{size}M"), *SETTINGS)


def resize(index, size):
    return ("lvwc", "replace", "--cachesize", f"{size}M", volume(index))


def bounds(guest):
    """The start and size of each partition, in MiB."""
    table = guest.run(["sfdisk", "--json", PMEM[0]]).json()["partitiontable"]["partitions"]
    return sorted((each["start"] * 512 // MIB, each["size"] * 512 // MIB) for each in table)


def assert_caches(guest, index, size):
    table = dm.cache_table(guest, volume(index))
    assert (table.mode, table.block_size) == ("p", 4096)
    assert table.options == {"high_watermark": 61, "max_age": 600000}
    assert 0.98 < dm.cache_status(guest, volume(index)).total * 4096 / (size * MIB) < 1


def as_foretold(guest, command):
    with volumes.unchanged(guest):
        test = guest.run([*command, "--json", "--test"])
    assert_foretold(test, guest.run([*command, "--json"]))


@pytest.mark.parametrize("group", [pytest.param("roomy", marks=pytest.mark.full), "full"])
def test_a_cache_grows_into_the_room_behind_it(guest, group):
    fill_device(guest, group, 116, 92)
    writer = server.writer(guest, 1)
    as_foretold(guest, resize(1, 112))
    assert bounds(guest) == [(1, 117), (118, 113)]
    assert_caches(guest, 1, 112)
    assert_layout(guest, pmem0=["osd0", "osd1"])
    assert not guest.run([*resize(1, 112), "--json"]).json()["changed"]
    writer.verify()


@pytest.mark.full
@pytest.mark.parametrize("group", GROUPS)
def test_an_inactive_cache_grows_into_the_room_before_it(guest, group):
    fill_device(guest, group, 100, 140)
    writer = server.writer(guest, 1)
    guest.lvwc("lvconvert", "--uncache", volume(0))
    guest.stock("vgchange", "-an", "osd1")
    assert "room for a new cache of 244 MiB" in refused(guest, *resize(1, 248)[1:])
    as_foretold(guest, ("lvwc", "replace", *attach(1, size="244M")[4:], "-y"))
    assert not any("osd1" in name for name in dm.devices(guest))
    guest.stock("vgchange", "-ay", "osd1")
    assert bounds(guest) == [(1, 245)]
    assert_caches(guest, 1, 244)
    writer.verify()


@pytest.mark.full
def test_the_refusal_of_a_fifth_disk_has_the_commands_that_make_room(guest):
    fill_device(guest, "full", 60, 60, 60, 60, 0)
    writers = [server.writer(guest, index) for index in range(4)]
    commands = recommended(refused(guest, *attach(4, size="48M")))
    assert len(commands) == 4
    for command, writer in zip(commands, writers, strict=True):
        writer.start()
        guest.run(command)
    guest.lvwc(*attach(4, size="48M"))
    assert_layout(guest, pmem0=[f"osd{index}" for index in range(5)])
    for index, writer in enumerate(writers):
        assert_caches(guest, index, 48)
        writer.verify()


@pytest.mark.full
def test_the_refusal_on_a_full_pv_has_the_commands_that_make_room(guest):
    guest.run(f"""
        vgcreate -q vg {PLAIN[0]} {PMEM[0]}
        for lv in a b c; do lvcreate -q -Zn -n $lv -L 32M vg {PLAIN[0]}; done
    """)
    cache = ("lvconvert", "-y", "--type", "writecache", "--cachedevice", PMEM[0], "--cachesize")
    guest.lvwc(*cache, "200M", "vg/a")
    guest.lvwc(*cache, "48M", "vg/b")
    (command,) = recommended(refused(guest, *cache, "100M", "vg/c"))
    guest.run(command)
    guest.lvwc(*cache, "100M", "vg/c")


@pytest.mark.full
def test_a_cache_that_could_not_come_back_is_not_taken_off(guest):
    fill_device(guest, "full", 200)
    unlisted = ("--config", 'activation/volume_list=["other"]')
    guest.run(f"echo label: gpt | sfdisk -q /dev/{volume(0)}; udevadm settle")
    assert "partition table counts in" in refused(guest, *resize(0, 100)[1:])
    guest.run(f"wipefs -aq /dev/{volume(0)}; udevadm settle")
    guest.lvwc("flush", volume(0))
    guest.stock("vgchange", "-an")
    assert "volume_list" in refused(guest, *resize(0, 100)[1:], *unlisted)


class Trial:
    """The cache moves down by 9 MiB and grows, and it is the last one on its device."""

    COMMAND = resize(1, 240)

    def __init__(self, guest, group):
        self.guest, self.group = guest, group

    def trace(self):
        """A kill before a query or a sync leaves what one before the next change leaves."""
        self.prepare()
        traced = tripwire.trace(self.guest, self.COMMAND)
        return [call for call in traced if call.kind not in ("query", "sync")]

    def build(self):
        fill_device(self.guest, self.group, 8, 200)
        self.guest.lvwc("lvconvert", "--uncache", volume(0))
        self.guest.stock("vgchange", "-an")

    def prepare(self):
        self.guest.reset()
        self.guest.template(f"a full device, {self.group}", self.build)
        server.activate(self.guest)
        self.writer = server.writer(self.guest, 1).start()

    def kill_before(self, call):
        print(f"killing before {call}")
        self.prepare()
        # How many calls a drain makes depends on the writer.
        result = tripwire.signal_before(self.guest, call, self.COMMAND)
        assert result.returncode in (-signal.SIGKILL, 0), result
        return result.returncode != 0

    def finish(self):
        self.guest.run(self.COMMAND)
        self.writer.verify()
        assert bounds(self.guest) == [(1, 241)]
        assert_caches(self.guest, 1, 240)
        assert_layout(self.guest, pmem0=["osd1"])
        dm.assert_settled(self.guest)


@pytest.mark.full
@pytest.mark.every_case
@pytest.mark.time_limit(900)
@pytest.mark.parametrize("part", range(PARTS))
@pytest.mark.parametrize("group", GROUPS)
def test_a_kill_before_every_change(guest, group, part):
    trial = Trial(guest, group)
    calls = trial.trace()[part::PARTS]
    kills = 0
    for call in calls:
        kills += trial.kill_before(call)
        trial.finish()
    print(f"{kills} kills")
    assert kills >= max(len(calls) - 2, 1)


@pytest.mark.full
@pytest.mark.parametrize("group", GROUPS)
def test_a_power_cut_between_the_old_partition_and_the_new(guest, group):
    trial = Trial(guest, group)
    trial.prepare()
    tripwire.pause_before(guest, tripwire.Call("partition", 2), trial.COMMAND)
    guest.boot()
    guest.stock("vgchange", "-ay")
    trial.writer.verify()
    trial.finish()


@pytest.mark.full
@pytest.mark.parametrize("group", GROUPS)
def test_an_interrupted_resize_can_be_given_up(guest, group):
    trial = Trial(guest, group)
    assert trial.kill_before(tripwire.Call("partition", 2))
    guest.lvwc("lvconvert", "--uncache", volume(1))
    assert_layout(guest)
    trial.writer.verify()


@pytest.mark.full
def test_a_program_that_began_without_the_cache_keeps_its_small_sectors(guest):
    trial = Trial(guest, "full")
    assert trial.kill_before(tripwire.Call("partition", 2))
    trial.writer.stop()
    trial.writer.start()
    assert "blocks of 512 bytes in place of 4096" in guest.run(trial.COMMAND).stderr
    assert dm.cache_table(guest, volume(1)).block_size == 512
    trial.writer.verify()
