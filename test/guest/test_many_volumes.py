# SPDX-License-Identifier: LGPL-2.1-or-later
"""A volume group, a tag or a cache device stands for its caches, and one failure stops no other."""

import pytest

from harness import PLAIN, PMEM, Writer, dm, server, wait_until
from harness.server import attach, make_server, volume

NO_LOCKS = ("strace", "-fo", "/tmp/trace", "-e", "flock,execve")


def shown(guest, *arguments, check=True):
    caches = guest.lvwc("status", "--json", *arguments, check=check).json()["caches"]
    return [cache["vg"] for cache in caches]


def test_reports_take_each_kind_of_name(guest):
    make_server(guest, 3, cached=2)
    guest.lvwc(*attach(2, PMEM[1]))
    guest.run(f"vgchange -q --addtag db osd0; lvchange -q --addtag db {volume(2)}")
    assert shown(guest, "@db") == ["osd0", "osd2"]
    assert shown(guest, PMEM[0]) == ["osd0", "osd1"]
    assert shown(guest, f"{PMEM[0]}p2", "osd2", f"/dev/{volume(2)}") == ["osd1", "osd2"]
    assert shown(guest, "osd1", "osd9/block", check=5) == ["osd1"]
    assert "caches=2;" in guest.lvwc("health", "@db").stdout
    assert "@web" in guest.lvwc("health", "@web", check=3).stdout
    assert "\nlvwc_caches 1\n" in guest.lvwc("metrics", PMEM[1]).stdout
    guest.run([*NO_LOCKS, "lvwc", "health", PMEM[0], "osd2"])
    trace = guest.read("/tmp/trace")
    assert (trace.count("execve("), trace.count("flock(")) == (1, 0)


@pytest.mark.parametrize(
    "command", [pytest.param(["flush"], marks=pytest.mark.full), ["lvconvert", "--splitcache"]]
)
def test_disks_drain_side_by_side_and_a_failure_stops_no_other(guest, command):
    make_server(guest, 2, cached=2)
    writers = [Writer(guest, f"/dev/{volume(index)}", 800, stride=2).fill() for index in range(2)]
    for disk in PLAIN[:2]:
        guest.throttle(disk, 60)
    job = guest.start(["lvwc", *command, "--json", "osd9/block", PMEM[0]])

    def both_drain():
        assert job.running, job.poll()
        return all(0 < dm.cache_status(guest, volume(index)).used < 800 for index in range(2))

    wait_until(both_drain, "both caches to be half drained", every=0.3)
    for disk in PLAIN[:2]:
        guest.throttle(disk, 0)
    result = job.wait(check=5)
    assert "osd9" in result.stderr
    changed = {plan["volume"] for plan in result.json()["plans"] if plan["changed"]}
    assert changed == {volume(0), volume(1)}
    for index, writer in enumerate(writers):
        origin = f"/dev/mapper/osd{index}-block{'_wcorig' if command == ['flush'] else ''}"
        writer.verify(origin)
    assert len(server.partitions(guest, PMEM[0])) == 2
