# SPDX-License-Identifier: LGPL-2.1-or-later
"""md RAID1 over two cached volumes: losing a side, naming it, and rebuilding it."""

import contextlib
import dataclasses

import pytest

from harness import PLAIN, PMEM, HarnessError, Writer, dm, sides, tripwire, volumes
from harness.process import wait_until
from harness.pulling import Nvdimm, scsi_disks
from harness.remedies import recommended
from harness.sides import ARRAY, GROUPS, PATHS, VOLUMES, findings

full = pytest.mark.full
UNCACHE = ("lvconvert", "-y", "--uncache", "--force")
ATTACH = ("lvconvert", "-y", "--type", "writecache", "--cachesize", "8M", "--cachedevice")
STOCK_START = "lvm vgchange -q -aay || :; udevadm settle; mdadm --assemble --scan --run || :"


def leave_writes_in_the_caches(guest):
    """The origins get superblocks that look current, and data that is not."""
    writer = Writer(guest, ARRAY, 64).fill()
    sides.flush(guest)
    return writer.fill()


def follow(guest, remedy, **names):
    commands = recommended(remedy)
    assert commands
    for command in commands:
        for placeholder, name in names.items():
            command = command.replace(placeholder, name)
        guest.run(command, pty=True, stdin="y\n" * 3, columns=500)
    return commands


def assert_redundant(guest, writer, rebuilt):
    """The side that was rebuilt has everything by itself, and its cache is as before."""
    sides.wait(guest)
    guest.lvwc("health")
    table = dm.cache_table(guest, VOLUMES[rebuilt])
    assert (table.mode, table.block_size) == ("p", 4096)
    writer.stop()
    guest.run(["mdadm", ARRAY, "--fail", PATHS[1 - rebuilt]])
    writer.verify(ARRAY)


def lose_cache_at_rest(guest, side):
    sides.stop(guest)
    guest.run("vgchange -q -an")
    guest.medium(PMEM[side]).erase()


def members(guest):
    return guest.run("ls /sys/block/md*/slaves | wc -l").stdout.strip()


@pytest.mark.parametrize("side", [1, pytest.param(0, marks=full)])
def test_a_pulled_nvdimm_is_named_and_its_side_rebuilt_while_the_array_runs(guest, side):
    sides.make(guest)
    assert "2 of 2 sides are whole" in guest.lvwc("status").stdout
    writer = leave_writes_in_the_caches(guest)
    # The kernel crashes when I/O meets the memory, so md must have done with its superblock.
    guest.run("sleep 1")
    nvdimm = Nvdimm(guest, PMEM[side])
    nvdimm.pull()
    health = guest.lvwc("health", check=2).stdout
    assert f"1 of its 2 sides; it lacks {VOLUMES[side]}, because {PMEM[side]} is gone" in health
    guest.medium(PMEM[side]).erase()
    nvdimm.put_back()

    remedy = findings(guest, VOLUMES[side])["cache_device_lost"]["remedy"]
    fail, remove, *_ = recommended(remedy)
    assert recommended(volumes.refused(guest, *UNCACHE, VOLUMES[side])) == [fail, remove]
    guest.run(fail)
    writer.start()
    metric = f'lvwc_array_whole_sides{{vg="{GROUPS[1 - side]}",lv="data"}} 1'
    assert metric in guest.lvwc("metrics").stdout
    follow(guest, remedy)
    assert_redundant(guest, writer, side)


@full
@pytest.mark.spoils_guest
@pytest.mark.parametrize("side", [0, 1])
def test_an_nvdimm_that_is_pulled_under_a_writer_loses_nothing(guest, side):
    sides.make(guest)
    writer = leave_writes_in_the_caches(guest).start()
    writer.wait_for(200)
    owner = f"basename $(readlink /sys/block/pmem{side}/device)"
    with contextlib.suppress(HarnessError):
        guest.start(f"{owner} >/sys/bus/nd/drivers/nd_pmem/unbind")
    acked = []
    wait_until(
        lambda: acked.append(writer.figures.acked) or acked[-20:] == [acked[-1]] * 20,
        "the writes to stop",
        every=0.1,
    )
    guest.power_cut()
    guest.medium(PMEM[side]).erase()
    guest.boot()
    guest.run(STOCK_START)
    writer.verify(ARRAY, may_fail=True)
    writer.clear_figures()
    writer.start()
    health = guest.lvwc("health", check=1).stdout
    assert f"it lacks {VOLUMES[side]}, because the PV of its cache" in health
    assert PMEM[side] in health
    follow(guest, findings(guest, VOLUMES[1 - side])["side_lost"]["remedy"])
    sides.wait(guest)
    guest.boot()
    guest.run(STOCK_START)
    assert_redundant(guest, writer, side)


@full
@pytest.mark.spoils_guest
def test_without_a_spare_nvdimm_the_side_is_rebuilt_first_and_cached_later(guest):
    sides.make(guest)
    writer = leave_writes_in_the_caches(guest)
    whole = guest.machine
    guest.machine = dataclasses.replace(whole, nvdimms=whole.nvdimms[:1])
    guest.boot()
    guest.run(STOCK_START)
    (survivor,) = (cache["vg"] for cache in guest.lvwc("status", "--json").json()["caches"])
    side = 1 - GROUPS.index(survivor)
    remedy = findings(guest, survivor)["side_lost"]["remedy"]
    assert "gets no cache yet" in remedy
    follow(guest, remedy)
    sides.wait(guest)

    guest.power_cut()
    guest.machine = whole
    guest.medium(PMEM[side]).erase()
    guest.boot()
    guest.run(STOCK_START)
    sides.wait(guest)
    follow(guest, findings(guest, survivor)["side_uncached"]["remedy"])
    assert_redundant(guest, writer, side)


@full
@pytest.mark.parametrize("lost", ["cache", "origin"])
def test_a_disk_that_is_pulled_under_a_writer_costs_one_side(guest, lost):
    with scsi_disks(guest, 1) as (disk,):
        if lost == "cache":
            sides.make(guest, caches=(PMEM[0], disk.path))
        else:
            sides.make(guest, disks=(PLAIN[0], disk.path))
        writer = leave_writes_in_the_caches(guest).start()
        disk.pull()
        writer.wait_for(200)
        health = guest.lvwc("health", check=2).stdout
        assert f"it lacks {VOLUMES[1]}, because {disk.path} is gone" in health
        remedy = findings(guest, VOLUMES[0])["side_lost"]["remedy"]
        follow(guest, remedy, DISK=PLAIN[2], DEVICE=PMEM[1])
        assert_redundant(guest, writer, 1)


@pytest.mark.both_debians
@pytest.mark.parametrize(
    "metadata", ["1.2", *(pytest.param(version, marks=full) for version in ("1.1", "1.0", "0.90"))]
)
def test_md_never_trusts_a_side_whose_cache_was_given_up(guest, metadata):
    sides.make(guest, f"--metadata={metadata} --bitmap=internal")
    writer = Writer(guest, "/dev/" + guest.run("ls /sys/block | grep md").stdout.strip(), 64)
    writer.fill()
    sides.stop(guest)
    sides.flush(guest)
    # Both sides change under the same superblocks, as they do while md is kept busy.
    start = {"1.2": 2048, "1.1": 2048}.get(metadata, 0) * 512
    for path in PATHS:
        guest.run(
            f"head -c 1M /dev/zero | tr '\\0' x | dd of={path} bs=64k iflag=fullblock "
            f"oflag=direct,seek_bytes seek={start + (1 << 20)} conv=fsync"
        )
    newest = "cmp -n 1M -i 1M:0 /dev/md9 <(tr '\\0' x </dev/zero)"
    lose_cache_at_rest(guest, 0)
    with volumes.unchanged(guest):
        assert "mark side0/data as stale" in guest.lvwc(*UNCACHE, "--test", VOLUMES[0]).stdout
    guest.lvwc(*UNCACHE, VOLUMES[0])
    guest.run("vgreduce -q --removemissing side0; vgchange -q -ay; udevadm settle")
    kind = guest.run(["blkid", "-p", "-o", "value", "-s", "TYPE", PATHS[0]]).stdout
    assert kind == "linux_raid_member\n"

    guest.run(["mdadm", "--incremental", "--run", PATHS[0]], check=2)
    sides.stop(guest)
    for options in ([], ["--force"]):
        guest.run(["mdadm", "--assemble", "--run", *options, "/dev/md9", *PATHS])
        assert members(guest) == "1"
        guest.run(newest)
        guest.run(["mdadm", "/dev/md9", "--re-add", PATHS[0]], check=1)
        if not options:
            sides.stop(guest)
    guest.run(f"""
        mdadm /dev/md9 --add {PATHS[0]}
        until grep -qx 0 /sys/block/md9/md/degraded; do sleep 0.1; done
        mdadm /dev/md9 --fail {PATHS[1]}
        {newest}
    """)
    writer.verify("/dev/md9")


@full
@pytest.mark.both_debians
@pytest.mark.parametrize("metadata", ["1.2", "0.90"])
def test_the_last_copy_can_be_started_with_the_printed_command(guest, metadata):
    sides.make(guest, f"--metadata={metadata}")
    writer = Writer(guest, "/dev/" + guest.run("ls /sys/block | grep md").stdout.strip(), 64)
    writer.fill()
    sides.flush(guest)
    lose_cache_at_rest(guest, 0)
    (start,) = recommended(guest.lvwc(*UNCACHE, VOLUMES[0]).stderr)
    guest.run(f"vgreduce -q --removemissing side0; lvchange -ay {VOLUMES[0]}; {start}")
    writer.verify(start.split()[-2])


@full
def test_a_kill_never_leaves_a_stale_side_that_md_takes(guest):
    sides.make(guest)
    leave_writes_in_the_caches(guest)
    lose_cache_at_rest(guest, 0)
    before = guest.snapshot()
    command = ["lvwc", *UNCACHE, VOLUMES[0]]
    calls = [call for call in tripwire.trace(guest, command) if call.kind in ("write", "sync")]
    assert calls
    for call in calls:
        guest.restore(before)
        tripwire.signal_before(guest, call, command)
        if guest.stock("lvchange", "-ay", VOLUMES[0], check=False).returncode == 0:
            guest.run(["mdadm", "--assemble", "--run", ARRAY, PATHS[0]], check=1)
        guest.take_down()


@full
@pytest.mark.parametrize("way", ["discard", "blank", "empty"])
def test_every_way_to_lose_cached_writes_marks_the_side(guest, way):
    sides.make(guest)
    leave_writes_in_the_caches(guest)
    sides.stop(guest)
    detach = ("lvconvert", "-y", "--splitcache", VOLUMES[0])
    if way == "empty":
        sides.flush(guest)
    if way == "blank":
        guest.run("vgchange -q -an side0")
        guest.run(f"dd if=/dev/zero of={PMEM[0]} bs=4k seek=256 count=1 oflag=direct")
        assert "never been active" in volumes.refused(guest, *detach)
    guest.lvwc(*detach, "--force" if way == "blank" else "--discard-cached-writes")
    guest.run(f"vgchange -q -ay; mdadm --assemble --run {ARRAY} {' '.join(PATHS)}")
    assert members(guest) == ("2" if way == "empty" else "1")


@full
def test_a_rescue_that_gives_up_a_block_marks_the_side(guest):
    sides.make(guest)
    leave_writes_in_the_caches(guest)
    sides.stop(guest)
    guest.run("vgchange -q -an side0")
    try:
        # The cache's blocks start at this sector, after the PV's first MiB and the entries.
        guest.run("echo 2112 512 >/sys/block/pmem0/badblocks")
        guest.run("echo 2624 512 >/sys/block/pmem0/badblocks")
        said = guest.lvwc("rescue", "-y", "--discard-cached-writes", VOLUMES[0]).stderr
        assert f"md now refuses {PATHS[0]}" in said
        guest.lvwc("lvconvert", "-y", "--splitcache", VOLUMES[0])
        guest.run(f"lvchange -q -ay {VOLUMES[0]}; mdadm -A --run {ARRAY} {' '.join(PATHS)}")
        assert members(guest) == "1"
    finally:
        guest.take_down()
        guest.pmem_mode(0, "fsdax")


@full
def test_a_side_on_lvm_s_raid_is_marked(guest):
    guest.run(f"""
        vgcreate -q side0 {" ".join(PLAIN[:2])} {PMEM[0]}
        lvcreate -qy -Zn --type raid0 -i2 -n data -L 16M side0 {" ".join(PLAIN[:2])}
        lvwc {" ".join(ATTACH)} {PMEM[0]} {VOLUMES[0]}
        {sides.CREATE} --metadata=1.2 {PATHS[0]} missing
        lvwc flush {VOLUMES[0]}
    """)
    lose_cache_at_rest(guest, 0)
    assert "md now refuses" in guest.lvwc(*UNCACHE, VOLUMES[0]).stderr
    assert "side0" not in guest.run(["dmsetup", "ls"]).stdout
    guest.run(f"lvchange -q -ay {VOLUMES[0]}")
    guest.run(["mdadm", "--assemble", "--run", ARRAY, PATHS[0]], check=1)


@full
def test_an_array_that_drops_flushes_is_critical(guest):
    sides.make(guest)
    guest.run(f"echo write through >/sys/block/$(basename $(realpath {ARRAY}))/queue/write_cache")
    remedy = findings(guest, VOLUMES[0])["flushes_dropped"]["remedy"]
    guest.run(remedy.split('"')[1])
    guest.lvwc("health")
    fields = "writecache_array_sides,writecache_array_whole_sides"
    assert guest.lvwc("lvs", "--noheadings", "-o", fields, VOLUMES[0]).stdout.split() == ["2", "2"]


@full
def test_a_side_whose_superblock_never_left_the_cache_is_named_as_a_guess(guest):
    sides.make(guest)
    writer = Writer(guest, ARRAY, 64).fill()
    lose_cache_at_rest(guest, 1)
    guest.run(f"lvchange -q -ay {VOLUMES[0]}; mdadm --incremental {PATHS[0]}; udevadm settle")
    found = findings(guest, VOLUMES[0])["side_lost"]
    assert f"has not been started; it lacks what seems to be {VOLUMES[1]}" in found["text"]
    follow(guest, found["remedy"])
    assert_redundant(guest, writer, 1)


@full
def test_no_rebuild_is_advised_over_a_side_that_is_newer(guest):
    sides.make(guest)
    writer = Writer(guest, ARRAY, 64).fill()
    guest.run(f"mdadm {ARRAY} --fail {PATHS[0]}; sleep 1; mdadm {ARRAY} --remove {PATHS[0]}")
    writer.fill()
    assert "--add-spare" in findings(guest, VOLUMES[1])["side_lost"]["remedy"]
    sides.stop(guest)
    guest.run(f"vgchange -q -an side1; mdadm --assemble --run {ARRAY} {PATHS[0]}")
    # The stale side's count of events passes the other's.
    for _ in range(4):
        guest.run(f"dd if=/dev/zero of={ARRAY} bs=4k count=1 oflag=direct; sleep 0.4")
    remedy = findings(guest, VOLUMES[0])["side_lost"]["remedy"]
    assert follow(guest, remedy) == [f"lvwc lvchange -ay {VOLUMES[1]}"]
    found = findings(guest, VOLUMES[0])["side_lost"]
    assert "writes that the array lacks" in found["text"]
    assert "--add" not in found["remedy"]


@full
def test_health_answers_while_the_absent_side_s_group_is_locked(guest):
    sides.make(guest)
    guest.run(f"mdadm {ARRAY} --fail {PATHS[0]}; sleep 1; mdadm {ARRAY} --remove {PATHS[0]}")
    guest.start("exec flock /run/lock/lvm/V_side0 sleep 600")
    assert "has only 1 of its 2 sides" in guest.lvwc("health", check=1).stdout


@full
def test_caches_are_moved_and_detached_under_the_array(guest):
    sides.make(guest, block_size=512)
    writer = Writer(guest, ARRAY, 64, block_size=512).fill().start()
    guest.lvwc("lvconvert", "-y", "--uncache", VOLUMES[1])
    guest.run(f"vgreduce -q side1 {PMEM[1]}; pvremove -q {PMEM[1]}")
    guest.medium(PMEM[1]).erase()
    larger = ("--cachesettings", "block_size=4096", VOLUMES[1])
    assert "go on writing sectors of 512" in guest.lvwc(*ATTACH, PMEM[1], *larger, check=5).stderr
    assert len(follow(guest, findings(guest, VOLUMES[0])["side_uncached"]["remedy"])) == 1
    guest.lvwc("replace", "-y", "--cachesize", "16M", VOLUMES[0])
    guest.lvwc("health")

    guest.run(f"""
        echo 100 >/sys/block/$(basename $(realpath {ARRAY}))/md/sync_speed_max
        mdadm {ARRAY} --fail {PATHS[0]}; sleep 1; mdadm {ARRAY} --remove {PATHS[0]}
        mdadm {ARRAY} --add-spare {PATHS[0]}; sleep 1
    """)
    assert f"is rebuilding {PATHS[0]}" in findings(guest, VOLUMES[1])["side_rebuilding"]["text"]
    writer.verify()


@full
@pytest.mark.parametrize("shared", [PMEM[0], "the volume group vg"])
def test_sides_that_share_a_device_or_a_group_are_reported(guest, shared):
    guest.run(["vgcreate", "-q", "vg", *PLAIN[:2], *PMEM])
    for side, cache in enumerate(PMEM if "group" in shared else PMEM[:1] * 2):
        guest.run(f"lvcreate -q -Zn -n side{side} -L 16M vg {PLAIN[side]}")
        guest.lvwc(*ATTACH, cache, f"vg/side{side}")
    guest.run(f"{sides.CREATE} /dev/vg/side0 /dev/vg/side1")
    assert f"depends on {shared} too" in guest.lvwc("health", check=1).stdout
