# SPDX-License-Identifier: LGPL-2.1-or-later
"""What an interrupted command leaves must not cost data later, whoever comes next."""

import signal

import pytest

from harness import (
    DATA,
    DETACH,
    MIB,
    PLAIN,
    PMEM,
    FaultyDisk,
    Writer,
    dm,
    make_vg,
    tripwire,
    volumes,
    wait_until,
)
from harness.tripwire import Call
from harness.volumes import refused

UNCACHE = ("lvconvert", "--uncache", "vg/data")
TUNE = ("lvchange", "--cachesettings", "high_watermark=70", "vg/data")


def put_to_use(guest, lv):
    guest.stock("lvchange", "-ay", f"vg/{lv}")
    writer = Writer(guest, f"/dev/vg/{lv}", 20).fill()
    guest.stock("lvchange", "-an", f"vg/{lv}")
    return writer


def assert_kept(guest, lv, writer):
    guest.stock("lvchange", "-ay", f"vg/{lv}")
    writer.verify()
    assert not any(row["lv_tags"] for row in volumes.lvs(guest, "lv_tags"))


def test_a_cachevol_marked_for_removal_and_since_put_to_use(guest):
    make_vg(guest, PLAIN[0], cached="")
    tripwire.signal_before(guest, Call("remove", 2), ["lvwc", *UNCACHE]).expect(-signal.SIGKILL)
    guest.run("dmsetup remove vg-fast_cvol")
    writer = put_to_use(guest, "fast")
    assert "is kept" in guest.lvwc(*UNCACHE).stderr
    assert_kept(guest, "fast", writer)


@pytest.mark.parametrize("used", [True, False], ids=["put to use", "untouched"])
def test_a_cachevol_made_by_a_killed_attach(guest, used):
    make_vg(guest, PLAIN[0])
    options = ("--type", "writecache", "--cachedevice", PMEM[0], "--cachesize", "8M")
    attach = ("lvwc", "lvconvert", "-y", *options, "vg/data")
    tripwire.signal_before(guest, Call("create", 1), attach).expect(-signal.SIGKILL)
    writer = put_to_use(guest, "data_cache") if used else None
    guest.run(attach)
    made = {"data_cache", "[data_cache0_cvol]"} if used else {"[data_cache_cvol]"}
    assert set(volumes.layout(guest)) == {"data", "[data_wcorig]", "fast", *made}
    if writer:
        assert_kept(guest, "data_cache", writer)


def test_a_running_cache_is_given_up_only_while_inactive(guest):
    make_vg(guest, PLAIN[0], cached="")
    Writer(guest, DATA, 50).fill()
    discard = ("lvwc", *DETACH, "-y", "--discard-cached-writes")
    job = tripwire.pause_before(guest, Call("write", 1), discard)
    dm.assert_none_mapped(guest)
    job.signal(signal.SIGCONT)
    job.wait()
    volumes.assert_detached(guest)


def test_a_cache_whose_entries_cannot_be_read_never_serves_the_origin(guest):
    disk = FaultyDisk(guest, PLAIN[1])
    make_vg(guest, PLAIN[0], disk.path, cached="")
    writer = Writer(guest, DATA, 50).fill()
    guest.stock("lvchange", "-an", "vg/data")
    # The cachevol starts 1 MiB into its PV. One bad sector, past the block with its superblock.
    bad, margin = MIB // 512 + 64, MIB // 512
    end = int(guest.run(["blockdev", "--getsz", disk.path]).stdout)
    table = f"""0 {bad} linear {PLAIN[1]} {margin}
        {bad} 1 error
        {bad + 1} {end - bad - 1} linear {PLAIN[1]} {margin + bad + 1}"""
    guest.run("dmsetup load faulty; dmsetup resume faulty", stdin=table)
    assert "rescue" in guest.lvwc("lvchange", "-ay", "vg/data", check=5).stderr
    dm.assert_none_mapped(guest)
    disk.repair()
    guest.lvwc("lvchange", "-ay", "vg/data")
    writer.verify()


def test_what_killed_stock_commands_leave_in_the_kernel(guest):
    make_vg(guest, PLAIN[0], cached="")
    writer = Writer(guest, DATA, 50).fill()
    uuid = dm.devices(guest)["vg-data"].uuid
    twin = ["dmsetup", "create", "vg-data-real", "-u", f"{uuid}-real"]
    guest.run([*twin, "--table", dm.table(guest, "vg/data")])
    assert "vg-data-real" in refused(guest, *DETACH)
    guest.run("dmsetup remove --retry vg-data-real")

    origin = dm.table(guest, "vg/data_wcorig")
    elsewhere = f"0 {origin.split()[1]} linear {PLAIN[1]} 0"
    guest.run(["dmsetup", "load", "vg-data_wcorig", "--table", elsewhere])
    guest.lvwc(*TUNE)
    assert dm.table(guest, "vg/data_wcorig") == origin
    dm.assert_settled(guest)
    writer.verify()


def create(size="8M"):
    options = ("--type", "writecache", "--cachevol", "fast", "-n", "new", "-L", size)
    return ("lvcreate", "-y", *options, "vg")


def test_a_killed_lvcreate_is_finished_by_the_next_and_then_changes_nothing(guest):
    make_vg(guest, PLAIN[0], active=False)
    tripwire.signal_before(guest, Call("create", 1), ["lvwc", *create()]).expect(-signal.SIGKILL)
    assert volumes.layout(guest)["new"] == "linear"
    guest.lvwc(*create())
    assert dm.is_cached(guest, "vg/new")
    assert not any(row["lv_tags"] for row in volumes.lvs(guest, "lv_tags"))
    with volumes.unchanged(guest):
        guest.lvwc(*create())
    assert "already exists" in refused(guest, *create("16M"))


def test_an_lvcreate_that_loses_the_name_leaves_the_winner_alone(guest):
    make_vg(guest, PLAIN[0], active=False)
    loser = tripwire.pause_before(guest, Call("query", 1), ["lvwc", *create()])
    # The lvcreate that another lvwc would run, queued for the lock ahead of ours.
    winner = guest.start(f"lvcreate --addtag lvwc_unfinished -n new -L 8M vg {PLAIN[0]}")
    wait_until(lambda: "->" in guest.read("/proc/locks"), "lvcreate to wait for the lock")
    loser.signal(signal.SIGCONT)
    winner.wait()
    loser.wait(check=5)
    assert volumes.layout(guest)["new"] == "linear"


def test_a_tune_that_is_killed_in_its_commit_leaves_no_table_for_a_snapshot_to_run(guest):
    make_vg(guest, PLAIN[0], size="16M", cached="")
    writer = Writer(guest, DATA, 50).fill()
    tripwire.signal_before(guest, Call("write", 1), ["lvwc", *TUNE]).expect(-signal.SIGKILL)
    guest.stock("lvcreate", "-s", "-n", "copy", "-L", "4M", "vg/data", PLAIN[0])
    assert guest.run(["dmsetup", "table"]).stdout.count(" writecache ") == 1
    writer.verify("/dev/vg/copy")


def test_a_tune_whose_commit_fails_returns_to_the_stored_settings(guest):
    disk = FaultyDisk(guest, PLAIN[0])
    make_vg(guest, disk.path, PLAIN[1], cached="")
    guest.stock("pvchange", "--metadataignore", "y", PLAIN[1])
    tune = tripwire.pause_before(guest, Call("write", 1), ["lvwc", *TUNE])
    assert dm.cache_table(guest, "vg/data").options == {"high_watermark": 70}
    disk.fail_writes(metadata=True)
    tune.signal(signal.SIGCONT)
    tune.wait(check=5)
    assert dm.cache_table(guest, "vg/data").options == {}
    dm.assert_settled(guest)
