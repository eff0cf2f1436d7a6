# SPDX-License-Identifier: LGPL-2.1-or-later
"""Partitions that no cache uses are shown, and one command gives them back."""

import signal

import pytest

from harness import PLAIN, PMEM, Writer, server, tripwire, volumes
from harness.pulling import scsi_disks
from harness.remedies import recommended
from harness.server import assert_layout, attach, make_server, volume
from harness.volumes import refused

SECOND = f"{PMEM[0]}p2"
DISCARD = f"lvwc release --discard-cached-writes {SECOND}"
full = pytest.mark.full


def unused(guest):
    problems = guest.lvwc("devices", "--json").json()["devices"][0]["problems"]
    return [each["command"] for each in problems if each["kind"] == "unused_partition"]


def agree(guest, command):
    said = guest.run(command, pty=True, stdin="y\n", columns=500).stdout
    assert said.count("[y/N]") == 1
    assert "nothing is lost" not in said
    return said


@pytest.mark.parametrize(
    ("others", "first"),
    [
        pytest.param("", "", id="alone"),
        pytest.param(PLAIN[2], "", id="beside a sound disk", marks=pytest.mark.both_debians),
        pytest.param("", "uncache", id="after an uncache", marks=full),
    ],
)
def test_the_partition_of_a_dead_origin_is_given_back_only_when_told(guest, others, first):
    make_server(guest, 1, cached=1)
    neighbour = server.writer(guest, 0).start()
    with scsi_disks(guest, 1) as (disk,):
        guest.run(f"vgcreate -q osd1 {disk.path} {others}")
        guest.run(f"lvcreate -q -Zn -n block -L 32M osd1 {disk.path}")
        guest.lvwc(*attach(1, size="200M"))
        Writer(guest, f"/dev/{volume(1)}", 32).fill()
        assert unused(guest) == []
        assert "--uncache" in guest.lvwc("release", "-y", SECOND, check=5).stderr
        disk.pull()
        if first:
            uncache = ("lvconvert", "-y", "--uncache", "--discard-cached-writes", volume(1))
            assert DISCARD in recommended(guest.lvwc(*uncache).stderr)
        assert unused(guest) == [DISCARD]
        larger = ("replace", "-y", *attach(0, size="100M")[4:])
        assert DISCARD in recommended(guest.lvwc(*larger, check=5).stderr)
        neighbour.verify()
        for device in (SECOND, PMEM[0]):
            assert recommended(refused(guest, "release", "-y", device)) == [DISCARD]
        with volumes.unchanged(guest):
            assert "would be free" in guest.run(DISCARD + " --test").stdout
        neighbour.start()
        said = agree(guest, DISCARD)
        assert first or "only in its cache" in said.split("[y/N]")[0]
        if others:
            assert (
                guest.stock("vgs", "--noheadings", "-o", "pv_count", "osd1").stdout.strip() == "2"
            )
            guest.stock("vgreduce", "--removemissing", "--force", "osd1")
        assert_layout(guest, pmem0=["osd0"])
        guest.lvwc(*larger)
        neighbour.verify()


@pytest.mark.parametrize(
    "removal",
    [
        "vgremove -qy osd1",
        pytest.param("lvremove -qy osd1/block", marks=full),
        pytest.param("lvwc lvconvert --splitcache osd1/block", marks=full),
        pytest.param(f"lvremove -qy osd1/block; vgreduce -q osd1 {PLAIN[1]}", marks=full),
        pytest.param(f"lvremove -qy osd1/block; wipefs -aq {PLAIN[1]}", marks=full),
    ],
)
def test_what_a_removed_volume_left_is_given_back_without_a_flag(guest, removal):
    make_server(guest, 2, cached=2)
    writers = [server.writer(guest, index) for index in range(2)]
    guest.run(removal)
    assert unused(guest) == [f"lvwc release {SECOND}"]
    assert "-y" in refused(guest, "release", PMEM[0])
    assert SECOND in agree(guest, f"lvwc release {PMEM[0]}")
    assert_layout(guest, pmem0=["osd0"])
    assert not guest.lvwc("release", PMEM[0], "--json").json()["changed"]
    writers[0].verify()


def test_what_is_in_use_or_out_of_sight_is_kept_whatever_the_flag(guest):
    make_server(guest, 2, cached=2)
    release = ("release", "-y", "--discard-cached-writes", SECOND)
    guest.run("vgchange -q -an osd1")
    for hidden, says in [(PLAIN[1], "hidden"), (SECOND, "missing PV")]:
        assert says in refused(guest, *release, "--config", f'devices/filter=["r|^{hidden}$|"]')
    guest.run("""
        lvwc lvconvert --splitcache osd1/block
        lvchange -q -ay osd1/block_cache; mkfs.ext4 -q /dev/osd1/block_cache
    """)
    assert "holds the LV osd1/block_cache" in refused(guest, *release)
    guest.run(f"echo ,8M | sfdisk -q --label gpt {PMEM[1]}; udevadm settle")
    assert "did not cut" in refused(guest, "release", "-y", f"{PMEM[1]}p1", code=3)


@full
def test_an_lv_that_only_has_a_cachevol_s_name_is_kept(guest):
    make_server(guest, 2, cached=2)
    guest.stock("lvremove", "-y", volume(1))
    guest.run(f"lvcreate -q -n web_cache -l 100%PVS osd1 {SECOND}")
    assert "holds the LV osd1/web_cache" in refused(guest, "release", "-y", SECOND)


def test_the_blocks_of_a_cache_that_stock_dropped_are_kept_until_discarded(guest):
    make_server(guest, 2, cached=2)
    server.writer(guest, 1)
    guest.run(f"vgchange -q -an osd1; lvconvert -qy --force --uncache {volume(1)}")
    assert recommended(refused(guest, "release", "-y", SECOND)) == [DISCARD]
    assert "cached writes" in agree(guest, DISCARD)
    assert_layout(guest, pmem0=["osd0"])


@full
def test_a_cachevol_that_is_attached_again_meanwhile_is_kept(guest):
    def prepare():
        guest.reset()
        make_server(guest, 2, cached=2)
        guest.run("for vg in osd0 osd1; do lvwc lvconvert --splitcache $vg/block; done")

    release = ("lvwc", "release", "-y", PMEM[0])
    prepare()
    first_write = next(call for call in tripwire.trace(guest, release) if call.kind == "write")
    prepare()
    job = tripwire.pause_before(guest, first_write, release)
    guest.stock("lvconvert", "-y", "--type", "writecache", "--cachevol", "block_cache", volume(1))
    writer = server.writer(guest, 1)
    job.signal(signal.SIGCONT)
    assert "another command has changed osd1/block_cache_cvol" in job.wait(check=5).stderr
    assert_layout(guest, pmem0=["osd1"])
    writer.verify()
