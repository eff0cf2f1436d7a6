# SPDX-License-Identifier: LGPL-2.1-or-later
"""A machine that is short of RAM, whose udev does not answer, or that runs us in a container."""

import re
import signal

import pytest

from harness import DATA, DETACH, PLAIN, Writer, dm, make_vg, tripwire, volumes, wait_until
from harness.drain import hurry
from harness.tripwire import Call

TUNE = ("lvchange", "--cachesettings", "high_watermark=70", "vg/data")
CONTAINER = ("unshare", "--pid", "--fork", "--mount-proc")


def available_mib(guest):
    return int(re.search(r"MemAvailable: +(\d+)", guest.read("/proc/meminfo"))[1]) >> 10


def test_no_reload_without_the_ram_for_it(guest):
    # The index takes 85 MiB.
    make_vg(guest, PLAIN[0], PLAIN[1], cache_size="500M", cached="block_size=512")
    writer = Writer(guest, DATA, 20).fill()
    guest.run("mount -t ramfs -o X-mount.mkdir none /mnt/ram")
    while (spare := available_mib(guest) - 60) > 5:
        guest.run(f"head -c {spare}M /dev/zero >>/mnt/ram/filler")
    for command in (TUNE, (*TUNE, "--test"), ("lvchange", "--refresh", "vg/data")):
        said = guest.lvwc(*command, check=5).stderr
        assert "RAM" in said
        assert "lvwc lvchange -an vg/data" in said
    guest.lvwc("lvchange", "-an", "vg/data")
    guest.lvwc(*TUNE)
    guest.lvwc("lvchange", "-ay", "vg/data")
    assert dm.cache_table(guest, "vg/data").options == {"high_watermark": 70}
    writer.verify()
    assert "Out of memory" not in guest.kernel_log()


def test_no_suspend_of_an_open_volume_by_a_process_that_could_be_paged_out(cached):
    cached.start(f"exec <{DATA}; echo open; exec sleep 999").wait_for_output("open")
    limited = ["prlimit", "--memlock=65536", "setpriv", "--bounding-set=-ipc_lock"]
    assert "CAP_IPC_LOCK" in cached.run([*limited, "lvwc", *TUNE], check=5).stderr
    assert not dm.cache_table(cached, "vg/data").options


def test_a_flush_stops_no_caching_that_it_could_not_start_again(guest):
    make_vg(guest, PLAIN[0], PLAIN[1], cache_size="16M", cached="high_watermark=100")
    writer = Writer(guest, DATA, 3000, stride=2).fill()
    guest.start(f"exec <{DATA}; echo open; exec sleep 999").wait_for_output("open")
    flush = "prlimit --memlock=65536 setpriv --bounding-set=-ipc_lock lvwc flush vg/data"
    for more in ("", "--test"):
        assert "CAP_IPC_LOCK" in guest.run(f"{flush} {more}", check=5).stderr
    guest.lvwc("health")
    guest.run(f"{flush} --force")
    assert dm.cache_status(guest, "vg/data").counters[2] >= 3000, "the table was reloaded"
    writer.fill(50).verify()
    assert dm.cache_status(guest, "vg/data").used == 50


def test_a_question_does_not_keep_the_volume_group_locked(cached):
    detach = cached.start(["lvwc", *DETACH, "--discard-cached-writes"], pty=True)
    detach.wait_for_output("lose those writes?")
    cached.stock("lvchange", "--addtag", "meanwhile", "vg/data", timeout=10)
    detach.type("y\n")
    detach.wait()
    volumes.assert_detached(cached)
    assert volumes.lvs(cached, "lv_tags", "vg/data") == [{"lv_tags": "meanwhile"}]


def test_no_table_stays_loaded_for_lack_of_a_semaphore(cached):
    script = f"echo 32000 0 500 0 >/proc/sys/kernel/sem; lvwc {' '.join(TUNE)}"
    assert "--noudevsync" in cached.run(["unshare", "--ipc", "sh", "-ec", script], check=5).stderr
    volumes.assert_cached(cached)


def test_nothing_waits_for_udev_with_noudevsync(cached):
    assert not cached.run(["unshare", "--ipc", "lvwc", *TUNE, "--noudevsync"]).stderr


def test_a_signal_ends_the_wait_for_udev(cached):
    tune = cached.start(["unshare", "--ipc", "lvwc", *TUNE])
    wait_until(lambda: dm.cache_table(cached, "vg/data").options, "the switch")
    tune.signal(signal.SIGTERM)
    assert "udev" in tune.wait(10).stderr
    volumes.assert_cached(cached)


@pytest.mark.full
@pytest.mark.parametrize("snapshot", [False, True], ids=["our own wait", "that of lvm"])
def test_the_wait_for_udev_has_a_bound(guest, snapshot):
    make_vg(guest, PLAIN[0], size="16M", cached="")
    if snapshot:
        guest.stock("lvcreate", "-s", "-L4M", "vg/data", PLAIN[0])
    guest.run("lvchange -an vg/data; udevadm settle; udevadm control --stop-exec-queue")
    try:
        assert "udev" in guest.lvwc("lvchange", "-ay", "vg/data", timeout=40).stderr
        assert snapshot or guest.exists(DATA)
    finally:
        guest.run("udevadm control --start-exec-queue; udevadm settle")
    assert guest.exists(DATA)


@pytest.mark.parametrize(
    "blinder",
    [CONTAINER, pytest.param(("setpriv", "--bounding-set=-sys_ptrace"), marks=pytest.mark.full)],
    ids=["container", "no ptrace"],
)
def test_a_pass_that_cannot_be_seen_is_not_suspended_into(cached, blinder):
    writer = Writer(cached, DATA, 3500, stride=2).fill()
    cached.start(["dmsetup", "message", "vg-data", "0", "flush"])
    wait_until(lambda: dm.cache_status(cached, "vg/data").writeback, "the pass to start")
    tune = cached.start([*blinder, "lvwc", *TUNE])
    tune.wait_for_output("waiting for the kernel")
    volumes.assert_cached(cached)
    hurry(cached)
    tune.wait()
    writer.verify()


@pytest.mark.full
def test_ordinary_writeback_does_not_hold_up_a_container(guest):
    make_vg(guest, cache_size="4M", cached="")
    writer = Writer(guest, DATA, 20000, stride=2).fill(900).start()
    guest.run([*CONTAINER, "lvwc", *TUNE])
    guest.run([*CONTAINER, "lvwc", *DETACH])
    writer.verify()


def test_an_undo_does_not_wait_for_a_pass(cached):
    Writer(cached, DATA, 3500, stride=2).fill()
    command = ["lvwc", "replace", "-y", "--cachesize", "8M", "vg/data"]
    replace = tripwire.pause_before(cached, Call("spawn", 2), command)
    cached.start(["dmsetup", "message", "vg-data", "0", "flush"])
    replace.signal(signal.SIGCONT)
    replace.wait_for_output("waiting for the kernel")
    replace.signal(signal.SIGINT)
    replace.wait(check=5)
    hurry(cached)
    volumes.assert_cached(cached)


@pytest.mark.full
def test_the_writeback_service_reaps_its_passes_as_the_first_process(guest):
    make_vg(guest, PLAIN[0], cached="")
    Writer(guest, DATA, 100, stride=2).fill()
    outer = guest.start([*CONTAINER, "lvwc", "writeback", "-v", "vg/data"])
    outer.wait_for_output("the pass wrote")

    def children(pid):
        return guest.read(f"/proc/{pid}/task/{pid}/children").split()

    (service,) = children(outer.pid)
    wait_until(lambda: not children(service), "the service to reap", timeout=5)
