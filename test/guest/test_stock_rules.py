# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc keeps to the rules of the LVM that is installed beside it."""

import re

import pytest

from harness import ATTACH, DATA, DETACH, PLAIN, PMEM, Writer, dm, make_vg, volumes

ACTIVATE = ("lvchange", "-ay", "vg/data")
DEACTIVATE = ("lvchange", "-an", "vg/data")
TUNE = ("lvchange", "--cachesettings", "max_age=5000", "vg/data")
REPORT_STYLES = [
    "log/verbose=0",
    'log { report_command_log=1 prefix="> " command_names=1 } report/output_format="json"',
    'log/silent=1 report { output_format="json_std" compact_output=1 buffered=0 }',
]


def options(guest):
    return dm.cache_table(guest, "vg/data").options


@pytest.mark.both_debians
def test_a_duplicate_pv_is_refused_however_lvm_reports(guest):
    make_vg(guest, PLAIN[0], PLAIN[1], cached="", active=False)
    guest.run(f"dd if={PLAIN[1]} of={PLAIN[2]} bs=1M count=2 oflag=direct")
    with volumes.unchanged(guest):
        for style in REPORT_STYLES:
            for command in (ACTIVATE, DETACH):
                assert "duplicate PV" in guest.lvwc(*command, "--config", style, check=5).stderr
    guest.lvwc(*ACTIVATE, "--config", f'devices/filter=["r|{PLAIN[2]}|"]')


@pytest.mark.both_debians
def test_the_reason_that_lvm_gives_is_passed_on(cached):
    faults = {"[Ii]nvalid filter": ("--config", 'devices/filter=["bad"]')}
    absent_file = ("--devicesfile", "nonexistent")
    # LVM 2.03.16 goes on without a devices file that is not there.
    if cached.stock("pvs", *absent_file, check=False).returncode:
        faults["[Dd]evices file"] = absent_file
    for reason, fault in faults.items():
        for style in REPORT_STYLES:
            result = cached.lvwc(*TUNE, *fault, "--config", style, check=5)
            assert re.search(f"lvm pvs failed: .*{reason}", result.stderr), result


@pytest.mark.both_debians
def test_a_vg_that_lvm_cannot_read_hides_neither_volumes_nor_duplicates(guest):
    make_vg(guest, PLAIN[0], PLAIN[1], cached="", active=False)
    guest.run(f"""
        vgcreate -q other {PLAIN[3]}
        vgcfgbackup -f /tmp/other other
        sed -i 's/"RESIZEABLE"/"RESIZEABLE", "CLUSTERED"/' /tmp/other
        vgcfgrestore -y -f /tmp/other other
    """)
    guest.lvwc(*TUNE)
    guest.run(f"dd if={PLAIN[1]} of={PLAIN[2]} bs=1M count=2 oflag=direct")
    assert "duplicate PV" in guest.lvwc(*ACTIVATE, check=5).stderr


def test_global_test_changes_nothing(cached):
    Writer(cached, DATA, 100).fill()
    used = dm.cache_status(cached, "vg/data").used
    with volumes.unchanged(cached):
        for command in (DETACH, DEACTIVATE, ("flush", "vg/data")):
            assert "would be" in cached.lvwc(*command, "--config", "global/test=1").stdout
    assert dm.cache_status(cached, "vg/data").used == used


def test_read_only_locking_allows_activation_alone(cached):
    config = ("--config", "global/locking_type=4")
    with volumes.unchanged(cached):
        for command in (DETACH, TUNE, ("lvchange", "--refresh", "vg/data")):
            cached.stock(*command, *config, check=5)
            assert "locking_type" in cached.lvwc(*command, *config, check=5).stderr
    cached.lvwc(*DEACTIVATE, *config)
    cached.lvwc(*ACTIVATE, *config)
    volumes.assert_cached(cached)


def test_activation_turned_off_maps_nothing(guest):
    make_vg(guest, cached="", active=False)
    config = ("--config", "global/activation=0")
    assert "global/activation" in volumes.refused(guest, *ACTIVATE, *config)
    guest.lvwc(*ACTIVATE, *config, "--driverloaded", "y")
    assert "global/activation" in volumes.refused(guest, *DETACH, *config)


def test_complete_activation_mode_refuses_a_degraded_origin(guest):
    guest.run(f"""
        vgcreate -q vg {PLAIN[0]} {PLAIN[1]} {PMEM[0]}
        lvcreate -q -an -Zn -n fast -L 32M vg {PMEM[0]}
        lvcreate -q -Zn --type raid1 --nosync -n data -L 16M vg {PLAIN[0]} {PLAIN[1]}
        {" ".join(ATTACH)}
        vgchange -q -an vg
    """)
    guest.medium(PLAIN[1]).erase()
    config = ("--config", 'activation/activation_mode="complete"')
    assert "activation_mode" in volumes.refused(guest, *ACTIVATE, *config)
    guest.lvwc(*ACTIVATE, "--config", "activation/activation_mode=degraded")


def test_long_names_are_refused_before_lvm_makes_anything(vg):
    def create(length, *cache):
        return ("lvcreate", "-y", "--type", "writecache", "-L8M", "-n", "x" * length, *cache, "vg")

    named = ("--cachevol", "fast")
    generated = ("--cachedevice", PMEM[0], "--cachesize", "8M")
    with volumes.unchanged(vg):
        for command in (create(116, *named), create(112, *generated)):
            for mode in ((), ("--test",)):
                assert "too long for LVM" in vg.lvwc(*command, *mode, check=5).stderr
    vg.lvwc(*create(111, *generated))
    volumes.assert_consistent(vg)


@pytest.mark.both_debians
def test_a_lost_pv_that_returns_can_be_restored(guest):
    make_vg(guest, PLAIN[0], PLAIN[1], cached="", active=False)
    guest.run(f"dd if={PLAIN[1]} of=/tmp/head bs=1M count=1 iflag=direct")
    guest.medium(PLAIN[1]).erase()
    guest.lvwc(*DETACH, "--force", "-y")
    guest.run(f"dd if=/tmp/head of={PLAIN[1]} bs=1M oflag=direct")
    assert '"MISSING"' in guest.read("/etc/lvm/backup/vg")
    guest.stock("vgextend", "--restoremissing", "vg", PLAIN[1])
    volumes.assert_consistent(guest)


@pytest.mark.both_debians
def test_values_that_stock_stored_beyond_32_bits(guest):
    make_vg(guest, cached="autocommit_blocks=1000000000000 autocommit_time=4294968296")
    by_stock = options(guest)
    guest.stock(*DEACTIVATE)
    guest.lvwc(*ACTIVATE)
    assert options(guest) == by_stock
    guest.lvwc(*TUNE)
    assert options(guest) == {**by_stock, "max_age": 5000}
    assert "already" in guest.lvwc(*TUNE).stdout
    assert "1000000000000" in guest.lvwc("lvs", "-o", "cache_settings,writecache_mode").stdout
    guest.lvwc(*DETACH)
    volumes.assert_detached(guest)


@pytest.mark.both_debians
def test_pause_writeback_is_stored_where_the_installed_lvm_looks(guest):
    make_vg(guest, PLAIN[0], PLAIN[1], cached="")
    tune = ("lvchange", "--cachesettings", "pause_writeback=100", "vg/data")
    if guest.machine.kernel == "5.10":
        assert "needs dm-writecache 1.5.0" in volumes.refused(guest, *tune, code=3)
        return
    guest.lvwc(*tune)
    has_key = int(re.search(r"2\.03\.(\d+)", guest.stock("version").stdout)[1]) >= 18
    assert ("pause_writeback = 100" in guest.read("/etc/lvm/backup/vg")) == has_key
    setting = "pause_writeback=2000" if has_key else "max_age=5000"
    guest.stock("lvchange", "-y", "--cachesettings", setting, "vg/data")
    guest.run("lvchange -an vg/data; lvchange -ay vg/data")
    assert options(guest)["pause_writeback"] == (2000 if has_key else 100)


def test_a_full_archive_folder_stops_a_change_before_its_first_step(cached):
    Writer(cached, DATA, 100).fill()
    cached.run("""
        mkdir /mnt/full; mount -t tmpfs -o size=4k none /mnt/full
        head -c 4096 /dev/zero >/mnt/full/ballast
    """)
    config = ("--config", 'backup/archive_dir="/mnt/full/archive"')
    with volumes.unchanged(cached):
        for command in (DETACH, (*DETACH, "--test"), TUNE):
            assert "backup/archive=0" in cached.lvwc(*command, *config, check=5).stderr
    cached.lvwc(*DETACH, *config, "--config", "backup/archive=0")
