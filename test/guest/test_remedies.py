# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each command that a message recommends succeeds as printed, in the state that printed it.

A state gives the message. Its commands are run in turn, or each from that state anew.
"""

import signal

import pytest

from harness import (
    ATTACH,
    DATA,
    DETACH,
    PLAIN,
    PMEM,
    SLOW,
    FaultyDisk,
    Writer,
    make_vg,
    tripwire,
    wait_until,
)
from harness.drain import backlog, hurry
from harness.remedies import recommended

TUNE = ("lvchange", "--cachesettings", "high_watermark=70", "vg/data")
ON_DEVICE = ("lvconvert", "-y", "--type", "writecache", "vg/data", "--cachedevice")
STATES = {}


def state(count, *, alternatives=False, marks=pytest.mark.full):
    """`count` commands are recommended."""

    def register(function):
        for only in range(count) if alternatives else [None]:
            name = function.__name__ + ("" if only is None else f"-{only + 1}")
            STATES[name] = pytest.param(function, count, only, id=name, marks=marks)
        return function

    return register


def refusal(guest, *arguments):
    return guest.lvwc(*arguments, check=5).stderr


def dirty(guest, *, active=True, **options):
    make_vg(guest, PLAIN[0], **{"cached": "", **options})
    Writer(guest, DATA, 20, stride=2).fill()
    if not active:
        guest.stock("lvchange", "-an", "vg/data")


def failed_origin(guest):
    disk = FaultyDisk(guest, PLAIN[0])
    make_vg(guest, disk.path, cached="")
    Writer(guest, DATA, 20, stride=2).fill()
    disk.fail_writes()
    return disk


@state(2, alternatives=True, marks=())
def status_of_a_draining_cache(guest):
    dirty(guest, cached="cleaner=1")
    return guest.lvwc("status").stdout


@state(1)
def status_with_a_table_loaded(guest):
    dirty(guest)
    tripwire.signal_before(guest, tripwire.Call("suspend", 1), ["lvwc", *TUNE]).expect(
        -signal.SIGKILL
    )
    return guest.lvwc("status").stdout


@state(1)
def status_while_suspended(guest):
    dirty(guest)
    guest.run("dmsetup suspend vg-data")
    return guest.lvwc("status").stdout


@state(1)
def status_of_a_full_cache(guest):
    make_vg(guest, cache_size="4M", cached="writeback_jobs=16")
    Writer(guest, DATA, 20000, stride=2, pause=0, read_back=False).start()
    return wait_until(lambda: "is full" in (shown := guest.lvwc("status").stdout) and shown, "that")


@state(1)
def status_of_a_failed_cache(guest):
    disk = failed_origin(guest)
    refusal(guest, "flush", "vg/data")
    shown = guest.lvwc("status").stdout
    disk.repair()
    return shown


@state(2, marks=(pytest.mark.full, pytest.mark.spoils_guest))
def status_of_a_cache_in_ram(guest):
    guest.run("modprobe brd rd_nr=1 rd_size=65536")
    make_vg(guest, PLAIN[0])
    guest.lvwc(*ON_DEVICE, "/dev/ram0", "--force")
    return guest.lvwc("status").stdout


@state(1)
def status_of_a_cache_on_its_origins_disk(guest):
    make_vg(guest, PLAIN[0])
    guest.lvwc(*ON_DEVICE, PLAIN[0], "--cachesize", "8M")
    return guest.lvwc("status").stdout


@state(1)
def status_of_an_origin_on_the_cache_device(guest):
    dirty(guest)
    guest.stock("lvextend", "-l", "+100%FREE", "vg/data")
    return guest.lvwc("status").stdout


@state(1)
def status_of_an_uncached_volume(guest):
    make_vg(guest)
    return refusal(guest, "status", "vg/data")


@state(1)
def tune_of_an_uncached_volume(guest):
    make_vg(guest)
    return refusal(guest, *TUNE)


@state(1)
def flush_that_failed(guest):
    disk = failed_origin(guest)
    said = refusal(guest, "flush", "vg/data")
    disk.repair()
    return said


@state(1)
def flush_of_an_inactive_volume(guest):
    dirty(guest, active=False)
    return refusal(guest, "flush", "vg/data")


@state(1)
def flush_of_a_cache_that_is_not_lvms(guest):
    guest.run(f"dmsetup create hand --table '0 8192 writecache s {PLAIN[0]} {PLAIN[1]} 4096 0'")
    return refusal(guest, "flush", PLAIN[1])


@state(2, alternatives=True)
def detach_that_timed_out(guest):
    backlog(guest, 600)
    said = refusal(guest, *DETACH, "--timeout", "0.2")
    hurry(guest)
    return said


@state(3, alternatives=True)
def detach_that_met_a_write_error(guest):
    disk = failed_origin(guest)
    said = refusal(guest, *DETACH)
    disk.repair()
    return said


@state(1, marks=())
def detach_that_succeeded(guest):
    dirty(guest, cached="high_watermark=70")
    return guest.lvwc(*DETACH).stdout


@state(1)
def detach_that_gave_a_partition_back(guest):
    make_vg(guest, PLAIN[0])
    guest.lvwc(*ON_DEVICE, PMEM[1], "--partition", "--cachesize", "8M")
    return guest.lvwc("lvconvert", "--uncache", "vg/data").stdout


@state(1)
def detach_without_the_cache_device(guest):
    dirty(guest, active=False)
    guest.medium(PMEM[0]).erase()
    return refusal(guest, *DETACH)


@state(1)
def detach_over_a_suspended_origin(guest):
    make_vg(guest, PLAIN[0], cached="")
    guest.run("udevadm settle; dmsetup suspend vg-data_wcorig")
    return refusal(guest, *DETACH)


@state(1)
def check_of_an_active_volume(guest):
    dirty(guest)
    return refusal(guest, "check", "vg/data")


@state(1)
def rescue_of_an_active_volume(guest):
    dirty(guest)
    return refusal(guest, "rescue", "vg/data")


@state(2)
def check_of_a_former_cache(guest):
    dirty(guest, active=False)
    guest.stock(*DETACH, "--force", "-y")
    return refusal(guest, "check", "vg/fast")


@state(1)
def check_of_a_destroyed_cache(guest):
    dirty(guest, active=False)
    guest.medium(PMEM[0]).write(1 << 20, b"destroyed")
    return refusal(guest, "check", "vg/data")


@state(1)
def attach_over_its_own_dm_cache(guest):
    make_vg(guest, PLAIN[0])
    guest.stock("lvconvert", "-y", "--type", "cache", "--cachevol", "fast", "vg/data")
    return refusal(guest, *ATTACH)


@state(1)
def attach_beside_a_dm_cache(guest):
    attach_over_its_own_dm_cache(guest)
    return refusal(guest, *ON_DEVICE, PMEM[1])


@state(1)
def attach_to_an_old_mirror(guest):
    guest.run(f"""
        vgcreate -q vg {" ".join(PLAIN[:2])}
        lvcreate -q -Zn --type mirror -m1 --mirrorlog core --nosync -n data -L 8M vg
    """)
    return refusal(guest, *ON_DEVICE, PMEM[0])


@state(1)
def attach_on_a_device_with_a_signature(guest):
    make_vg(guest, PLAIN[0])
    guest.run(f"mkswap -q {PMEM[1]}")
    return refusal(guest, *ON_DEVICE, PMEM[1])


@state(1)
def attach_on_a_partition_of_such_a_device(guest):
    make_vg(guest, PLAIN[0])
    guest.run(f"mkswap -q {PMEM[1]}")
    return refusal(guest, *ON_DEVICE, PMEM[1], "--partition", "--cachesize", "8M")


@state(1)
def devices_with_a_disabled_namespace(guest):
    guest.run("ndctl disable-namespace namespace1.0")
    return guest.lvwc("devices").stdout


@state(1)
def advice_on_a_draining_cache(guest):
    dirty(guest, cached="cleaner=1")
    return guest.lvwc("advise", "--duration", "0.1", "vg/data").stdout


@state(2, alternatives=True)
def advice_on_a_failed_cache(guest):
    disk = failed_origin(guest)
    refusal(guest, "flush", "vg/data")
    shown = guest.lvwc("advise", "--duration", "0.1", "vg/data").stdout
    disk.repair()
    return shown


def advice_after_a_burst(guest, settings):
    make_vg(guest, SLOW, cache_size="4M", cached=f"{settings} writeback_jobs=16")
    guest.throttle(SLOW, 50)
    advice = guest.start(["lvwc", "advise", "--duration", "60s", "vg/data"])
    advice.wait_for_output("watching")
    guest.run("sleep 2")
    Writer(guest, DATA, 1150, stride=2, pause=0, read_back=False).fill()
    hurry(guest)
    advice.signal(signal.SIGINT)
    return advice.wait().stdout


@state(1)
def advice_to_write_back_earlier(guest):
    return advice_after_a_burst(guest, "high_watermark=90 low_watermark=80")


@state(1)
def advice_to_grow_the_cache(guest):
    return advice_after_a_burst(guest, "high_watermark=10 low_watermark=5")


@pytest.mark.parametrize(("reach", "count", "only"), STATES.values())
def test_the_recommended_command_succeeds(guest, reach, count, only):
    message = reach(guest)
    commands = recommended(message)
    assert len(commands) == count, message
    for command in commands if only is None else [commands[only]]:
        # A person at a terminal agrees to any question.
        guest.run(command, pty=True, stdin="y\n" * 3)
