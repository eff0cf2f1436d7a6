# SPDX-License-Identifier: LGPL-2.1-or-later
"""One bad sector neither hangs the kernel through us, nor has stale data served."""

import re
import signal
import struct

import pytest

from harness import (
    DATA,
    DETACH,
    MIB,
    PLAIN,
    PMEM,
    SLOW,
    FaultyDisk,
    Writer,
    dm,
    make_vg,
    tripwire,
    volumes,
    wait_until,
)
from harness.tripwire import Call

BLOCK = 4096
CACHES = {"pmem": PMEM[0], "ssd": PLAIN[1]}
REFRESH = ("lvchange", "--refresh", "vg/data")
TUNE = ("lvchange", "--cachesettings", "max_age=600000", "vg/data")
ACTIVATE = ("lvwc", "lvchange", "-ay", "vg/data")


def open_volume(guest):
    guest.start(f"exec <{DATA}; echo open; exec sleep 999").wait_for_output("open")


def scattered(guest, mode, blocks, settings=""):
    disk = FaultyDisk(guest, SLOW)
    make_vg(guest, disk.path, CACHES[mode], cached=settings)
    return disk, Writer(guest, DATA, blocks, stride=2).fill()


@pytest.mark.both_debians
@pytest.mark.parametrize("mode", CACHES)
def test_a_detach_succeeds_after_the_repair(guest, mode):
    disk = FaultyDisk(guest, SLOW)
    make_vg(guest, disk.path, CACHES[mode], cached="")
    # Requests of mixed sizes overshoot a job limit, which hangs pmem mode as well.
    writers = [
        Writer(guest, DATA, 200, stride=2).fill(),
        *(Writer(guest, DATA, 100, offset=place * MIB).fill() for place in range(2, 6)),
    ]
    disk.fail_block(MIB + 2 * 199 * BLOCK, after_ms=300, others_ms=600)
    open_volume(guest)
    assert "writeback failed" in guest.lvwc(*DETACH, check=5).stderr
    disk.repair()
    guest.lvwc(*DETACH, timeout=30)
    for writer in writers:
        writer.verify()
    volumes.assert_detached(guest)


@pytest.mark.spoils_guest
@pytest.mark.full
def test_a_worker_that_is_stuck_at_the_users_job_limit_is_never_suspended(guest):
    disk, writer = scattered(guest, "ssd", 40, "writeback_jobs=8")
    # The ninth request from the end fails. The last eight then fill the limit, and succeed.
    disk.fail_block(MIB + 2 * 31 * BLOCK, after_ms=500, others_ms=1500)
    guest.lvwc(*DETACH, check=5)
    wait_until(lambda: not dm.cache_status(guest, "vg/data").writeback, "the last writes")
    disk.repair()
    for command in (DETACH, REFRESH):
        assert "stuck" in guest.lvwc(*command, check=5, timeout=30).stderr
    contained = ["unshare", "--pid", "--fork", "--mount-proc", "lvwc", *REFRESH]
    assert "outside the container" in guest.run(contained, check=5, timeout=30).stderr
    dm.assert_settled(guest)
    writer.verify()


@pytest.mark.parametrize("mode", CACHES)
@pytest.mark.full
def test_a_suspend_lets_writeback_end_first(guest, mode):
    _, writer = scattered(guest, mode, 700, "high_watermark=8 low_watermark=0")
    wait_until(lambda: dm.cache_status(guest, "vg/data").writeback, "writeback to start")
    tune = tripwire.pause_before(guest, Call("suspend", 1), ["lvwc", *TUNE])
    assert dm.cache_status(guest, "vg/data").writeback == 0
    tune.signal(signal.SIGCONT)
    tune.wait()
    writer.verify()


def test_a_cache_that_cannot_be_read_at_all_is_not_resumed(guest):
    disk = FaultyDisk(guest, PLAIN[1])
    make_vg(guest, PLAIN[0], disk.path, cached="")
    writer = Writer(guest, DATA, 50).fill()
    guest.run("dmsetup suspend vg-data")
    disk.fail_block(MIB, reads=True)
    assert "STAYS SUSPENDED" in guest.lvwc(*REFRESH, env=tripwire.ENVIRONMENT, check=5).stderr
    assert not any(call.kind == "resume" for call in tripwire.last_calls(guest))
    disk.repair()
    guest.lvwc(*REFRESH)
    writer.verify()


def test_no_switch_to_a_cache_whose_entries_cannot_be_read(guest):
    disk = FaultyDisk(guest, PLAIN[1])
    make_vg(guest, PLAIN[0], disk.path, cached="")
    writer = Writer(guest, DATA, 50).fill()
    disk.fail_block(MIB + 8 * BLOCK, reads=True)
    assert "rescue" in guest.lvwc(*REFRESH, check=5).stderr
    volumes.assert_cached(guest)
    writer.verify()


def test_a_failed_instance_that_someone_has_opened_serves_no_read(guest):
    disk = FaultyDisk(guest, PLAIN[1])
    make_vg(guest, PLAIN[0], disk.path, cached="")
    writer = Writer(guest, DATA, 50).fill()
    guest.stock("lvchange", "-an", "vg/data")
    activation = tripwire.pause_before(guest, Call("resume", 3), ACTIVATE)
    disk.fail_block(MIB + 8 * BLOCK, reads=True)
    node = f"/dev/dm-{dm.devices(guest)['vg-data'].number.split(':')[1]}"
    holder = guest.start(f"exec <{node}; echo open; exec sleep 999")
    holder.wait_for_output("open")
    activation.signal(signal.SIGCONT)
    said = activation.wait(check=5).stderr
    guest.run(["dd", f"if={node}", "of=/dev/null", "iflag=direct", "bs=4k", "count=1"], check=1)
    assert '"dmsetup remove vg-data"' in said
    holder.signal()
    guest.run("dmsetup remove --retry vg-data")
    disk.repair()
    guest.run(ACTIVATE)
    writer.verify()


def test_an_instance_that_has_indexed_only_some_entries_does_not_run(guest):
    """The guest cannot poison memory, so two equal entries set the error flag instead."""
    make_vg(guest, PLAIN[0], cached="")
    Writer(guest, DATA, 50).fill()
    guest.stock("lvchange", "-an", "vg/data")
    calls = tripwire.trace(guest, ACTIVATE)
    guest.stock("lvchange", "-an", "vg/data")

    def add_entry(slot, block):
        guest.medium(PMEM[0]).write(MIB + 64 + 16 * slot, struct.pack("<2Q", block * 8, 0))

    add_entry(1000, 500)
    add_entry(1001, 500)
    activation = tripwire.pause_before(guest, calls[calls.index(Call("resume", 3)) + 1], ACTIVATE)
    assert dm.cache_status(guest, "vg/data").error
    add_entry(1002, 600)
    activation.signal(signal.SIGCONT)
    assert "cannot read the cache" in activation.wait(check=5).stderr
    dm.assert_none_mapped(guest)


@pytest.mark.full
@pytest.mark.parametrize("mode", CACHES)
@pytest.mark.parametrize("trial", range(4))
def test_a_tune_during_writeback_over_a_bad_sector_does_not_hang(guest, mode, trial):
    disk = FaultyDisk(guest, SLOW)
    make_vg(guest, disk.path, CACHES[mode], cached="high_watermark=8 low_watermark=0")
    disk.fail_block(MIB + 2 * (300 + 30 * trial) * BLOCK, after_ms=20)
    writer = Writer(guest, DATA, 660, stride=2).fill()
    wait_until(lambda: dm.cache_status(guest, "vg/data").writeback, "writeback to start")
    tune = guest.start(["lvwc", *TUNE])
    if tune.poll(15).returncode is None:
        guest.power_cut()
        pytest.fail("the tune hangs")
    assert re.search("(write|copy) error", guest.kernel_log())
    assert "out of reach" not in tune.poll().stderr
    disk.repair()
    guest.lvwc(*REFRESH)
    writer.verify()
