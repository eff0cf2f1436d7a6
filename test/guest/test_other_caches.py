# SPDX-License-Identifier: LGPL-2.1-or-later
"""Caches that were made with dmsetup are shown, left alone, and can be rescued."""

import pytest

from harness import MIB, PLAIN, PMEM, Writer, dm, volumes
from harness.volumes import refused

HAND = "/dev/mapper/hand"
PAIR = ("--cache", PMEM[0], "--origin", PLAIN[0])


def make_by_hand(guest, options="0"):
    table = f"0 {64 * MIB // 512} writecache p {PLAIN[0]} {PMEM[0]} 4096 {options}"
    guest.run(["dmsetup", "create", "hand", "--table", table])
    return Writer(guest, HAND, 300, stride=2).fill()


def test_it_is_shown_apart_and_left_alone(guest):
    make_by_hand(guest)
    status = guest.lvwc("status", "--json").json()
    (cache,) = status["other_caches"]
    wanted = {"dm_name": "hand", "cache_device": PMEM[0], "origin_device": PLAIN[0]}
    assert (status["caches"], cache["used_blocks"]) == ([], 300)
    assert wanted.items() <= cache.items()
    assert "not LVM's" in guest.lvwc("status", PMEM[0]).stdout
    assert "hand (not LVM's)" in guest.lvwc("health").stdout
    metrics = guest.lvwc("metrics").stdout.splitlines()
    assert {"lvwc_caches 0", "lvwc_other_caches 1"} <= set(metrics)
    assert f'lvwc_other_used_bytes{{dm_name="hand"}} {300 * 4096}' in metrics
    devices = guest.lvwc("devices", "--json").json()["devices"]
    users = {each["device"]: each["other_caches"] for each in devices}
    assert users == {PMEM[0]: ["hand"], PMEM[1]: []}

    with volumes.unchanged(guest):
        evacuation = guest.lvwc("evacuate", "-y", *PMEM)
    assert "LVM did not make it" in evacuation.stderr
    assert "still in use" in evacuation.stdout
    assert "dmsetup" in refused(guest, "flush", PMEM[0])
    assert HAND in refused(guest, "check", *PAIR)
    assert HAND in refused(guest, "rescue", "-y", *PAIR)
    assert dm.cache_status(guest, "hand").used == 300


@pytest.mark.both_debians
@pytest.mark.parametrize("start", [0, pytest.param(2048, marks=pytest.mark.full)])
def test_it_is_rescued_after_its_removal(guest, start):
    writer = make_by_hand(guest, f"2 start_sector {start}").start()
    writer.wait_for(200)
    writer.stop()
    guest.run("udevadm settle; dmsetup remove hand")
    assert writer.count_lost(PLAIN[0]) == (300, 300)
    if start:
        assert f"--start-sector {start}" in refused(guest, "rescue", "-y", *PAIR)
    pair = (*PAIR, "--start-sector", start)
    assert guest.lvwc("check", *pair, "--json").json()["dirty_blocks"] == 300
    guest.lvwc("rescue", "-y", *pair)
    writer.verify(PLAIN[0])
    assert not guest.lvwc("rescue", *pair, "--json").json()["changed"]
