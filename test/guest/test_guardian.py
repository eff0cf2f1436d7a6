# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whatever ends a command, the volume runs with no table loaded before the lock is free."""

import signal

import pytest

from harness import (
    ATTACH,
    DATA,
    DETACH,
    PLAIN,
    PMEM,
    FaultyDisk,
    Writer,
    dm,
    make_vg,
    tripwire,
    volumes,
)
from harness.tripwire import Call
from harness.walk.foresight import assert_foretold

TUNE = ("lvwc", "lvchange", "--cachesettings", "high_watermark=70", "vg/data")
REFRESH = ("lvwc", "lvchange", "--refresh", "vg/data")
# A thread of a program that ignores SIGCHLD.
CALLER = """
import ctypes, signal, threading
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
lvwc, ctx = ctypes.CDLL("liblvwc.so.0"), ctypes.c_void_p()
lvwc.lvwc_ctx_new(ctypes.byref(ctx))
lvwc.lvwc_ctx_set_option(ctx, 1, b"{devices}")
def refresh():
    print(lvwc.lvwc_refresh(ctx, b"vg/data", None, None), flush=True)
thread = threading.Thread(target=refresh)
thread.start()
thread.join()
"""


@pytest.fixture
def writer(guest):
    make_vg(guest, PLAIN[0], size="64M", cached="")
    return Writer(guest, DATA, 200, stride=2).fill()


def rename_and_deactivate(guest):
    """A kernel that then frees a buffer twice soon faults, which fails the test."""
    guest.run("""
        for round in 1 2 3; do lvrename vg/data other; lvrename vg/other data; done
        lvchange -an vg/data; lvchange -ay vg/data""")


def was_cleared(guest):
    return any(call.kind == "clear" for call in tripwire.last_calls(guest))


@pytest.mark.both_debians
def test_stocks_detach_after_a_killed_tune_loses_nothing(guest, writer):
    tune = tripwire.pause_before(guest, Call("suspend", 1), TUNE)
    # This is already queued for the lock when the whole process group is killed.
    detach = guest.start(["lvm", *DETACH, "-y", "--cachesettings", "cleaner=0"])
    tune.signal(signal.SIGKILL)
    detach.wait()
    writer.fill()
    guest.run("lvchange -an vg/data; lvchange -ay vg/data")
    writer.verify()
    volumes.assert_detached(guest)


def test_the_guardian_outlives_a_stop_of_the_service_and_a_kill_by_name(guest, writer):
    tune = tripwire.pause_before(guest, Call("resume", 1), TUNE)
    assert dm.devices(guest)["vg-data"].suspended
    (guardian,) = guest.read(f"/proc/{tune.pid}/task/{tune.pid}/children").split()
    assert "lvwc" not in guest.read(f"/proc/{guardian}/comm")
    assert guest.read(f"/proc/{guardian}/oom_score_adj") == "-1000\n"
    assert "VmLck:\t       0 kB" not in guest.read(f"/proc/{guardian}/status")
    guest.run(f"for name in TERM HUP INT QUIT USR1 TSTP; do kill -$name {guardian}; done")
    tune.signal(signal.SIGKILL)
    tripwire.wait_for_lock(guest)
    volumes.assert_cached(guest)
    writer.verify()


def test_a_library_call_in_a_thread(guest, writer):
    caller = ["python3", "-c", CALLER.format(devices=f"{PLAIN[0]},{PMEM[0]}")]
    assert guest.run(caller).stdout == "0\n"
    tripwire.kill_alone_before(guest, Call("resume", 1), caller).expect(-signal.SIGKILL)
    volumes.assert_cached(guest)
    writer.verify()


def test_a_table_in_the_origin_does_not_stay_loaded(guest, writer):
    # The volume grows in the metadata alone, so the refresh has a new table for the origin.
    guest.stock("lvextend", "--driverloaded", "n", "-L+4M", "vg/data", PLAIN[0])
    tripwire.kill_alone_before(guest, Call("load", 2), REFRESH).expect(-signal.SIGKILL)
    volumes.assert_cached(guest)
    guest.run(REFRESH)
    assert dm.cache_table(guest, "vg/data").sectors == 68 << 11
    writer.verify()


def test_a_killed_attach_leaves_no_copy_of_a_raid_table_loaded(guest):
    guest.run(f"""
        vgcreate -q vg {PLAIN[0]} {PLAIN[1]} {PMEM[0]}
        lvcreate -q -an -Zn -n fast -L8M vg {PMEM[0]}
        lvcreate -q --type raid1 -m1 -n data -L16M vg {PLAIN[0]} {PLAIN[1]}
    """)
    writer = Writer(guest, DATA).fill()
    tripwire.kill_alone_before(guest, Call("rename-file", 2), ["lvwc", *ATTACH])
    dm.assert_settled(guest)
    guest.lvwc(*ATTACH)
    writer.verify()


@pytest.mark.parametrize("call", [Call("suspend", 1), Call("resume", 1)], ids=str)
def test_a_recovery_leaves_the_volume_safe_to_rename(guest, writer, call):
    tripwire.signal_before(guest, call, TUNE).expect(-signal.SIGKILL)
    guest.run("dmsetup table vg-fast_cvol | dmsetup load vg-fast_cvol")
    tripwire.trace(guest, ["lvwc", "lvchange", "-ay", "vg/data"])
    assert not was_cleared(guest)
    volumes.assert_cached(guest)
    assert dm.cache_table(guest, "vg/data").options == {}
    rename_and_deactivate(guest)
    writer.verify()


@pytest.mark.parametrize(
    ("operation", "kind"), [("attach", "suspend"), ("replace", "remove"), ("replace", "suspend")]
)
def test_a_dry_run_sees_past_a_table_left_loaded(guest, operation, kind):
    """That table holds the new cachevol open, which must not be taken for another use."""
    is_new = operation == "attach"
    make_vg(guest, PLAIN[0], size="64M", cached=None if is_new else "")
    command = ["lvwc", *(ATTACH if is_new else ("replace", "-y", "--cachesize=8M", "vg/data"))]
    tripwire.signal_before(guest, Call(kind, 1), command).expect(-signal.SIGKILL)
    assert any(device.has_inactive_table for device in dm.devices(guest).values())
    foretold = guest.run([*command, "--json", "--test"])
    assert_foretold(foretold, guest.run([*command, "--json"]))


def test_so_does_a_switch_that_fails(guest):
    disk = FaultyDisk(guest, PLAIN[0])
    make_vg(guest, disk.path, cached="")
    writer = Writer(guest, DATA).fill()
    tune = tripwire.pause_before(guest, Call("suspend", 1), TUNE)
    disk.fail_writes()
    tune.signal(signal.SIGCONT)
    tune.wait(check=5)
    assert not was_cleared(guest)
    volumes.assert_cached(guest)
    writer.verify()


def test_a_full_archive_does_not_keep_a_volume_suspended(guest, writer):
    tripwire.signal_before(guest, Call("resume", 1), TUNE).expect(-signal.SIGKILL)
    guest.run("""
        mount -t tmpfs -o size=4k,X-mount.mkdir none /etc/lvm/archive
        head -c 4096 /dev/zero >/etc/lvm/archive/filler""")
    assert "No space" in guest.lvwc(*DETACH, check=5).stderr
    volumes.assert_cached(guest)
    writer.verify()
