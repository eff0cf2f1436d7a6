# SPDX-License-Identifier: LGPL-2.1-or-later
"""Replacing a cache keeps the data, the settings and the sector size, wherever it is killed."""

import signal

import pytest

from harness import DATA, DISK_4KN, MIB, PLAIN, PMEM, Writer, dm, make_vg, tripwire, volumes
from harness.volumes import refused

SETTINGS = {"high_watermark": 70, "low_watermark": 60}
LARGER = ("replace", "-y", "vg/data", "--cachedevice", PMEM[1], "--cachesize", "64M")


def make(guest, settings="", **options):
    words = " ".join(f"{key}={value}" for key, value in SETTINGS.items())
    make_vg(guest, PLAIN[0], cached=f"{words} {settings}", **options)


def cachevol(guest):
    """Name, size in MiB and devices of the only cachevol."""
    rows = volumes.lvs(guest, "lv_name,lv_size,devices,lv_tags", "--units=b", "--nosuffix", "vg")
    (row,) = [row for row in rows if row["lv_name"].endswith("_cvol]")]
    assert not row["lv_tags"]
    return row["lv_name"][1:-1], int(row["lv_size"]) // MIB, row["devices"].split("(")[0]


def assert_replaced(guest, size, device, *other_lvs):
    name, *found = cachevol(guest)
    assert found == [size, device]
    table = dm.cache_table(guest, "vg/data")
    assert (table.options, table.block_size) == (SETTINGS, 4096)
    dm.assert_settled(guest, "vg/data", "vg/data_wcorig", f"vg/{name}")
    assert set(volumes.layout(guest)) == {"data", "[data_wcorig]", f"[{name}]", *other_lvs}


@pytest.mark.both_debians
def test_to_a_larger_cache_on_the_second_nvdimm_under_a_writer(guest):
    make(guest)
    writer = Writer(guest, DATA, 2000).fill().start()
    guest.lvwc(*LARGER)
    writer.wait_for(200)
    assert dm.cache_status(guest, "vg/data").used, "it is not caching again"
    writer.verify()
    assert_replaced(guest, 64, PMEM[1])
    volumes.assert_consistent(guest)
    with volumes.unchanged(guest):
        assert not guest.lvwc(*LARGER, "--json").json()["changed"]


@pytest.mark.parametrize("live", [pytest.param(True, marks=pytest.mark.full), False])
def test_to_a_named_lv_keeps_the_old_one(guest, live):
    make(guest)
    guest.run(f"lvcreate -an -Zn -n other -L 16M vg {PMEM[0]}")
    writer = Writer(guest, DATA, 500).fill()
    if not live:
        guest.stock("lvchange", "-an", "vg/data")
    guest.lvwc("replace", "-y", "vg/data", "--cachevol", "other")
    if not live:
        dm.assert_none_mapped(guest)
        guest.stock("lvchange", "-ay", "vg/data")
    writer.verify()
    assert_replaced(guest, 16, PMEM[0], "fast")


@pytest.mark.parametrize(
    ("before", "after"), [(200, 240), pytest.param(248, 100, marks=pytest.mark.full)]
)
def test_resizing_into_the_extents_of_the_old_cache(guest, before, after):
    make(guest, cache_size=f"{before}M")
    writer = Writer(guest, DATA, 500).fill().start()
    guest.lvwc("replace", "vg/data", "--cachesize", f"{after}M")
    writer.wait_for(100)
    writer.verify()
    assert_replaced(guest, after, PMEM[0])


def test_the_new_cache_is_checked_before_the_old_is_touched(guest):
    make(guest, "block_size=512 nofua=1")
    Writer(guest, DATA, 100).fill()
    replace = ("replace", "-y", "vg/data")
    assert "nofua" in refused(guest, *replace, "--cachedevice", PLAIN[1], code=3)
    on_4kn = ("--cachedevice", DISK_4KN, "--cachesettings", "nofua=0")
    assert "4096" in refused(guest, *replace, *on_4kn)
    assert "248 MiB" in refused(guest, *replace, "--cachesize", "1G")
    assert "--cachevol" in refused(guest, *replace, code=3)
    with volumes.unchanged(guest):
        assert guest.lvwc(*LARGER, "--test", "--json").json()["after"]["cache_size"] == 64 * MIB


@pytest.mark.time_limit(1500)
@pytest.mark.parametrize(
    "case",
    [
        "sample",
        pytest.param("every", marks=pytest.mark.full),
        pytest.param("bridge", marks=pytest.mark.full),
    ],
)
def test_killed_anywhere(guest, case):
    bridged = case == "bridge"
    size, device = (240, PMEM[0]) if bridged else (64, PMEM[1])
    command = (
        ("lvwc", "replace", "vg/data", "--cachesize", "240M") if bridged else ("lvwc", *LARGER)
    )

    def prepare():
        guest.reset()
        make(guest)
        return Writer(guest, DATA, 32, stride=2, pause=0.01).fill().start()

    prepare()
    calls = tripwire.trace(guest, command)
    kinds = ("suspend", "create") if bridged else ("suspend", "resume", "remove", "write", "load")
    changes = [call for call in calls if call.kind in kinds]
    # Between the switch and the commit, and between the commit and caching again.
    switch = changes.index(tripwire.Call("suspend", 1))
    last_suspend = [call for call in changes if call.kind == "suspend"][-1]
    for call in (changes[switch + 2], last_suspend) if case == "sample" else changes:
        print(f"killing before {call}")
        writer = prepare()
        killed = tripwire.signal_before(guest, call, command)
        assert killed.returncode in (-signal.SIGKILL, 0), killed
        assert dm.cache_table(guest, "vg/data").block_size == 4096
        stored = guest.stock("lvs", "--noheadings", "-o", "cache_settings", "vg/data").stdout
        assert stored.strip() == "high_watermark=70,low_watermark=60"
        guest.run(command)
        writer.wait_for(20)
        writer.verify()
        assert_replaced(guest, size, device)


def test_a_power_cut_between_the_switch_and_the_commit(guest):
    make(guest)
    guest.run(f"lvcreate -an -Zn -n other -L 16M vg {PMEM[0]}")
    command = ("lvwc", "replace", "-y", "vg/data", "--cachevol", "other")
    writer = Writer(guest, DATA, 64).fill().start()
    # A commit begins with its archive file.
    tripwire.pause_before(guest, tripwire.Call("rename-file", 1), command)
    assert dm.tables(guest)["vg-data"][0].split()[5] == "vg-other_cvol"
    writer.wait_for(200)
    guest.boot()
    guest.stock("lvchange", "-ay", "vg/data")
    assert cachevol(guest)[0] == "fast_cvol"
    writer.verify()


@pytest.mark.full
def test_onto_whole_devices_that_include_the_old_one(guest):
    make(guest)
    writer = Writer(guest, DATA, 200).fill()
    devices = ("--cachedevice", PMEM[0], "--cachedevice", PMEM[1], "--cachestripes", "2")
    guest.lvwc("replace", "-y", "vg/data", *devices)
    writer.verify()
    assert_replaced(guest, 496, PMEM[0])


@pytest.mark.full
def test_an_inactive_volume_gets_a_mirrored_cachevol(guest):
    make(guest, active=False)
    guest.run(f"""
        vgextend vg {PMEM[1]}; lvcreate -y --type raid1 -m1 -n pair -L 8M vg {" ".join(PMEM)}
        lvchange -an vg/pair
    """)
    guest.lvwc("replace", "-y", "vg/data", "--cachevol", "pair")
    dm.assert_none_mapped(guest)
    assert cachevol(guest)[0] == "pair_cvol"
