# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sorted passes: --sorted on a drain, and the writeback service beside other commands."""

import itertools
import signal

import pytest

from harness import (
    DATA,
    DETACH,
    MIB,
    PLAIN,
    PMEM,
    SLOW,
    FaultyDisk,
    WriteLog,
    Writer,
    dm,
    make_vg,
    volumes,
    wait_until,
)
from harness.drain import backlog, hurry

ORIGIN = "/dev/mapper/vg-data_wcorig"
LOCK = "/run/lock/lvm/V_vg"
EXTEND = ("lvextend", "-L+4M", "vg/data", SLOW)
SNAPSHOT = ("lvcreate", "-s", "-L16M", "vg/data", SLOW)
SCATTERED = 1700
"""Enough to be due for a pass in the usual cache, at the watermarks below."""
EARLY = "high_watermark=25 low_watermark=20 writeback_jobs=8"


def cache(guest):
    return guest.lvwc("status", "--json").json()["caches"][0]


def is_locked(guest):
    return guest.run(["flock", "-n", LOCK, "true"], check=False).returncode != 0


def serve(guest, *arguments):
    service = guest.start(["lvwc", "writeback", "-v", *arguments])
    service.wait_for_output("serving vg/data")
    return service


def in_mid_pass(guest, origin=SLOW):
    """The service, the writer of its backlog, and a writer that goes on."""
    make_vg(guest, origin, cached=EARLY)
    earlier = Writer(guest, DATA, SCATTERED, stride=32).fill()
    hot = Writer(guest, DATA, 16, offset=256 * MIB, pause=0.02).start()
    service = serve(guest, "vg")
    service.wait_for_output("starting a pass")
    return service, earlier, hot


@pytest.mark.parametrize(
    ("command", "active"),
    [
        pytest.param(DETACH, True, marks=pytest.mark.both_debians),
        (DETACH, False),
        (("replace", "-y", "--cachevol", "next", "vg/data"), True),
    ],
    ids=["detach", "inactive", "replace"],
)
def test_sorted_writes_in_the_origins_order(guest, command, active):
    log = WriteLog(guest, PLAIN[0], PLAIN[1], 1)
    make_vg(guest, log.paths[0], cached="writeback_jobs=1")
    guest.stock("lvcreate", "-an", "-Zn", "-n", "next", "-L8M", "vg", PMEM[0])
    writer = Writer(guest, DATA, 600, stride=2).fill()
    if not active:
        guest.stock("lvchange", "-an", "vg/data")
    log.start()
    # A disk without a limit takes much of the backlog before the pass can begin.
    guest.throttle(PLAIN[0], 300)
    said = guest.lvwc(*command, "--sorted").stderr
    offsets = [each.offset for each in log.stop() if each.data]
    offsets = [offset for offset in offsets if offset >= log.starts[0] + MIB]
    assert len(offsets) == 600
    # A live cache goes on oldest first until the pass begins, and the log reorders within a flush.
    in_order = sum(a < b for a, b in itertools.pairwise(offsets))
    assert in_order > 450
    assert ("stays locked while 2.3 MiB is copied" in said) != active
    guest.stock("lvchange", "-ay", "vg/data")
    writer.verify()


def test_a_sorted_detach_under_a_writer_outlives_a_timeout(guest):
    writer = backlog(guest, 2000).start()
    said = guest.lvwc(*DETACH, "--sorted", "--timeout", "2s", check=5).stderr
    assert "goes on with its pass" in said
    assert is_locked(guest)
    hurry(guest)
    guest.lvwc(*DETACH, "--sorted")
    writer.verify()
    volumes.assert_detached(guest)


@pytest.mark.full
def test_a_slow_drain_mentions_sorted(guest):
    backlog(guest)
    guest.throttle(SLOW, 50)
    guest.run("echo 1 >/sys/block/vda/queue/rotational")
    assert "with --sorted" in guest.lvwc(*DETACH, "--timeout", "4s", check=5).stderr
    hurry(guest)


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(("/usr/sbin/lvm", *EXTEND), marks=pytest.mark.both_debians),
        pytest.param(("/usr/sbin/lvm", *SNAPSHOT), marks=pytest.mark.full),
        pytest.param(("lvwc", *DETACH), marks=pytest.mark.full),
    ],
    ids=["lvextend", "snapshot", "detach"],
)
def test_a_command_waits_for_the_pass_and_the_application_does_not(guest, command):
    service, earlier, hot = in_mid_pass(guest)
    waiting = guest.start(command)
    hot.wait_for(100)
    assert waiting.running
    assert cache(guest)["pass_running"]
    assert not dm.devices(guest)["vg-data"].suspended
    hot.wait_for(50)
    waiting.wait()
    hot.verify()
    earlier.verify()
    service.signal()
    service.wait()


def test_the_lock_outlives_a_killed_service(guest):
    service, earlier, hot = in_mid_pass(guest)
    guest.run("pkill -KILL -x lvwc")
    service.wait(check=-signal.SIGKILL)
    hot.wait_for(20)
    assert is_locked(guest)
    assert dm.cache_status(guest, "vg/data").writeback > 300
    hurry(guest)
    guest.stock(*EXTEND)
    hot.verify()
    earlier.verify(ORIGIN)
    assert not is_locked(guest)


@pytest.mark.full
def test_a_power_cut_in_mid_pass(guest):
    _, earlier, hot = in_mid_pass(guest)
    wait_until(lambda: 0 < dm.cache_status(guest, "vg/data").writeback < 1400, "some writeback")
    guest.boot()
    guest.stock("lvchange", "-ay", "vg/data")
    hot.verify()
    earlier.verify()


def test_the_service_follows_rotating_origins_and_empties_them_when_idle(guest):
    make_vg(guest, PLAIN[0], cached="", active=False)
    guest.run("echo 0 >/sys/block/vdb/queue/rotational")
    guest.stock("lvchange", "-ay", "vg/data")
    service = guest.start(["lvwc", "writeback"])
    service.wait_for_output("waiting for a cache on a rotating origin")
    guest.stock("lvchange", "-an", "vg/data")
    guest.run("echo 1 >/sys/block/vdb/queue/rotational")
    guest.stock("lvchange", "-ay", "vg/data")
    service.wait_for_output("serving vg/data")
    seqno, table = volumes.seqno(guest), dm.table(guest, "vg/data")
    writer = Writer(guest, DATA, 200).fill()
    wait_until(lambda: cache(guest)["passes"] == 1, "a pass", every=1)
    writer.verify(ORIGIN)
    assert 'lvwc_passes_total{vg="vg",lv="data"} 1' in guest.lvwc("metrics").stdout
    assert "1 done" in guest.lvwc("status").stdout
    assert (volumes.seqno(guest), dm.table(guest, "vg/data")) == (seqno, table)
    guest.stock("lvchange", "-an", "vg/data")
    service.wait_for_output("no longer runs a cache")


def test_the_service_starts_no_pass_in_ssd_mode(guest):
    make_vg(guest, SLOW, PLAIN[0], cached="")
    Writer(guest, DATA, SCATTERED, stride=32).fill()
    service = serve(guest, "--max-pass", "5min", "vg/data")
    service.wait_for_output("in ssd mode, sorting would hold writes")
    assert cache(guest)["passes"] == 0


@pytest.mark.full
def test_the_service_says_when_it_holds_back(guest):
    disk = FaultyDisk(guest, SLOW)
    make_vg(guest, disk.path, cached=EARLY)
    Writer(guest, DATA, SCATTERED, stride=32).fill()
    service = serve(guest, "--max-pass", "2s", "vg/data")
    Writer(guest, DATA, 16, offset=256 * MIB, pause=0.05).start()
    service.wait_for_output("more than --max-pass allows")
    guest.stock("lvcreate", "-n", "other", "-L8M", "vg", disk.path)
    guest.stock("lvcreate", "-s", "-n", "snap", "-L8M", "vg/other", disk.path)
    service.wait_for_output("dmeventd may need the lock")
    guest.stock("lvremove", "-y", "vg/snap")
    disk.fail_writes()
    guest.run("dmsetup message vg-data 0 cleaner")
    service.wait_for_output("has met an I/O error")
    assert cache(guest)["passes"] == 0


@pytest.mark.full
def test_advise_recommends_the_service_for_a_full_cache(guest):
    guest.run("echo 1 >/sys/block/vda/queue/rotational")
    make_vg(guest, cache_size="4M", cached="writeback_jobs=16")
    guest.throttle(SLOW, 100)
    writer = Writer(guest, DATA, 20000, stride=2, pause=0, read_back=False).start()
    wait_until(lambda: cache(guest)["health"] == "full", "a full cache")
    advice = guest.lvwc("advise", "--json", "--duration", "2s", "vg/data").json()
    assert "lvwc writeback" in advice["command"], advice
    service = guest.start(f"exec {advice['command']}")
    service.wait_for_output("serving vg/data")
    hurry(guest)
    service.signal()
    service.wait()
    writer.stop()


def test_a_refresh_does_not_make_a_failed_origin_fit_for_a_pass(guest):
    disk = FaultyDisk(guest, PLAIN[0])
    make_vg(guest, disk.path, cached="")
    writer = Writer(guest, DATA, 50, stride=2).fill()
    disk.fail_writes()
    guest.lvwc("flush", "vg/data", check=5)
    service = serve(guest, "vg")
    guest.lvwc("lvchange", "--refresh", "--force", "vg/data")
    assert not cache(guest)["error"]
    service.wait_for_output("restart this service")
    assert (cache(guest)["error"], cache(guest)["used_blocks"]) == (False, 50)
    disk.repair()
    writer.verify()


@pytest.mark.full
def test_a_stalled_pass_gives_up_the_lock_and_is_critical(guest):
    disk = FaultyDisk(guest, SLOW)
    _, earlier, hot = in_mid_pass(guest, disk.path)
    guest.run("dmsetup suspend --nolockfs --noflush faulty")
    assert is_locked(guest)
    wait_until(lambda: not is_locked(guest), "the lock to be given up", every=1)
    assert "pass has stalled" in guest.lvwc("health", check=2).stdout
    guest.run("dmsetup resume faulty")
    hurry(guest)
    wait_until(lambda: cache(guest)["passes"], "the pass to end", every=0.5)
    guest.lvwc("health")
    hot.verify()
    earlier.verify()
