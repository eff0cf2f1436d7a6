# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc check and lvwc rescue, against what the kernel makes of the same cache."""

import re

import pytest

from harness import (
    ATTACH,
    DATA,
    DETACH,
    DISK_4KN,
    MIB,
    PLAIN,
    PMEM,
    FaultyDisk,
    WriteLog,
    Writer,
    dm,
    make_vg,
    tripwire,
    volumes,
)

ORIGIN = PLAIN[0]
FIRST_EXTENT = MIB
KEEP_DIRTY = "high_watermark=100 low_watermark=99"
RESCUE = ("rescue", "vg/data")
MAGIC = bytes.fromhex("21934823")
full = pytest.mark.full


def make_cache(guest, origin=ORIGIN, cache=PMEM[0], settings="block_size=4096"):
    make_vg(guest, origin, cache, size="64M", cached=f"{KEEP_DIRTY} {settings}")


def leave_dirty(guest, blocks=100, **shape):
    writer = Writer(guest, DATA, blocks, **shape).fill()
    guest.stock("lvchange", "-an", "vg/data")
    return writer


def check(guest, code=0):
    return guest.lvwc("check", "--json", "vg/data", check=code).json()


def origin_data(guest, origin=ORIGIN):
    return guest.medium(origin).read(FIRST_EXTENT, 64 * MIB)


def drained_by_the_kernel(guest, origin=ORIGIN):
    """The origin after the kernel's own writeback. The devices are then put back as they were."""
    before = guest.snapshot()
    guest.run("lvchange -ay vg/data; dmsetup message vg-data 0 flush; lvchange -an vg/data")
    drained = origin_data(guest, origin)
    guest.restore(before)
    changed = drained != origin_data(guest, origin)
    assert changed, "the cache held nothing that the origin lacked"
    return drained


def assert_rescue_equals_the_kernel(guest, origin=ORIGIN):
    drained = drained_by_the_kernel(guest, origin)
    guest.lvwc(*RESCUE)
    same = origin_data(guest, origin) == drained
    assert same, "the origin differs from the kernel's"
    assert check(guest)["dirty_blocks"] == 0
    dm.assert_none_mapped(guest)


def verify(guest, writer):
    guest.stock("lvchange", "-ay", "vg/data")
    assert not dm.is_cached(guest, "vg/data") or dm.cache_status(guest, "vg/data").used == 0
    writer.verify()


@pytest.mark.parametrize(
    ("origin", "cache", "mode", "block_size"),
    [
        pytest.param(ORIGIN, PMEM[0], "p", 4096, marks=pytest.mark.both_debians),
        pytest.param(ORIGIN, PMEM[0], "p", 512, marks=full),
        pytest.param(ORIGIN, PLAIN[1], "s", 4096, marks=full),
        (ORIGIN, PLAIN[1], "s", 512),
    ],
)
def test_check_counts_and_rescue_equals_the_kernels_drain(guest, origin, cache, mode, block_size):
    make_cache(guest, origin, cache, f"block_size={block_size}")
    table, status = dm.cache_table(guest, "vg/data"), dm.cache_status(guest, "vg/data")
    assert (table.mode, table.block_size) == (mode, block_size)
    # Rewrites scatter neighbouring blocks over the slots.
    writer = Writer(guest, DATA, 1000, block_size=block_size, pause=0).fill().start()
    writer.wait_for(300)
    writer.stop()
    guest.stock("lvchange", "-an", "vg/data")

    with volumes.unchanged(guest):
        found = check(guest)
    assert (found["state"], found["dirty_blocks"]) == ("sound", 1000)
    assert (found["block_size"], found["total_blocks"]) == (block_size, status.total)
    assert_rescue_equals_the_kernel(guest, origin)
    verify(guest, writer)


@pytest.mark.parametrize("cache", [PMEM[0], pytest.param(PLAIN[1], marks=full)])
def test_a_cache_caught_by_a_power_cut(guest, cache):
    make_cache(guest, cache=cache, settings="autocommit_time=3600000")
    writer = Writer(guest, DATA, 500, pause=0).fill().start()
    writer.wait_for(300)
    writer.stop()
    # No flush follows these. The open descriptor keeps udev and the last close away.
    unflushed = f"dd if=/dev/urandom of={DATA} bs=4k seek=2000 count=20 oflag=direct"
    guest.start(f"exec 3<{DATA}; {unflushed}; echo written; sleep 999").wait_for_output("written")
    guest.boot()

    found = check(guest)
    assert (found["state"], found["dirty_blocks"]) == ("sound", 500)
    assert found["uncommitted_blocks"] == (20 if cache in PMEM else 0)
    assert_rescue_equals_the_kernel(guest)
    verify(guest, writer)


@full
@pytest.mark.parametrize("cache", [PMEM[0], PLAIN[1]])
@pytest.mark.parametrize("block_size", [512, 4096])
def test_a_power_cut_during_writes_and_writeback(guest, cache, block_size):
    settings = f"block_size={block_size} high_watermark=2 low_watermark=1"
    make_vg(guest, ORIGIN, cache, size="64M", cached=settings)
    writer = Writer(guest, DATA, 1000, block_size=8192, pause=0).start()
    writer.wait_for(1500)
    guest.boot()
    assert_rescue_equals_the_kernel(guest)
    verify(guest, writer)


def test_the_newer_of_two_copies_wins_as_in_the_kernel(guest):
    """A crash between a commit and the freeing of older copies, which is too brief to hit."""
    make_cache(guest)
    writer = Writer(guest, DATA, 20).fill()
    guest.stock("lvchange", "-an", "vg/data")
    medium, table = guest.medium(PMEM[0]), FIRST_EXTENT + 64
    older = medium.read(table, 20 * 16)
    guest.stock("lvchange", "-ay", "vg/data")
    guest.run(f"dd if=/dev/urandom of={DATA} bs=80k count=1 oflag=direct conv=fsync")
    guest.stock("lvchange", "-an", "vg/data")
    medium.write(table, older)

    found = check(guest)
    assert (found["dirty_blocks"], found["superseded_blocks"]) == (20, 20)
    assert_rescue_equals_the_kernel(guest)
    guest.stock("lvchange", "-ay", "vg/data")
    assert writer.count_lost() == (20, 20), "the older copies came back"


def test_neither_rescue_nor_the_detach_after_it_needs_the_kernel_target(guest):
    make_cache(guest)
    writer = leave_dirty(guest)
    blocker = "/run/modprobe.d/test.conf"
    try:
        guest.run(["rmmod", "dm_writecache"])
        guest.put(blocker, "install dm_writecache /bin/false\n")
        guest.stock("lvchange", "-ay", "vg/data", check=5)
        assert check(guest)["dirty_blocks"] == 100
        guest.lvwc(*RESCUE)
        guest.lvwc(*DETACH)
        verify(guest, writer)
        assert "writecache" not in guest.run(["dmsetup", "targets"]).stdout
    finally:
        guest.take_down(f"rm -f {blocker}; modprobe dm_writecache")


def test_an_active_volume_is_refused(guest):
    make_cache(guest)
    Writer(guest, DATA, 100).fill()
    for command in (RESCUE, (*RESCUE, "-y", "--discard-cached-writes"), ("check", "vg/data")):
        assert "active" in volumes.refused(guest, *command)


@pytest.mark.parametrize(
    "layout",
    [
        "--type raid1 -m1",
        pytest.param("--type raid5 -i2", marks=full),
        pytest.param("-i3 -I16k", marks=full),
    ],
    ids=["raid1", "raid5", "striped"],
)
def test_an_origin_on_several_disks(guest, layout):
    legs = " ".join(PLAIN[:3])
    guest.run(f"""
        vgcreate -q vg {legs} {PMEM[0]}
        lvcreate -q -an -Zn -n fast -L 32M vg {PMEM[0]}
        lvcreate -q -Zn {layout} -n data -L 24M vg {legs}
        while dmsetup status vg-data | grep -qE 'resync|recover'; do sleep 0.1; done
        lvconvert -y --type writecache --cachevol fast --cachesettings '{KEEP_DIRTY}' vg/data
    """)
    writer = leave_dirty(guest, 300)
    guest.lvwc(*RESCUE)
    dm.assert_none_mapped(guest)
    guest.lvwc(*DETACH)
    verify(guest, writer)
    if "raid" in layout:
        guest.run("""
            lvchange --syncaction check vg/data
            until dmsetup status vg-data | grep -q idle; do sleep 0.1; done
        """)
        assert volumes.lvs(guest, "raid_mismatch_count", "vg/data") == [
            {"raid_mismatch_count": "0"}
        ]


def test_4kn_disks(guest):
    guest.run(f"""
        vgcreate -q vg {DISK_4KN}
        lvcreate -q -Zn -n data -L 64M vg
        lvcreate -q -an -Zn -n fast -L 32M vg
        lvconvert -y --type writecache --cachevol fast --cachesettings '{KEEP_DIRTY}' vg/data
    """)
    writer = leave_dirty(guest)
    assert_rescue_equals_the_kernel(guest, DISK_4KN)
    verify(guest, writer)


def test_stale_page_cache_is_not_believed(guest):
    make_cache(guest)
    # While the device stays open, what was read of it stays in the page cache.
    reader = f"exec 3<{PMEM[0]}; head -c 4M <&3 >/dev/null; echo read; sleep 999"
    guest.start(reader).wait_for_output("read")
    leave_dirty(guest)
    assert check(guest)["dirty_blocks"] == 100


def test_an_unreadable_block_costs_that_block_only(guest):
    make_cache(guest)
    writer = leave_dirty(guest)
    medium = guest.medium(PMEM[0])
    table_bytes = -(-(64 + 16 * check(guest)["total_blocks"]) // 4096) * 4096
    sector = int.from_bytes(medium.read(FIRST_EXTENT + 64 + 16 * 40, 8), "little")
    bad = (FIRST_EXTENT + table_bytes + 40 * 4096) // 512 + 3
    wanted = bytearray(drained_by_the_kernel(guest))
    wanted[sector * 512 : sector * 512 + 4096] = bytes(4096)
    cache = medium.save()
    try:
        guest.run(f"echo '{bad} 1' >/sys/block/pmem0/badblocks")
        message = guest.lvwc(*RESCUE, check=5).stderr
        assert re.findall(r"origin offset (\d+)", message) == [str(sector * 512)]
        assert "--discard-cached-writes" in message
        same = (origin_data(guest) == wanted, medium.save() == cache)
        assert same == (True, True)

        guest.lvwc(*RESCUE, "-y", "--discard-cached-writes")
        assert check(guest)["dirty_blocks"] == 0
        guest.lvwc(*DETACH)
        guest.stock("lvchange", "-ay", "vg/data")
        assert writer.count_lost() == (100, 1)
    finally:
        guest.take_down()
        guest.pmem_mode(0, "fsdax")


def test_a_failing_origin_leaves_the_cache_whole(guest):
    disk = FaultyDisk(guest, ORIGIN)
    make_cache(guest, disk.path)
    writer = leave_dirty(guest)
    disk.fail_writes()
    assert "Input/output error" in volumes.refused(guest, *RESCUE)
    disk.repair()
    guest.lvwc(*RESCUE)
    verify(guest, writer)


def test_the_origin_is_durable_before_the_cache_is_emptied(guest):
    log = WriteLog(guest, PLAIN[0], PLAIN[1])
    make_cache(guest, *log.paths)
    leave_dirty(guest)
    log.start()
    guest.lvwc(*RESCUE)
    order = "".join(
        "f" if write.is_flush else "o" if write.offset < log.starts[1] else "c"
        for write in log.stop()
        if not write.mark
    )
    assert re.fullmatch("f*o+f+c[cf]*f", order), order


@full
def test_a_killed_rescue_is_finished_by_the_next(guest):
    make_cache(guest)
    leave_dirty(guest, 2, stride=2)
    drained, before = drained_by_the_kernel(guest), guest.snapshot()
    # A missing backup file is written anew, with a sync that the other runs would lack.
    guest.stock("vgcfgbackup", "vg")
    calls = tripwire.trace(guest, ["lvwc", *RESCUE])
    changes = [call for call in calls if call.kind in ("write", "sync")]
    assert len(changes) >= 5, calls
    for call in changes:
        guest.restore(before)
        assert tripwire.signal_before(guest, call, ["lvwc", *RESCUE]).returncode != 0
        guest.lvwc(*RESCUE)
        same = origin_data(guest) == drained
        assert same, f"after a kill before {call}"


def test_start_sector_is_honoured(guest):
    make_vg(guest, ORIGIN, size="64M")
    guest.medium(PMEM[0]).write(FIRST_EXTENT + 8192, b"not ours")
    guest.lvwc(*ATTACH, "--cachesettings", f"{KEEP_DIRTY} block_size=4096 start_sector=2048")
    writer = leave_dirty(guest)
    medium = guest.medium(PMEM[0])
    assert medium.read(FIRST_EXTENT + MIB, 4) == MAGIC
    assert check(guest)["dirty_blocks"] == 100
    assert_rescue_equals_the_kernel(guest)
    assert medium.read(FIRST_EXTENT + MIB, 8) == bytes(8)
    assert medium.read(FIRST_EXTENT + 8192, 8) == b"not ours"
    verify(guest, writer)
