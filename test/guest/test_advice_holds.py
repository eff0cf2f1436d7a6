# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each verdict of advise is borne out: its load runs with the advice, and without.

Only rates of one run are compared. The slow disk's limit sets them, and the margins are wide.
"""

import json
import random

import pytest

from harness import ATTACH, DATA, DETACH, GIB, PLAIN, PMEM, SLOW, Disk, dm, make_vg, wait_until

pytestmark = pytest.mark.full

FIO = f"--name=w --thread --filename={DATA} --direct=1 --bs=4k --norandommap --randrepeat=0"
QUEUED = "--rw=randwrite --ioengine=libaio --iodepth=20"
LOG = "--rw=write --sync=dsync"
READS = "--rw=randread"
ROTATING = pytest.mark.machine(disks=(Disk(16 * GIB, rotating=True), Disk()))


class Load:
    """A job of fio, which goes on until the test ends."""

    def __init__(self, guest, job):
        self.guest = guest
        guest.run("udevadm settle")
        first = self._count()[1]
        seed = f"--randseed={random.getrandbits(31)}"
        self.job = guest.start(f"exec fio {FIO} {seed} --time_based --runtime=600 {job}")
        wait_until(lambda: self._count()[1] > first + 20, "fio to start")

    def _count(self):
        stat = f"/sys/block/$(basename $(realpath {DATA}))/stat"
        words = self.guest.run(f"cat /proc/uptime {stat}").stdout.split()
        return float(words[0]), (int(words[4]) + int(words[8])) / 8

    def rate(self, seconds=3):
        """In blocks of 4 KiB a second."""
        start, first = self._count()
        self.guest.run(["sleep", seconds])
        end, last = self._count()
        return (last - first) / (end - start)

    def advice(self, pattern, recommend, duration="3s"):
        advice = self.guest.lvwc("advise", "--json", "--duration", duration, "vg/data").json()
        assert (advice["pattern"], advice["recommend"]) == (pattern, recommend), json.dumps(advice)
        return advice

    def gain(self, command, settle=1, seconds=3):
        before = self.rate(seconds)
        self.guest.run(command, timeout=200)
        self.rate(settle)
        return self.rate(seconds) / before


def is_full(guest):
    return dm.cache_status(guest, "vg/data").free < 100


@pytest.mark.parametrize(
    ("job", "pattern"), [(LOG, "synchronous_writes"), (QUEUED, "queued_writes")]
)
def test_a_cache_that_is_advised_helps_and_is_kept(vg, job, pattern):
    load = Load(vg, f"{job} --size=4m")
    assert load.gain(load.advice(pattern, True)["command"]) > 2
    load.advice("absorbed", True)
    assert load.gain(["lvwc", *DETACH]) < 0.5


@pytest.mark.parametrize(
    ("job", "pattern"),
    [
        (READS, "read_bound"),
        ("--rw=write --rate_iops=30", "light_writes"),
        ("--rw=write --bs=1m", "streaming"),
    ],
)
def test_a_cache_that_is_advised_against_does_not_help(vg, job, pattern):
    load = Load(vg, job)
    if pattern == "streaming":
        vg.throttle(SLOW, 30)
        load.rate(2)
    load.advice(pattern, False)
    assert load.gain(["lvwc", *ATTACH, "--cachesettings", "block_size=4096"], settle=3) < 1.5
    if pattern == "read_bound":
        assert load.gain(load.advice(pattern, False)["command"]) > 0.7


def test_a_fast_origin_gains_nothing(guest):
    make_vg(guest, PMEM[1], PLAIN[0], size="128M")
    load = Load(guest, "--rw=randwrite --size=4m")
    load.advice("fast_origin", False)
    before = load.rate()
    load.job.signal()
    load.job.wait(check=False)
    guest.run(f"udevadm settle; lvchange -an vg/data; {' '.join(ATTACH)}; lvchange -ay vg/data")
    assert Load(guest, "--rw=randwrite --size=4m").rate() < 1.5 * before


def test_a_cache_on_the_same_disk_is_no_loss(guest):
    guest.run(f"vgcreate -q vg {SLOW}; lvcreate -q -Zn -n data -L 512M vg")
    guest.lvwc(*ATTACH[:4], "--cachedevice", SLOW, "--cachesize", "32M", "vg/data")
    load = Load(guest, LOG)
    assert load.gain(load.advice("same_disk", False)["command"]) > 0.9


@pytest.mark.parametrize("high", [90, 5], ids=["before_writeback", "during_writeback"])
def test_a_cache_fills_when_it_is_said_to(guest, high):
    make_vg(guest, cache_size="48M", cached=f"high_watermark={high} low_watermark={high - 1}")
    load = Load(guest, f"{QUEUED} --rate_iops=700")
    advice = load.advice("filling", True)
    start = float(guest.read("/proc/uptime").split()[0])
    wait_until(lambda: is_full(guest), "a full cache", every=0.5)
    took = float(guest.read("/proc/uptime").split()[0]) - start
    assert 0.5 < advice["full_in_seconds"] / took < 2, advice
    assert 0.5 < advice["writes_per_second_when_full"] / load.rate() < 2, advice


def test_earlier_writeback_makes_room_for_bursts(guest):
    make_vg(guest, cache_size="4M", cached="high_watermark=80 low_watermark=75")
    load = Load(guest, f"{QUEUED} --thinktime=4s --thinktime_blocks=600 --rate_iops=20000")

    def waits():
        def count():
            return int(guest.run("dmsetup status --noflush vg-data").stdout.split()[14])

        first = count()
        load.rate(9)
        return count() - first

    load.rate(4)
    advice = load.advice("bursts_overflow", True, "9s")
    assert waits()
    guest.run(advice["command"])
    load.rate(9)
    assert not waits()


@ROTATING
def test_the_service_raises_the_pace_of_a_full_cache(guest):
    make_vg(guest, size="15G", cached="")
    load = Load(guest, QUEUED)
    wait_until(lambda: is_full(guest), "a full cache")
    advice = load.advice("origin_bound", False)
    assert advice["command"] == "lvwc writeback vg/data"
    before = load.rate(5)
    guest.start(f"exec {advice['command']} -v").wait_for_output("starting a pass")
    load.rate(4)
    assert load.rate(5) > 1.8 * before
    assert load.advice("origin_bound", True)["command"] is None


def test_a_snapshot_is_named_where_it_sets_the_pace(cached):
    cached.stock("lvcreate", "-s", "-n", "snap", "-L64M", "vg/data", SLOW)
    load = Load(cached, "--rw=randwrite")
    advice = load.advice("snapshot", False)
    assert "vg/snap" in advice["summary"]
    assert 0.5 < advice["measured"]["write_ms"] * load.rate() / 1000 < 2, advice
    before = load.rate()
    cached.stock("lvremove", "-y", "vg/snap")
    assert load.rate(1) > 2 * before


def test_flushes_hold_writeback_in_ssd_mode(guest):
    make_vg(guest, SLOW, PLAIN[0], cached="high_watermark=1 low_watermark=0")
    load = Load(guest, "--rw=randwrite --fsync=1 --rate_iops=20")
    guest.throttle(SLOW, 50)
    advice = load.advice("filling", True)
    wait_until(lambda: dm.cache_status(guest, "vg/data").used > 200, "the cache to fill", every=1)
    guest.run(advice["command"])
    wait_until(lambda: dm.cache_status(guest, "vg/data").used < 120, "writeback to keep up")


def test_flushes_wait_for_the_origin_in_ssd_mode(guest):
    place = f"{PLAIN[1]} 2048"
    guest.run(f"dmsetup create slow --table '0 2000000 delay {place} 0 {place} 25'")
    guest.run(f"vgcreate -q vg /dev/mapper/slow {PLAIN[0]}")
    guest.stock("lvcreate", "-Zn", "-n", "data", "-L512M", "vg", "/dev/mapper/slow")
    guest.lvwc(*ATTACH[:4], "--cachedevice", PLAIN[0], "--cachesize", "32M", "vg/data")
    load = Load(guest, "--rw=randwrite --fsync=1")
    advice = guest.lvwc("advise", "--json", "--duration", "4s", "vg/data").json()
    assert advice["pattern"] == "origin_flushes", advice
    before = load.rate()
    guest.run(advice["command"], timeout=200, pty=True, stdin="y\n")
    assert dm.cache_table(guest, "vg/data").mode == "p"
    assert load.rate() > 2 * before
