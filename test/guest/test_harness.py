# SPDX-License-Identifier: LGPL-2.1-or-later
"""The instruments can tell a loss from no loss. Only stock LVM is used here."""

import signal

import pytest

from harness import (
    DATA,
    DISK_4KN,
    PLAIN,
    PMEM,
    SLOW,
    CommandError,
    FaultyDisk,
    WriteLog,
    Writer,
    dm,
    make_vg,
    tripwire,
)


@pytest.mark.both_debians
def test_machine(guest):
    series = guest.run(["uname", "-r"]).stdout.split(".")[:2]
    if guest.machine.kernel == "newest":
        assert list(map(int, series)) > [6, 12]
    else:
        assert series == guest.machine.kernel.split(".")
    assert guest.read("/etc/debian_version").startswith(guest.machine.debian + ".")
    assert guest.read("/sys/block/pmem0/queue/dax") == "1\n"
    assert guest.run(["blockdev", "--getss", SLOW, DISK_4KN]).stdout.split() == ["512", "4096"]
    for device in (SLOW, *PMEM):
        guest.run(["dd", f"of={device}", "conv=fsync"], stdin=device)
        assert guest.medium(device).read(0, len(device)) == device.encode()
    assert [guest.medium(device).file.name for device in PMEM] == ["nvdimm0", "nvdimm1"]


def test_commands(guest):
    assert guest.run("tty; read -r line; echo got $line", pty=True, stdin="y\n").stdout.endswith(
        "got y\r\n"
    )
    with pytest.raises(CommandError, match="timed out"):
        guest.run(["sleep", "9"], timeout=0.1)
    job = guest.start("echo up; exec sleep 99", pty=True)
    job.wait_for_output("up")
    job.type("\x03")
    job.wait(check=-signal.SIGINT)


def test_writer_notices_one_stale_block(guest):
    writer = Writer(guest, PLAIN[0], 100).fill()
    old = guest.medium(PLAIN[0]).read(4096, 512)
    assert writer.fill().verify() == 100
    guest.medium(PLAIN[0]).write(4096, old)
    assert writer.count_lost() == (100, 1)


def test_writer_notices_a_loss_that_it_has_since_overwritten(guest):
    writer = Writer(guest, PLAIN[0], 8).fill()
    guest.medium(PLAIN[0]).erase(0, 4096)
    writer.start().wait_for(200)
    assert writer.count_lost() == (8, 1)


def test_an_audit_notices_a_loss_while_the_writer_runs(guest):
    writer = Writer(guest, PLAIN[0], 1000, pause=0.2).fill().start()
    writer.audit()
    guest.medium(PLAIN[0]).erase(0, 4 * 4096)
    with pytest.raises(AssertionError, match="were lost"):
        writer.audit()


def test_tripwire_kills_before_the_call(cached):
    refresh = ["lvchange", "--refresh", "vg/data"]
    assert tripwire.Call("resume", 1) in tripwire.trace(cached, refresh)
    tripwire.signal_before(cached, tripwire.Call("resume", 1), refresh).expect(-signal.SIGKILL)
    assert dm.devices(cached)["vg-data"].suspended


def test_writer_notices_a_discarded_cache(cached):
    writer = Writer(cached, DATA, 200).fill()
    cached.run("lvchange -an vg/data; lvconvert -fy --splitcache vg/data; lvchange -ay vg/data")
    assert writer.count_lost() == (200, 200)


def test_reset_clears_a_suspended_stack_on_a_failing_disk(guest):
    disk = FaultyDisk(guest, SLOW)
    make_vg(guest, disk.path, cached="")
    Writer(guest, DATA, stride=2).start()
    disk.fail_writes()
    guest.run(["dmsetup", "message", "vg-data", "0", "flush"], check=1)
    assert dm.cache_status(guest, "vg/data").error
    guest.run(["dmsetup", "suspend", "vg-data"])
    with pytest.raises(AssertionError, match="left suspended"):
        dm.assert_settled(guest)
    guest.pmem_mode(1, "sector")
    guest.reset()
    assert not dm.devices(guest)
    assert not any(guest.snapshot().values())
    assert guest.read("/sys/block/pmem1/queue/dax") == "1\n"


def test_write_log_replays_a_prefix(guest):
    log = WriteLog(guest, PLAIN[0], PLAIN[1])
    log.start()
    writer = Writer(guest, log.paths[1], 10).fill()
    writes = [write for write in log.stop() if write.data]
    log.replay(writes[:7])
    assert writer.count_lost() == (10, 3)
