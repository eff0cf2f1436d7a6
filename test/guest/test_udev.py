# SPDX-License-Identifier: LGPL-2.1-or-later
"""When a command returns, the links in /dev are right, and udev has cost the disk little."""

import pytest

from harness import ATTACH, DATA, DETACH, PLAIN, dm, make_vg, volumes

TUNE = ("lvchange", "--cachesettings", "high_watermark=70", "vg/data")
MKFS = "mkfs.ext4 -q -b 4096 -L wal"


@pytest.mark.both_kernels
def test_links_follow_each_command(guest):
    make_vg(guest, PLAIN[0], mkfs=MKFS)
    for command in (ATTACH, TUNE, DETACH):
        links = guest.run(f"lvwc {' '.join(command)} >&2; ls /dev/mapper /dev/disk/by-label")
        assert {word for word in links.stdout.split() if "vg-" in word} == set(dm.devices(guest))
        assert "wal" in links.stdout.split()
        assert dm.devices(guest)["vg-data"].open_count == 0


def test_hidden_links_go_without_waiting_for_udev(guest):
    make_vg(guest, PLAIN[0], mkfs=MKFS, cached="")
    volumes.mount(guest)
    guest.run("udevadm settle; udevadm control --stop-exec-queue")
    try:
        guest.lvwc(*DETACH, timeout=30)
        assert sorted(guest.listdir("/dev/mapper")) == ["control", "vg-data"]
    finally:
        guest.run("udevadm control --start-exec-queue; udevadm settle")
    assert sorted(guest.listdir("/dev/mapper")) == ["control", "vg-data"]


def test_udev_probes_a_closed_volume_from_the_page_cache(guest):
    make_vg(guest, mkfs=MKFS, cached="")

    def reads_for(command):
        counter = f"udevadm settle; cat /sys/block/$(basename $(realpath {DATA}))/stat"
        before, after = guest.run(f"{counter}; {command} >&2; {counter}").stdout.splitlines()
        return int(after.split()[0]) - int(before.split()[0])

    probe = reads_for(f"udevadm trigger --action=change {DATA}")
    assert 0 < reads_for(f"lvwc {' '.join(TUNE)}") < probe / 2
