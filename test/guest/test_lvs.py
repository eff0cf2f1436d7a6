# SPDX-License-Identifier: LGPL-2.1-or-later
"""lvwc lvs, against stock lvs and dmsetup."""

import json
import re
import shlex

import pytest

from harness import DATA, PLAIN, PMEM, SLOW, Writer, dm

COUNTERS = (
    "read_blocks read_hits written_blocks uncommitted_hits committed_hits bypassed_blocks "
    "allocated_blocks writer_waits flushes discarded_blocks"
).split()
ATTACH = "lvconvert -y --type writecache --cachevol"
GROUP = f"""
    vgcreate -q vg {SLOW} {PLAIN[0]} {PMEM[0]}
    lvcreate -q -an -Zn -n fast -L 32M vg {PMEM[0]}
    lvcreate -q -an -Zn -n fast2 -L 16M vg {PMEM[0]}
    lvcreate -q -an -Zn -n disk -L 16M vg {PLAIN[0]}
    lvcreate -q -Zn -n data -L 512M vg {SLOW}
    lvcreate -q -Zn -n log.2-b -L 64M --addtag db --addtag a vg {PLAIN[0]}
    lvcreate -q -an -Zn -n idle -L 64M vg {PLAIN[0]}
    lvcreate -q -Zn -n plain -L 8M --addtag db vg {PLAIN[0]}
    lvextend -q -L +4M vg/plain {SLOW}
    {ATTACH} fast vg/data --cachesettings 'high_watermark=60 low_watermark=30'
    {ATTACH} fast2 vg/log.2-b
    {ATTACH} disk vg/idle --cachesettings 'writeback_jobs=100'
    vgchange -q -an vg
"""
STACKS = f"""
    vgcreate -q vg {PLAIN[0]} {PMEM[0]}
    lvcreate -q -an -Zn -n fast -L 16M vg {PMEM[0]}
    lvcreate -q -an -Zn -n fast2 -L 32M vg {PMEM[0]}
    lvcreate -q -Zn -n data -L 64M vg {PLAIN[0]}
    lvcreate -q --type thin-pool -Zn -n pool -L 64M vg {PLAIN[0]}
    {ATTACH} fast vg/data
    {ATTACH} fast2 vg/pool
    lvcreate -q -s -n snap -L 8M vg/data {PLAIN[0]}
    lvcreate -q -V 32M -n thin vg/pool
"""


@pytest.fixture
def group(guest):
    """Two active caches with 100 and 300 used blocks, an inactive one, and a plain volume."""
    guest.template(GROUP, lambda: guest.run(GROUP))
    guest.stock("lvchange", "-ay", "vg/data", "vg/log.2-b", "vg/plain")
    Writer(guest, DATA, 100).fill()
    Writer(guest, "/dev/vg/log.2-b", 300).fill()
    return guest


def rows(guest, arguments):
    text = guest.lvwc("lvs", "--noheadings", "--separator=|", *shlex.split(arguments)).stdout
    return [line.strip().split("|") for line in text.splitlines()]


def lvm_runs(guest, *arguments):
    traced = guest.run(["strace", "-f", "-e", "execve", "lvwc", "lvs", *arguments])
    return traced.stderr.count('execve("/usr/sbin/lvm"') + traced.stderr.count('execve("/sbin/lvm"')


@pytest.mark.both_debians
def test_the_overview_and_the_fields_are_the_kernel_s(group):
    overview = rows(group, "")
    jobs = overview[0][7]
    assert int(jobs) > 0
    assert overview == [
        ["data", "vg", "512.00m", "pmem", "60", "30", "100", jobs, "0"],
        ["idle", "vg", "64.00m", "ssd", "50", "45", "", "100", ""],
        ["log.2-b", "vg", "64.00m", "pmem", "50", "45", "300", jobs, "0"],
    ]
    group.run(["udevadm", "settle"])
    status = dm.cache_status(group, "vg/data")
    fields = ",".join(f"writecache_{key}" for key in ("total_blocks", "error", *COUNTERS))
    counters = status.counters or [""] * len(COUNTERS)
    assert rows(group, f"-o {fields} {DATA}") == [list(map(str, (status.total, 0, *counters)))]
    assert lvm_runs(group) <= 1
    assert lvm_runs(group, "--devices", f"{SLOW},{PLAIN[0]},{PMEM[0]}") == 0


def test_our_fields_and_stock_s_mix(group):
    assert rows(
        group,
        "-S writecache_used_blocks>0 -O -writecache_used_blocks "
        "-o lv_name,lv_size,devices,writecache_high_watermark",
    ) == [
        ["log.2-b", "64.00m", "log.2-b_wcorig(0)", "50"],
        ["data", "512.00m", "data_wcorig(0)", "60"],
    ]
    assert rows(
        group, "-o name,segtype -S '!(writecache_mode=pmem) && lv_attr=~^-||writecache_mode=ssd'"
    ) == [["idle", "writecache"], ["plain", "linear"], ["plain", "linear"]]
    assert rows(group, "-o name,lv_active -O -size,writecache_mode,-name") == [
        ["data", "active"],
        ["log.2-b", "active"],
        ["idle", ""],
        ["plain", "active"],
    ]
    assert [row[0] for row in rows(group, "-S lv_active=active -O -name")] == ["log.2-b", "data"]
    marked = rows(group, "-o name,selected -S writecache_mode=ssd")
    assert [name for name, selected in marked if selected == "0"] == ["data", "log.2-b", "plain"]
    unknown = group.lvwc("lvs", "-o", "writecache_mode,colour", check=3).stderr
    assert unknown.startswith('lvwc: there is no field "colour";')
    assert "pmem" in group.lvwc("lvs", "--driverloaded", "n").stdout
    partly = group.lvwc("lvs", "-o", "attr,writecache_mode", "vg/data", "vg/gone", check=5)
    assert "pmem" in partly.stdout
    assert "vg/gone" in partly.stderr


ANY_ROW = "(writecache_mode=pmem||writecache_mode!=pmem)"
NATIVE = "lv_name,lv_full_name,lv_uuid,size,lv_tags,seg_count,vg_name,vg_uuid,vg_tags,vg_seqno"
SAMPLE = [
    f"-a -o {NATIVE}",
    "-a -o+devices,lv_time,stripesize --units k",
    "-o name,lv_attr,size --reportformat json @db",
]
SWEEP = [
    *(
        f"-o {fields} {layout}"
        for fields in (NATIVE, "name,attr,size,devices,data_percent,chunksize")
        for layout in (
            "--separator ' : ' --nosuffix --units s",
            "--separator , --aligned --noheadings",
            "--nameprefixes --units H",
            "--nameprefixes --unquoted --rows",
            "--reportformat json -a vg",
            "-O -size,name /dev/vg/data vg/fast_cvol",
            '--config \'report{headings=0 compact_output=1 separator="+"} log{prefix=">"}\'',
        )
    ),
    "-o lv_all,name,seg_all -o-name -a",
    "-o+lv_permissions --binary -o#origin,move_pv",
    "--segments -o+seg_start",
    "-v -o+lv_tags",
]


@pytest.mark.parametrize(
    "lines", [SAMPLE, pytest.param(SWEEP, marks=pytest.mark.full)], ids=["sample", "sweep"]
)
def test_stock_s_fields_print_as_in_stock(group, lines):
    for line in lines:
        arguments = shlex.split(line)
        stock = group.stock("lvs", *arguments).stdout
        assert stock
        # LVM 2.03.31 puts its messages into a section of the JSON. Ours stay on stderr.
        report, logs = re.subn(r'(?m)^ +,\n +"log": \[\n +\]\n', "", stock)
        assert logs == ("json" in arguments and group.machine.debian == "13"), stock
        # A selection on our field that keeps every row makes the report our own work.
        assert group.lvwc("lvs", "-S", ANY_ROW, *arguments).stdout == report, line
    assert group.lvwc("lvs", *arguments).stdout == stock


@pytest.mark.both_debians
def test_newer_formats_work_where_lvm_has_them(group):
    configured = ("--config", 'report { output_format="json_std" headings=2 }')
    if group.machine.debian == "12":
        assert "2.03.17" in group.lvwc("lvs", *configured, check=3).stderr
        return
    data = group.lvwc("lvs", *configured).json()["report"][0]["lv"][0]
    assert (data["lv_name"], data["writecache_used_blocks"]) == ("data", 100)
    for fields in ("name,size,tags,writecache_total_blocks", "lv_all,seg_all"):
        line = ("lvs", "--reportformat", "json_std", "-o", fields)
        assert (
            group.lvwc(*line, "-S", ANY_ROW).json()["report"] == group.stock(*line).json()["report"]
        )
    typed = ("lvs", *configured, "-o", "name,attr,writecache_mode")
    assert group.lvwc(*typed, "-S", "name=none").json()["report"] == [{"lv": []}]
    assert "there is no field" in group.lvwc(*typed, "-o+nonesuch", check=3).stderr
    mixed = group.lvwc(*typed, "-O", "vg_name,-writecache_mode,-name").json()["report"][0]["lv"]
    order = [(row["writecache_mode"], row["lv_name"]) for row in mixed]
    assert order == sorted(order, reverse=True) != []
    line = ("lvs", *configured, "--reportformat", "basic", "-o", "name,attr,size")
    assert group.lvwc(*line, "-S", ANY_ROW).stdout == group.stock(*line).stdout


def test_thin_pools_and_snapshot_origins_go_by_their_names(guest):
    guest.run(STACKS)
    totals = {
        "data": dm.cache_status(guest, "vg-data-real").total,
        "pool": dm.cache_status(guest, "vg-pool_tdata").total,
    }
    assert [row[0] for row in rows(guest, "")] == ["data", "pool"]
    assert rows(guest, "-o name,writecache_mode,writecache_total_blocks") == [
        ["data", "pmem", str(totals["data"])],
        ["pool", "pmem", str(totals["pool"])],
        ["snap", "", ""],
        ["thin", "", ""],
    ]
    caches = json.loads(guest.lvwc("status", "--json", "vg/pool", "/dev/mapper/vg-data").stdout)
    assert {cache["lv"]: cache["total_blocks"] for cache in caches["caches"]} == totals
    assert guest.lvwc("advise", "--duration=0.1", "--json", "vg/pool").json()["cached"]
    assert "vg/pool" in guest.lvwc("advise", "vg/thin", check=5).stderr


def test_a_report_asks_lvm_for_the_pvs_only_when_they_may_have_changed(cached):
    def groups(*options, asks):
        result = cached.lvwc("lvs", "-v", "--noheadings", "-o", "vg_name,writecache_mode", *options)
        assert ("running lvm pvs" in result.stderr) == asks, result
        return {line.split()[0] for line in result.stdout.splitlines()}

    # systemd makes this folder, and lvm keeps no hints without it.
    cached.run("mkdir -p /run/lvm; lvs")
    assert groups(asks=True) == {"vg"}
    tune = cached.lvwc("lvchange", "-v", "--cachesettings", "high_watermark=70", "vg/data")
    assert "running lvm pvs" in tune.stderr
    by_selection = cached.lvwc("lvchange", "-v", "--refresh", "-S", "writecache_mode=pmem")
    assert "running lvm pvs" in by_selection.stderr
    assert groups(asks=False) == {"vg"}
    assert groups("--nohints", asks=True) == {"vg"}

    cached.run(f"vgcreate -q new {PLAIN[0]}; lvcreate -q -an -Zn -l1 new")
    assert groups(asks=True) == {"vg", "new"}
    assert groups("--config", f'devices/filter=["r|{PLAIN[0]}|"]', asks=True) == {"vg"}

    # The group leaves and comes back on another device, with no command of LVM's.
    cached.run(f"dd if={PLAIN[0]} of=/tmp/pv bs=1M count=1; truncate -s 1G /tmp/pv")
    cached.run(f"wipefs -a {PLAIN[0]}; pvscan --cache")
    assert groups(asks=True) == groups(asks=False) == {"vg"}
    cached.run("modprobe loop; losetup -f /tmp/pv")
    assert groups(asks=True) == {"vg", "new"}
