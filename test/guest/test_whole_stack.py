# SPDX-License-Identifier: LGPL-2.1-or-later
"""Health sees what lies under a cache and its origin, and each remedy works as it is printed."""

from harness import ATTACH, DATA, PLAIN, PMEM, Writer, dm, make_vg
from harness.remedies import recommended
from harness.volumes import refused


def codes(guest):
    (cache,) = guest.lvwc("status", "--json").json()["caches"]
    return [finding["code"] for finding in cache["findings"]]


def run_remedy(guest, message):
    commands = recommended(message)
    assert commands, message
    guest.run("\n".join(commands))


def test_a_degraded_array_under_the_cachevol(guest):
    legs = " ".join(PLAIN[1:3])
    guest.run(f"mdadm -q --create /dev/md0 -e 1.2 -l1 -n2 -z 64M --assume-clean --run {legs}")
    guest.run(f"vgcreate -q vg {PLAIN[0]}; lvcreate -q -Zn -n data -L 32M vg")
    guest.lvwc("lvconvert", "-y", "--type", "writecache", "--cachedevice", "/dev/md0", "vg/data")
    assert codes(guest) == []
    guest.run(["mdadm", "/dev/md0", "--fail", PLAIN[1]])
    assert codes(guest) == ["array_degraded"]
    assert "/dev/md0" in guest.lvwc("health", check=1).stdout


def test_an_origin_that_stock_extended_onto_the_cache_device(cached):
    assert codes(cached) == []
    cached.stock("lvextend", "-l", "+100%FREE", "vg/data")
    assert codes(cached) == ["origin_on_cache_device"]
    assert PMEM[0] in cached.lvwc("health", check=1).stdout


def test_a_cache_on_another_partition_of_the_origins_disk(guest):
    disk = PLAIN[0]
    guest.run(f"""
        printf ',64M\\n,64M\\n' | sfdisk -q {disk}; udevadm settle; vgcreate -q vg {disk}1 {disk}2
        lvcreate -q -Zn -n data -L 32M vg {disk}1; lvcreate -q -an -Zn -n fast -L 8M vg {disk}2
    """)
    assert f"shares {disk} with its origin" in guest.lvwc(*ATTACH).stderr
    assert codes(guest) == ["cache_on_origin_disk"]


def test_a_cache_shrinks_in_a_full_group(guest):
    make_vg(guest, PLAIN[0], size="1020M", cache_size="248M", cached="high_watermark=70")
    writer = Writer(guest, DATA, 64, pause=0.05).fill()
    message = refused(guest, "replace", "-y", "vg/data", "--cachesize", "100M")
    writer.start()
    run_remedy(guest, message)
    table = dm.cache_table(guest, "vg/data")
    assert (table.block_size, table.options) == (4096, {"high_watermark": 70})
    assert 96 < dm.cache_status(guest, "vg/data").total // 256 < 100
    writer.verify()
