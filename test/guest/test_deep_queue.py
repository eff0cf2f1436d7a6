# SPDX-License-Identifier: LGPL-2.1-or-later
"""The writeback service deepens a disk's queue while writers wait, and always puts it back."""

import signal

import pytest

from harness import DATA, MIB, SLOW, Writer, dm, make_vg, volumes, wait_until
from harness.drain import hurry

QUEUE = "/sys/block/vda/queue"
SHOW = f"cd {QUEUE}; grep . nr_requests wbt_lat_usec iosched/*"
READER = f"while :; do dd if={SLOW} of=/dev/null bs=4k count=1 iflag=direct; sleep 0.3; done"
LOCK = "/run/lock/lvm/V_vg"
DEEP = "sorts in a deep queue"


def queue(guest):
    return dict(line.split(":") for line in guest.run(SHOW).stdout.split())


def state(guest):
    return queue(guest), dm.table(guest, "vg/data"), volumes.seqno(guest)


def is_deep(guest):
    return queue(guest)["nr_requests"] == "2048"


def full_cache(guest, settings=""):
    """A writer that has filled the cache, and goes on."""
    make_vg(guest, cache_size="8M", cached=settings)
    writer = Writer(guest, DATA, 60000, stride=2, pause=0, read_back=False).start()
    writer.wait_for(2500)
    return writer


def serve(guest, until=DEEP):
    """No pass fits into so short a time."""
    service = guest.start(["lvwc", "writeback", "-v", "--max-pass", "100ms"])
    service.wait_for_output(until)
    return service


def stop(guest, service, writer):
    hurry(guest)
    service.signal()
    service.wait()
    writer.verify()


def test_the_queue_is_deep_only_while_writers_wait_and_nothing_reads(guest):
    writer = full_cache(guest)
    before = state(guest)
    service = serve(guest)
    wait_until(lambda: dm.cache_status(guest, "vg/data").writeback > 600, "a deep queue")
    guest.run(["flock", "-n", "-s", LOCK, "true"])

    reader = guest.start(READER)
    service.wait_for_output("because something reads")
    assert queue(guest) == before[0]
    writer.wait_for(1000)
    assert not is_deep(guest)
    reader.signal()
    wait_until(lambda: is_deep(guest), "the queue to be deep again", every=0.5)
    stop(guest, service, writer)
    assert state(guest) == before


@pytest.mark.full
def test_a_killed_service_leaves_nothing_changed(guest):
    writer = full_cache(guest)
    before = queue(guest), dm.table(guest, "vg/data")
    service = serve(guest)
    guest.run("pkill -KILL -x lvwc")
    hurry(guest)
    wait_until(lambda: guest.run("pgrep -x queue-sorter", check=False).returncode, "its end")
    service.wait(check=-signal.SIGKILL)
    assert (queue(guest), dm.table(guest, "vg/data")) == before
    writer.verify()


@pytest.mark.full
def test_the_next_service_puts_back_what_a_killed_sorter_left(guest):
    writer = full_cache(guest)
    before = state(guest)
    serve(guest)
    guest.run("pkill -STOP -x 'lvwc|queue-sorter'; pkill -KILL -x 'lvwc|queue-sorter'")
    hurry(guest)
    writer.stop()
    assert is_deep(guest)
    service = serve(guest, "a killed service left deep")
    wait_until(lambda: state(guest) == before, "all to be put back", every=1)
    stop(guest, service, writer)


@pytest.mark.full
def test_the_queue_is_put_back_when_the_load_ends_but_not_what_was_set_since(guest):
    writer = full_cache(guest)
    before = queue(guest)
    service = serve(guest)
    try:
        guest.run(f"echo 32 >{QUEUE}/iosched/fifo_batch")
        writer.stop()
        service.wait_for_output("the queue is as it was")
        assert queue(guest) == before | {"iosched/fifo_batch": "32"}
    finally:
        guest.run(f"echo 16 >{QUEUE}/iosched/fifo_batch")
    stop(guest, service, writer)


@pytest.mark.full
def test_a_power_cut_with_a_deep_queue(guest):
    writer = full_cache(guest)
    serve(guest)
    wait_until(lambda: dm.cache_status(guest, "vg/data").writeback > 600, "a deep queue")
    writer.wait_for(500)
    guest.boot()
    hurry(guest)
    guest.stock("lvchange", "-ay", "vg/data")
    writer.verify()


@pytest.mark.full
def test_a_command_gets_the_lock_once_the_queue_has_run_down(guest):
    writer = full_cache(guest)
    before = queue(guest)
    service = serve(guest)
    wait_until(lambda: dm.cache_status(guest, "vg/data").writeback > 600, "a deep queue")
    # This takes the lock as lvm does, but reads no disk first.
    locked = guest.run(f"flock {LOCK}:aux flock {LOCK} dmsetup status --noflush vg-data")
    assert int(locked.stdout.split()[6]) < 400
    service.wait_for_output("a command waits")
    hurry(guest)
    guest.stock("lvextend", "-L+4M", "vg/data", SLOW)
    stop(guest, service, writer)
    assert queue(guest) == before


@pytest.mark.full
def test_a_sorter_that_is_stuck_loses_the_lock(guest):
    writer = full_cache(guest)
    before = state(guest)
    service = serve(guest)
    guest.run("pkill -STOP -o -x queue-sorter")
    guest.run(["flock", "-n", LOCK, "true"], check=1)
    guest.run(["flock", "-w", "50", LOCK, "true"], timeout=60)
    guest.run("pkill -CONT -x queue-sorter")
    service.wait_for_output("it has lost the lock")
    stop(guest, service, writer)
    assert state(guest) == before


@pytest.mark.full
@pytest.mark.parametrize(
    ("settings", "reason"), [("fua=1", "fua=1 is stored"), ("writeback_jobs=64", "writeback_jobs")]
)
def test_the_settings_of_a_cache_are_honoured(guest, settings, reason):
    writer = full_cache(guest, settings)
    before = state(guest)
    service = serve(guest, reason)
    assert state(guest) == before
    stop(guest, service, writer)


@pytest.mark.full
def test_a_disk_that_is_tuned_or_shared_is_left_alone(guest):
    writer = full_cache(guest)
    guest.stock("lvcreate", "-Zn", "-n", "other", "-L8M", "vg", SLOW)
    other = Writer(guest, "/dev/vg/other", 8, offset=MIB, pause=0.1, read_back=False).start()
    before = state(guest)
    service = serve(guest, "vg-other uses /dev/vda too")
    assert state(guest) == before
    try:
        guest.run(f"echo 100 >{QUEUE}/iosched/read_expire")
        other.stop()
        service.wait_for_output("read_expire=100 in place of 500")
        assert state(guest) == (before[0] | {"iosched/read_expire": "100"}, *before[1:])
        stop(guest, service, writer)
    finally:
        guest.run(f"echo 500 >{QUEUE}/iosched/read_expire")
