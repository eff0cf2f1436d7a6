# SPDX-License-Identifier: LGPL-2.1-or-later
"""When a command returns, the links in /dev are right."""

import pytest

from harness import ATTACH, DETACH, PLAIN, dm, make_vg, volumes

TUNE = ("lvchange", "--cachesettings", "high_watermark=70", "vg/data")
MKFS = "mkfs.ext4 -q -b 4096 -L wal"


@pytest.mark.both_debians
def test_links_follow_each_command(guest):
    make_vg(guest, PLAIN[0], mkfs=MKFS)
    for command in (ATTACH, TUNE, DETACH):
        links = guest.run(f"lvwc {' '.join(command)} >&2; ls /dev/mapper /dev/disk/by-label")
        assert {word for word in links.stdout.split() if "vg-" in word} == set(dm.devices(guest))
        assert "wal" in links.stdout.split()
        assert dm.devices(guest)["vg-data"].open_count == 0


def test_hidden_links_are_gone_after_a_detach_while_mounted(guest):
    make_vg(guest, PLAIN[0], mkfs=MKFS, cached="")
    volumes.mount(guest)
    links = guest.run(f"lvwc {' '.join(DETACH)} >&2; ls /dev/mapper")
    assert sorted(links.stdout.split()) == ["control", "vg-data"]
