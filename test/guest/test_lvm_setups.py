# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc on machines as they are really set up, and stock's other commands on our caches."""

import re

import pytest

from harness import (
    ATTACH,
    DATA,
    DETACH,
    DISK_4KN,
    PLAIN,
    PMEM,
    SLOW,
    Writer,
    dm,
    make_vg,
    volumes,
    wait_until,
)
from host.lvm_image import parse_text

TUNE = ("lvchange", "--cachesettings", "high_watermark=70", "vg/data")
FAST = PMEM[0]


def create(guest, origin, options=""):
    guest.run(f"""
        vgcreate -q {options} vg {origin} {FAST}
        lvcreate -q -an -Zn -n fast -L 16M vg {FAST}; lvcreate -q -Zn -n data -L 32M vg {origin}
    """)


def round_trip(guest, *options, **environment):
    """Attach, fill, tune and detach the active vg/data, and find every write afterwards."""
    guest.lvwc(*ATTACH, *options, **environment)
    writer = Writer(guest, "/dev/mapper/vg-data", 20).fill()
    assert not guest.lvwc(*TUNE, *options, **environment).stderr
    assert dm.cache_table(guest, "vg/data").options == {"high_watermark": 70}
    guest.lvwc(*DETACH, *options, **environment)
    writer.verify()
    dm.assert_settled(guest, "vg/data")


def metadata(guest, pv=FAST, vg="vg"):
    """The VG's section as it is on a PV, which stock's backup would tidy first."""
    guest.run(f"rm -f dump; pvck --dump metadata -f dump {pv}")
    return parse_text(guest.read("/tmp/dump").rstrip("\0"))[vg]


def configure(guest, text):
    guest.put("/etc/lvm/lvmlocal.conf", text)


def test_odd_names_in_each_spelling_keep_their_tags(guest):
    volume, cachevol = "vg-ceph/osd0.cache-wc", "pm+0-a"
    guest.run(f"""
        vgcreate -q vg-ceph {PLAIN[0]} {FAST}
        lvcreate -q -Zn -n osd0.cache-wc -L 32M --addtag ceph.osd_id=0 --addtag 'a&b#c' vg-ceph
        lvcreate -q -an -Zn -n {cachevol} -L 16M --addtag spare vg-ceph {FAST}
    """)
    before = metadata(guest, vg="vg-ceph")["logical_volumes"]
    guest.lvwc(*ATTACH[:-2], cachevol, f"/dev/{volume}")
    writer = Writer(guest, f"/dev/{volume}", 20).fill()
    guest.lvwc(*TUNE[:-1], f"/dev/mapper/{dm.name(volume)}")
    dm.assert_settled(guest, volume, f"{volume}_wcorig", f"vg-ceph/{cachevol}_cvol")
    (row,) = volumes.lvs(guest, "lv_name,cache_settings", "@ceph.osd_id=0")
    assert row == {"lv_name": "osd0.cache-wc", "cache_settings": "high_watermark=70"}
    guest.lvwc(*DETACH[:-1], volume)
    writer.verify()
    assert metadata(guest, vg="vg-ceph")["logical_volumes"] == before
    volumes.assert_consistent(guest, "vg-ceph")


ORIGINS = {
    "linear": f"lvcreate -q -an -Zn -n data -L 32M --addtag db --alloc cling vg {PLAIN[0]}",
    "raid1": f"lvcreate -q -an -Zn -n data -L 32M -m1 --nosync vg {PLAIN[0]} {PLAIN[1]}",
    "thin pool": f"lvcreate -q -T -L 32M vg/data {PLAIN[0]}; lvchange -an vg/data",
}


@pytest.mark.parametrize(
    "origin", [pytest.param(o, marks=() if o == "linear" else pytest.mark.full) for o in ORIGINS]
)
def test_the_text_is_stocks_under_a_system_id(guest, origin):
    def text():
        tree = metadata(guest)
        for name, lv in tree["logical_volumes"].items():
            if name.endswith("_wcorig"):
                lv |= {"id": "new", "creation_time": 0}
        return list(tree["logical_volumes"]), tree | {"seqno": 0}

    configure(guest, 'global/system_id_source = "lvmlocal" local/system_id = "db1"')
    guest.run(f"""
        vgcreate -q vg {PLAIN[0]} {PLAIN[1]} {FAST}
        lvcreate -q -an -Zn -n fast -L 16M vg {FAST}; {ORIGINS[origin]}
    """)
    plain, seen = guest.snapshot(), []
    for tool in (guest.stock, guest.lvwc):
        guest.restore(plain)
        tool(*ATTACH, "--cachesettings", "block_size=512 high_watermark=70 max_age=5")
        seen.append(text())
        tool(*DETACH[:-1], "vg/data_tdata" if origin == "thin pool" else "vg/data")
        seen.append(text())
    if origin == "raid1":
        # GRUB needs the set before its legs, and stock leaves it after them.
        order = seen[0][0]
        order.remove("data_wcorig")
        order.insert(order.index("data_wcorig_rimage_0"), "data_wcorig")
    assert seen[2:] == seen[:2]
    assert "WRITE_LOCKED" in seen[0][1]["logical_volumes"]["data"]["flags"]

    configure(guest, 'global/system_id_source = "lvmlocal" local/system_id = "db2"')
    assert "foreign" in volumes.refused(guest, *ATTACH)
    if origin == "linear":  # the others take lvm, which activates nothing under an extra ID
        guest.lvwc(*ATTACH, "--config", 'local/extra_system_ids = ["db1"]')


@pytest.mark.full
@pytest.mark.parametrize("source", ["uname", "machineid", "file"])
def test_each_source_of_a_system_id_agrees_with_stock(guest, source):
    guest.put("/tmp/machine-id", "0123456789abcdef0123456789abcdef\n")
    guest.put("/tmp/id", "# ours\n  db:1\n")
    configure(
        guest, f'global {{ system_id_source="{source}" etc="/tmp" system_id_file="/tmp/id" }}'
    )
    host = ("unshare", "--uts", "sh", "-c", 'echo db.example >/proc/sys/kernel/hostname; "$@"', "-")
    create(guest, PLAIN[0], "--systemid ''")
    guest.run([*host, "sh", "-c", "vgchange -y --systemid $(lvm systemid | cut -d: -f2) vg"])
    assert metadata(guest)["system_id"]
    guest.run([*host, "lvwc", *ATTACH])


def test_a_copy_of_a_pv_blocks_changes_until_it_is_hidden(guest):
    create(guest, PLAIN[0])
    guest.run(f"dd if={PLAIN[0]} of={PLAIN[1]} bs=64k count=1 oflag=direct")
    assert f"{PLAIN[0]} and {PLAIN[1]} carry the same UUID" in volumes.refused(guest, *ATTACH)
    copy = guest.medium(PLAIN[1]).save()

    guest.lvwc(*ATTACH, "--config", f'devices/filter = ["r|{PLAIN[1]}|"]')
    configure(guest, f'devices/global_filter = ["r|{PLAIN[1]}|"]')
    guest.lvwc(*TUNE)
    configure(guest, "devices/use_devicesfile = 1")
    guest.run(f"""
        mkdir -p /etc/lvm/devices; cd /etc/lvm/devices
        lvm lvmdevices --adddev {FAST}; cp system.devices partial
        lvm lvmdevices -y --adddev {PLAIN[0]}
    """)
    assert (
        "missing"
        in guest.lvwc(*TUNE[:2], "max_age=5", "vg/data", "--devicesfile", "partial", check=5).stderr
    )
    assert "duplicate" in guest.lvwc(*DETACH, "--devicesfile", "", check=5).stderr
    guest.lvwc(*DETACH)
    assert guest.medium(PLAIN[1]).save() == copy
    volumes.assert_consistent(guest)


def test_another_system_dir_and_device_dir_without_udev(guest):
    guest.put(
        "/tmp/etc/lvm.conf",
        """
        devices { dir = "/dev/other" scan = ["/dev/other"] }
        activation { udev_sync = 0 udev_rules = 0 }
        global { locking_dir = "/tmp/locks" }
        report { output_format = "json" } log { prefix = "> " command_names = 1 }
        """,
    )
    env = {"LVM_SYSTEM_DIR": "/tmp/etc"}
    try:
        guest.run(
            f"""
            mkdir -p /dev/other/mapper; cp -a {PLAIN[0]} /dev/other/slow; cp -a {FAST} /dev/other/pm
            vgcreate -q vg /dev/other/slow /dev/other/pm
            lvcreate -q -an -Zn -n fast -L 16M vg /dev/other/pm
            lvcreate -q -Zn -n data -L 32M vg /dev/other/slow; rm -r /tmp/locks
            """,
            env=env,
        )
        guest.lvwc(*ATTACH[:-1], "/dev/other/vg/data", env=env)
        guest.lvwc("lvchange", "-an", "vg/data", env=env)
        assert not guest.exists("/dev/other/vg/data")
        guest.lvwc("lvchange", "-ay", "vg/data", env=env)
        writer = Writer(guest, "/dev/other/vg/data", 20).fill()
        guest.lvwc(*DETACH[:-1], "/dev/other/mapper/vg-data", env=env)
        writer.verify()
        assert guest.listdir("/dev/other/mapper") == ["control", "vg-data"]
    finally:
        guest.run("rm -rf /dev/other")
    assert "lvwc" in guest.read("/tmp/etc/backup/vg")
    assert guest.listdir("/tmp/locks") == []
    assert not guest.exists("/etc/lvm/backup/vg")


@pytest.mark.full
@pytest.mark.spoils_guest
def test_no_udev_is_running(guest):
    guest.run("udevadm control --exit; rm -rf /run/udev")
    create(guest, PLAIN[0])
    round_trip(guest)
    guest.lvwc(*ATTACH)
    guest.lvwc("lvchange", "-an", "vg/data")
    assert not guest.exists(DATA)
    guest.lvwc("lvchange", "-ay", "vg/data")
    guest.run(["test", "-b", DATA])


def test_partitions_of_a_4kn_disk_and_of_pmem_with_two_areas(guest):
    origin, cache = f"{DISK_4KN}1", f"{FAST}p1"
    guest.run(f"""
        for disk in {DISK_4KN} {FAST}; do echo ,100M | sfdisk -q $disk; done; udevadm settle
        vgcreate -q --config devices/allow_mixed_block_sizes=1 --pvmetadatacopies 2 \\
            --metadatasize 32k --dataalignment 4k vg {origin} {cache}
        lvcreate -q -an -Zn -n fast -L 16M vg {cache}; lvcreate -q -Zn -n data -L 32M vg {origin}
        lvwc {" ".join(ATTACH)}
    """)
    assert dm.cache_table(guest, "vg/data").mode == "p"
    writer = Writer(guest, DATA, 20).fill()
    # Enough to go once around the rings, in writes that begin and end inside 4 KiB sectors.
    guest.run(f"""
        for n in $(seq 18); do
            lvwc lvchange --devices {origin},{cache} --cachesettings writeback_jobs=$n vg/data
        done
    """)
    guest.lvwc(*DETACH)
    writer.verify()
    volumes.assert_consistent(guest)
    assert "CHECK" not in guest.stock("pvck", "--dump", "headers", origin).output
    assert metadata(guest, origin) == metadata(guest, cache)


def test_a_pv_on_md_and_never_on_its_legs(guest):
    legs = PLAIN[:2]
    guest.run(f"mdadm -q -C /dev/md0 -R -l1 -n2 -e1.0 -z 128M --assume-clean {' '.join(legs)}")
    create(guest, "/dev/md0")
    leg_only = ("--devices", f"{legs[0]},{FAST}")
    assert "leg of an md array" in guest.lvwc(*ATTACH, *leg_only, check=5).stderr
    round_trip(guest)
    guest.run("vgchange -q -an vg; udevadm settle; mdadm -q --stop /dev/md0")
    assert "leg of an md array" in volumes.refused(guest, *ATTACH, *leg_only)


@pytest.mark.full
def test_a_pv_on_multipath_and_never_on_its_paths(guest):
    guest.run(f"""
        modprobe -a dm-multipath dm-round-robin
        dmsetup create -u mpath-test san --table \\
            '0 262144 multipath 2 queue_mode bio 0 1 1 round-robin 0 1 1 {PLAIN[0]} 1'
    """)
    # LVM recognises paths by itself only among SCSI and NVMe disks.
    configure(guest, f'devices/global_filter = ["r|{PLAIN[0]}|"]')
    create(guest, "/dev/mapper/san")
    message = volumes.refused(guest, *ATTACH, "--devices", f"{PLAIN[0]},{FAST}")
    assert "leg of a multipath device" in message
    round_trip(guest)


@pytest.mark.full
def test_a_pv_on_dm_beside_a_suspended_volume(guest):
    guest.run(f"dmsetup create disk --table '0 262144 linear {PLAIN[0]} 2048'")
    create(guest, "/dev/mapper/disk")
    round_trip(guest)
    guest.run("lvcreate -q -n stuck -L 4M vg; udevadm settle; dmsetup suspend vg-stuck")
    guest.lvwc(*ATTACH, timeout=30)
    assert dm.is_cached(guest, "vg/data")


@pytest.mark.full
def test_other_segment_types_are_untouched(guest):
    create(guest, PLAIN[0])
    guest.run(f"""
        vgextend -q vg {PLAIN[1]} {PLAIN[2]}
        new() {{ lvcreate -q -y -L 8M "$@"; }}
        two="{PLAIN[1]} {PLAIN[2]}"
        new -n c1 vg $two; new -n v1 vg $two; lvconvert -q -y --type cache --cachevol v1 vg/c1
        new --type cache-pool -n cp vg $two; new -n c2 -H vg/cp $two
        new -T vg/pool $two; lvcreate -q -V 8M -n thin vg/pool; lvcreate -q -s -n thin2 vg/thin
        new -n old vg $two; lvcreate -q -s -L 4M -n snap vg/old $two
        new --type mirror -m1 --nosync --alloc anywhere -n mirror vg $two
        new --type raid0 -i2 -n raid0 vg $two
        new --type raid1 -m1 --raidintegrity y -n checked vg $two
        lvcreate -q --type zero -L 8M -n zero vg
    """)
    before, tables = metadata(guest), dm.tables(guest)
    guest.lvwc(*ATTACH)
    guest.lvwc(*TUNE)
    guest.lvwc(*DETACH)
    assert metadata(guest) | {"seqno": 0} == before | {"seqno": 0}
    assert dm.tables(guest) == tables
    volumes.assert_consistent(guest)


def test_settings_of_a_newer_lvm_are_loaded_and_kept(guest):
    make_vg(guest, PLAIN[0], PLAIN[1], size="32M", cached="", active=False)
    guest.run(f"""
        pvck --dump metadata -f dump {PLAIN[0]}
        sed -i 's/^writecache_block_size.*/&\\nmetadata_only = 1\\npause_writeback = 100/' dump
        for pv in {PLAIN[0]} {PLAIN[1]}; do pvck -y --repair -f dump $pv; done
    """)
    guest.lvwc("lvchange", "-ay", "vg/data")
    guest.lvwc(*TUNE)
    guest.lvwc("lvchange", "--refresh", "vg/data")
    wanted = {"high_watermark": 70, "metadata_only": 1, "pause_writeback": 100}
    assert dm.cache_table(guest, "vg/data").options == wanted


def test_stock_extends_moves_renames_restores_and_removes_our_cache(guest):
    create(guest, PLAIN[0])
    guest.lvwc(*ATTACH)
    writer = Writer(guest, DATA, 20).fill()
    guest.run(f"""
        vgextend -q vg {PLAIN[1]}; lvextend -q -L +8M vg/data {PLAIN[0]}
        pvmove -q -i 0 {PLAIN[0]} {PLAIN[1]}; lvrename vg data log
    """)
    guest.lvwc(*TUNE[:-1], "vg/log")
    guest.run("""
        cp /etc/lvm/backup/vg ours; lvchange -an vg/log
        lvchange --cachesettings high_watermark=90 vg/log; vgcfgrestore -f ours vg
    """)
    guest.lvwc("lvchange", "-ay", "vg/log")
    table = dm.cache_table(guest, "vg/log")
    assert (table.sectors, table.options) == (40 * 2048, {"high_watermark": 70})
    writer.verify("/dev/vg/log")
    guest.stock("lvremove", "-y", "vg/log")
    assert volumes.layout(guest) == {}
    dm.assert_none_mapped(guest)


@pytest.mark.full
def test_a_running_pvmove_blocks_changes(guest):
    create(guest, SLOW)
    guest.lvwc(*ATTACH)
    guest.stock("vgextend", "vg", PLAIN[0])
    move = guest.start(["pvmove", "-i", "+600", SLOW, PLAIN[0]])
    wait_until(lambda: "vg-pvmove0" in dm.devices(guest), "pvmove")
    assert "pvmove" in guest.lvwc(*TUNE, check=5).stderr
    assert move.running


def test_a_wait_for_lvms_lock_holds_off_readers_and_sees_a_new_pv(guest):
    make_vg(guest, PLAIN[0], size="32M", cached="", active=False)
    lock = "/run/lock/lvm/V_vg"
    holder = guest.start(
        f"mkdir -p /run/lock/lvm; exec 9>{lock}; flock -s 9; echo in; exec sleep 99"
    )
    holder.wait_for_output("in")
    tune = guest.start(["lvwc", *TUNE])
    tune.wait_for_output("waiting for another command")
    guest.run(["flock", "-n", f"{lock}:aux", "true"], check=1)
    guest.stock("vgextend", "--config", "global/locking_dir='/tmp/locks'", "vg", PLAIN[1])
    holder.signal(9)
    tune.wait()
    assert metadata(guest, PLAIN[1])["logical_volumes"]["data"]["segment1"]["high_watermark"] == 70
    assert guest.listdir("/run/lock/lvm") == []
    volumes.assert_consistent(guest)


def test_the_archive_is_numbered_pruned_and_optional(guest):
    def indexes():
        names = guest.listdir("/etc/lvm/archive")
        return [int(found[1]) for name in names if (found := re.match(r"vg_(\d+)-", name))]

    def tune(jobs, *options, check=True):
        settings = (*TUNE[:2], f"writeback_jobs={jobs}", "vg/data")
        return guest.lvwc(*settings, "--devices", f"{PLAIN[0]},{FAST}", *options, check=check)

    make_vg(guest, PLAIN[0], size="32M", cached="", active=False)
    guest.run("""
        rm -rf /etc/lvm/archive; mkdir /etc/lvm/archive; cd /etc/lvm/archive
        touch -d '40 days ago' vg_000{01..12}-7.vg vg_2_00050-7.vg
    """)
    tune(1)
    assert indexes() == list(range(4, 14))
    tune(2, "--config", "backup/retain_min=0")
    assert indexes() == [13, 14]
    assert guest.exists("/etc/lvm/archive/vg_2_00050-7.vg")
    assert "before* executing" in guest.stock("vgcfgrestore", "--list", "vg").stdout

    backup = guest.read("/etc/lvm/backup/vg")
    tune(3, "--autobackup", "n")
    assert (indexes(), guest.read("/etc/lvm/backup/vg")) == ([13, 14], backup)
    with volumes.unchanged(guest):
        message = tune(4, "--config", "backup/archive_dir='/dev/null/x'", check=5).stderr
    assert "backup/archive=0" in message
